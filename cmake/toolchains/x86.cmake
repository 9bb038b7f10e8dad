# Linux on 32-bit x86, with Clang and libc++, the standard library of Apple's platforms and of Android. The environment
# variable LIBCXX names a 32-bit libc++, which is linked statically. Tests run on an x86-64 kernel.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR i686)
set(CMAKE_C_COMPILER clang-16)
set(CMAKE_CXX_COMPILER clang++-16)
set(CMAKE_C_COMPILER_TARGET i686-linux-gnu)
set(CMAKE_CXX_COMPILER_TARGET i686-linux-gnu)
# Without SSE2, the x87 unit would round differently from every other processor.
set(CMAKE_CXX_FLAGS_INIT "-msse2 -nostdinc++ -isystem $ENV{LIBCXX}/include/c++/v1")
set(CMAKE_EXE_LINKER_FLAGS_INIT -nostdlib++)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -nostdlib++)
set(CMAKE_CXX_STANDARD_LIBRARIES $ENV{LIBCXX}/lib/libc++.a)
set(CMAKE_CROSSCOMPILING_EMULATOR /usr/i686-linux-gnu/lib/ld-linux.so.2 --library-path /usr/i686-linux-gnu/lib)

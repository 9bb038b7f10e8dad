# 64-bit Windows, with MinGW-w64. Tests run under Wine.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_CXX_FLAGS_INIT -Wa,-mbig-obj)  # A large unit has more sections than the usual format can hold.
# On such units, GNU's archiver and linker take a minute each and LLVM's a second. Debian's MinGW ignores -fuse-ld.
set(CMAKE_AR /usr/bin/llvm-ar-16 CACHE FILEPATH "")
set(CMAKE_RANLIB /usr/bin/llvm-ranlib-16 CACHE FILEPATH "")
# Windows does not come with MinGW's runtime, so it is linked statically.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static -specs=${CMAKE_CURRENT_LIST_DIR}/../windows/lld.specs")
set(CMAKE_SHARED_LINKER_FLAGS_INIT ${CMAKE_EXE_LINKER_FLAGS_INIT})
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

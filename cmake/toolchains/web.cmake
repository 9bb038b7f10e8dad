# WebAssembly, with the Emscripten that is on the PATH. Tests run under Node.
execute_process(COMMAND em-config EMSCRIPTEN_ROOT OUTPUT_VARIABLE emscripten OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
include(${emscripten}/cmake/Modules/Platform/Emscripten.cmake)
list(APPEND CMAKE_FIND_ROOT_PATH ${CMAKE_PREFIX_PATH})

set(CMAKE_CXX_FLAGS_INIT -fwasm-exceptions)
set(CMAKE_C_FLAGS_RELEASE -Os CACHE STRING "")
set(CMAKE_CXX_FLAGS_RELEASE "-Oz -DNDEBUG" CACHE STRING "")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-sAUTO_NATIVE_LIBRARIES=0 -sALLOW_MEMORY_GROWTH")
set(CMAKE_EXE_LINKER_FLAGS_RELEASE -O1 CACHE STRING "")  # More would run Binaryen, and conda-forge's is too old.

# Builds Tandem's dependencies as static libraries, for any toolchain, and installs them in a folder to name in
# CMAKE_PREFIX_PATH. What is linked against them needs none of them at run time.
cmake_minimum_required(VERSION 3.21)
project(TandemDependencies LANGUAGES C)

set(SOURCES "" CACHE PATH
    "Holds Debian 12's source packages enet, libsodium, cpp-httplib, libmicrohttpd, sqlite3, libcsv and box2d")
option(PROGRAMS "Also build what the server, the demo and the tests need" ON)
set(HEADERS /usr/include CACHE PATH "Holds the libraries that are only headers, which suit any platform")

set(enet ${SOURCES}/enet-1.3.17+ds)
set(sodium ${SOURCES}/libsodium-1.0.18)
set(httplib ${SOURCES}/cpp-httplib-0.11.4+ds)
set(microhttpd ${SOURCES}/libmicrohttpd-0.9.75)
set(box2d ${SOURCES}/box2d-2.4.1)
set(csv ${SOURCES}/libcsv-3.0.3+dfsg)
set(sqlite ${SOURCES}/sqlite3-3.40.1)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fvisibility=hidden -w)
set(CMAKE_INSTALL_MESSAGE NEVER)

add_subdirectory(${enet} enet)
install(TARGETS enet)
install(DIRECTORY ${enet}/include/enet TYPE INCLUDE)

# These definitions stand in for libsodium's configure script, which takes longer than the build.
file(GLOB_RECURSE sources ${sodium}/src/libsodium/*.c)
add_library(sodium STATIC ${sources})
configure_file(${sodium}/builds/msvc/version.h sodium/version.h COPYONLY)
target_include_directories(sodium PRIVATE ${sodium}/src/libsodium/include/sodium ${PROJECT_BINARY_DIR}/sodium)
target_compile_options(sodium PRIVATE -fno-strict-aliasing -fno-strict-overflow)
target_compile_definitions(sodium PRIVATE CONFIGURED SODIUM_STATIC NATIVE_LITTLE_ENDIAN HAVE_INLINE_ASM HAVE_ATOMIC_OPS)
if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  target_compile_definitions(sodium PRIVATE HAVE_TI_MODE)
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_definitions(sodium PRIVATE HAVE_CPUID HAVE_EMMINTRIN_H HAVE_PMMINTRIN_H HAVE_TMMINTRIN_H)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_compile_definitions(sodium PRIVATE _GNU_SOURCE HAVE_PTHREAD HAVE_EXPLICIT_BZERO HAVE_SYS_RANDOM_H HAVE_GETRANDOM)
endif()
install(TARGETS sodium)
install(DIRECTORY ${sodium}/src/libsodium/include/sodium ${PROJECT_BINARY_DIR}/sodium TYPE INCLUDE
        FILES_MATCHING PATTERN *.h)
file(READ ${sodium}/src/libsodium/include/sodium.h header)
file(CONFIGURE OUTPUT sodium.h CONTENT "#define SODIUM_STATIC\n@header@" @ONLY)  # Or Windows would look for a DLL.
install(FILES ${PROJECT_BINARY_DIR}/sodium.h TYPE INCLUDE)

# Installs a folder of HEADERS so that find_package(NAME) gives NAME::NAME, with any definitions.
function(headers_only name folder)
  add_library(${name} INTERFACE)
  target_compile_definitions(${name} INTERFACE ${ARGN})
  install(DIRECTORY ${HEADERS}/${folder} TYPE INCLUDE)
  install(TARGETS ${name} EXPORT ${name} INCLUDES DESTINATION include)
  install(EXPORT ${name} NAMESPACE ${name}:: FILE ${name}Config.cmake DESTINATION lib/cmake/${name})
endfunction()

headers_only(cereal cereal)
headers_only(fmt fmt FMT_HEADER_ONLY)
headers_only(spdlog spdlog FMT_HEADER_ONLY)
if(NOT PROGRAMS)
  return()
endif()

headers_only(CLI11 CLI)
headers_only(doctest doctest)
headers_only(nlohmann_json nlohmann)
headers_only(tomlplusplus toml++)
install(DIRECTORY ${HEADERS}/rapidjson TYPE INCLUDE)  # For the JSON archive of Debian's cereal.

# It is under the LGPL, which sets terms for shipping a program that links it: see docs/dependencies.md.
add_library(csv STATIC ${csv}/libcsv.c)
install(TARGETS csv)
install(FILES ${csv}/csv.h TYPE INCLUDE)

enable_language(CXX)
file(GLOB_RECURSE sources ${box2d}/src/*.cpp)
add_library(box2d STATIC ${sources})
set_target_properties(box2d PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(box2d PRIVATE ${box2d}/include ${box2d}/src)
install(DIRECTORY ${box2d}/include/box2d TYPE INCLUDE)
install(TARGETS box2d EXPORT box2d INCLUDES DESTINATION include)
install(EXPORT box2d NAMESPACE box2d:: FILE box2dConfig.cmake DESTINATION lib/cmake/box2d)

if(EMSCRIPTEN)  # The rest is the dedicated server's.
  return()
endif()

install(FILES ${httplib}/httplib.h TYPE INCLUDE)
file(CONFIGURE OUTPUT cpp-httplib.pc CONTENT "Name: cpp-httplib\nDescription: HTTP\nVersion: 0.11.4\n")
install(FILES ${PROJECT_BINARY_DIR}/cpp-httplib.pc DESTINATION lib/pkgconfig)

# As for libsodium, definitions stand in for the configure script. It is built without HTTPS.
set(sources connection daemon internal memorypool mhd_compat mhd_itc mhd_mono_clock mhd_send mhd_sockets mhd_str
            mhd_threads reason_phrase response sysfdsetsize)
list(TRANSFORM sources REPLACE ".+" "${microhttpd}/src/microhttpd/\\0.c")
add_library(microhttpd STATIC ${sources})
file(CONFIGURE OUTPUT microhttpd/MHD_config.h CONTENT "#define _MHD_static_inline static inline\n")
target_include_directories(microhttpd PRIVATE ${microhttpd}/src/include ${PROJECT_BINARY_DIR}/microhttpd)
set(features ASSERT CALLOC ERRNO_H FCNTL_H GETSOCKNAME INET6 INTTYPES_H LIMITS_H POLL SNPRINTF STDBOOL_H STDDEF_H STDLIB_H
             STRING_H SYS_STAT_H SYS_TYPES_H TIME_H)
if(WIN32)
  list(APPEND features WINSOCK2_H WS2TCPIP_H W32_GMTIME_S)
  target_compile_definitions(microhttpd PRIVATE WINDOWS MINGW MHD_USE_W32_THREADS _MHD_ITC_SOCKETPAIR)
else()
  list(APPEND features ACCEPT4 ARPA_INET_H CLOCK_GETTIME EPOLL_CREATE1 GMTIME_R NETINET_IN_H NETINET_TCP_H POLL_H
                       PTHREAD_H SIGNAL_H SOCK_NONBLOCK SYS_SELECT_H SYS_SOCKET_H SYS_TIME_H UNISTD_H)
  target_compile_definitions(microhttpd PRIVATE _GNU_SOURCE LINUX EPOLL_SUPPORT MHD_USE_POSIX_THREADS _MHD_ITC_EVENTFD)
endif()
list(TRANSFORM features PREPEND HAVE_)
target_compile_definitions(microhttpd PRIVATE ${features} BUILDING_MHD_LIB MHD_USE_GETSOCKNAME _MHD_EXTERN=extern
                           _MHD_NORETURN=_Noreturn SIZEOF_SIZE_T=__SIZEOF_SIZE_T__ SIZEOF_UNSIGNED_INT=4 SIZEOF_UINT64_T=8
                           SIZEOF_UNSIGNED_LONG_LONG=8 SIZEOF_STRUCT_TIMEVAL_TV_SEC=__SIZEOF_LONG__)
install(TARGETS microhttpd)
install(FILES ${microhttpd}/src/include/microhttpd.h TYPE INCLUDE)

# SQLite's own tools, which run on this machine and need Tcl, make the one file that it is compiled from.
add_custom_command(OUTPUT sqlite3.c sqlite3.h
                   COMMAND make -s -f ${sqlite}/Makefile.linux-gcc TOP=${sqlite} sqlite3.c sqlite3.h)
add_library(sqlite3 STATIC sqlite3.c)
target_compile_definitions(sqlite3 PRIVATE SQLITE_OMIT_LOAD_EXTENSION HAVE_USLEEP)
install(TARGETS sqlite3)
install(FILES ${PROJECT_BINARY_DIR}/sqlite3.h TYPE INCLUDE)

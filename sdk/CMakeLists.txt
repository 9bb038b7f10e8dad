find_package(cereal REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ENet REQUIRED IMPORTED_TARGET libenet)
pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET libsodium)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tandem ${sources})
add_library(tandem::tandem ALIAS tandem)
tandem_configure(tandem)
target_include_directories(tandem PUBLIC include PRIVATE src)
target_link_libraries(tandem PUBLIC cereal::cereal
                             PRIVATE spdlog::spdlog PkgConfig::ENet PkgConfig::Sodium Threads::Threads)

if(TANDEM_PROGRAMS)
  add_subdirectory(data)
endif()

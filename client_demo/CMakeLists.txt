find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

add_executable(tandem-demo main.cpp options.cpp visitor.cpp)
tandem_configure(tandem-demo)
target_link_libraries(tandem-demo PRIVATE tandem::tandem tandem::data arena CLI11::CLI11 fmt::fmt)

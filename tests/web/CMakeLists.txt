# The native programs that the tests in sdk/bindings/web/test play with. `./dev port web` runs those.
add_executable(web-yard yard.cpp)
tandem_configure(web-yard)
target_link_libraries(web-yard PRIVATE tandem::dedicated)

add_executable(web-rival rival.cpp)
tandem_configure(web-rival)
target_link_libraries(web-rival PRIVATE arena)

add_executable(web-herd EXCLUDE_FROM_ALL herd.cpp)
tandem_configure(web-herd)
target_link_libraries(web-herd PRIVATE tandem::dedicated)

target_compile_options(web-yard PRIVATE -O0)
target_compile_options(web-rival PRIVATE -O0)

add_executable(example-town server.cpp)
tandem_configure(example-town)
target_link_libraries(example-town PRIVATE tandem::dedicated)

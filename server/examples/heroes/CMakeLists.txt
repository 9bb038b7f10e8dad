add_executable(example-heroes server.cpp)
tandem_configure(example-heroes)
target_link_libraries(example-heroes PRIVATE tandem::dedicated)

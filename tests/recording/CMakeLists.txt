tandem_test_folder(recording test_stage)

add_executable(tandem-recording-bench bench/main.cpp)
tandem_configure(tandem-recording-bench)
target_include_directories(tandem-recording-bench PRIVATE ..)
target_link_libraries(tandem-recording-bench PRIVATE tandem::tandem)

find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(tandem_data ${sources})
add_library(tandem::data ALIAS tandem_data)
set_target_properties(tandem_data PROPERTIES EXPORT_NAME data UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Apart, so that a program which reads no CSV holds none of libcsv.
set_source_files_properties(src/csv.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
tandem_configure(tandem_data)
target_include_directories(tandem_data PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE ../src)
target_link_libraries(tandem_data PUBLIC tandem::tandem PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
                                                                tandem::csv)

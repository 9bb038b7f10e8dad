find_package(doctest REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(doctest_main OBJECT support/main.cpp)
tandem_configure(doctest_main)
target_link_libraries(doctest_main PUBLIC doctest::doctest)
target_compile_definitions(doctest_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

set(test_timeout 300)
if(EMSCRIPTEN)
  include(ports/wasm.cmake)
endif()

# Each folder is one program and one CTest label; each of its *_test.cpp files is one test.
function(tandem_test_folder label)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${label}/*.cpp)
  if(left_out_files)
    list(FILTER sources EXCLUDE REGEX "/(${left_out_files}).cpp$")
  endif()
  if(NOT sources)
    return()
  endif()
  add_executable(${label}-tests ${sources})
  tandem_configure(${label}-tests)
  # As one unit, the headers are read once. So names in anonymous namespaces must differ within a folder.
  set_target_properties(${label}-tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  # Nothing in a test is timed, and this builds in half the time.
  target_compile_options(${label}-tests PRIVATE $<$<CONFIG:Release>:-O$<IF:$<BOOL:${EMSCRIPTEN}>,0,1>>)
  target_include_directories(${label}-tests PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/sdk/src)
  target_compile_definitions(${label}-tests PRIVATE TANDEM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${label}-tests PRIVATE tandem::tandem tandem::enet doctest_main ${ARGN})
  list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_test(NAME ${label}/${name} COMMAND ${label}-tests --source-file=*/${name}.cpp ${test_arguments})
    set_tests_properties(${label}/${name} PROPERTIES LABELS ${label} TIMEOUT ${test_timeout})
  endforeach()
endfunction()

# A long test, which only `ctest -C soak` runs.
function(tandem_soak name)
  add_test(NAME soak/${name} CONFIGURATIONS soak COMMAND ${ARGN})
  set_tests_properties(soak/${name} PROPERTIES LABELS soak TIMEOUT 1200)
endfunction()

tandem_test_folder(model tandem::data)
add_executable(tandem-model-bench bench/model_bench.cpp)
tandem_configure(tandem-model-bench)
target_include_directories(tandem-model-bench PRIVATE ${PROJECT_SOURCE_DIR}/sdk/src)
target_link_libraries(tandem-model-bench PRIVATE tandem::tandem)

tandem_test_folder(transport test_stage)

tandem_test_folder(wire)

add_library(test_stage OBJECT support/stage.cpp)
tandem_configure(test_stage)
target_include_directories(test_stage PRIVATE .)
target_link_libraries(test_stage PRIVATE tandem::tandem doctest_main)
tandem_test_folder(replication test_stage)
target_sources(replication-tests PRIVATE support/reference.cpp)
tandem_soak(random_links replication-tests "--test-case=random games*on random links")
tandem_soak(terrible_links replication-tests "--test-case=random games*at 25% loss*")
set_tests_properties(soak/random_links PROPERTIES ENVIRONMENT TANDEM_SEEDS=1000,60)
set_tests_properties(soak/terrible_links PROPERTIES ENVIRONMENT TANDEM_SEEDS=1000,30)
tandem_test_folder(visibility test_stage)
tandem_soak(crowds visibility-tests --no-skip --test-case=soak:*)

tandem_test_folder(security test_stage nlohmann_json::nlohmann_json)

# The other folders describe themselves.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
if(CMAKE_CROSSCOMPILING OR NOT TANDEM_POSTGRESQL)  # These start Linux's programs, or need its libraries.
  list(FILTER lists EXCLUDE REGEX "/(allocation|bench|demo|fleet|fuzz|packaging|server|store|web)/CMakeLists.txt$")
endif()
if(EMSCRIPTEN)
  list(FILTER lists INCLUDE REGEX "/(builds|engine|messages|play|recording)/CMakeLists.txt$")
endif()
foreach(list ${lists})
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

# No test runs these, so only `./dev bench` builds them.
add_custom_target(benchmarks)
foreach(name admin model motion recording store)
  if(TARGET tandem-${name}-bench)
    set_target_properties(tandem-${name}-bench PROPERTIES EXCLUDE_FROM_ALL ON)
    add_dependencies(benchmarks tandem-${name}-bench)
  endif()
endforeach()

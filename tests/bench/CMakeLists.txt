find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(BareENet REQUIRED IMPORTED_TARGET libenet libsodium)
pkg_check_modules(ODE REQUIRED IMPORTED_TARGET ode)
find_library(CSV_LIBRARY csv REQUIRED)

add_executable(tandem-bench bare_enet.cpp bodies.cpp crowd.cpp heap.cpp internet.cpp link.cpp main.cpp measure.cpp
                            objects.cpp process.cpp recording.cpp trace.cpp truth.cpp walkers.cpp)
tandem_configure(tandem-bench)
target_link_libraries(tandem-bench PRIVATE tandem::tandem CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::BareENet
                                           PkgConfig::ODE ${CSV_LIBRARY})
target_sources(tandem-bench PRIVATE scenes/cliffs.cpp scenes/features.cpp scenes/scenes.cpp scenes/trial.cpp)
# A fused multiply-add would change the walkers' paths.
target_compile_options(tandem-bench PRIVATE -ffp-contract=off)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)  # Nothing in it is timed, and CLI11 is big.
set_target_properties(tandem-bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
file(GLOB scenes scenes/*.cpp)
set_source_files_properties(${scenes} PROPERTIES UNITY_GROUP scenes)
set_source_files_properties(bodies.cpp crowd.cpp internet.cpp link.cpp measure.cpp objects.cpp recording.cpp trace.cpp
                            truth.cpp walkers.cpp PROPERTIES UNITY_GROUP workloads)

configure_file(command_line.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tandem-programs-bench COPYONLY)

# These check mirrors, never times.
function(tandem_bench_test name)
  add_test(NAME bench/${name} COMMAND ${ARGN})
  set_tests_properties(bench/${name} PROPERTIES LABELS bench TIMEOUT 300)
endfunction()

set(replay ${CMAKE_CURRENT_SOURCE_DIR}/replay.sh $<TARGET_FILE:tandem-bench>)
tandem_bench_test(generated_trace ${replay})

if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  set(fast_build ON)
endif()

set(TANDEM_TRACES "$ENV{TANDEM_TRACES}" CACHE PATH "A folder of packed traces for the tests to replay")
if(TANDEM_TRACES)
  file(GLOB traces ${TANDEM_TRACES}/*.csv.xz)
endif()
foreach(trace ${traces})
  get_filename_component(name ${trace} NAME_WE)
  file(SIZE ${trace} size)
  if(size LESS 1000000 OR fast_build)
    tandem_bench_test(${name} ${replay} ${trace})
  endif()
endforeach()

foreach(link ideal internet)
  foreach(workload bodies physics)
    tandem_bench_test(${workload}_${link} tandem-bench ${workload} --link ${link} --scale 0.2 --warmup 0 --ticks 120)
  endforeach()
  foreach(workload arena world idle objects)
    tandem_bench_test(${workload}_${link} tandem-bench ${workload} --link ${link} --scale 0.03 --warmup 0 --ticks 120)
  endforeach()
endforeach()
tandem_bench_test(scenes tandem-bench scenes --scale 0.01 --warmup 0 --ticks 10)
tandem_bench_test(features tandem-bench features --scale 0.01 --warmup 0 --ticks 10)
tandem_bench_test(world_udp tandem-bench world --udp --scale 0.01 --warmup 0 --ticks 20)
tandem_bench_test(world_threads tandem-bench world --udp --link internet --threads 2 --scale 0.02 --warmup 0 --ticks 20)

# colyseus/ prints this digest for the same ticks.
if(fast_build)
  tandem_bench_test(same_game_as_peers tandem-bench arena --warmup 30 --ticks 300 --json)
  set_tests_properties(bench/same_game_as_peers PROPERTIES
                       PASS_REGULAR_EXPRESSION "digest\":221284105,.*mirror_ok\":true")
endif()

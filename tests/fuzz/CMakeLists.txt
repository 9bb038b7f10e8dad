# Without TANDEM_FUZZ these targets are not built, but clang-tidy still learns how to read their files.
if(NOT TANDEM_FUZZ)
  set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

add_library(fuzz_support STATIC scene.cpp script.cpp)
tandem_configure(fuzz_support)
target_include_directories(fuzz_support PUBLIC .. ${PROJECT_SOURCE_DIR}/sdk/src)
target_link_libraries(fuzz_support PUBLIC tandem::tandem)

add_executable(fuzz-seeds seeds.cpp)
add_executable(fuzz-client client_fuzz.cpp mutator.cpp)
add_executable(fuzz-server server_fuzz.cpp mutator.cpp ../support/reference.cpp)
add_executable(fuzz-formats formats_fuzz.cpp)
foreach(target fuzz-seeds fuzz-client fuzz-server fuzz-formats)
  tandem_configure(${target})
  target_link_libraries(${target} PRIVATE fuzz_support)
endforeach()

if(NOT TANDEM_FUZZ)
  return()
endif()

# The other tests share this build of the SDK, so it gets only the cheap edge counters.
target_compile_options(tandem PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth)
target_compile_options(fuzz-formats PRIVATE -fsanitize=fuzzer-no-link)  # The archive's decoders are templates.

add_test(NAME fuzz/seeds COMMAND fuzz-seeds .)
set_tests_properties(fuzz/seeds PROPERTIES LABELS fuzz FIXTURES_SETUP seeds)

# A short run from a fixed seed, and a long one that keeps what it has learned.
function(tandem_fuzz name runs longest_input)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  set(fuzz fuzz-${name} -malloc_limit_mb=16 -timeout=10 -max_len=${longest_input} -artifact_prefix=${name}-
           -print_final_stats=1)
  add_test(NAME fuzz/${name} COMMAND ${fuzz} -seed=1 -runs=${runs} ${name}-seeds)
  set_tests_properties(fuzz/${name} PROPERTIES LABELS fuzz FIXTURES_REQUIRED seeds TIMEOUT 300)

  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}-corpus)
  tandem_soak(fuzz_${name} ${fuzz} -max_total_time=600 ${name}-corpus ${name}-seeds)
  set_tests_properties(soak/fuzz_${name} PROPERTIES FIXTURES_REQUIRED seeds)
endfunction()

tandem_fuzz(client 2000 16384)
tandem_fuzz(server 300 4096)
tandem_fuzz(formats 30000 2048)

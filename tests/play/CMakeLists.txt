tandem_test_folder(play arena ball)
tandem_soak(predicted_games play-tests "--test-case=random games: whatever*")
set_tests_properties(soak/predicted_games PROPERTIES ENVIRONMENT TANDEM_SEEDS=1000,150)

add_executable(tandem-motion-bench bench/motion_bench.cpp)
tandem_configure(tandem-motion-bench)
target_link_libraries(tandem-motion-bench PRIVATE tandem::tandem)

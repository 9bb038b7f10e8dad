tandem_test_folder(fleet store_scene)
target_include_directories(fleet-tests PRIVATE ${PROJECT_SOURCE_DIR}/server/examples)
target_compile_definitions(fleet-tests PRIVATE TANDEM_ZONE="$<TARGET_FILE:tandem-zone>"
                                               TANDEM_ZONE_BOTS="$<TARGET_FILE:tandem-zone-bots>")
add_dependencies(fleet-tests tandem-zone tandem-zone-bots)
tandem_soak(zones fleet-tests --no-skip --test-case=soak:*)

add_test(NAME fleet/demo COMMAND ${PROJECT_SOURCE_DIR}/server/examples/zones/demo $<TARGET_FILE_DIR:tandem-zone> 12 4)
set_tests_properties(fleet/demo PROPERTIES LABELS fleet TIMEOUT 300)

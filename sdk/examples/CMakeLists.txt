# Each example ends with a comment that states its output, and its test holds it to that.
function(tandem_example name)
  add_executable(example-${name} ${name}.cpp)
  tandem_configure(example-${name})
  target_link_libraries(example-${name} PRIVATE tandem::tandem ${ARGN})
  add_test(NAME examples/${name}
           COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:example-${name}> -DSOURCE=${name}.cpp
                   "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}" -P check_output.cmake
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(examples/${name} PROPERTIES LABELS examples TIMEOUT 60)
endfunction()

tandem_example(properties)
tandem_example(entity_types)
tandem_example(notifications)
tandem_example(groups)
tandem_example(actions)
tandem_example(data_files tandem::data)
tandem_example(collections)
tandem_example(structs)
tandem_example(changing_structs)
tandem_example(references)
tandem_example(changing_schemas)
tandem_example(readme)
tandem_example(visibility)
tandem_example(messages)
tandem_example(motion)
tandem_example(simulation)
tandem_example(recording)
tandem_example(kill_cam)
tandem_example(own_transport)
tandem_example(attachment)

# Holds the code on a page of the manual to the examples that it quotes, which are the further arguments.
function(tandem_quotes page)
  add_test(NAME examples/${page}
           COMMAND ${CMAKE_COMMAND} -DPAGE=${PROJECT_SOURCE_DIR}/${page} "-DEXAMPLES=${ARGN}" -P check_quotes.cmake
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(examples/${page} PROPERTIES LABELS examples)
endfunction()

tandem_quotes(README.md readme)
tandem_quotes(docs/messages.md messages)
tandem_quotes(docs/model.md properties entity_types notifications groups collections changing_structs references actions)
tandem_quotes(docs/replication.md tutorial/server visibility)
tandem_quotes(docs/visibility.md visibility)
tandem_quotes(docs/motion.md motion)
tandem_quotes(docs/prediction.md motion)
tandem_quotes(docs/simulation.md simulation)
tandem_quotes(docs/attachment.md attachment)
tandem_quotes(docs/recording.md recording kill_cam)
tandem_quotes(docs/transports.md own_transport)

foreach(recipe lobby vehicles ecs)
  tandem_example(${recipe})
  tandem_quotes(docs/recipes/${recipe}.md ${recipe})
endforeach()

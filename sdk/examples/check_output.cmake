# Runs PROGRAM and compares what it prints with the comment that follows "// Output:" in SOURCE.
file(READ ${SOURCE} text)
if(NOT text MATCHES "// Output:(\n.*)$")
  message(FATAL_ERROR "${SOURCE} does not state its output")
endif()
string(REPLACE "\n// " "\n" expected "${CMAKE_MATCH_1}")

execute_process(COMMAND ${EMULATOR} ${PROGRAM} OUTPUT_VARIABLE printed RESULT_VARIABLE result)
if(NOT result EQUAL 0 OR NOT "\n${printed}" STREQUAL "${expected}")
  message(FATAL_ERROR "Exit: ${result}\nExpected:${expected}Printed:\n${printed}")
endif()

# Checks a port against the programs of a Linux build. The scripts here, which `./dev port` runs, name their folder.
if(NOT TANDEM_LINUX_PROGRAMS)
  return()
endif()

# Runs check_NAME in ports.py.
function(tandem_port_test name)
  add_test(NAME ports/${name}
           COMMAND python3 -B ${PROJECT_SOURCE_DIR}/tests/packaging/ports.py ${name} ${TANDEM_LINUX_PROGRAMS}
                   $<TARGET_FILE_DIR:tandem-demo> $<TARGET_FILE:tandem_c> ${CMAKE_OBJDUMP}
                   ${CMAKE_CROSSCOMPILING_EMULATOR})
  set_tests_properties(ports/${name} PROPERTIES LABELS ports TIMEOUT 300)
endfunction()

tandem_port_test(library)
tandem_port_test(client)
tandem_port_test(server)

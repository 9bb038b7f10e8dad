# These use Tandem from outside, as a game does. A sanitizer's build is not what a game installs.
if(NOT TANDEM_INSTALL OR CMAKE_CXX_FLAGS MATCHES sanitize)
  return()
endif()

# Runs check_NAME in check.py.
function(tandem_packaging_test name)
  add_test(NAME packaging/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.py ${name} ${PROJECT_BINARY_DIR})
  set_tests_properties(packaging/${name} PROPERTIES LABELS packaging TIMEOUT 900 ${ARGN}
                       ENVIRONMENT "PYTHONDONTWRITEBYTECODE=1;CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
endfunction()

tandem_packaging_test(install FIXTURES_SETUP installed)
foreach(name find_package pkg_config packages fetch_content dedicated missing_libraries c engine tutorial manual examples)
  tandem_packaging_test(${name} FIXTURES_REQUIRED installed)
endforeach()
tandem_packaging_test(windows)
tandem_packaging_test(pages)
# The long ones start first.
set_tests_properties(packaging/install packaging/fetch_content PROPERTIES COST 100)

# Never built: it gives editors and the linter a compile command for the sources that the tests build outside.
file(GLOB outside CONFIGURE_DEPENDS */*.cpp ${PROJECT_SOURCE_DIR}/sdk/examples/engine/*.cpp
     ${PROJECT_SOURCE_DIR}/sdk/examples/tutorial/*.cpp)
add_library(built_outside OBJECT EXCLUDE_FROM_ALL ${outside})
target_link_libraries(built_outside PRIVATE tandem::dedicated)

# The Godot add-on. With TANDEM_GODOT, the target tandem-godot-package makes tandem-godot.zip. Without it, what needs no
# header of Godot's still has a target, for the linter.
set(TANDEM_GODOT "" CACHE FILEPATH "Godot 4.6, to build the add-on with")

# The extension offers every call and constant of the C API, so it takes their names from the headers.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sdk/include/tandem/c/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(api "")
foreach(header ${headers})
  file(READ ${header} text)
  string(REGEX REPLACE "//[^\n]*" "" text "${text}")
  string(APPEND api "${text}")
endforeach()
string(REGEX MATCHALL "\ntandem_status tandem_[a-z0-9_]+" calls "${api}")
list(TRANSFORM calls REPLACE ".* tandem_(.+)" "GODOT_CALL(\\1)\n")
string(REGEX MATCHALL "[ \n]TANDEM_[A-Z0-9_]+" constants "${api}")
list(FILTER constants EXCLUDE REGEX "_H$")
list(TRANSFORM constants REPLACE ".TANDEM_(.+)" "GODOT_CONSTANT(\\1)\n")
list(REMOVE_DUPLICATES constants)
foreach(list calls constants)
  string(JOIN "" content ${${list}})
  file(CONFIGURE OUTPUT generated/${list}.inc CONTENT "@content@" @ONLY)
endforeach()
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_library(tandem-godot-calls OBJECT EXCLUDE_FROM_ALL native/calls.cpp native/from_c.cpp native/to_c.cpp)
tandem_configure(tandem-godot-calls)
set_target_properties(tandem-godot-calls PROPERTIES UNITY_BUILD ON POSITION_INDEPENDENT_CODE ON
                                                    CXX_VISIBILITY_PRESET hidden)
target_include_directories(tandem-godot-calls SYSTEM PUBLIC ${generated})
target_include_directories(tandem-godot-calls PUBLIC ${PROJECT_SOURCE_DIR}/sdk/include)

add_executable(godot-guest EXCLUDE_FROM_ALL tests/guest.cpp)
tandem_configure(godot-guest)
target_link_libraries(godot-guest PRIVATE tandem::tandem)

if(NOT TANDEM_GODOT)
  return()
endif()

add_custom_command(OUTPUT ${generated}/gdextension_interface.h WORKING_DIRECTORY ${generated}
                   COMMAND ${TANDEM_GODOT} --headless --quiet --dump-gdextension-interface DEPENDS ${TANDEM_GODOT})
add_library(tandem-godot MODULE native/extension.cpp native/variant.cpp ${generated}/gdextension_interface.h)
tandem_configure(tandem-godot)
set_target_properties(tandem-godot PROPERTIES OUTPUT_NAME tandem.linux.${CMAKE_SYSTEM_PROCESSOR})
target_link_libraries(tandem-godot PRIVATE tandem-godot-calls tandem::tandem)
# It exports its entry alone. So its ENet and Godot's, whose functions have the same names, never meet.
target_link_options(tandem-godot PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map
                    LINKER:--no-undefined,--strip-all)

set(package ${CMAKE_CURRENT_BINARY_DIR}/package)
add_custom_target(tandem-godot-package
                  COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}
                  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/addons ${package}/addons
                  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:tandem-godot> ${package}/addons/tandem
                  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/notices ${package}/addons/tandem/notices
                  COMMAND ${CMAKE_COMMAND} -E chdir ${package}
                          ${CMAKE_COMMAND} -E tar c ${PROJECT_BINARY_DIR}/tandem-godot.zip --format=zip addons)

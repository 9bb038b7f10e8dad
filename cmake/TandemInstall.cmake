# What `cmake --install` installs. The result can be moved anywhere.
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tandem)

# Each library is exported by itself, so that a project needs the dependencies only of those that it asks for.
function(tandem_install_library target name component)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT tandem-${name}-targets
          ARCHIVE COMPONENT ${component} LIBRARY COMPONENT ${component} RUNTIME COMPONENT ${component}
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT tandem-${name}-targets NAMESPACE tandem:: DESTINATION ${config_folder} COMPONENT ${component})
endfunction()

function(tandem_install_pkg_config name library requires)
  set(prefix_folder ${CMAKE_INSTALL_PREFIX})
  cmake_path(RELATIVE_PATH prefix_folder BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE headers)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE libraries)
  configure_file(cmake/tandem.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT sdk)
endfunction()

tandem_install_library(tandem tandem sdk)
tandem_install_library(tandem_c c sdk)
install(DIRECTORY sdk/include/ TYPE INCLUDE COMPONENT sdk)
include(cmake/TandemManual.cmake)

# A static SDK leaves its dependencies for the game to link.
set(linked_parts headers)
set(linked_modules "")
if(NOT BUILD_SHARED_LIBS)
  list(APPEND linked_parts sdk)
  set(linked_modules "libenet libsodium spdlog")
endif()
tandem_install_pkg_config(tandem tandem "${linked_modules}")
tandem_install_pkg_config(tandem-c tandem_c "")
configure_file(cmake/tandem-config.cmake.in tandem-config.cmake @ONLY)
write_basic_package_version_file(tandem-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tandem-config.cmake ${PROJECT_BINARY_DIR}/tandem-config-version.cmake
              cmake/TandemDependencies.cmake
        DESTINATION ${config_folder} COMPONENT sdk)

if(TANDEM_PROGRAMS)
  tandem_install_library(tandem_data data sdk)
  tandem_install_library(tandem_dedicated dedicated sdk)
  install(DIRECTORY sdk/data/include/ server/include/ TYPE INCLUDE COMPONENT sdk)
  install(TARGETS tandem-server COMPONENT server)
  install(FILES deploy/tandem-server.service deploy/world.toml deploy/ball.toml
          DESTINATION ${CMAKE_INSTALL_DATADIR}/tandem COMPONENT server)
  install(TARGETS tandem-demo COMPONENT demo)
  if(BUILD_SHARED_LIBS)
    set(from_programs ${CMAKE_INSTALL_FULL_LIBDIR})
    cmake_path(RELATIVE_PATH from_programs BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR})
    set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
    set_target_properties(tandem-server tandem-demo PROPERTIES INSTALL_RPATH ${origin}/${from_programs})
  endif()
endif()

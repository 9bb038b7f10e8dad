# Installs the manual with all that it links to, laid out as in the checkout so that the same links work in both.
set(manual_folder ${CMAKE_INSTALL_DATADIR}/doc/tandem)

install(FILES README.md CHANGELOG.md CONTRIBUTING.md cmake/installed/CMakeLists.txt
        DESTINATION ${manual_folder} COMPONENT sdk)
install(FILES server/main.cpp DESTINATION ${manual_folder}/server COMPONENT sdk)
foreach(folder docs deploy sdk/examples sdk/include sdk/data/include sdk/bindings/godot/example sdk/bindings/web/arena
               server/examples server/include)
  install(DIRECTORY ${folder}/ DESTINATION ${manual_folder}/${folder} USE_SOURCE_PERMISSIONS COMPONENT sdk
          REGEX "/(dist|\\.godot|[^/]*\\.(key|token|db)[^/]*)$" EXCLUDE)  # What running an example leaves behind.
endforeach()

foreach(component sdk server demo)
  install(DIRECTORY notices DESTINATION ${manual_folder} COMPONENT ${component})
endforeach()

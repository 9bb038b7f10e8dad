# Links the SDK and its binding into dist/tandem.wasm, and dist/tandem.js, which loads it.
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
add_executable(tandem-web ${sources})
tandem_configure(tandem-web)
set_target_properties(tandem-web PROPERTIES OUTPUT_NAME tandem UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                                            RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/dist)
target_link_libraries(tandem-web PRIVATE tandem::tandem embind)
target_link_options(tandem-web PRIVATE
                    LINKER:--compress-relocations,--strip-all
                    -sEXPORT_ES6 -sENVIRONMENT=web -sFILESYSTEM=0 -sSTACK_SIZE=1MB -sINCOMING_MODULE_JS_API=wasmBinary
                    -sDYNAMIC_EXECUTION=0)  # So that a page needs no 'unsafe-eval'.

# The licences of the code that it holds go into the package beside it.
set(notices cereal.txt emscripten.txt libsodium.txt musl.txt)
add_custom_command(TARGET tandem-web POST_BUILD WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/notices
                   COMMAND ${CMAKE_COMMAND} -E make_directory $<TARGET_FILE_DIR:tandem-web>/notices
                   COMMAND ${CMAKE_COMMAND} -E copy ${notices} $<TARGET_FILE_DIR:tandem-web>/notices)

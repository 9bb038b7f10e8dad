tandem_test_folder(builds test_stage $<TARGET_NAME_IF_EXISTS:tandem::store>)
tandem_soak(two_builds builds-tests --no-skip --test-case=soak:*)

# With no case chosen the file compiles, so each case fails for its own reason.
add_library(refused_code OBJECT refused/code.cpp)
tandem_configure(refused_code)
target_link_libraries(refused_code PRIVATE tandem::tandem)

function(tandem_must_not_compile name message)
  string(TOUPPER ${name} macro)
  set(folders "$<TARGET_PROPERTY:refused_code,INCLUDE_DIRECTORIES>")
  add_test(NAME builds/${name}
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -D${macro} "-I$<JOIN:${folders},;-I>"
                   ${CMAKE_CURRENT_SOURCE_DIR}/refused/code.cpp
           COMMAND_EXPAND_LISTS)
  set_tests_properties(builds/${name} PROPERTIES LABELS builds TIMEOUT 300 PASS_REGULAR_EXPRESSION "${message}")
endfunction()

tandem_must_not_compile(shared_pointer "a sender could forge one")
tandem_must_not_compile(weak_pointer "a sender could forge one")
tandem_must_not_compile(polymorphic_pointer "lets a sender choose the class")
tandem_must_not_compile(void_handler "its handler must return a Reply")
tandem_must_not_compile(status_handler "its handler must return a Reply")

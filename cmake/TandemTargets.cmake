if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_CXX_EXTENSIONS OFF)
endif()

function(tandem_configure_for_windows target)
  target_compile_definitions(${target} PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN _CRT_SECURE_NO_WARNINGS)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/bigobj;/utf-8>")
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE)  # Its arguments and its files' names are UTF-8, as everywhere else.
    target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/windows/utf8.$<IF:$<BOOL:${MSVC}>,manifest,rc>)
  endif()
endfunction()

# Gives one of Tandem's own targets the language level and the warnings.
function(tandem_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  if(PROJECT_IS_TOP_LEVEL AND NOT MSVC)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                                             -Wno-missing-field-initializers -Werror)
    if(CMAKE_SIZEOF_VOID_P EQUAL 4)  # Offsets and sizes have 64 bits everywhere, and are checked before they index.
      target_compile_options(${target} PRIVATE -Wno-conversion)
    endif()
  endif()
  if(WIN32)
    tandem_configure_for_windows(${target})
  endif()
endfunction()

add_library(arena STATIC arena.cpp)
tandem_configure(arena)
target_include_directories(arena INTERFACE ..)
target_link_libraries(arena PUBLIC tandem::tandem)

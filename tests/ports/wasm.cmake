# How the SDK's tests run as WebAssembly, under Node, and those that cannot.

add_link_options(-sNODERAWFS -sSTACK_SIZE=8MB -sMAXIMUM_MEMORY=4GB)
set(test_timeout 1200)  # The random games are slow when they are not optimised.

# Debian's RapidJSON has a template that cannot be compiled, and Clang 19 notices that even though nothing uses it.
set(lenient -fdelayed-template-parsing -Wno-delayed-template-parsing-in-cxx20)
add_compile_options("$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,model-tests>:${lenient}>")

set(left_out_files
    builds/release_test     # SQLite.
    model/result_test       # fork().
    # UDP.
    security/datagram_test
    security/roaming_test
    transport/address_test
    transport/udp_test)

# Patterns of names.
set(left_out_cases
    # UDP.
    "a local player needs no socket*"
    "over UDP a client resumes*"
    "a relay reads no value*"
    # popen() and setrlimit().
    "the handshake and the cipher give the same bytes as an independent*"
    "a full disk stops the recording*"
    # Threads.
    "a local player may be on another thread*"
    "random games send the same bytes with any number of threads")

list(JOIN left_out_files "|" left_out_files)
list(JOIN left_out_cases "," left_out_cases)
set(test_arguments --test-case-exclude=${left_out_cases})

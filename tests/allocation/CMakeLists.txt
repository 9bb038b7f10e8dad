# This program replaces operator new, so these tests cannot share one with others.
tandem_test_folder(allocation)
target_sources(allocation-tests PRIVATE ../bench/heap.cpp)

# `./dev races` builds only this program and the SDK, so it stays small and shares no code with the other tests.
tandem_test_folder(threads)

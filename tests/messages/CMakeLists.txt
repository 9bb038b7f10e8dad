tandem_test_folder(messages test_stage)
tandem_soak(links messages-tests --no-skip --test-case=soak:*)

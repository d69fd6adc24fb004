stagecraft_test(base stagecraft_base GTest::gtest_main)
target_compile_definitions(test_base PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

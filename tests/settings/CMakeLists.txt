stagecraft_test(settings stagecraft_api GTest::gtest_main)
target_compile_definitions(test_settings PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

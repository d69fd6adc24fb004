stagecraft_test(model stagecraft_api GTest::gtest_main)

stagecraft_test(partition stagecraft_plan GTest::gtest_main)

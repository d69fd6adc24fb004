stagecraft_test(plan stagecraft_plan GTest::gtest_main)

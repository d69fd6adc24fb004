stagecraft_test(files stagecraft_api PkgConfig::archive GTest::gtest_main)

stagecraft_test(formats stagecraft_formats PkgConfig::archive GTest::gtest_main)

stagecraft_test(data stagecraft_data PkgConfig::turbojpeg PNG::PNG PkgConfig::archive GTest::gtest_main)

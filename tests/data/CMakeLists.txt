stagecraft_test(data stagecraft_data PkgConfig::turbojpeg PNG::PNG PkgConfig::archive GTest::gtest_main)

add_executable(bench_loader EXCLUDE_FROM_ALL ../bench/loader.cpp)
target_link_libraries(bench_loader PRIVATE stagecraft_data)

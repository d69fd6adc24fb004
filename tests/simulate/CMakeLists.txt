stagecraft_test(simulate stagecraft_api GTest::gtest_main)

add_executable(bench_planner EXCLUDE_FROM_ALL ../bench/planner.cpp)
target_link_libraries(bench_planner PRIVATE stagecraft_planner)

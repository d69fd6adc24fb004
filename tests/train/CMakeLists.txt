stagecraft_test(train stagecraft_train)

add_executable(bench_kernels EXCLUDE_FROM_ALL ../bench/kernels.cpp)
target_link_libraries(bench_kernels PRIVATE stagecraft_engine libtorch)

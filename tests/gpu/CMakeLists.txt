stagecraft_test(gpu stagecraft_cuda_kernels GTest::gtest_main)
# The float64 reference is in this program, and compute-sanitizer is slow enough without it.
target_compile_options(test_gpu PRIVATE -O1)
set_target_properties(test_gpu PROPERTIES UNITY_BUILD OFF)

add_executable(bench_cuda_kernels EXCLUDE_FROM_ALL ../bench/cuda_kernels.cpp)
target_link_libraries(bench_cuda_kernels PRIVATE stagecraft_cuda_kernels)

# RealGpus alone, which builds in a fraction of the time of all the trainer's tests.
add_executable(test_gpu_plans EXCLUDE_FROM_ALL ../train/gpu_test.cpp ../train/main.cpp)
target_link_libraries(test_gpu_plans PRIVATE stagecraft_options stagecraft_train GTest::gtest)
target_compile_options(test_gpu_plans PRIVATE -O0)
set_target_properties(test_gpu_plans PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

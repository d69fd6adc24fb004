stagecraft_test(device stagecraft_train libtorch)
# The real wrapper, over the fake library.
set(wrapper ${PROJECT_SOURCE_DIR}/core/device/cuda/nccl_transport.cpp)
set_source_files_properties(${wrapper} PROPERTIES UNITY_GROUP device)
target_sources(test_device PRIVATE ${wrapper})
target_include_directories(test_device BEFORE PRIVATE include)
# The harness of the CUDA kernels.
target_sources(test_device PRIVATE ../kernels/cuda/harness.cpp)

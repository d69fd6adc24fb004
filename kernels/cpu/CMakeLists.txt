find_package(hwy REQUIRED)
stagecraft_library(cpu_kernels PRIVATE hwy::hwy)
target_sources(stagecraft_cpu_kernels PRIVATE simd/routines.cpp simd/row_routines.cpp)
set_source_files_properties(simd/routines.cpp simd/row_routines.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(stagecraft_cpu_kernels PRIVATE -O3 -fno-math-errno -fno-trapping-math -fopenmp)
# AVX-512, AVX2, and the SSE2 of any x86-64: the sets in between would add only to the time to compile.
target_compile_definitions(stagecraft_cpu_kernels PRIVATE HWY_COMPILE_ALL_ATTAINABLE
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE2))")
target_link_options(stagecraft_cpu_kernels INTERFACE -fopenmp)

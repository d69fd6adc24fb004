#pragma once

// For nvcc alone: runs a kernel of the form that thread.h describes.

#include <type_traits>

#include "kernels/cuda/thread.h"

namespace stagecraft::kernels::cuda {

// A predicated access to `at`, which is `index` floats from `run`; the arguments are the numbers of those operands.
// Given a branch instead, the compiler moves the arithmetic of each address and value into it.
#define STAGECRAFT_ACCESS(present, run, index, instruction)                                                \
  "{ .reg .pred p; .reg .s64 at; setp.ne.s32 p, %" #present ", 0; mad.wide.s32 at, %" #index ", 4, %" #run \
  "; @p " instruction "; }"

/// What thread.h describes, on a GPU.
struct GpuThread {
  __device__ int index() const { return static_cast<int>(threadIdx.x); }
  __device__ Dimensions block() const {
    return {static_cast<int>(blockIdx.x), static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.z)};
  }
  __device__ void barrier() const { __syncthreads(); }

  template <class T>
  __device__ T read(bool present, const float* data, int run, int index) const {
    T value{};
    if constexpr (std::is_same_v<T, Quad>) {
      asm volatile(STAGECRAFT_ACCESS(4, 5, 6, "ld.global.v4.f32 {%0, %1, %2, %3}, [at]")
                   : "+f"(value.at[0]), "+f"(value.at[1]), "+f"(value.at[2]), "+f"(value.at[3])
                   : "r"(int{present}), "l"(__cvta_generic_to_global(data + run)), "r"(index));
    } else {
      asm volatile(STAGECRAFT_ACCESS(1, 2, 3, "ld.global.f32 %0, [at]")
                   : "+f"(value)
                   : "r"(int{present}), "l"(__cvta_generic_to_global(data + run)), "r"(index));
    }
    return value;
  }
  __device__ void write(bool present, float* data, int run, int index, float value) const {
    asm volatile(STAGECRAFT_ACCESS(0, 1, 2, "st.global.f32 [at], %3")
                 :
                 : "r"(int{present}), "l"(__cvta_generic_to_global(data + run)), "r"(index), "f"(value));
  }
  __device__ void write(bool present, float* data, int run, int index, const Quad& quad) const {
    asm volatile(STAGECRAFT_ACCESS(0, 1, 2, "st.global.v4.f32 [at], {%3, %4, %5, %6}")
                 :
                 : "r"(int{present}), "l"(__cvta_generic_to_global(data + run)), "r"(index), "f"(quad.at[0]),
                   "f"(quad.at[1]), "f"(quad.at[2]), "f"(quad.at[3]));
  }

  template <class T>
  __device__ T get(const T* address) const {
    return *address;
  }
  template <class T>
  __device__ void put(T* address, T value) const {
    *address = value;
  }

  template <class T>
  __device__ T load(int index) const {
    if constexpr (std::is_same_v<T, Quad>) {
      const float4 quad = *reinterpret_cast<const float4*>(shared + index);
      return {{quad.x, quad.y, quad.z, quad.w}};
    } else {
      return shared[index];
    }
  }
  __device__ void store(int index, float value) const { shared[index] = value; }
  __device__ void store(int index, const Quad& quad) const {
    *reinterpret_cast<float4*>(shared + index) = {quad.at[0], quad.at[1], quad.at[2], quad.at[3]};
  }

  float* shared;
};

template <class K>
__global__ void __launch_bounds__(K::kThreads, K::kResident)
    run_kernel(const __grid_constant__ typename K::Arguments arguments) {
  __shared__ __align__(16) float shared[K::kSharedFloats];
  GpuThread thread{shared};
  K::run(arguments, thread);
}

}  // namespace stagecraft::kernels::cuda

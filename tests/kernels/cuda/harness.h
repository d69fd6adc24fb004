#pragma once

// Runs CUDA kernels' own source on the CPU. A block's threads are fibres that take turns from barrier to barrier.

#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernels/cuda/launches.h"

namespace stagecraft::kernels::cuda {

class Harness {
 public:
  /// What kernels/cuda/thread.h describes.
  class Thread {
   public:
    Thread(Harness& harness, int index) : harness_(harness), index_(index) {}

    int index() const { return index_; }
    Dimensions block() const { return harness_.block_; }
    void barrier() { harness_.wait(index_); }

    template <class T>
    T read(bool present, const float* data, int run, int index) {
      T value{};
      if (present) harness_.read(data + (run + index), &value, sizeof(T));
      return value;
    }
    template <class T>
    void write(bool present, float* data, int run, int index, const T& value) {
      if (present) harness_.write(data + (run + index), &value, sizeof(T));
    }
    template <class T>
    T get(const T* address) {
      T value{};
      harness_.read(address, &value, sizeof(T));
      return value;
    }
    template <class T>
    void put(T* address, T value) {
      harness_.write(address, &value, sizeof(T));
    }
    template <class T>
    T load(int index) {
      T value;
      std::memcpy(&value, harness_.shared(index_, index, sizeof(T), false), sizeof(T));
      return value;
    }
    template <class T>
    void store(int index, const T& value) {
      std::memcpy(harness_.shared(index_, index, sizeof(T), true), &value, sizeof(T));
    }

   private:
    Harness& harness_;
    int index_;
  };

  /// Of warps through shared memory. A conflict is a pass that a better choice of banks would save.
  struct Passes {
    std::int64_t needed = 0;
    std::int64_t conflicts = 0;
  };

  /// The global memory that kernels may read, and that they may read and write.
  Harness(std::vector<std::span<const float>> inputs, std::vector<std::span<const float>> outputs);
  ~Harness();

  /// Shared memory starts as NaN. Throws if a thread leaves its memory or its alignment, misses a barrier, or races
  /// another for shared memory.
  void launch(Dimensions grid, int threads, int shared_floats, const std::function<void(Thread&)>& kernel);
  void launch(const Launch& launch);

  const Passes& passes() const { return passes_; }

 private:
  struct Fibre;
  /// Who has used a word of shared memory since the last barrier.
  struct Users {
    int writer = -1;
    int reader = -1;  ///< -2 for several
  };

  static void enter();
  void run_block(int threads);
  void wait(int thread);
  void read(const void* address, void* value, std::size_t bytes);
  void write(void* address, const void* value, std::size_t bytes);
  bool reaches(const std::vector<std::span<const float>>& ranges, const void* address, std::size_t bytes);
  float* shared(int thread, int index, std::size_t bytes, bool writes);
  void count_passes(int first_thread, int lanes);
  void fail(const char* fault);

  std::vector<std::span<const float>> readable_, writable_;
  std::vector<Fibre> fibres_;  ///< the last is the caller's
  const std::function<void(Thread&)>* kernel_ = nullptr;
  Dimensions block_;
  int current_ = 0;
  std::vector<float> shared_;
  std::vector<Users> users_;
  Quad spare_{};  ///< takes the accesses that miss shared memory
  Passes passes_;
  std::string fault_;
};

}  // namespace stagecraft::kernels::cuda

#include "tests/kernels/cuda/harness.h"

#include <ucontext.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <stdexcept>

namespace stagecraft::kernels::cuda {
namespace {

constexpr int kBanks = 32;
constexpr int kMaxThreads = 256;
constexpr std::size_t kStackBytes = 64 << 10;

Harness* running = nullptr;  // makecontext passes no pointers

template <class K>
void launch_as(Harness& harness, const Launch& launch) {
  const auto& arguments = std::get<typename K::Arguments>(launch.arguments);
  harness.launch(launch.grid, K::kThreads, K::kSharedFloats,
                 [&](Harness::Thread& thread) { K::run(arguments, thread); });
}

}  // namespace

struct Harness::Fibre {
  struct Access {
    int index, words;
  };

  ucontext_t context;
  std::unique_ptr<char[]> stack;
  bool finished = false;
  std::vector<Access> accesses;  ///< to shared memory since the last barrier
};

Harness::Harness(std::vector<std::span<const float>> inputs, std::vector<std::span<const float>> outputs)
    : readable_(std::move(inputs)), writable_(std::move(outputs)), fibres_(kMaxThreads + 1) {
  readable_.insert(readable_.end(), writable_.begin(), writable_.end());
}

Harness::~Harness() = default;

void Harness::launch(const Launch& launch) {
  static const auto kernels = for_all_kernels([]<class K>(K) { return &launch_as<K>; });
  kernels.at(launch.kernel)(*this, launch);
}

void Harness::launch(Dimensions grid, int threads, int shared_floats, const std::function<void(Thread&)>& kernel) {
  if (std::min({grid.x, grid.y, grid.z}) < 1 || std::max(grid.y, grid.z) > 65535 || threads > kMaxThreads) {
    throw std::logic_error("an impossible grid or block");
  }
  kernel_ = &kernel;
  running = this;
  for (block_.z = 0; block_.z < grid.z; ++block_.z) {
    for (block_.y = 0; block_.y < grid.y; ++block_.y) {
      for (block_.x = 0; block_.x < grid.x; ++block_.x) {
        shared_.assign(shared_floats, std::numeric_limits<float>::quiet_NaN());
        run_block(threads);
        if (!fault_.empty()) throw std::logic_error(std::exchange(fault_, {}));
      }
    }
  }
}

void Harness::enter() {
  Thread thread(*running, running->current_);
  (*running->kernel_)(thread);
  running->fibres_[thread.index()].finished = true;
}

void Harness::run_block(int threads) {
  for (Fibre& fibre : std::span(fibres_).first(threads)) {
    if (!fibre.stack) fibre.stack = std::make_unique_for_overwrite<char[]>(kStackBytes);
    getcontext(&fibre.context);
    fibre.context.uc_stack = {.ss_sp = fibre.stack.get(), .ss_size = kStackBytes};
    fibre.context.uc_link = &fibres_.back().context;
    fibre.finished = false;
    makecontext(&fibre.context, enter, 0);
  }
  for (int finished = 0; finished == 0;) {
    users_.assign(shared_.size(), {});
    for (current_ = 0; current_ < threads; ++current_) {
      fibres_[current_].accesses.clear();
      swapcontext(&fibres_.back().context, &fibres_[current_].context);
      finished += fibres_[current_].finished ? 1 : 0;
    }
    for (int first = 0; first < threads; first += kWarp) count_passes(first, std::min(kWarp, threads - first));
    if (finished > 0 && finished < threads) fail("a barrier that not all threads reach");
  }
}

void Harness::wait(int thread) { swapcontext(&fibres_[thread].context, &fibres_.back().context); }

bool Harness::reaches(const std::vector<std::span<const float>>& ranges, const void* address, std::size_t bytes) {
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  if (start % bytes != 0) fail("a misaligned access to global memory");
  const bool inside = std::ranges::any_of(ranges, [&](std::span<const float> range) {
    const auto first = reinterpret_cast<std::uintptr_t>(range.data());
    return start >= first && start + bytes <= first + range.size_bytes();
  });
  if (!inside) fail("an access outside the operands");
  return inside;
}

void Harness::read(const void* address, void* value, std::size_t bytes) {
  if (reaches(readable_, address, bytes)) std::memcpy(value, address, bytes);
}

void Harness::write(void* address, const void* value, std::size_t bytes) {
  if (reaches(writable_, address, bytes)) std::memcpy(address, value, bytes);
}

float* Harness::shared(int thread, int index, std::size_t bytes, bool writes) {
  const int words = static_cast<int>(bytes / sizeof(float));
  if (index < 0 || index + words > std::ssize(shared_) || index % words != 0) {
    fail("an access outside shared memory or its alignment");
    return spare_.at;
  }
  fibres_[thread].accesses.push_back({index, words});
  for (Users& users : std::span(users_).subspan(index, words)) {
    const auto other = [&](int user) { return user != -1 && user != thread; };
    if (other(users.writer) || (writes && other(users.reader))) fail("a race for shared memory");
    if (writes) {
      users.writer = thread;
    } else {
      users.reader = other(users.reader) ? -2 : thread;
    }
  }
  return &shared_[index];
}

// The lanes' n-th accesses since the barrier make one request. A pass gives a word from each bank, to any number of
// lanes. Requests for words are served for the whole warp; those for quads by quarters, or by halves if each lane
// shares its address with the same neighbour.
void Harness::count_passes(int first_thread, int lanes) {
  for (std::size_t request = 0;; ++request) {
    int indices[kWarp], words = 0;
    std::ranges::fill(indices, -1);
    for (int lane = 0; lane < lanes; ++lane) {
      const auto& accesses = fibres_[first_thread + lane].accesses;
      if (request < accesses.size()) indices[lane] = accesses[request].index, words = accesses[request].words;
    }
    if (words == 0) return;
    const auto paired = [&](int bit) {
      for (int lane = 0; lane < kWarp; ++lane) {
        if (indices[lane] != indices[lane ^ bit] && std::min(indices[lane], indices[lane ^ bit]) >= 0) return false;
      }
      return true;
    };
    const int group = words == 1 ? kWarp : paired(1) || paired(2) ? kWarp / 2 : kWarp / 4;
    for (int* start = indices; start < indices + kWarp; start += group) {
      int in_bank[kBanks] = {}, fullest = 0;
      for (int* index = start; index < start + group; ++index) {
        if (*index >= 0 && std::find(start, index, *index) == index) {
          fullest = std::max(fullest, ++in_bank[*index % kBanks]);
        }
      }
      if (fullest > 0) passes_.needed += 1, passes_.conflicts += fullest - 1;
    }
  }
}

// Nothing is thrown across a fibre's edge.
void Harness::fail(const char* fault) {
  if (fault_.empty()) fault_ = std::string(fault) + ", in thread " + std::to_string(current_);
}

}  // namespace stagecraft::kernels::cuda

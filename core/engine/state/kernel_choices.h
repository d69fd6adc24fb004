#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>

#include "kernels/tuner.h"

namespace stagecraft {

/// The tuner's choices for one model. They are cached in a file that all processes of a user append to. The first line
/// for a layer counts, so that all of them round alike even if they tuned it at the same time.
class KernelChoices {
 public:
  explicit KernelChoices(std::filesystem::path cache) : cache_(std::move(cache)) {}

  /// Calls `tune` unless the choice is known, or another thread is making it. `shape` is a timed one.
  kernels::Choice find(const kernels::Convolver& convolver, const kernels::Convolution& shape, kernels::Product product,
                       const std::function<kernels::Choice(const std::vector<kernels::Tiling>&)>& tune);

  /// From now on, the choices in this file win over the cache's, and any other that is used is added to it. A run has
  /// such a file, and so resumes bit for bit when the cache is gone.
  void keep_in(const std::filesystem::path& file);

  /// Spent on tuning by this process.
  double seconds() const;

 private:
  using Lines = std::multimap<std::string, kernels::Choice>;

  mutable std::mutex mutex_;
  std::filesystem::path cache_, kept_file_;
  Lines cached_, kept_;
  std::int64_t cache_read_ = 0;  ///< bytes
  std::map<std::string, std::mutex> tuning_;
  double seconds_ = 0;
};

}  // namespace stagecraft

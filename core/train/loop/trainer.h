#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "core/base/activity.h"
#include "core/run/checkpoint.h"
#include "core/run/run_files.h"
#include "core/train/setup.h"

namespace stagecraft {

class Resumption;

struct TrainOptions {
  std::filesystem::path out;
  std::optional<double> stall_seconds;  ///< by default a minute, or 20 predicted steps if that is longer
  std::function<bool()> should_stop;    ///< asked after each step, in every process
  std::function<bool()> should_save;    ///< likewise; may be empty
  std::function<void(const StepMetrics&, std::int64_t total_steps)> on_step;
  std::function<void(const std::string&)> warn;
  std::function<void(const std::string&)> note;  ///< told of pauses, and how to go on after a failure; may be empty
  std::vector<std::string> log;                  ///< what the run's log starts with
  const Resumption* resumption = nullptr;        ///< of the run in `out`
  Activity activity;
};

struct TrainResult {
  std::int64_t steps = 0;
  bool stopped = false;
  double loss = 0;          ///< of the last step
  double step_seconds = 0;  ///< the median after warm-up
  double samples_per_second = 0;
  double predicted_step_seconds = 0;
  std::optional<double> test_accuracy;
  std::optional<double> test_loss;
  std::int64_t test_samples = 0;
  std::vector<double> peak_process_bytes;  ///< resident host memory, by rank
  std::optional<double> test_top5_accuracy;
  std::vector<double> peak_memory_bytes;  ///< of tensors, by device; the next likewise
  std::vector<double> predicted_peak_memory_bytes;
  std::int64_t resumed_step = 0;
  std::int64_t skipped_images = 0;
  std::int64_t skipped_steps = 0;       ///< under loss scaling
  std::optional<std::string> moved_to;  ///< where the folder is now, if it has been moved
  std::optional<double> tokens_per_second;
  std::optional<double> test_perplexity;
  BestScore best;
  bool out_of_patience = false;
  bool gives_best = false;           ///< the weights are of the best step, and not of the last
  std::vector<std::string> folders;  ///< those in the run's that Transformers or PEFT load
};

/// Trains, and has the root write the run's folder. All processes call this together. If it throws, pass the failure to
/// `Cluster::fail`, which records it in the folder.
TrainResult train(const Setup& setup, const PlanResult& planned, const TrainOptions& options);

}  // namespace stagecraft

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/run_layout.h"

namespace stagecraft {

/// A line of metrics.jsonl.
struct StepMetrics {
  std::int64_t step = 0;   ///< from 1
  std::int64_t epoch = 0;  ///< from 1
  int samples = 0;
  double loss = 0;
  double learning_rate = 0;
  double step_seconds = 0;
  double samples_per_second = 0;
  double elapsed_seconds = 0;
  std::vector<double> utilization;      ///< per device: the busy share of the step
  std::optional<double> gradient_norm;  ///< before clipping, if the run clips
  std::optional<double> test_accuracy;  ///< on a step that was followed by an evaluation; the next likewise
  std::optional<double> test_loss;
  std::optional<double> test_top5_accuracy;
  std::vector<double> memory_bytes;          ///< per device: the most that its tensors took in the step
  std::optional<double> checkpoint_seconds;  ///< how long training waited for a checkpoint after the step
  std::optional<double> loss_scale;          ///< in fp16
  std::optional<double> data_wait_seconds;   ///< for the next batch, in the process that waited longest
  std::optional<double> tokens_per_second;   ///< without padding
  std::optional<double> test_perplexity;     ///< of a language model
  std::optional<double> paused_seconds;      ///< before the step
  // Only the first step of each attempt has these.
  std::optional<double> predicted_step_seconds;
  std::optional<bool> replanned;  ///< of a resumed run: whether it has another plan than before
};

/// One line, with its line break.
std::string format_metrics(const StepMetrics& metrics);
/// Throws InputError for a damaged line.
StepMetrics parse_metrics(std::string_view line);

enum class RunState {
  running,
  finished,
  stopped,
  failed,
  paused,
  killed,  ///< never written: `observe_run` infers it
};

std::string_view name_of(RunState state);

/// status.json: written before the first step, and replaced whenever the state changes.
struct RunStatus {
  RunState state = RunState::running;
  std::int64_t total_steps = 0;
  double predicted_step_seconds = 0;
  std::string error;  ///< why it failed
  int attempt = 1;    ///< each resumption adds one, after it has cut the metrics back to `resumed_step`
  std::int64_t resumed_step = 0;
  std::string backend;            ///< "cpu" or "cuda"
  std::string host;               ///< of the root process
  std::vector<std::string> gpus;  ///< per device: its UUID as NVML writes it; empty on the CPU
  std::string job;                ///< Slurm's number
  std::int64_t epoch_steps = 0;   ///< 0 if it is not known

  bool goes_on() const { return state == RunState::running || state == RunState::paused; }
};

std::string format_status(const RunStatus& status);
RunStatus parse_status(std::string_view text);

}  // namespace stagecraft

#include "core/run/run_files.h"

#include <limits>

#include "core/io/json.h"
#include "core/settings/choices.h"

namespace stagecraft {
namespace {

constexpr int kRunVersion = 1;

}  // namespace

Words words_for(RunState) { return {"running", "finished", "stopped", "failed", "paused", "killed"}; }

std::string_view name_of(RunState state) { return word_of(state); }

std::string format_metrics(const StepMetrics& metrics) {
  OrderedJson json{{"step", metrics.step},
                   {"epoch", metrics.epoch},
                   {"loss", metrics.loss},
                   {"samples_per_second", metrics.samples_per_second},
                   {"learning_rate", metrics.learning_rate},
                   {"samples", metrics.samples},
                   {"step_seconds", metrics.step_seconds},
                   {"elapsed_seconds", metrics.elapsed_seconds},
                   {"utilization", metrics.utilization},
                   {"memory_bytes", metrics.memory_bytes}};
  put(json, "gradient_norm", metrics.gradient_norm);
  put(json, "test_accuracy", metrics.test_accuracy);
  put(json, "test_top5_accuracy", metrics.test_top5_accuracy);
  put(json, "test_loss", metrics.test_loss);
  put(json, "checkpoint_seconds", metrics.checkpoint_seconds);
  put(json, "loss_scale", metrics.loss_scale);
  put(json, "data_wait_seconds", metrics.data_wait_seconds);
  put(json, "tokens_per_second", metrics.tokens_per_second);
  put(json, "test_perplexity", metrics.test_perplexity);
  put(json, "paused_seconds", metrics.paused_seconds);
  put(json, "predicted_step_seconds", metrics.predicted_step_seconds);
  put(json, "replanned", metrics.replanned);
  json["version"] = kRunVersion;
  return dump_json(json) + "\n";
}

StepMetrics parse_metrics(std::string_view line) {
  const Json json = parse_json(line, kMetricsFile);
  const Members members(json, kMetricsFile);
  // A loss that is not a number is written as null.
  StepMetrics metrics{.step = members.required<std::int64_t>("step"), .loss = std::numeric_limits<double>::quiet_NaN()};
  members.read("epoch", metrics.epoch);
  members.read("loss", metrics.loss);
  members.read("samples_per_second", metrics.samples_per_second);
  members.read("learning_rate", metrics.learning_rate);
  members.read("samples", metrics.samples);
  members.read("step_seconds", metrics.step_seconds);
  members.read("elapsed_seconds", metrics.elapsed_seconds);
  members.read("utilization", metrics.utilization);
  members.read("gradient_norm", metrics.gradient_norm);
  members.read("test_accuracy", metrics.test_accuracy);
  members.read("test_loss", metrics.test_loss);
  members.read("test_top5_accuracy", metrics.test_top5_accuracy);
  members.read("memory_bytes", metrics.memory_bytes);
  members.read("checkpoint_seconds", metrics.checkpoint_seconds);
  members.read("loss_scale", metrics.loss_scale);
  members.read("data_wait_seconds", metrics.data_wait_seconds);
  members.read("tokens_per_second", metrics.tokens_per_second);
  members.read("test_perplexity", metrics.test_perplexity);
  members.read("paused_seconds", metrics.paused_seconds);
  members.read("predicted_step_seconds", metrics.predicted_step_seconds);
  members.read("replanned", metrics.replanned);
  return metrics;
}

std::string format_status(const RunStatus& status) {
  OrderedJson json = format_header("status", kRunVersion);
  json["state"] = word_of(status.state);
  json["total_steps"] = status.total_steps;
  json["epoch_steps"] = status.epoch_steps;
  json["predicted_step_seconds"] = status.predicted_step_seconds;
  json["attempt"] = status.attempt;
  json["resumed_step"] = status.resumed_step;
  json["backend"] = status.backend;
  json["host"] = status.host;
  if (!status.gpus.empty()) json["gpus"] = status.gpus;
  if (!status.job.empty()) json["job"] = status.job;
  if (!status.error.empty()) json["error"] = status.error;
  return dump_json(json, 2) + "\n";
}

RunStatus parse_status(std::string_view text) {
  const Json json = parse_json(text, kStatusFile);
  check_header(json, "status", kRunVersion, kStatusFile);
  const Members members(json, kStatusFile);
  RunStatus status{choice_of<RunState>(members.required<std::string>("state"), plain_text("status.json: \"state\""))};
  members.read("total_steps", status.total_steps);
  members.read("job", status.job);
  members.read("epoch_steps", status.epoch_steps);
  members.read("predicted_step_seconds", status.predicted_step_seconds);
  members.read("error", status.error);
  members.read("attempt", status.attempt);
  members.read("resumed_step", status.resumed_step);
  members.read("backend", status.backend);
  members.read("host", status.host);
  members.read("gpus", status.gpus);
  return status;
}

}  // namespace stagecraft

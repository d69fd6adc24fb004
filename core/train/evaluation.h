#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "core/train/results/class_scores.h"
#include "core/train/setup.h"

namespace stagecraft {

class Engine;
class SkippedImages;

struct Evaluation {
  std::int64_t samples = 0;
  double loss = 0;                      ///< without label smoothing
  std::optional<double> accuracy;       ///< of a classifier
  std::optional<double> top5_accuracy;  ///< unless its classes are binary
  std::int64_t skipped_images = 0;
  std::optional<double> perplexity;    ///< of a language model
  std::optional<ClassScores> classes;  ///< if they were asked for, of a classifier
};

struct EvaluationOptions {
  Split split = Split::test;
  std::function<void(double)> progress;  ///< told the share that is done
  std::function<void(const std::string&)> warn;
  std::function<bool()> should_stop;  ///< asked between batches; all processes must get the same answer
  bool by_class = false;
};

// All processes call these together.

/// One pass over the split, in order and without augmentation.
Evaluation evaluate(Engine& engine, const Job& job, int batch, SkippedImages& skipped,
                    const EvaluationOptions& options = {});
/// Scores the weights that the job starts with.
Evaluation evaluate(const Setup& setup, const Plan& plan, const EvaluationOptions& options);

/// A request on one device of one process, where there is nothing to plan and so nothing is measured.
std::pair<Setup, Plan> set_up_unplanned(const Settings& request, Purpose purpose, const Activity& activity);

/// One that only evaluates.
std::unique_ptr<Engine> make_evaluator(const Setup& setup, const Plan& plan);

}  // namespace stagecraft

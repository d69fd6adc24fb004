#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/base/activity.h"
#include "core/data/dataset.h"
#include "core/settings/run_record.h"
#include "core/settings/settings.h"
#include "core/train/job/model_setup.h"

namespace stagecraft {

struct HubModel;

/// A model, and data that fits it.
struct Job {
  std::shared_ptr<const Model> model;
  std::shared_ptr<const Dataset> data;  ///< null only if it was not needed
  Recipe recipe;                        ///< with the loss settled
  RunRecord record;                     ///< with fingerprints for training, and where they were checked
  bool kernels = true;                  ///< whether the project's own may stand in for LibTorch's
  std::shared_ptr<const HubModel> hub;  ///< null unless it is a Hugging Face model
};

enum class Purpose {
  plan,    ///< an exported model needs no weights, nor data unless the recipe names some
  verify,  ///< without data in the recipe, an exported model gets random samples
  train,
  resume,   ///< the recipe's weights are a run's own, so the data's classes are numbered as in that run
  score,    ///< likewise, and the model needs nothing to train
  predict,  ///< the recipe's data is new inputs for a run, which need no labels
};

constexpr bool only_evaluates(Purpose purpose) { return purpose == Purpose::score || purpose == Purpose::predict; }

/// The model is a zoo name, a .pt2 file or a Hugging Face model; an existing path wins. Throws InputError if anything
/// does not fit. To resume or evaluate a run, the data is prepared as it was there, and a changed model or changed data
/// is refused.
Job open_job(const Settings& settings, Purpose purpose, const Activity& activity = {});

}  // namespace stagecraft

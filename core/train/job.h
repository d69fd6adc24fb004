#pragma once

#include <memory>
#include <string>

#include "core/data/dataset.h"
#include "core/train/model_setup.h"

namespace stagecraft {

/// A model, and data that fits it.
struct Job {
  std::shared_ptr<const Model> model;
  std::shared_ptr<const Dataset> data;  ///< null only if it was not needed
  Recipe recipe;                        ///< with the loss settled
};

enum class Purpose {
  plan,    ///< an exported model needs no weights, nor data unless the recipe names some
  verify,  ///< without data in the recipe, an exported model gets random samples
  train,
  resume,  ///< the recipe's weights are a run's own, so the data's classes are numbered as in that run
  score,   ///< likewise, and the model needs nothing to train
};

/// `source` is a zoo name or a .pt2 file; an existing file wins. Throws InputError if anything does not fit.
Job open_job(const std::string& source, const Recipe& recipe, Purpose purpose);

}  // namespace stagecraft

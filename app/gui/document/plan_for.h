#pragma once

#include <QString>
#include <optional>
#include "core/settings/settings.h"

namespace stagecraft::gui {

/// What a model is to be planned for. At most one of the first three is given; none means this machine.
struct PlanFor {
  QString machine;  ///< a preset or a machine file
  QString target;
  QString profile;
  int devices = 1;
  int batch = kDefaultBatch;
  int input_size = 0;  ///< tokens or pixels; 0 for the model's own
  bool takes_tokens = false;

  static PlanFor of(const Settings& settings, const QString& target, bool takes_tokens);
  /// With the layout left to the planner.
  Settings applied_to(Settings settings) const;

  /// For this model, and as the newest of all answers.
  void remember(const std::string& model) const;
  /// Nothing if it was never asked. An empty `model` gives the newest answer.
  static std::optional<PlanFor> remembered(const std::string& model);
};

}  // namespace stagecraft::gui

#include "app/gui/document/plan_for.h"

#include <QCryptographicHash>
#include "app/gui/common/preferences.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {
namespace {

Preference<QVariantMap> stored_answer(const std::string& model) {
  const QByteArray key = QCryptographicHash::hash(QByteArray::fromStdString(model), QCryptographicHash::Sha1);
  return Preference<QVariantMap>("plan_for/" + key.toHex().left(16));
}

}  // namespace

PlanFor PlanFor::of(const Settings& settings, const QString& target, bool takes_tokens) {
  const Recipe& recipe = settings.recipe;
  return {.machine = QString::fromStdString(settings.options.machine),
          .target = target,
          .devices = settings.options.devices.value_or(kFirstDevices),
          .batch = recipe.batch.value_or(kDefaultBatch),
          .input_size = (takes_tokens ? recipe.sequence_length : recipe.image_size).value_or(0),
          .takes_tokens = takes_tokens};
}

Settings PlanFor::applied_to(Settings settings) const {
  PlanRequest& options = settings.options;
  set_machine(options, machine.toStdString());
  set_devices(options, devices);
  open_layout(options);
  // On a laptop, a boundary to drag is worth more than the planner's likely choice, which has none.
  if (machine.isEmpty() && target.isEmpty() && devices == kFirstDevices) options.stages = devices;
  // A model that was exported at one size brings its own batch.
  if (batch != settings.recipe.batch.value_or(kDefaultBatch)) settings.recipe.batch = batch;
  (takes_tokens ? settings.recipe.sequence_length : settings.recipe.image_size) =
      input_size > 0 ? std::optional(input_size) : std::nullopt;
  return settings;
}

void PlanFor::remember(const std::string& model) const {
  const QVariantMap values{{"machine", machine}, {"target", target},   {"profile", profile},    {"devices", devices},
                           {"batch", batch},     {"size", input_size}, {"tokens", takes_tokens}};
  for (const std::string& key : {model, std::string()}) stored_answer(key).set(values);
}

std::optional<PlanFor> PlanFor::remembered(const std::string& model) {
  const QVariantMap it = stored_answer(model).get();
  if (it.isEmpty()) return std::nullopt;
  return PlanFor{it["machine"].toString(), it["target"].toString(), it["profile"].toString(), it["devices"].toInt(),
                 it["batch"].toInt(),      it["size"].toInt(),      it["tokens"].toBool()};
}

}  // namespace stagecraft::gui

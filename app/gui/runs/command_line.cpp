#include "app/gui/runs/command_line.h"

#include <wordexp.h>

#include <QCoreApplication>

#include "core/partition/boundaries.h"
#include "app/gui/common/command.h"
#include "app/gui/common/field_text.h"
#include "app/gui/common/preferences.h"
#include "core/base/indices.h"
#include "core/settings/choices.h"
#include "core/partition/cut.h"

namespace stagecraft::gui {
namespace {

template <typename T>
QString value_text(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return QString::fromUtf8(word_of(value));
  } else {
    return field_text(value);
  }
}

template <typename T>
QString value_text(const std::optional<T>& value) {
  return value ? value_text(*value) : QString();
}

template <typename T>
QString value_text(const std::vector<T>& values) {
  return field_text(values).remove(' ');
}

template <typename T>
Setting valued(const char* option, const T& value, bool usual = false) {
  const QString text = value_text(value);
  return {option, text.isEmpty() ? QStringList() : QStringList(text), usual};
}

Setting flag(const char* option, bool on) { return {option, on ? QStringList(QString()) : QStringList()}; }

Setting per_stage(const char* option, std::vector<int> values) {
  if (!values.empty() && all_equal(values)) values.resize(1);
  return valued(option, values);
}

QList<Setting> plan_settings(const PlanRequest& it) {
  std::vector<int> recomputed;
  for (int stage = 0; stage < count_of(it.recompute); ++stage) {
    if (it.recompute[stage]) recomputed.push_back(stage);
  }
  const bool all = !recomputed.empty() && recomputed.size() == it.recompute.size();
  return {valued("--backend", it.backend),
          valued("--devices", it.devices),
          valued("--stages", it.stage_nodes.empty() ? it.stages : count_of(it.stage_nodes)),
          per_stage("--replicas", it.replicas),
          valued("--batch", it.batch),
          valued("--micro-batches", it.micro_batches),
          valued("--schedule", it.schedule),
          valued("--stage-streams", it.stage_streams),
          per_stage("--layer-streams", it.layer_streams),
          valued("--sync-streams", it.sync_streams),
          flag("--no-overlap", it.overlap == false),
          flag("--recompute", all),
          flag("--no-recompute", !it.recompute.empty() && recomputed.empty()),
          valued("--recompute-stages", all ? std::vector<int>() : recomputed),
          valued("--precision", it.precision, it.precision == Precision::fp32),
          valued("--bandwidth", it.bandwidth),
          valued("--memory", it.memory),
          valued("--machine", it.machine),
          valued("--speeds", it.speeds),
          valued("--device-order", it.device_order)};
}

QList<Setting> recipe_settings(const Recipe& it) {
  const auto of = [&](const char* option, auto member) {
    return valued(option, it.*member, it.*member == Recipe{}.*member);
  };
  // The command refuses an option that cannot take effect.
  const auto only_if = [](bool counts, const Setting& setting) { return counts ? setting : Setting{setting.option}; };
  QStringList frozen;
  for (const std::string& glob : it.freeze) frozen << QString::fromStdString(glob);
  return {valued("--data", it.data),
          of("--steps", &Recipe::steps),
          valued("--epochs", it.steps ? std::nullopt : std::optional(it.epochs)),
          of("--optimizer", &Recipe::optimizer),
          valued("--lr", it.base_rate(), !it.lr),
          only_if(it.optimizer == Optimizer::sgd, of("--momentum", &Recipe::momentum)),
          flag("--nesterov", it.nesterov),
          valued("--weight-decay", it.decay(), !it.weight_decay),
          of("--lr-schedule", &Recipe::lr_schedule),
          only_if(it.lr_schedule != RateSchedule::constant, of("--final-lr", &Recipe::final_lr)),
          only_if(it.lr_schedule == RateSchedule::cosine_linear, of("--lr-switch", &Recipe::lr_switch)),
          of("--warmup-steps", &Recipe::warmup_steps),
          of("--clip-norm", &Recipe::clip_norm),
          of("--loss", &Recipe::loss),
          of("--output", &Recipe::output),
          of("--class-axis", &Recipe::class_axis),
          of("--ignore-index", &Recipe::ignore_index),
          of("--label-smoothing", &Recipe::label_smoothing),
          of("--seed", &Recipe::seed),
          of("--weights", &Recipe::weights),
          {"--freeze", frozen},
          flag("--no-shuffle", !it.shuffle),
          flag("--no-augment", !it.augment),
          flag("--flip", it.flip == true),
          flag("--no-flip", it.flip == false),
          flag("--no-eval", !it.evaluate),
          of("--checkpoint-every", &Recipe::checkpoint_every),
          of("--mean", &Recipe::mean),
          of("--std", &Recipe::deviation),
          of("--image-size", &Recipe::image_size),
          of("--test-share", &Recipe::test_share),
          of("--sequence-length", &Recipe::sequence_length),
          flag("--byte-tokens", it.byte_tokens),
          flag("--as-exported", it.as_exported),
          flag("--no-kernels", !it.kernels),
          flag("--cuda-graphs", it.cuda_graphs)};
}

/// Nothing if the names would be read as another cut: a module may share a node's name, and a comma parts names.
std::optional<QString> cut_names(const Plan& plan, const Dag& dag, int boundary) {
  const Cut cut = cut_of(plan.stage_of, boundary);
  std::vector<std::string> names;
  for (const int node : antichain(dag, cut)) names.push_back(dag.nodes[node].name);
  const QString text = QString::fromStdString(fmt::to_string(fmt::join(names, ",")));
  const bool clear = text.count(',') + 1 == count_of(names) && cut_after(dag, names) == cut;
  return clear ? std::optional(text) : std::nullopt;
}

}  // namespace

QList<Setting> settings_of(const Settings& file) { return plan_settings(file.options) + recipe_settings(file.recipe); }

std::optional<QStringList> plan_arguments(const Settings& file, const Plan& plan, const Dag& dag) {
  if (!plan.schedule_csv.empty()) return std::nullopt;
  QStringList words{QString::fromStdString(file.model)};
  for (int boundary = 0; boundary + 1 < count_of(plan.stages); ++boundary) {
    const auto names = cut_names(plan, dag, boundary);
    if (!names) return std::nullopt;
    words << "--cut-after" << *names;
  }
  for (const Setting& setting : settings_of(file)) {
    if (setting.option == "--machine") continue;  // is for planning
    for (const QString& value : setting.usual ? QStringList() : setting.values) {
      words << setting.option;
      if (!value.isEmpty()) words << value;
    }
  }
  return words;
}

QStringList train_command(const QStringList& arguments) {
  const QString launcher = preference::launcher.get();
  wordexp_t parts{};
  if (wordexp(launcher.toLocal8Bit(), &parts, WRDE_NOCMD) != 0) {
    throw InputError(
        QCoreApplication::translate(
            "Launcher", "The launcher “%1” is not one plain command. Check its quotes, or put it in a script.")
            .arg(launcher)
            .toStdString());
  }
  QStringList words;
  for (std::size_t word = 0; word < parts.we_wordc; ++word) words << QString::fromLocal8Bit(parts.we_wordv[word]);
  wordfree(&parts);
  words << stagecraft_program() << "train" << arguments;
  if (const int seconds = preference::stall_seconds.get()) words << "--stall-timeout" << QString::number(seconds);
  return words;
}

QString shell_text(const QStringList& words, int columns) {
  static const QRegularExpression kPlain(R"(\A[\w@%+=:,./-]+\z)");
  QStringList phrases;  // an option with its value
  for (QString word : words) {
    if (phrases.isEmpty() || word.startsWith("--")) phrases << QString();
    phrases.back() += ' ' + (kPlain.match(word).hasMatch() ? word : '\'' + word.replace('\'', R"('\'')") + '\'');
  }
  QString text;
  for (const QString& phrase : std::as_const(phrases)) {
    const bool passes = text.size() - text.lastIndexOf('\n') + phrase.size() >= columns;
    text += columns > 0 && passes && !text.isEmpty() ? " \\\n " + phrase : phrase;
  }
  return text.mid(1);
}

}  // namespace stagecraft::gui

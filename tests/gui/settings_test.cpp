#include <QCheckBox>
#include <QComboBox>
#include <map>

#include "app/gui/common/wording.h"
#include "app/gui/widgets/machine_names.h"
#include "core/api/command_line.h"
#include "core/api/events.h"
#include "core/api/open.h"
#include "core/estimate/presets.h"
#include "core/plan/plan_file.h"
#include "core/settings/values.h"
#include "tests/gui/window.h"

namespace stagecraft::gui {
namespace {

/// One that is neither the default nor that of `base`. Only a setting whose values have a meaning of their own needs an
/// entry here.
SettingValue unusual_value(const Setting& setting, const Settings& base) {
  static const std::map<std::string_view, const char*> kChosen{
      {"schedule", "gpipe"},  {"machine", "h100"},    {"memory", "3GiB"},         {"bandwidth", "7GiB/s"},
      {"speeds", "1,2,1,3"},  {"cut-after", "n2,n4"}, {"pin-after", "n1"},        {"device-order", "3,1,2,0"},
      {"data", "tokens"},     {"batch", "48"},        {"devices", "6"},           {"replicas", "1"},
      {"stages", "4"},        {"optimizer", "adamw"}, {"recompute", "on"},        {"overlap", "off"},
      {"kernels", "off"},     {"backend", "cpu"},     {"weights", "/my weights"}, {"betas", "0.8,0.9"},
      {"lr-scale", "fc.*=2"}, {"lora", "4"},          {"channels-last", "off"}};
  if (kChosen.contains(setting.name)) return read_texts(setting, {kChosen.at(setting.name)});
  std::vector<std::string> texts(setting.allowed_words().rbegin(), setting.allowed_words().rend());
  if (texts.empty()) texts = {std::array{"on", "2", "0.25", "it's$1"}.at(static_cast<int>(setting.field.kind)), "off"};
  const auto is_new = [&](const std::string& text) {
    const SettingValue value = read_texts(setting, {text});
    return value != setting.field.get(base) && value != setting.default_value();
  };
  return read_texts(setting, {texts.at(std::ranges::find_if(texts, is_new) - texts.begin())});
}

class EverySetting : public WindowFixture {
 protected:
  void enter(const Setting& setting, const SettingValue& value) {
    key(setting.is_under_training() ? Qt::Key_3 : Qt::Key_2, Qt::ControlModifier);
    find<QAbstractButton>("more_options").setChecked(true);
    lay_out();
    const std::string name = setting.key();
    auto& control = find<QWidget>(name.c_str());
    ASSERT_TRUE(control.isVisible() && control.isEnabled());
    if (qobject_cast<QCheckBox*>(&control) != nullptr) return QTest::keyClick(&control, Qt::Key_Space);
    auto* box = qobject_cast<QComboBox*>(&control);
    if (box == nullptr) return type(name.c_str(), field_text(setting, value));
    const Words& words = setting.allowed_words();
    QString text = field_text(setting, value);
    for (const Hardware& preset : machine_presets()) {
      if (text == QString::fromStdString(preset.name)) text = preset_label(preset);
    }
    const int index = value.is_boolean() ? box->findText(value == true ? "Yes" : "No")
                      : words.empty()
                          ? box->findText(text)
                          : static_cast<int>(std::ranges::find(words, value.get<std::string>()) - words.begin());
    box->setCurrentIndex(index);
    emit box->activated(index);
  }
};

TEST_F(EverySetting, GoesRoundTheFileTheCommandLineAndTheForm) {
  Profile profile = branched_profile();
  for (DagNode& node : profile.dag.nodes) {
    node.flops = 2e10;
    node.moved_bytes = 1e6;
    node.product = {ProductShape::Kind::linear, 1, 1e4, 1e3, 1e3};
    node.module = "layer_" + node.name;
  }
  profile.dag.splits = {{2, std::vector(profile.dag.nodes.size(), 0.5), std::vector(profile.dag.state.size(), 0.5)}};
  profile.dag.tokens = 8;
  write_profile(folder / "model.json", profile);
  Profile measured = profile;
  measured.machine = {.backend = "cuda", .device = "H100", .precision = "fp32"};
  write_profile(folder / "measured.json", measured);
  // Under one of these, every setting takes effect.
  const Settings with_sgd{folder / "model.json",
                          {.devices = 4, .stages = 2, .micro_batches = 8, .schedule = "1f1b"},
                          {.momentum = 0.9, .lr_schedule = RateSchedule::cosine_linear}};
  Settings with_muon = with_sgd;
  with_muon.recipe = {.optimizer = Optimizer::muon, .lora = 2};
  Settings estimated = with_sgd;
  estimated.options.machine = "h100";
  estimated.recipe.steps = 10;
  const Words of_estimates{"channels-last", "calibration", "price"};
  const std::filesystem::path given = folder / "given.json", out = folder / "out.json";
  const auto saved_by_plan = [&](const Settings& settings, std::vector<std::string> words) {
    write_plan(given, settings);
    words.insert(words.begin(), {"plan", given, "-o", out});
    const CommandResult result = run_stagecraft(stagecraft_program().toStdString(), words);
    return result.error ? result.error->text() : read_file(out);
  };

  for (const Setting& setting : all_settings()) {
    SCOPED_TRACE(setting.name);
    const Settings& base = contains(of_estimates, setting.name) ? estimated
                           : setting.applies(with_sgd)          ? with_sgd
                                                                : with_muon;
    const SettingValue value = setting.name == "calibration" ? SettingValue((folder / "measured.json").string())
                                                             : unusual_value(setting, base);
    const Settings changed = with_changes(base, {{&setting, value}});
    EXPECT_EQ(setting.field.get(parse_plan(format_plan(changed, given), given)), value);

    const std::string saved = saved_by_plan(base, option_words(setting, value));
    EXPECT_THAT(saved, ::testing::StartsWith("{"));
    EXPECT_EQ(saved, saved_by_plan(changed, {}));
    EXPECT_NE(saved, saved_by_plan(base, {}));

    // The graph and the stage table edit these, and the data has a picker: see their tests.
    if (setting.group == Group::stages || setting.unit == Unit::data_path) continue;
    Settings shown_plan = base;
    if (setting.for_hub) shown_plan.model = "someone/some-model";
    document().open(shown_plan, profile, "base");
    settle(document());
    enter(setting, value);
    settle(document());
    const SettingValue shown = setting.field.get(document().request());
    EXPECT_EQ(setting.name == "replicas" ? SettingValue::array({shown.front()}) : shown, value) << banner();
  }
}

}  // namespace
}  // namespace stagecraft::gui

#include "app/gui/lessons/lesson.h"

#include <QDir>
#include <QFile>

#include "app/gui/common/wording.h"
#include "core/io/json.h"

namespace stagecraft::gui {
namespace {

constexpr int kVersion = 1;
constexpr double kMebibyte = 1 << 20;
constexpr double kMillisecond = 1e-3;
// The formulas for memory leave out the few tensors that are on their way between stages.
constexpr double kAgreement = 2e-3;
// A goal may be exactly what the best plan achieves.
constexpr double kRounding = 1e-9;

struct Layer {
  double forward_ms = 0;
  double weights_mib = 0;
  double saved_mib = 0;
  double output_mib = 0;

  Layer with(const Members& members) const {
    Layer layer = *this;

    members.read("forward_ms", layer.forward_ms);
    members.read("weights_mib", layer.weights_mib);
    members.read("saved_mib", layer.saved_mib);
    members.read("output_mib", layer.output_mib);
    return layer;
  }
};

/// A layer's input and weight gradients each take as long as its forward pass.
void add_layer(Profile& profile, const std::string& name, const Layer& layer) {
  const int node = count_of(profile.dag.nodes);
  const bool has_weights = layer.weights_mib > 0;
  const double seconds = layer.forward_ms * kMillisecond;
  const auto bytes = static_cast<std::int64_t>(layer.weights_mib * kMebibyte);
  // The graph labels a node with its operator, and the texts speak of names.
  profile.dag.nodes.push_back({.name = name, .op = name, .splittable = has_weights});
  profile.dag.tensors.push_back({.producer = node});
  if (has_weights) profile.dag.state.push_back({name + ".weight", bytes / 4, bytes, {node}});
  profile.costs[0].nodes.push_back({seconds, seconds, has_weights ? seconds : 0, layer.saved_mib * kMebibyte});
  profile.costs[0].tensor_bytes.push_back(layer.output_mib * kMebibyte);
}

/// Adds a second size, so that a pass takes `seconds` more than its samples need at any size up to `samples`.
void add_overhead(Profile& profile, int samples, double seconds) {
  profile.costs = {costs_at(profile, 1), costs_at(profile, samples)};
  for (Costs& costs : profile.costs) {
    for (NodeCost& node : costs.nodes) {
      for (double* pass : {&node.forward, &node.input_grad, &node.weight_grad}) *pass += *pass > 0 ? seconds : 0;
    }
  }
}

Profile read_model(const Members& model, const std::string& id) {
  model.allow_only({"samples", "overhead_ms", "fork_ms", "serial_share", "each", "layers"});
  Profile profile{.model = id, .costs = {{.samples = model.required<int>("samples")}}};
  model.read("serial_share", profile.machine.serial_share);
  model.read("fork_ms", profile.machine.fork_seconds);
  profile.machine.fork_seconds *= kMillisecond;
  const Layer usual = Layer().with(model.object("each"));
  Dag& dag = profile.dag;
  for (const Members& layer : model.objects("layers")) {
    layer.allow_only({"name", "inputs", "forward_ms", "weights_mib", "saved_mib", "output_mib"});
    std::optional<std::vector<std::string>> inputs;
    layer.read("inputs", inputs);
    if (!inputs && !dag.nodes.empty()) inputs = std::vector{dag.nodes.back().name};
    for (const std::string& input : inputs.value_or(std::vector<std::string>())) {
      const auto producer = std::ranges::find(dag.nodes, input, &DagNode::name);
      if (producer == dag.nodes.end()) reject("{}: no earlier layer is named \"{}\".", layer.where(), input);
      dag.tensors[producer - dag.nodes.begin()].readers.push_back(count_of(dag.nodes));
    }
    add_layer(profile, layer.required<std::string>("name"), usual.with(layer));
  }
  if (model.find("overhead_ms") != nullptr)
    add_overhead(profile, profile.costs[0].samples, model.required<double>("overhead_ms") * kMillisecond);
  return profile;
}

/// `given` has the keys of a plan file. What it leaves out is as plain as can be, not left to the planner.
Settings read_request(const Json& given, const std::string& id) {
  Json plan = Json::parse(R"({"format": "stagecraft-plan", "version": 2, "model": "lesson", "devices": 1, "stages": 1,
      "batch": 128, "micro_batches": 1, "schedule": "gpipe", "replicas": [1], "stage_streams": 1, "layer_streams": [1],
      "sync_streams": 1, "overlap": true, "recompute": [false], "precision": "fp32",
      "training": {"optimizer": "adamw"}})");
  plan.merge_patch(given);
  Settings request = parse_plan(plan.dump(), id);
  request.model.clear();
  return request;
}

void read_texts(const Members& texts, Lesson& lesson) {
  texts.allow_only({"title", "summary", "idea", "task", "hints", "takeaway", "assumption"});
  const auto one = [&](const char* key) { return Lesson::Text{texts.required<std::string>(key)}; };
  const auto many = [&](const char* key) {
    std::vector<Lesson::Text> list;
    for (const std::string& text : texts.required<std::vector<std::string>>(key)) list.push_back({text});
    return list;
  };
  lesson.title = one("title");
  lesson.summary = one("summary");
  lesson.idea = many("idea");
  lesson.task = one("task");
  lesson.hints = many("hints");
  lesson.takeaway = one("takeaway");
  lesson.assumption = one("assumption");
}

}  // namespace

bool Lesson::Goal::met_by(const Snapshot& snapshot) const { return figure->of(snapshot) <= at_most * (1 + kRounding); }

bool Lesson::Comparison::agrees() const {
  return std::abs(working.value - simulated) <= kAgreement * simulated + kRounding;
}

QStringList Lesson::broken_rules(const Snapshot& snapshot) const {
  const Plan& plan = snapshot.plan;
  const PlanRequest& given = start.options;
  const auto in_all_stages = [&](auto setting) {
    return std::ranges::all_of(
        plan.stages, [&](const auto& stage) { return stage.*setting == settings_for_stage(given, 0).*setting; });
  };
  QStringList broken;
  const auto keep = [&](std::string_view name, bool kept) {
    const Setting& setting = *find_setting(name);
    if (!kept && !contains(free_settings, setting.key())) broken << label_of(setting);
  };
  keep("devices", plan.devices == given.devices);
  keep("stages", snapshot.stage_count() == given.stages);
  keep("replicas", in_all_stages(&StageSettings::replicas));
  keep("batch", plan.batch == start.recipe.batch);
  keep("micro-batches", plan.micro_batches == given.micro_batches);
  keep("schedule", plan.schedule == given.schedule);
  keep("machine", snapshot.request.options.machine == given.machine);
  keep("memory", plan.memory == given.memory);
  keep("bandwidth", plan.bandwidth == given.bandwidth);
  keep("speeds", plan.speeds == given.speeds);
  keep("stage-streams", plan.stage_streams == given.stage_streams);
  keep("sync-streams", plan.sync_streams == given.sync_streams);
  keep("precision", plan.precision == start.recipe.precision);
  keep("overlap", plan.overlap == given.overlap);
  keep("layer-streams", in_all_stages(&StageSettings::layer_streams));
  keep("recompute", in_all_stages(&StageSettings::recompute));
  return broken;
}

bool Lesson::solved_by(const Snapshot& snapshot) const {
  return broken_rules(snapshot).isEmpty() &&
         std::ranges::all_of(goals, [&](const Goal& goal) { return goal.met_by(snapshot); });
}

std::optional<Lesson::Comparison> Lesson::compare(const Snapshot& snapshot) const {
  for (const Formula& formula : formulas) {
    if (formula.schedules.empty() || contains(formula.schedules, snapshot.plan.schedule))
      return Comparison{work_out(formula.lines, *figure, snapshot), figure->of(snapshot)};
  }
  return std::nullopt;
}

Lesson parse_lesson(std::string_view text, const std::string& id) {
  Json json = parse_json(text, id);
  check_header(json, "lesson", kVersion, id);
  const Members members(json, id);
  members.allow_only({"format", "version", "text", "model", "plan", "free", "goals", "solution", "figure", "formulas"});
  Lesson lesson{.id = id,
                .profile = read_model(members.object("model"), id),
                .free_settings = members.required<std::vector<std::string>>("free"),
                .figure = &simulated_figure(members.required<std::string>("figure"))};
  read_texts(members.object("text"), lesson);
  for (const Members& goal : members.objects("goals"))
    lesson.goals.push_back({&simulated_figure(goal.required<std::string>("figure")), goal.required<double>("at_most")});
  for (const Members& given : members.objects("formulas")) {
    Lesson::Formula& formula = lesson.formulas.emplace_back();
    given.read("schedules", formula.schedules);
    for (const std::string& line : given.required<std::vector<std::string>>("lines"))
      formula.lines << QString::fromStdString(line);
  }
  Json& plan = json["plan"];
  lesson.start = read_request(plan, id);
  plan.merge_patch(json.value("solution", Json::object()));
  lesson.solution = read_request(plan, id);
  return lesson;
}

const std::vector<Lesson>& lessons() {
  static const std::vector<Lesson> kLessons = [] {
    std::vector<Lesson> found;
    for (const QFileInfo& entry : QDir(":/lessons").entryInfoList(QDir::Files, QDir::Name)) {
      // Without the number, so that progress outlasts a new order.
      const std::string id = entry.baseName().section('-', 1).toStdString();
      if (QFile file(entry.filePath()); file.open(QIODevice::ReadOnly))
        found.push_back(parse_lesson(file.readAll().toStdString(), id));
    }
    return found;
  }();
  return kLessons;
}

}  // namespace stagecraft::gui

#include <fmt/ranges.h>
#include <QDir>
#include <QFile>
#include "app/gui/lessons/lesson.h"
#include "core/base/files.h"
#include "core/io/json.h"

namespace stagecraft::gui {
namespace {

constexpr int kVersion = 1;
constexpr double kMebibyte = 1 << 20;
constexpr double kMillisecond = 1e-3;
constexpr int kMostLayers = 1000;
constexpr qint64 kMostLessonBytes = 1 << 20;

void read_amount(const Members& members, const char* key, double& amount, double most = 1e9) {
  members.read(key, amount);
  if (amount < 0 || amount > most)
    reject("{}: \"{}\" is {}. Give a number from 0 to {}.", members.where(), key, amount, most);
}

struct Layer {
  double forward_ms = 0;
  double weights_mib = 0;
  double saved_mib = 0;
  double output_mib = 0;

  Layer with(const Members& members) const {
    Layer layer = *this;

    members.allow_only({"name", "inputs", "forward_ms", "weights_mib", "saved_mib", "output_mib"});
    read_amount(members, "forward_ms", layer.forward_ms);
    read_amount(members, "weights_mib", layer.weights_mib);
    read_amount(members, "saved_mib", layer.saved_mib);
    read_amount(members, "output_mib", layer.output_mib);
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

/// Each layer divides evenly, and its ranks then sum its output.
void add_splits(Profile& profile) {
  const Costs& costs = profile.costs.front();
  for (const int degree : {2, 4, 8}) {
    TensorSplit split{degree, std::vector(costs.nodes.size(), 1.0 / degree),
                      std::vector(profile.dag.state.size(), 1.0 / degree)};
    for (int node = 0; node < count_of(costs.nodes); ++node)
      split.collectives.push_back({Collective::Kind::all_reduce, node, costs.tensor_bytes[node] / costs.samples});
    profile.dag.splits.push_back(std::move(split));
  }
}

Profile read_model(const Members& model, const std::string& id) {
  model.allow_only({"samples", "overhead_ms", "fork_ms", "serial_share", "blocks", "splits", "node_devices", "link_gib",
                    "network_gib", "each", "layers"});
  Profile profile{.model = id, .costs = {{.samples = model.required<int>("samples")}}};
  Machine& machine = profile.machine;
  double overhead = 0, link = 0, network = 0;
  bool blocks = false, splits = false;
  read_amount(model, "serial_share", machine.serial_share, 1);
  read_amount(model, "fork_ms", machine.fork_seconds);
  read_amount(model, "overhead_ms", overhead);
  read_amount(model, "link_gib", link);
  read_amount(model, "network_gib", network);
  model.read("node_devices", machine.node_devices);
  model.read("blocks", blocks);
  model.read("splits", splits);
  machine.fork_seconds *= kMillisecond;
  if (link > 0) machine.bandwidth = link * 1024 * kMebibyte;
  if (network > 0) machine.network_bandwidth = network * 1024 * kMebibyte;
  const std::vector<Members> layers = model.objects("layers");
  if (profile.costs[0].samples < 1 || machine.node_devices < 0 || layers.empty() || count_of(layers) > kMostLayers)
    reject("{}: needs \"samples\" above 0, no negative \"node_devices\", and from 1 to {} \"layers\".", model.where(),
           kMostLayers);
  const Layer usual = model.find("each") != nullptr ? Layer().with(model.object("each")) : Layer();
  Dag& dag = profile.dag;
  for (const Members& layer : layers) {
    const auto name = layer.required<std::string>("name");
    if (name.empty() || std::ranges::count(dag.nodes, name, &DagNode::name) > 0)
      reject("{}: needs a name of its own.", layer.where());
    std::optional<std::vector<std::string>> inputs;
    layer.read("inputs", inputs);
    if (!inputs && !dag.nodes.empty()) inputs = std::vector{dag.nodes.back().name};
    for (const std::string& input : inputs.value_or(std::vector<std::string>())) {
      const auto producer = std::ranges::find(dag.nodes, input, &DagNode::name);
      if (producer == dag.nodes.end()) reject("{}: no earlier layer is named \"{}\".", layer.where(), input);
      dag.tensors[producer - dag.nodes.begin()].readers.push_back(count_of(dag.nodes));
    }
    add_layer(profile, name, usual.with(layer));
    if (blocks) dag.nodes.back().block = count_of(dag.nodes) - 1;
  }
  for (DagTensor& tensor : dag.tensors) sort_unique(tensor.readers);
  if (std::ranges::max(profile.costs[0].nodes, {}, &NodeCost::forward).forward == 0)
    reject("{}: no layer has a \"forward_ms\".", model.where());
  if (splits) add_splits(profile);
  if (overhead > 0 && profile.costs[0].samples > 1)
    add_overhead(profile, profile.costs[0].samples, overhead * kMillisecond);
  return profile;
}

/// `given` has the keys of a plan file. What it leaves out is as plain as can be, not left to the planner.
Settings read_request(const Json& given, const std::string& id) {
  Json plan = Json::parse(R"({"format": "stagecraft-plan", "version": 2, "model": "lesson", "devices": 1, "stages": 1,
      "batch": 128, "micro_batches": 1, "schedule": "gpipe", "replicas": [1], "stage_streams": 1, "layer_streams": [1],
      "sync_streams": 1, "overlap": true, "recompute": [false], "shard_optimizer": false, "precision": "fp32",
      "tensor_parallel": 1,
      "training": {"optimizer": "adamw"}})");
  plan.merge_patch(given);
  Settings request = parse_plan(plan.dump(), id);
  request.model.clear();
  return request;
}

void read_texts(const Members& texts, Lesson& lesson) {
  texts.allow_only({"title", "summary", "idea", "question", "choices", "replies", "task", "hints", "misses", "takeaway",
                    "assumption"});
  const auto many = [&](const char* key) {
    std::vector<std::string> given;
    texts.read(key, given);
    std::vector<Lesson::Text> list;
    for (const std::string& text : given) list.push_back({text});
    return list;
  };
  lesson.title = {texts.required<std::string>("title")};
  lesson.task = {texts.required<std::string>("task")};
  for (const auto& [key, text] : {std::pair("summary", &lesson.summary),
                                  {"question", &lesson.question},
                                  {"takeaway", &lesson.takeaway},
                                  {"assumption", &lesson.assumption}})
    texts.read(key, text->english);
  lesson.idea = many("idea");
  lesson.hints = many("hints");
  const auto choices = many("choices"), replies = many("replies"), misses = many("misses");
  if (choices.size() != replies.size() || choices.empty() != lesson.question.english.empty())
    reject("{}: a \"question\" needs \"choices\", and as many \"replies\".", texts.where());
  if (!misses.empty() && misses.size() != lesson.goals.size())
    reject("{}: \"misses\" needs a text for each goal.", texts.where());
  for (std::size_t i = 0; i < choices.size(); ++i) lesson.choices.push_back({choices[i], replies[i]});
  for (std::size_t i = 0; i < misses.size(); ++i) lesson.goals[i].miss = misses[i];
}

void read_lecture(const Members& members, Lesson& lesson) {
  const std::vector<std::string> known{"stages", "cuts", "devices", "costs", "inspector"};
  std::vector<std::string> views;
  members.read("free", lesson.free_settings);
  members.read("show", views);
  for (const std::string& key : lesson.free_settings) {
    if (std::ranges::count(all_settings(), key, &Setting::key) == 0)
      reject("{}: \"free\" has \"{}\", which is no key of a plan.", members.where(), key);
    lesson.lecture.settings << QString::fromStdString(key);
  }
  for (const std::string& view : views) {
    if (!contains(known, view))
      reject("{}: \"show\" has \"{}\". Use {}.", members.where(), view, fmt::join(known, ", "));
    lesson.lecture.views << QString::fromStdString(view);
  }
}

}  // namespace

Lesson parse_lesson(std::string_view text, const std::string& id) {
  Json json = parse_edited_json(text, id);
  check_header(json, "lesson", kVersion, id);
  const Members members(json, id);
  members.allow_only({"format", "version", "text", "answer", "model", "plan", "free", "show", "goals", "solution",
                      "figure", "formulas"});
  Lesson lesson{.id = id, .profile = read_model(members.object("model"), id)};
  for (const Members& goal : members.objects("goals"))
    lesson.goals.push_back({&simulated_figure(goal.required<std::string>("figure")), goal.required<double>("at_most")});
  if (lesson.goals.empty()) reject("{}: needs \"goals\".", id);
  read_texts(members.object("text"), lesson);
  read_lecture(members, lesson);
  if (!lesson.choices.empty()) {
    lesson.answer = std::max(members.required<int>("answer"), 0) - 1;
    if (lesson.answer < 0 || lesson.answer >= count_of(lesson.choices))
      reject("{}: \"answer\" is the number of a choice, from 1.", id);
  }
  if (!members.objects("formulas").empty()) lesson.figure = &simulated_figure(members.required<std::string>("figure"));
  for (const Members& given : members.objects("formulas")) {
    Lesson::Formula& formula = lesson.formulas.emplace_back();
    given.read("schedules", formula.schedules);
    for (const std::string& line : given.required<std::vector<std::string>>("lines"))
      formula.lines << QString::fromStdString(line);
  }
  for (const char* key : {"plan", "solution"}) members.object(key);
  Json plan = json["plan"];
  lesson.start = read_request(plan, id);
  plan.merge_patch(json["solution"]);
  lesson.solution = read_request(plan, id);
  return lesson;
}

bool is_lesson_file(const QString& path) {
  QFile file(path);
  return QFileInfo(path).isFile() && file.size() <= kMostLessonBytes && file.open(QIODevice::ReadOnly) &&
         file.readAll().replace('\0', "").contains("\"stagecraft-lesson\"");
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

#include "core/plan/profile_file.h"

#include <cmath>
#include <unordered_set>

#include <span>
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/io/json.h"
#include "core/model/blocks.h"
#include "core/plan/validity.h"

namespace stagecraft {
namespace {

constexpr int kProfileVersion = 2;

constexpr std::array<std::pair<const char*, double NodeCost::*>, 9> kNodeCosts{
    {{"forward_seconds", &NodeCost::forward},
     {"input_grad_seconds", &NodeCost::input_grad},
     {"weight_grad_seconds", &NodeCost::weight_grad},
     {"saved_bytes", &NodeCost::saved_bytes},
     {"scratch_bytes", &NodeCost::scratch_bytes},
     {"packed_bytes", &NodeCost::packed_bytes},
     {"packing_seconds", &NodeCost::packing},
     {"launching_seconds", &NodeCost::launching},
     {"filled_seconds", &NodeCost::filled}}};
/// Of those, the ones that version 1 has too.
constexpr std::size_t kRequiredCosts = 4;

constexpr std::array<std::pair<const char*, double DagNode::*>, 3> kNodeWork{
    {{"flops", &DagNode::flops}, {"moved_bytes", &DagNode::moved_bytes}, {"saved_bytes", &DagNode::saved_bytes}}};

// JSON has no infinity: an unlimited rate is written as null.
constexpr std::array<std::pair<const char*, double Machine::*>, 15> kMachineCosts{
    {{"serial_share", &Machine::serial_share},
     {"bandwidth", &Machine::bandwidth},
     {"latency", &Machine::latency},
     {"copy_rate", &Machine::copy_rate},
     {"update_rate", &Machine::update_rate},
     {"fork_seconds", &Machine::fork_seconds},
     {"step_overhead", &Machine::step_overhead},
     {"solo_share", &Machine::solo_share},
     {"network_bandwidth", &Machine::network_bandwidth},
     {"network_latency", &Machine::network_latency},
     {"memory", &Machine::memory},
     {"peak_flops", &Machine::peak_flops},
     {"hop_latency", &Machine::hop_latency},
     {"ramp_seconds", &Machine::ramp_seconds},
     {"message_seconds", &Machine::message_seconds}}};

constexpr std::array<std::string_view, 3> kCollectiveNames{"all-gather", "reduce-scatter", "all-reduce"};

constexpr std::array<std::string_view, 3> kBasisNames{"assumed", "fitted", "corrected"};
constexpr std::array<std::string_view, 5> kProductNames{"none", "linear", "convolution", "batched", "attention"};
constexpr std::array<std::pair<const char*, double ProductShape::*>, 5> kProductSizes{
    {{"batches", &ProductShape::batches},
     {"rows", &ProductShape::rows},
     {"depth", &ProductShape::depth},
     {"columns", &ProductShape::columns},
     {"taps", &ProductShape::taps}}};

/// The first if the key is absent.
template <typename Choice>
Choice read_choice(const Members& members, const char* key, std::span<const std::string_view> names) {
  std::string name(names.front());
  members.read(key, name);
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    reject("{}: \"{}\" is '{}', which is unknown. Profile the model again.", members.where(), key, name);
  return static_cast<Choice>(found - names.begin());
}

ProductShape read_product(const Members& members) {
  constexpr double kSmallest = 1e-9, kLargest = 1e15;
  ProductShape shape{read_choice<ProductShape::Kind>(members, "kind", kProductNames)};
  for (const auto& [key, member] : kProductSizes) {
    members.read(key, shape.*member);
    if (shape.*member < kSmallest || shape.*member > kLargest)
      reject("{}: \"{}\" is impossible. Profile the model again.", members.where(), key);
  }
  members.read("strided", shape.strided);
  members.read("causal", shape.causal);
  return shape;
}

OrderedJson product_json(const ProductShape& shape) {
  OrderedJson json{{"kind", kProductNames.at(static_cast<std::size_t>(shape.kind))},
                   {"strided", shape.strided},
                   {"causal", shape.causal}};
  for (const auto& [key, member] : kProductSizes) json[key] = shape.*member;
  return json;
}

/// 0 if the key is absent.
double read_amount(const Members& members, const char* key) {
  double amount = 0;
  members.read(key, amount);
  if (amount < 0) reject("{}: \"{}\" is {}. Give 0 or more.", members.where(), key, amount);
  return amount;
}

Machine read_machine(const Members& members) {
  Machine machine;
  members.read("backend", machine.backend);
  members.read("device", machine.device);
  members.read("cores", machine.cores);
  members.read("device_cores", machine.device_cores);
  members.read("devices", machine.devices);
  members.read("devices_per_node", machine.node_devices);
  members.read("speeds", machine.speeds);
  members.read("estimated", machine.estimated);
  members.read("precision", machine.precision);
  members.read("channels_last", machine.channels_last);
  members.read("network_cards", machine.network_cards);
  machine.network_cards = std::max(1, machine.network_cards);
  machine.basis = read_choice<Basis>(members, "basis", kBasisNames);
  check_speeds(machine.speeds, members.where() + ": \"speeds\"");
  for (const int count : {machine.devices, machine.node_devices}) {
    if (count < 0 || count > kMaxDevices)
      reject("{}: has a count of {} devices. Give up to {}.", members.where(), count, kMaxDevices);
  }
  for (const auto& [key, member] : kMachineCosts) {
    const bool is_rate = machine.*member > 0;
    members.read(key, machine.*member);
    if (machine.*member < 0 || (is_rate && machine.*member == 0)) {
      reject("{}: \"{}\" is {}. Give a positive number.", members.where(), key, machine.*member);
    }
  }
  if (machine.serial_share > 1) reject("{}: \"serial_share\" is over 1. Give 0 to 1.", members.where());
  if (machine.cores != 0 && (machine.device_cores < 1 || machine.device_cores > machine.cores)) {
    reject("{}: \"device_cores\" is {}. Give 1 to \"cores\".", members.where(), machine.device_cores);
  }
  return machine;
}

std::vector<int> read_readers(const Members& members, int first, int nodes) {
  auto readers = members.required<std::vector<int>>("readers");
  sort_unique(readers);
  if (!readers.empty() && (readers.front() < first || readers.back() >= nodes)) {
    reject("{}: \"readers\" must be nodes from {} to {}. Profile the model again.", members.where(), first, nodes - 1);
  }
  return readers;
}

std::vector<double> read_shares(const Members& members, const char* key, std::size_t size) {
  auto shares = members.required<std::vector<double>>(key);
  if (shares.size() != size || std::ranges::any_of(shares, [](double it) { return it < 0 || it > 1; }))
    reject("{}: \"{}\" must be {} shares from 0 to 1. Profile the model again.", members.where(), key, size);
  return shares;
}

TensorSplit read_split(const Members& members, const Dag& dag) {
  TensorSplit split{members.required<int>("degree"), read_shares(members, "nodes", dag.nodes.size()),
                    read_shares(members, "state", dag.state.size())};
  if (split.degree < 2 || split.degree > kMaxDevices)
    reject("{}: has an impossible degree. Profile the model again.", members.where());
  for (const Members& it : members.objects("collectives")) {
    const auto* kind = std::ranges::find(kCollectiveNames, it.required<std::string>("kind"));
    const int node = it.required<int>("node"), earliest = split.collectives.empty() ? 0 : split.collectives.back().node;
    if (kind == kCollectiveNames.end() || node < earliest || node >= count_of(dag.nodes))
      reject("{}: is no collective of this model. Profile the model again.", it.where());
    split.collectives.push_back({static_cast<Collective::Kind>(kind - kCollectiveNames.begin()), node,
                                 read_amount(it, "bytes"), it.required<bool>("gradient")});
  }
  return split;
}

OrderedJson split_json(const TensorSplit& split) {
  OrderedJson json{{"degree", split.degree}, {"nodes", split.nodes}, {"state", split.state}};
  for (const Collective& it : split.collectives) {
    json["collectives"].push_back({{"kind", kCollectiveNames.at(static_cast<std::size_t>(it.kind))},
                                   {"node", it.node},
                                   {"bytes", it.bytes},
                                   {"gradient", it.gradient}});
  }
  return json;
}

Dag read_dag(const Members& members) {
  Dag dag;
  members.read("batch_norm", dag.batch_norm);
  members.read("random", dag.random);
  members.read("capturable", dag.capturable);
  members.read("coupling", dag.coupling);
  members.read("unknown_costs", dag.unknown_costs);
  const Json* listed = members.find("nodes");
  const int nodes = listed != nullptr ? count_of(*listed) : 0;
  if (nodes < 1 || nodes > kMaxNodes)
    reject("{}: has {} nodes. A profile has 1 to {}.", members.where(), nodes, kMaxNodes);
  std::unordered_set<std::string> names;
  for (const Members& node : members.objects("nodes")) {
    dag.nodes.push_back({node.required<std::string>("name"), node.required<std::string>("op"),
                         node.required<std::string>("module"), node.required<bool>("backward"),
                         node.required<bool>("splittable")});
    for (const auto& [key, member] : kNodeWork) dag.nodes.back().*member = read_amount(node, key);
    node.read("arguments", dag.nodes.back().arguments);
    node.read("fused", dag.nodes.back().fused);
    if (node.find("product") != nullptr) dag.nodes.back().product = read_product(node.object("product"));
    if (!names.insert(dag.nodes.back().name).second)
      reject("{}: its name is taken. Give each node its own.", node.where());
  }
  for (const Members& tensor : members.objects("tensors")) {
    const int producer = tensor.required<int>("producer");
    if (producer < 0 || producer >= nodes)
      reject("{}: there is no node {}. Profile the model again.", tensor.where(), producer);
    dag.tensors.push_back({producer, read_readers(tensor, producer + 1, nodes), tensor.required<bool>("gradient"),
                           tensor.required<std::string>("shape"), read_amount(tensor, "bytes")});
  }
  for (const Members& state : members.objects("state")) {
    dag.state.push_back({state.required<std::string>("name"), state.required<std::int64_t>("elements"),
                         state.required<std::int64_t>("bytes"), read_readers(state, 0, nodes),
                         state.required<bool>("parameter"), state.required<bool>("trained"),
                         state.required<bool>("statistics"), state.required<bool>("changing")});
    state.read("matrix", dag.state.back().matrix);
    state.read("rescaled", dag.state.back().rescaled);
    if (dag.state.back().bytes < 0) reject("{}: \"bytes\" is negative. Profile the model again.", state.where());
  }
  for (const Members& split : members.objects("tensor_parallel")) dag.splits.push_back(read_split(split, dag));
  members.read("tokens", dag.tokens);
  members.read("input_shape", dag.input_shape);
  mark_blocks(dag);
  return dag;
}

std::vector<double> read_column(const Members& members, const char* key, std::size_t size) {
  auto column = members.required<std::vector<double>>(key);
  if (column.size() != size || std::ranges::any_of(column, [](double value) { return value < 0; })) {
    reject("{}: \"{}\" must be {} numbers, none negative. Profile the model again.", members.where(), key, size);
  }
  return column;
}

KernelChoice read_kernel(const Members& members, const Dag& dag) {
  const auto tile = [&](const char* key) {
    const auto sides = members.required<std::vector<int>>(key);
    if (sides.size() != 3 || std::ranges::min(sides) < 1)
      reject("{}: \"{}\" must be three positive numbers. Profile the model again.", members.where(), key);
    return std::array{sides[0], sides[1], sides[2]};
  };
  const int node = members.required<int>("node");
  if (node < 0 || node >= count_of(dag.nodes))
    reject("{}: there is no node {}. Profile the model again.", members.where(), node);
  return {node,
          members.required<std::string>("product"),
          members.required<std::string>("algorithm"),
          tile("whole"),
          tile("block"),
          tile("thread"),
          std::max(1, members.required<int>("virtual_threads")),
          members.required<int>("samples"),
          read_amount(members, "seconds"),
          read_amount(members, "library_seconds")};
}

Costs read_costs(const Members& members, const Dag& dag) {
  Costs costs{members.required<int>("samples"), std::vector<NodeCost>(dag.nodes.size()),
              read_column(members, "tensor_bytes", dag.tensors.size())};
  members.read("stage_streams", costs.stage_streams);
  members.read("layer_streams", costs.layer_streams);
  for (const Members& kernel : members.objects("kernels")) costs.kernels.push_back(read_kernel(kernel, dag));
  for (std::size_t i = 0; i < kNodeCosts.size(); ++i) {
    const auto& [key, member] = kNodeCosts[i];
    if (i >= kRequiredCosts && members.find(key) == nullptr) continue;
    const auto column = read_column(members, key, dag.nodes.size());
    for (std::size_t node = 0; node < column.size(); ++node) costs.nodes[node].*member = column[node];
  }
  return costs;
}

OrderedJson costs_json(const Costs& costs) {
  OrderedJson columns{{"samples", costs.samples},
                      {"stage_streams", costs.stage_streams},
                      {"layer_streams", costs.layer_streams},
                      {"tensor_bytes", costs.tensor_bytes}};
  for (const auto& [key, member] : kNodeCosts) {
    for (const NodeCost& node : costs.nodes) columns[key].push_back(node.*member);
  }
  for (const KernelChoice& kernel : costs.kernels) columns["kernels"].push_back(kernel_json(kernel));
  return columns;
}

}  // namespace

OrderedJson kernel_json(const KernelChoice& kernel) {
  return {{"node", kernel.node},
          {"product", kernel.product},
          {"algorithm", kernel.algorithm},
          {"whole", kernel.whole},
          {"block", kernel.block},
          {"thread", kernel.thread},
          {"virtual_threads", kernel.virtual_threads},
          {"samples", kernel.samples},
          {"seconds", kernel.seconds},
          {"library_seconds", kernel.library_seconds}};
}

Profile parse_profile(std::string_view text, const std::string& source) {
  const Json json = parse_json(text, source);
  check_header(json, "profile", kProfileVersion, source);
  const Members members(json, source);
  Profile profile{members.required<std::string>("model"), read_dag(members), read_machine(members.object("machine"))};
  members.read("fixed_samples", profile.fixed_samples);
  members.read("train_samples", profile.train_samples);
  int smaller = -1;
  for (const Members& costs : members.objects("costs")) {
    profile.costs.push_back(read_costs(costs, profile.dag));
    if (profile.costs.back().samples <= smaller) reject("{}: \"samples\" must rise through the list.", costs.where());
    smaller = profile.costs.back().samples;
  }
  for (const Members& costs : members.objects("stream_costs"))
    profile.stream_costs.push_back(read_costs(costs, profile.dag));
  profile.load_seconds = read_amount(members, "load_seconds");
  profile.sample_bytes = read_amount(members, "sample_bytes");
  if (profile.costs.empty() || profile.fixed_samples < 0)
    reject("{}: has no usable costs. Profile the model again.", source);
  return profile;
}

std::string format_profile(const Profile& profile) {
  OrderedJson json = format_header("profile", kProfileVersion);
  json["model"] = profile.model;
  json["fixed_samples"] = profile.fixed_samples;
  json["batch_norm"] = profile.dag.batch_norm;
  json["random"] = profile.dag.random;
  json["capturable"] = profile.dag.capturable;
  json["coupling"] = profile.dag.coupling;
  json["unknown_costs"] = profile.dag.unknown_costs;
  json["load_seconds"] = profile.load_seconds;
  json["sample_bytes"] = profile.sample_bytes;
  const Machine& machine = profile.machine;
  json["machine"] = {{"backend", machine.backend},
                     {"device", machine.device},
                     {"cores", machine.cores},
                     {"device_cores", machine.device_cores},
                     {"devices", machine.devices},
                     {"devices_per_node", machine.node_devices},
                     {"speeds", machine.speeds},
                     {"estimated", machine.estimated},
                     {"precision", machine.precision},
                     {"channels_last", machine.channels_last},
                     {"network_cards", machine.network_cards},
                     {"basis", kBasisNames.at(static_cast<std::size_t>(machine.basis))}};
  for (const auto& [key, member] : kMachineCosts) json["machine"][key] = machine.*member;
  for (const DagNode& it : profile.dag.nodes) {
    json["nodes"].push_back({{"name", it.name},
                             {"op", it.op},
                             {"module", it.module},
                             {"backward", it.backward},
                             {"splittable", it.splittable},
                             {"arguments", it.arguments}});
    for (const auto& [key, member] : kNodeWork) json["nodes"].back()[key] = it.*member;
    if (it.fused) json["nodes"].back()["fused"] = true;
    if (it.product.kind != ProductShape::Kind::none) json["nodes"].back()["product"] = product_json(it.product);
  }
  for (const DagTensor& it : profile.dag.tensors) {
    json["tensors"].push_back({{"producer", it.producer},
                               {"readers", it.readers},
                               {"gradient", it.gradient},
                               {"shape", it.shape},
                               {"bytes", it.bytes}});
  }
  for (const DagState& it : profile.dag.state) {
    json["state"].push_back({{"name", it.name},
                             {"elements", it.elements},
                             {"bytes", it.bytes},
                             {"readers", it.readers},
                             {"parameter", it.parameter},
                             {"trained", it.trained},
                             {"statistics", it.statistics},
                             {"changing", it.changing},
                             {"matrix", it.matrix},
                             {"rescaled", it.rescaled}});
  }
  json["tokens"] = profile.dag.tokens;
  json["input_shape"] = profile.dag.input_shape;
  json["train_samples"] = profile.train_samples;
  for (const TensorSplit& split : profile.dag.splits) json["tensor_parallel"].push_back(split_json(split));
  for (const Costs& costs : profile.costs) json["costs"].push_back(costs_json(costs));
  for (const Costs& costs : profile.stream_costs) json["stream_costs"].push_back(costs_json(costs));
  return dump_json(json, 1) + "\n";
}

Profile read_profile(const std::filesystem::path& path) { return parse_profile(read_file(path), path.string()); }

void write_profile(const std::filesystem::path& path, const Profile& profile) {
  write_file(path, format_profile(profile));
}

}  // namespace stagecraft

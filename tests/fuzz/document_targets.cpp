#include <stdexcept>

#include "core/api/file_kind.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/units.h"
#include "core/data/class_names.h"
#include "core/engine/state/kernel_file.h"
#include "core/estimate/machine_file.h"
#include "core/io/json.h"
#include "core/plan/pipedream.h"
#include "core/plan/plan_file.h"
#include "core/plan/profile_file.h"
#include "core/run/checkpoint.h"
#include "core/run/run_files.h"
#include "core/run/state_dict.h"
#include "core/schedule/schedule_csv.h"
#include "core/simulate/chrome_trace.h"
#include "tests/fuzz/targets.h"
#include "tests/support/small_export.h"

namespace stagecraft::fuzz {
namespace {

/// What was read and is saved must open again.
template <typename Open>
void must_open(Open open) try {
  open();
} catch (const InputError& error) {
  throw std::logic_error(error.what());
}

void run_plan(const std::string& input) {
  const std::string saved = format_plan(parse_plan(input, "plan.json"), "plan.json");
  must_open([&] { parse_plan(saved, "plan.json"); });
}

void save_and_open(const Profile& profile) {
  must_open([&] { parse_profile(format_profile(profile), "saved"); });
}

void run_pt2(const std::string& input) {
  testing::open_export(scratch_file("model.pt2", testing::zip_export(parse_json(input, "input"))));
}

std::string plan_seed() {
  const Plan plan{.stage_of = {0, 1, 1}, .stages = {{2, 3, true}, {}}, .devices = 3, .batch = 24, .micro_batches = 4};
  Recipe recipe = example_recipe();
  recipe.freeze = {"a.*"};
  recipe.mean = {0.5};
  return format_plan({"resnet20", options_of(plan, uniform_profile(3, {}, 0).dag), recipe}, "plan.json");
}

std::string profile_seed() {
  Profile profile = uniform_profile(3, {0.25, 0.5, 0.125, 64}, 0.001);
  profile.dag.state.push_back({"w", 4, 16, {0, 2}});
  return format_profile(profile);
}

std::string pipedream_seed() {
  std::string text;
  for (const char* layer : {"node1 -- Input0", "node2 -- LSTM(4, 4)", "node3 -- Add"}) {
    text += fmt::format(
        "{} -- forward_compute_time=0.3, backward_compute_time=1, activation_size=[6.0; 2], parameter_size=4\n", layer);
  }
  return text + "\tnode1 -- node2\n\tnode2 -- node3\n";
}

std::string trace_seed() {
  const std::string path = scratch_file("trace.json", "");
  write_chrome_trace(path, {{LaneId{}, LaneId{1, LaneRole::transfer}},
                            {{.stage = 0, .end = 1, .layer_stream = 1}, {1, Action::receive, 1, 0}}});
  return read_file(path);
}

/// JSON stands for the progress, and is read unchecked: no change would get past the checksum.
void run_checkpoint(const std::string& input) {
  const std::string path = scratch_file("checkpoint", input);
  if (!input.starts_with("{\"")) {
    read_checkpoint(path);
    return;
  }
  write_safetensors(path, {{"stagecraft/progress", {DType::uint8, {std::ssize(input)}}}},
                    [&](std::size_t) { return std::as_bytes(std::span(input)); });
  read_checkpoint_unchecked(path);
}

std::vector<std::string> checkpoint_seeds() {
  const std::string path = scratch_file("checkpoint", "");
  write_checkpoint(path, {.step = 3, .batch = 8}, {{"w", {DType::uint8, {2}}}},
                   [](std::size_t) { return std::as_bytes(std::span("w")); });
  const std::string file = read_file(path);
  const std::size_t progress = file.rfind("{\"format");
  return {file, file.substr(progress, file.size() - sizeof(std::uint64_t) - progress)};
}

/// A pickle stands for the data.pkl of an archive: no change would get past a checksum.
void run_weights(const std::string& input) {
  constexpr std::int64_t kMostBytes = 1 << 20;
  const bool pickle = input.starts_with("\x80\2}"), index = input.starts_with("{\"");
  const std::string content =
      pickle ? testing::zip({{"w/data.pkl", input}, {"w/data/0", std::string(64, 'x')}}) : input;
  for (const auto& [name, tensor] : read_weights(scratch_file(index ? "weights.json" : "weights", content))) {
    if (tensor.type.bytes() > kMostBytes) continue;
    std::vector<std::byte> bytes(tensor.type.bytes());
    tensor.read(bytes);
  }
}

std::vector<std::string> weights_seeds() {
  using namespace std::string_literals;
  // {"model": {"w": a 2x3 tensor, transposed}}
  const std::string content =
      "\x80\2}U\5model}U\1wctorch._utils\n_rebuild_tensor_v2\n((U\7storagectorch\nFloatStorage\nU\0010U\3cpuK\7tQ"
      "K\1K\2K\3\x86K\1K\2\x86\x89}tRss.";
  const std::string legacy = "\x80\2\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.K\1.}." + content +
                             "]U\0010a.\7\0\0\0\0\0\0\0"s + std::string(28, 'x');
  return {content, legacy, checkpoint_seeds().front(), R"({"weight_map": {}})"};
}

void run_kernels(const std::string& input) {
  std::int64_t offset = 0;
  read_kernel_choices(scratch_file("kernels.jsonl", input), offset);
}

std::string kernels_seed() {
  const std::string path = scratch_file("kernels.jsonl", "");
  append_kernel_choice(path, "a layer", {});
  return read_file(path);
}

void run_machine(const std::string& input) {
  Profile profile = uniform_profile(2, {1, 2, 3}, 0.5);
  profile.dag.nodes[0].flops = 1e9;
  on_machine(profile, parse_machine(input, "machine.json"));
}

}  // namespace

std::vector<Target> document_targets() {
  using Input = const std::string&;
  return {
      {"pt2", run_pt2, {testing::small_export().dump()}},
      {"plan", run_plan, {plan_seed()}},
      {"profile", [](Input it) { save_and_open(parse_profile(it, "profile.json")); }, {profile_seed()}},
      {"pipedream", [](Input it) { save_and_open(parse_pipedream(it, "graph.txt")); }, {pipedream_seed()}},
      {"schedule",
       [](Input it) { parse_schedule_csv(it, "schedule.csv"); },
       {"0F0,0SEND_F0,,(0F1;0B0)OVERLAP_F_B,0B1,0REDUCE_GRAD\r\n,1F0,1I0,\"1F1\",1W0,1B1\r\n"}},
      {"metrics",
       [](Input it) { format_metrics(parse_metrics(it)); },
       {format_metrics({.step = 3, .utilization = {0.5, 1}, .test_accuracy = 0.75})}},
      {"status",
       [](Input it) { format_status(parse_status(it)); },
       {format_status({RunState::failed, 9, 0.5, "full"})}},
      {"classes",
       [](Input it) { format_class_names(parse_class_names(it, "classes.json").names); },
       {format_class_names({"cat", "dog"})}},
      {"kernels", run_kernels, {kernels_seed()}},
      {"machine",
       run_machine,
       {format_machine(machine_presets().back()),
        R"({"format": "stagecraft-machine", "version": 1, "speeds": [1, 2], "memory": "75 GiB"})"}},
      {"trace", [](Input it) { read_chrome_trace(scratch_file("trace.json", it)); }, {trace_seed()}},
      {"checkpoint", run_checkpoint, checkpoint_seeds()},
      {"weights", run_weights, weights_seeds()},
      {"kind", [](Input it) { kind_of(scratch_file("unknown", it)); }, {plan_seed(), pipedream_seed(), "PK"}},
      {"bytes", [](Input it) { format_bytes(parse_bytes(it, {})); }, {"1.5 GiB", "1e9"}},
      {"rate", [](Input it) { parse_rate(it, {}); }, {"10GB/s", "25 Gbit"}},
      {"number", [](Input it) { parse_whole(it, {}); }, {"1e4", "-1_000", "0xff"}},
  };
}

}  // namespace stagecraft::fuzz

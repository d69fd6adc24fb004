#include "core/estimate/machine_file.h"

#include <fmt/ranges.h>

#include <cmath>

#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/base/units.h"
#include "core/base/words.h"
#include "core/io/json.h"
#include "core/plan/validity.h"

namespace stagecraft {
namespace {

constexpr int kMachineVersion = 1;
constexpr double kTera = 1e12, kGiga = 1e9, kGibi = 1 << 30, kMicro = 1e-6;

Hardware preset(const char* name, const char* device, double fp32, double bf16, double memory, double bandwidth,
                double link, int devices, std::optional<double> fp16 = {}) {
  DataSheet sheet{device, fp32 * kTera, bf16 * kTera, bandwidth * kGiga};
  if (fp16) sheet.fp16_flops = *fp16 * kTera;
  return {.name = name,
          .device = sheet,
          .devices = devices,
          .node_devices = devices,
          .memory = memory * kGibi,
          .link = Link{link * kGiga, 5 * kMicro},
          .network = Link{25 * kGiga, 10 * kMicro}};
}

const Hardware& find_preset(const std::string& name, const Diagnostic& complaint) {
  const auto& presets = machine_presets();
  const auto found = std::ranges::find_if(presets, [&](const Hardware& it) { return same_word(it.name, name); });
  if (found != presets.end()) return *found;
  std::vector<std::string> names;
  for (const Hardware& it : presets) names.push_back(it.name);
  refuse("presets", "{} The presets are: {}.", complaint, fmt::join(names, ", "));
}

/// Multiplies the number by `unit`. Bytes, whose unit is 1, may be a text such as "80GiB".
void read_amount(const Members& members, const char* key, double unit, double& out, bool may_be_zero = false) {
  const Json* value = members.find(key);
  if (value == nullptr) return;
  const std::string where = fmt::format("{}: \"{}\"", members.where(), key);
  const auto parse = std::string_view(key).ends_with("bandwidth") ? parse_rate : parse_bytes;
  const double amount = unit == 1 && value->is_string() ? parse(value->get<std::string>(), plain_text(where))
                                                        : members.required<double>(key);
  if (amount < 0 || (amount == 0 && !may_be_zero)) reject("{} is {}. Give a number above 0.", where, amount);
  out = amount * unit;
}

/// What the file leaves out stays as in `known`, a preset's or the like.
std::optional<Link> read_link(const Members& machine, const char* key, const std::optional<Link>& known) {
  if (machine.find(key) == nullptr) return std::nullopt;
  const Members members = machine.object(key);
  members.allow_only({"bandwidth", "latency_us"});
  if (!known && members.find("bandwidth") == nullptr) reject("{}: needs \"bandwidth\". Add it.", members.where());
  Link link = known.value_or(Link{});
  read_amount(members, "bandwidth", 1, link.bandwidth);
  read_amount(members, "latency_us", kMicro, link.latency, true);
  return link;
}

DataSheet read_sheet(const Members& members) {
  members.allow_only(
      {"name", "fp32_tflops", "bf16_tflops", "fp16_tflops", "memory_bandwidth", "efficiency", "launch_us"});
  DataSheet sheet{"the machine file's device"};
  members.read("name", sheet.name);
  read_amount(members, "fp32_tflops", kTera, sheet.fp32_flops);
  sheet.bf16_flops = sheet.fp32_flops;
  read_amount(members, "bf16_tflops", kTera, sheet.bf16_flops);
  if (members.find("fp16_tflops") != nullptr) read_amount(members, "fp16_tflops", kTera, sheet.fp16_flops.emplace());
  read_amount(members, "memory_bandwidth", 1, sheet.memory_bandwidth);
  read_amount(members, "launch_us", kMicro, sheet.launch_seconds, true);
  members.read("efficiency", sheet.efficiency);
  if (sheet.fp32_flops == 0 || sheet.memory_bandwidth == 0)
    reject("{}: needs \"fp32_tflops\" and \"memory_bandwidth\". Add them from the data sheet.", members.where());
  if (sheet.efficiency <= 0 || sheet.efficiency > 1)
    reject("{}: \"efficiency\" is {}. Give a share above 0, up to 1.", members.where(), sheet.efficiency);
  return sheet;
}

/// Without the digits that changing the unit has left.
double in_units(double amount, double unit) { return std::round(amount / unit * 1e6) / 1e6; }

std::string rate_text(double bytes) { return fmt::format("{} GB/s", in_units(bytes, kGiga)); }

}  // namespace

const std::vector<Hardware>& machine_presets() {
  // TFLOP/s in float32 and bfloat16, GiB, GB/s of memory and of the link one way, and the GPUs of a usual node. The
  // T4 and V100 have no units for bfloat16.
  static const std::vector<Hardware> presets{
      preset("t4", "NVIDIA T4", 8.1, 8.1, 16, 320, 16, 4, 65),
      preset("v100", "NVIDIA V100 SXM2 32GB", 15.7, 15.7, 32, 900, 150, 8, 125),
      preset("a100-40gb", "NVIDIA A100 SXM 40GB", 19.5, 312, 40, 1555, 300, 8),
      preset("a100-80gb", "NVIDIA A100 SXM 80GB", 19.5, 312, 80, 2039, 300, 8),
      preset("h100", "NVIDIA H100 SXM", 67, 989, 80, 3350, 450, 8),
      preset("h200", "NVIDIA H200 SXM", 67, 989, 140, 4800, 450, 8),
      preset("l4", "NVIDIA L4", 30.3, 121, 24, 300, 32, 4),
      preset("l40s", "NVIDIA L40S", 91.6, 362, 48, 864, 32, 8),
      preset("rtx-3090", "NVIDIA GeForce RTX 3090", 35.6, 71, 24, 936, 32, 2),
      preset("rtx-4090", "NVIDIA GeForce RTX 4090", 82.6, 165, 24, 1008, 32, 2),
  };
  return presets;
}

Hardware load_machine(const std::string& source) {
  if (is_file(source)) return parse_machine(read_file(source), source);
  return find_preset(source, diagnose("unknown-machine", "@machine: '{}' is neither a file nor a preset.", source));
}

Profile on_machine(Profile profile, const Settings& settings) {
  if (settings.options.machine.empty()) return profile;
  return on_machine(std::move(profile), load_machine(settings.options.machine), settings.recipe.working_precision());
}

Hardware parse_machine(std::string_view text, const std::string& source) {
  const Json json = parse_edited_json(text, source);
  check_header(json, "machine", kMachineVersion, source);
  const Members members(json, source);
  members.allow_only(
      {"format", "version", "device", "devices", "devices_per_node", "memory", "speeds", "link", "network"});
  Hardware hardware;
  if (const Json* device = members.find("device"); device != nullptr && device->is_string()) {
    const auto name = device->get<std::string>();
    hardware =
        find_preset(name, diagnose("unknown-device", "{}: \"device\" is '{}', which is no preset.", source, name));
  } else if (device != nullptr) {
    hardware.device = read_sheet(members.object("device"));
  }
  hardware.name = source;
  members.read("speeds", hardware.speeds);
  check_speeds(hardware.speeds, source + ": \"speeds\"");
  if (!hardware.speeds.empty()) hardware.devices = count_of(hardware.speeds);
  for (const auto& [key, count] :
       {std::pair("devices", &hardware.devices), {"devices_per_node", &hardware.node_devices}}) {
    if (members.find(key) == nullptr) continue;
    *count = members.required<int>(key);
    if (*count < 1 || *count > kMaxDevices) reject("{}: \"{}\" is {}. Give 1 to {}.", source, key, *count, kMaxDevices);
  }
  if (!hardware.speeds.empty() && count_of(hardware.speeds) != hardware.devices)
    reject("{}: has {} \"speeds\" for {} \"devices\". Give one for each.", source, hardware.speeds.size(),
           hardware.devices);
  read_amount(members, "memory", 1, hardware.memory);
  if (const auto link = read_link(members, "link", hardware.link)) hardware.link = link;
  if (const auto network = read_link(members, "network", hardware.network ? hardware.network : hardware.link))
    hardware.network = network;
  return hardware;
}

std::string format_machine(const Hardware& hardware) {
  OrderedJson json = format_header("machine", kMachineVersion);
  if (const auto& sheet = hardware.device) {
    json["device"] = {{"name", sheet->name},
                      {"fp32_tflops", in_units(sheet->fp32_flops, kTera)},
                      {"bf16_tflops", in_units(sheet->bf16_flops, kTera)},
                      {"memory_bandwidth", rate_text(sheet->memory_bandwidth)},
                      {"efficiency", sheet->efficiency},
                      {"launch_us", in_units(sheet->launch_seconds, kMicro)}};
    if (sheet->fp16_flops) json["device"]["fp16_tflops"] = in_units(*sheet->fp16_flops, kTera);
  }
  json["devices"] = hardware.devices;
  if (hardware.node_devices > 0) json["devices_per_node"] = hardware.node_devices;
  if (std::isfinite(hardware.memory)) json["memory"] = fmt::format("{} GiB", hardware.memory / kGibi);
  if (!hardware.speeds.empty()) json["speeds"] = hardware.speeds;
  for (const auto& [key, link] : {std::pair("link", hardware.link), {"network", hardware.network}}) {
    if (link && std::isfinite(link->bandwidth)) json[key]["bandwidth"] = rate_text(link->bandwidth);
    if (link) json[key]["latency_us"] = in_units(link->latency, kMicro);
  }
  return dump_json(json, 2) + "\n";
}

}  // namespace stagecraft

#include "core/estimate/machine_file.h"

#include <fmt/ranges.h>

#include <cmath>

#include <array>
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

constexpr std::array<std::string_view, kArchitectures> kArchitectureNames{"volta", "turing", "ampere",
                                                                          "ada",   "hopper", "geforce"};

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

void read_count(const Members& members, const char* key, int& count) {
  if (members.find(key) == nullptr) return;
  count = members.required<int>(key);
  if (count < 1 || count > kMaxDevices)
    reject("{}: \"{}\" is {}. Give 1 to {}.", members.where(), key, count, kMaxDevices);
}

/// What the file leaves out stays as in `known`, a preset's or the like.
std::optional<Link> read_link(const Members& machine, const char* key, const std::optional<Link>& known) {
  if (machine.find(key) == nullptr) return std::nullopt;
  const Members members = machine.object(key);
  std::string_view(key) == "network" ? members.allow_only({"bandwidth", "latency_us", "cards"})
                                     : members.allow_only({"bandwidth", "latency_us"});
  if (!known && members.find("bandwidth") == nullptr) reject("{}: needs \"bandwidth\". Add it.", members.where());
  Link link = known.value_or(Link{});
  read_amount(members, "bandwidth", 1, link.bandwidth);
  read_amount(members, "latency_us", kMicro, link.latency, true);
  return link;
}

DataSheet read_sheet(const Members& members) {
  members.allow_only({"name", "fp32_tflops", "bf16_tflops", "fp16_tflops", "memory_bandwidth", "efficiency",
                      "launch_us", "architecture", "multiprocessors"});
  DataSheet sheet{"the machine file's device"};
  members.read("name", sheet.name);
  read_amount(members, "fp32_tflops", kTera, sheet.fp32_flops);
  sheet.bf16_flops = sheet.fp32_flops;
  read_amount(members, "bf16_tflops", kTera, sheet.bf16_flops);
  if (members.find("fp16_tflops") != nullptr) read_amount(members, "fp16_tflops", kTera, sheet.fp16_flops.emplace());
  read_amount(members, "memory_bandwidth", 1, sheet.memory_bandwidth);
  if (members.find("launch_us") != nullptr)
    read_amount(members, "launch_us", kMicro, sheet.launch_seconds.emplace(), true);
  if (members.find("efficiency") != nullptr) sheet.efficiency = members.required<double>("efficiency");
  read_count(members, "multiprocessors", sheet.multiprocessors);
  std::string architecture = "ampere";
  members.read("architecture", architecture);
  const auto* known =
      std::ranges::find_if(kArchitectureNames, [&](std::string_view it) { return same_word(it, architecture); });
  if (known == kArchitectureNames.end())
    reject("{}: \"architecture\" is '{}'. Give the most similar of {}.", members.where(), architecture,
           fmt::join(kArchitectureNames, ", "));
  sheet.architecture = static_cast<Architecture>(known - kArchitectureNames.begin());
  for (const Hardware& preset : machine_presets()) {
    if (preset.device->name != sheet.name || sheet.efficiency) continue;
    sheet.fitted_fp32 = preset.device->fitted_fp32;
    sheet.fitted_narrow = preset.device->fitted_narrow;
  }
  if (sheet.fp32_flops == 0 || sheet.memory_bandwidth == 0)
    reject("{}: needs \"fp32_tflops\" and \"memory_bandwidth\". Add them from the data sheet.", members.where());
  if (sheet.efficiency && (*sheet.efficiency <= 0 || *sheet.efficiency > 1))
    reject("{}: \"efficiency\" is {}. Give a share above 0, up to 1.", members.where(), *sheet.efficiency);
  return sheet;
}

/// Without the digits that changing the unit has left.
double in_units(double amount, double unit) { return std::round(amount / unit * 1e6) / 1e6; }

std::string rate_text(double bytes) { return fmt::format("{} GB/s", in_units(bytes, kGiga)); }

}  // namespace

Hardware load_machine(const std::string& source) {
  if (is_file(source)) return parse_machine(read_file(source), source);
  return find_preset(source, diagnose("unknown-machine", "@machine: '{}' is neither a file nor a preset.", source));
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
  read_count(members, "devices", hardware.devices);
  read_count(members, "devices_per_node", hardware.node_devices);
  if (!hardware.speeds.empty() && count_of(hardware.speeds) != hardware.devices)
    reject("{}: has {} \"speeds\" for {} \"devices\". Give one for each.", source, hardware.speeds.size(),
           hardware.devices);
  read_amount(members, "memory", 1, hardware.memory);
  if (const auto link = read_link(members, "link", hardware.link)) hardware.link = link;
  if (const auto network = read_link(members, "network", hardware.network ? hardware.network : hardware.link))
    hardware.network = network;
  if (members.find("network") != nullptr) read_count(members.object("network"), "cards", hardware.network_cards);
  return hardware;
}

std::string format_machine(const Hardware& hardware) {
  OrderedJson json = format_header("machine", kMachineVersion);
  if (const auto& sheet = hardware.device) {
    json["device"] = {{"name", sheet->name},
                      {"fp32_tflops", in_units(sheet->fp32_flops, kTera)},
                      {"bf16_tflops", in_units(sheet->bf16_flops, kTera)},
                      {"memory_bandwidth", rate_text(sheet->memory_bandwidth)},
                      {"architecture", kArchitectureNames.at(static_cast<std::size_t>(sheet->architecture))},
                      {"multiprocessors", sheet->multiprocessors}};
    if (sheet->efficiency) json["device"]["efficiency"] = *sheet->efficiency;
    if (sheet->launch_seconds) json["device"]["launch_us"] = in_units(*sheet->launch_seconds, kMicro);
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
  if (hardware.network && hardware.network_cards > 1) json["network"]["cards"] = hardware.network_cards;
  return dump_json(json, 2) + "\n";
}

}  // namespace stagecraft

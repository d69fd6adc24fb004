#include "core/remote/target.h"

#include <algorithm>
#include <set>
#include "core/base/files.h"
#include "core/base/places.h"
#include "core/base/words.h"

namespace stagecraft {
namespace {

constexpr int kTargetsVersion = 1;

std::filesystem::path targets_file() {
  const auto folder = user_folder("XDG_CONFIG_HOME", ".config");
  if (!folder) reject("There is no folder for the targets. Set HOME.");
  return *folder / "targets.json";
}

Target read_target(const Members& members) {
  members.allow_only(
      {"name", "host", "ssh_options", "slurm", "sbatch_options", "program", "data", "runs", "launcher", "setup"});
  Target target{members.required<std::string>("name")};
  members.read("host", target.host);
  members.read("ssh_options", target.ssh_options);
  members.read("slurm", target.slurm);
  members.read("sbatch_options", target.sbatch_options);
  members.read("program", target.program);
  members.read("data", target.data);
  members.read("runs", target.runs);
  members.read("launcher", target.launcher);
  members.read("setup", target.setup);
  return target;
}

void check_each(const std::vector<Target>& targets) {
  std::set<std::string> names;
  for (const Target& target : targets) {
    check_target(target);
    if (!names.insert(target.name).second)
      refuse("target-twice", "Two targets are named '{}'. Rename one.", target.name);
  }
}

}  // namespace

void check_target(const Target& target) {
  const auto is_one_line = [](const std::string& text) {
    return printable(text) == text && text.find('\n') == std::string::npos;
  };
  if (target.name.empty() || target.name.starts_with('-') || !is_one_line(target.name))
    refuse("target-name", "'{}' cannot name a target. Give a short name, such as 'lab'.", target.name);
  if (target.host.starts_with('-') || target.host.find_first_of(" \t\n'\"`$;&|<>(){}\\") != std::string::npos)
    refuse("target-host", "'{}' is no host. Give it as to ssh, such as 'me@login.example.org', without options.",
           target.host);
  if (target.runs.empty()) refuse("target-runs", "{}: needs a folder for runs.", target.name);
  if (!target.slurm && !target.sbatch_options.empty())
    refuse("options-without-slurm", "{}: has options for sbatch, but is no Slurm cluster.", target.name);
  for (const std::string& option : target.sbatch_options) {
    if (!option.starts_with("--") || !is_one_line(option))
      refuse("sbatch-option", "'{}' is no long option of sbatch. Write each as one word, such as --time=2:00:00.",
             option);
    if (option.starts_with("--gpus-per-task") || option.starts_with("--gpu-bind") ||
        option.starts_with("--ntasks-per-gpu"))
      refuse("gpus-per-task",
             "{} hides a node's other GPUs from each task, which can break NCCL. Give --gpus-per-node.", option);
    if (option.starts_with("--array") || option == "--wait" || option.starts_with("--wrap") ||
        option.starts_with("--clusters"))
      refuse("unfollowable-job", "{} would not make one job that can be followed. Leave it out.", option);
  }
}

OrderedJson target_json(const Target& target) {
  return {{"name", target.name},
          {"host", target.host},
          {"ssh_options", target.ssh_options},
          {"slurm", target.slurm},
          {"sbatch_options", target.sbatch_options},
          {"program", target.program},
          {"data", target.data},
          {"runs", target.runs},
          {"launcher", target.launcher},
          {"setup", target.setup}};
}

std::vector<Target> read_targets() {
  const std::string file = targets_file();
  if (!is_file(file)) return {};
  const Json json = parse_edited_json(read_file(file), file);
  check_header(json, "targets", kTargetsVersion, file);
  const Members members(json, file);
  members.allow_only({"format", "version", "targets"});
  std::vector<Target> targets;
  for (const Members& target : members.objects("targets")) targets.push_back(read_target(target));
  try {
    check_each(targets);
  } catch (const InputError& error) {
    refuse("in-file", "{}: {}", file, error.diagnostic());
  }
  return targets;
}

void write_targets(const std::vector<Target>& targets) {
  check_each(targets);
  OrderedJson json = format_header("targets", kTargetsVersion);
  json["targets"] = OrderedJson::array();
  for (const Target& target : targets) json["targets"].push_back(target_json(target));
  std::error_code ignored;
  std::filesystem::create_directories(targets_file().parent_path(), ignored);
  write_file(targets_file(), dump_json(json, 2) + "\n");
}

Target find_target(const std::string& name) {
  const std::vector<Target> targets = read_targets();
  const auto found = std::ranges::find(targets, name, &Target::name);
  if (found == targets.end())
    refuse("unknown-target", "There is no target '{}'. Add it with `stagecraft targets add`, or under File, Targets.",
           name);
  return *found;
}

void save_target(const Target& target) {
  std::vector<Target> targets = read_targets();
  const auto found = std::ranges::find(targets, target.name, &Target::name);
  (found != targets.end() ? *found : targets.emplace_back()) = target;
  write_targets(targets);
}

}  // namespace stagecraft

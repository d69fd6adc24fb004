#include "core/api/output_file.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/export/pytorch_export.h"
#include "core/io/byte_source.h"
#include "core/io/json.h"
#include "core/remote/job_script.h"
#include "core/run/run_control.h"
#include "core/schedule/schedule_csv.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

constexpr std::array kOutputNouns{"plan",
                                  "profile",
                                  "trace of Stagecraft's",
                                  "machine file",
                                  "exported graph",
                                  "exported drawing",
                                  "schedule",
                                  "script of Stagecraft's",
                                  "job script of Stagecraft's",
                                  "picture",
                                  "table of metrics",
                                  "table of results"};

bool has_format(const fs::path& path, std::string_view format) {
  const Json json = parse_json(read_file(path), path);
  return json.is_object() && json.value("format", Json()) == format;
}

bool is_of_kind(const fs::path& path, OutputKind kind) try {
  constexpr std::int64_t kHeadBytes = 1024;
  const std::string head(without_byte_order_mark(ByteSource::of_file(path).head(kHeadBytes)));
  const auto has = [&](std::string_view part) { return head.find(part) != std::string::npos; };
  switch (kind) {
    case OutputKind::plan: return has_format(path, "stagecraft-plan");
    case OutputKind::profile: return has_format(path, "stagecraft-profile");
    case OutputKind::machine: return has_format(path, "stagecraft-machine");
    case OutputKind::trace: return head.starts_with('{') && has(R"("stagecraft-trace")");
    case OutputKind::graph: return head.starts_with("digraph model {");
    case OutputKind::drawing: return has("<svg") && has("<title>model</title>");
    case OutputKind::schedule: return parse_schedule_csv(read_file(path), path).stages > 0;
    case OutputKind::split_spec: return head.starts_with(kSplitSpecMark);
    case OutputKind::job_script: return head.starts_with(kJobScriptStart);
    case OutputKind::picture: return head.starts_with("\x89PNG") || head.starts_with("%PDF") || has("<svg");
    case OutputKind::metrics: return head.starts_with("run,");
    case OutputKind::results:
      return head.starts_with("class,samples,accuracy") || head.starts_with("input,label,predicted,");
  }
  return false;
} catch (const InputError&) {
  return false;
}

/// One name for a file, whether or not it exists.
fs::path true_name(const fs::path& path) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(through_links(path), error), error);
}

/// Empty if there is no reason.
std::string why_not_writable(const Output& output, const std::vector<std::string>& inputs) {
  std::error_code error;
  const auto is_same = [&](const fs::path& other) { return fs::equivalent(output.path, other, error); };
  const auto status = fs::status(output.path, error);
  const bool exists = fs::exists(status);
  if (!exists && status.type() != fs::file_type::not_found) return "cannot be written: " + error.message();
  if (fs::is_directory(status) || !output.path.has_filename()) return "is a folder";
  if (exists && !fs::is_regular_file(status)) return "is not a regular file";
  if (is_same("/proc/self/fd/1") || is_same("/proc/self/fd/2")) return "is where this command prints";
  if (std::ranges::any_of(inputs, is_same)) return "is an input of this command, and would be replaced";
  const fs::path file = true_name(output.path);
  if (is_run_file(file)) return "is one of a run's own files";
  if (exists && fs::file_size(file, error) > 0 && !is_of_kind(file, output.kind))
    return fmt::format("would replace a file that is no {}", kOutputNouns.at(static_cast<std::size_t>(output.kind)));
  if (access((file.parent_path() / ".").c_str(), W_OK) != 0 || (exists && access(file.c_str(), W_OK) != 0))
    return "cannot be written: " + std::generic_category().message(errno);
  return "";
}

}  // namespace

void check_outputs(const std::vector<Output>& outputs, const std::vector<std::string>& inputs) {
  for (const Output& output : outputs) {
    std::string reason = why_not_writable(output, inputs);
    for (const Output& other : outputs) {
      if (reason.empty() && other.kind != output.kind && true_name(other.path) == true_name(output.path))
        reason = fmt::format("is also written by {}", other.option);
    }
    if (reason.empty()) continue;
    reject("{}{}{}: {}. Choose another name.", output.option, output.option.empty() ? "" : " ", output.path.string(),
           reason);
  }
}

}  // namespace stagecraft

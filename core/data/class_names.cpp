#include "core/data/class_names.h"

#include "core/base/files.h"
#include "core/base/run_layout.h"
#include "core/io/json.h"

namespace stagecraft {
namespace {

constexpr int kClassesVersion = 1;

}  // namespace

std::string format_class_names(const std::vector<std::string>& names) {
  OrderedJson json = format_header("classes", kClassesVersion);
  json["classes"] = names;
  return dump_json(json, 2) + "\n";
}

ClassNames parse_class_names(std::string_view text, const std::string& source) {
  const Json json = parse_json(text, source);
  check_header(json, "classes", kClassesVersion, source);
  return {Members(json, source).required<std::vector<std::string>>("classes"), source};
}

std::optional<std::filesystem::path> run_of_weights(const std::filesystem::path& weights) {
  std::filesystem::path run = weights.parent_path();
  if (run.filename() == kCheckpointFolder) run = run.parent_path();
  // Published weights often come with files named as a run's, in forms of their own.
  return is_file(run / kStatusFile) ? std::optional(run) : std::nullopt;
}

ClassNames class_names_beside(const std::filesystem::path& weights) {
  const auto run = run_of_weights(weights);
  if (!run || !is_file(*run / kClassesFile)) return {};
  return parse_class_names(read_file(*run / kClassesFile), *run / kClassesFile);
}

}  // namespace stagecraft

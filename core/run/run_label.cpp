#include "core/run/run_label.h"

#include "core/base/files.h"
#include "core/base/run_layout.h"
#include "core/io/json.h"

namespace stagecraft {
namespace {

constexpr int kLabelVersion = 1;

}  // namespace

RunLabel read_run_label(const std::filesystem::path& folder) {
  if (!has_entry(folder, kLabelFile)) return {};
  const std::string file = folder / kLabelFile;
  const Json json = parse_edited_json(read_file(file), file);
  check_header(json, "label", kLabelVersion, file);
  const Members members(json, file);
  RunLabel label;
  members.read("name", label.name);
  members.read("note", label.note);
  return label;
}

void write_run_label(const std::filesystem::path& folder, const RunLabel& label) {
  // A trainer takes only an empty folder.
  if (!has_entry(folder, kStatusFile))
    refuse("label-without-run", "{}: holds no run that has started. Name it once it has.", folder.string());
  OrderedJson json = format_header("label", kLabelVersion);
  json["name"] = label.name;
  json["note"] = label.note;
  write_file(folder / kLabelFile, dump_json(json, 2) + "\n");
}

}  // namespace stagecraft

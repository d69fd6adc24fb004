#include "core/api/file_kind.h"

#include "core/base/files.h"
#include "core/base/hub_names.h"
#include "core/base/text.h"
#include "core/io/byte_source.h"
#include "core/io/json.h"

namespace stagecraft {

FileKind kind_of(const std::filesystem::path& path) {
  if (ByteSource::of_file(path).head(2) == "PK") return FileKind::exported_model;

  if (is_hub_model(path)) return FileKind::hub_config;
  const std::string content = read_file(path);
  const std::string_view text = without_byte_order_mark(content);
  const auto start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos) reject("{}: is empty. Save or copy it again.", path.string());
  if (text.find("forward_compute_time=") != std::string_view::npos && text[start] != '{') {
    return FileKind::pipedream_profile;
  }
  if (text[start] == '{' || text[start] == '/') {
    const Json json = parse_json(text, path.string());
    const Json format = json.is_object() ? json.value("format", Json()) : Json();
    if (format == "stagecraft-plan") return FileKind::plan;
    if (format == "stagecraft-profile") return FileKind::profile;
    if (format == "stagecraft-machine")
      refuse("is-machine-file", "{}: is a machine file. Give a model, and this file with @machine.", path.string());
  }
  reject_if_utf16(text, path.string());
  refuse("not-a-model",
         "{}: is not a model, plan or profile. Give a .pt2 from torch.export.save, or a file that Stagecraft saved.",
         path.string());
}

}  // namespace stagecraft

#include "core/base/hub_names.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include "core/base/files.h"
#include "core/base/run_layout.h"
#include "core/base/text.h"

namespace stagecraft {

bool is_hub_name(const std::string& text) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  const auto is_word = [&](std::string_view part) {
    return !part.empty() && part.front() != '.' && std::ranges::all_of(part, is_plain);
  };
  const auto slash = text.find('/');
  const auto has_ending = [name = lower_case(text)](const char* ending) { return name.ends_with(ending); };
  return slash != std::string::npos && is_word(text.substr(0, slash)) && is_word(text.substr(slash + 1)) &&
         std::ranges::none_of(std::array{".pt2", ".json", ".txt", ".pt", ".pth", ".safetensors"}, has_ending);
}

bool is_hub_model(const std::string& model) {
  std::error_code error;
  if (!std::filesystem::exists(model, error)) return is_hub_name(model);
  if (!is_file(model)) return is_file(std::filesystem::path(model) / "config.json");
  if (!lower_case(model).ends_with(".json")) return false;
  const std::string text = read_file(model);
  const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
  return (has(R"("model_type")") || has(R"("pretrained_cfg")")) && !has(R"("stagecraft-)");
}

bool is_pretrained(const std::string& model) {
  std::error_code error;
  return !std::filesystem::exists(model, error) ||
         std::ranges::any_of(kUsualWeightFiles, [&](const char* name) { return has_entry(model, name); });
}

}  // namespace stagecraft

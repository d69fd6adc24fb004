#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stagecraft {

/// What each of a model's outputs stands for.
struct ClassNames {
  std::vector<std::string> names;  ///< empty if that is not known
  std::string source;              ///< the file that says so
};

std::string format_class_names(const std::vector<std::string>& names);
ClassNames parse_class_names(std::string_view text, const std::string& source);

/// The folder of the run that wrote these weights or this checkpoint, if the file still lies in it.
std::optional<std::filesystem::path> run_of_weights(const std::filesystem::path& weights);
/// Those of that run.
ClassNames class_names_beside(const std::filesystem::path& weights);

}  // namespace stagecraft

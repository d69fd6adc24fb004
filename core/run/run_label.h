#pragma once

#include <filesystem>
#include <string>

namespace stagecraft {

/// What a user has written on a run. Its folder keeps its name, since a trainer may be using it.
struct RunLabel {
  std::string name;
  std::string note;

  bool operator==(const RunLabel&) const = default;
};

/// Empty if the run has none. Both throw InputError.
RunLabel read_run_label(const std::filesystem::path& folder);
void write_run_label(const std::filesystem::path& folder, const RunLabel& label);

}  // namespace stagecraft

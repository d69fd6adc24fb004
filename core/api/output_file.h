#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace stagecraft {

enum class OutputKind {
  plan,
  profile,
  trace,
  machine,
  graph,
  drawing,
  schedule,
  split_spec,
  job_script,
  picture,
  metrics,
  results
};

/// A file that the user has named for a result.
struct Output {
  std::filesystem::path path;
  OutputKind kind = OutputKind::plan;
  std::string option;  ///< that named it, if one did
};

/// Throws InputError unless each can be written without loss: it is new, empty or of its own kind, and neither one of
/// the `inputs`, nor another output, nor one of a run's own files, by whatever name or link.
void check_outputs(const std::vector<Output>& outputs, const std::vector<std::string>& inputs = {});

}  // namespace stagecraft

#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "core/settings/image_settings.h"

namespace stagecraft {

class Members;

/// What a run was trained on, and how its data was prepared. The recipe has what was asked for; this has what came of
/// it.
struct RunRecord {
  // Fingerprints. An empty one is not checked.
  std::string model;
  std::string data;  ///< of all of it, however it is split

  std::int64_t train_samples = 0;
  std::int64_t classes = 0;  ///< as in DataSpec; the next likewise
  std::int64_t vocabulary = 0;
  std::int64_t outputs = 0;  ///< of an image model of the zoo
  std::string settled;       ///< JSON: what Python has settled about a Hugging Face model and its data
  std::optional<ImageSettings> images;
  std::optional<int> sequence_length;
  std::optional<double> test_share;
  std::uint64_t split_seed = 0;
  bool began_in_version_2 = false;  ///< of the plan's format, whose defaults and way of reading images it keeps

  // Not stored.
  std::string folder;             ///< of the run, if this was read from one
  bool takes_other_data = false;  ///< the user knows that the data may not be the run's

  bool operator==(const RunRecord&) const = default;
};

nlohmann::ordered_json run_record_json(const RunRecord& record);
RunRecord read_run_record(const Members& members);
ImageSettings read_image_settings(const Members& members);

}  // namespace stagecraft

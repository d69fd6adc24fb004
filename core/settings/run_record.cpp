#include "core/settings/run_record.h"

#include <algorithm>

#include "core/io/json.h"

namespace stagecraft {
namespace {

ImageSettings read_image_settings(const Members& members) {
  members.allow_only({"shape", "margin", "mean", "std", "flip"});
  ImageSettings images{members.required<Shape>("shape"), members.required<bool>("margin"),
                       members.required<std::vector<double>>("mean"), members.required<std::vector<double>>("std"),
                       members.required<bool>("flip")};
  const Shape& shape = images.shape;
  const bool whole = shape.size() == 3 && (shape[0] == 1 || shape[0] == 3) && std::ranges::min(shape) > 0 &&
                     images.mean.size() == images.deviation.size() &&
                     (images.mean.empty() || std::ssize(images.mean) == shape[0]) &&
                     std::ranges::all_of(images.deviation, [](double it) { return it > 0; });
  if (!whole) reject("{}: is not as a run writes it. Restore the file from a copy.", members.where());
  return images;
}

}  // namespace

OrderedJson run_record_json(const RunRecord& record) {
  OrderedJson json{{"model_fingerprint", record.model},
                   {"data_fingerprint", record.data},
                   {"train_samples", record.train_samples},
                   {"classes", record.classes},
                   {"vocabulary", record.vocabulary}};
  if (const auto& images = record.images) {
    json["images"] = {{"shape", images->shape},
                      {"margin", images->margin},
                      {"mean", images->mean},
                      {"std", images->deviation},
                      {"flip", images->flip}};
  }
  put(json, "sequence_length", record.sequence_length);
  put(json, "test_share", record.test_share);
  json["split_seed"] = record.split_seed;
  if (record.began_in_version_2) json["began_in_version_2"] = true;
  return json;
}

RunRecord read_run_record(const Members& members) {
  members.allow_only({"model_fingerprint", "data_fingerprint", "train_samples", "classes", "vocabulary", "images",
                      "sequence_length", "test_share", "split_seed", "began_in_version_2"});
  RunRecord record;
  members.read("model_fingerprint", record.model);
  members.read("data_fingerprint", record.data);
  members.read("train_samples", record.train_samples);
  members.read("classes", record.classes);
  members.read("vocabulary", record.vocabulary);
  if (members.find("images") != nullptr) record.images = read_image_settings(members.object("images"));
  members.read("sequence_length", record.sequence_length);
  members.read("test_share", record.test_share);
  members.read("split_seed", record.split_seed);
  members.read("began_in_version_2", record.began_in_version_2);
  return record;
}

}  // namespace stagecraft

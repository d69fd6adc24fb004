#include "core/settings/run_record.h"

#include <algorithm>

#include "core/io/json.h"

namespace stagecraft {

ImageSettings read_image_settings(const Members& members) {
  members.allow_only({"shape", "margin", "mean", "std", "flip", "fit"});
  ImageSettings images{members.required<Shape>("shape"), members.required<bool>("margin"),
                       members.required<std::vector<double>>("mean"), members.required<std::vector<double>>("std"),
                       members.required<bool>("flip")};
  if (members.find("fit") != nullptr) {
    const Members fit = members.object("fit");
    images.fit = {fit.required<Shape>("size"), fit.required<bool>("keeps_aspect"), fit.required<bool>("cubic"),
                  fit.required<bool>("rounds_to_even")};
  }
  const Shape& shape = images.shape;
  const auto covers = [&](const Shape& size) {
    constexpr std::int64_t kLargestSide = 1 << 14;
    return size.size() == 2 && size[0] >= shape[1] && size[1] >= shape[2] && std::ranges::max(size) <= kLargestSide;
  };
  const bool whole = shape.size() == 3 && (shape[0] == 1 || shape[0] == 3) && std::ranges::min(shape) > 0 &&
                     images.mean.size() == images.deviation.size() &&
                     (images.mean.empty() || std::ssize(images.mean) == shape[0]) &&
                     std::ranges::all_of(images.deviation, [](double it) { return it > 0; });
  if (!whole || (images.fit && !covers(images.fit->size)))
    reject("{}: is not as a run writes it. Restore the file from a copy.", members.where());
  return images;
}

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
    if (const auto& fit = images->fit) {
      json["images"]["fit"] = {{"size", fit->size},
                               {"keeps_aspect", fit->keeps_aspect},
                               {"cubic", fit->cubic},
                               {"rounds_to_even", fit->rounds_to_even}};
    }
  }
  put(json, "sequence_length", record.sequence_length);
  put(json, "test_share", record.test_share);
  json["split_seed"] = record.split_seed;
  if (record.outputs > 0) json["outputs"] = record.outputs;
  if (!record.settled.empty()) json["hugging_face"] = OrderedJson::parse(record.settled);
  if (record.began_in_version_2) json["began_in_version_2"] = true;
  return json;
}

RunRecord read_run_record(const Members& members) {
  members.allow_only({"model_fingerprint", "data_fingerprint", "train_samples", "classes", "vocabulary", "images",
                      "sequence_length", "test_share", "split_seed", "began_in_version_2", "outputs", "hugging_face"});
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
  members.read("outputs", record.outputs);
  if (const Json* settled = members.find("hugging_face")) record.settled = settled->dump();
  members.read("began_in_version_2", record.began_in_version_2);
  return record;
}

}  // namespace stagecraft

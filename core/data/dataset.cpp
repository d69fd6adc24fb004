#include "core/data/dataset.h"

#include <fmt/ranges.h>

#include <filesystem>

#include <numeric>
#include "core/base/error.h"
#include "core/base/run_layout.h"
#include "core/data/hold_out.h"
#include "core/data/sources/recognise.h"
#include "core/data/sources/sequences.h"
#include "core/data/sources/shapes.h"
#include "core/data/store/catalogue.h"
#include "core/settings/recipe.h"

namespace stagecraft {

HostTensor allocate_batch(const Field& field, int samples) {
  HostTensor tensor{.type = field.type};
  if (!field.shared) tensor.type.shape.insert(tensor.type.shape.begin(), samples);
  tensor.bytes.resize(tensor.type.bytes());
  return tensor;
}

std::int64_t tokens_in(const Batch& batch, const DataSpec& spec) {
  if (batch.inputs.empty() || (spec.kind != DataKind::tokens && spec.inputs.front().name != "input_ids")) return 0;
  const HostTensor& tokens = batch.inputs.front();
  return tokens.lengths.empty() ? tokens.type.elements()
                                : std::reduce(tokens.lengths.begin(), tokens.lengths.end(), std::int64_t{0});
}

DataRequest data_request_of(const Recipe& recipe) {
  return {.needs_targets = recipe.loss != Loss::model,
          .mean = recipe.mean,
          .deviation = recipe.deviation,
          .image_size = recipe.image_size,
          .test_share = recipe.test_share,
          .sequence_length = recipe.sequence_length,
          .flip = recipe.flip,
          .ignore_index = recipe.ignore_index,
          .seed = recipe.seed};
}

std::shared_ptr<const Dataset> open_dataset(const std::string& source, const DataRequest& request) {
  std::error_code error;
  const NamedData* named = may_hold_data(source) ? nullptr : find_named_data(source);
  if (named == nullptr && !std::filesystem::exists(std::filesystem::status(source, error))) {
    std::vector<std::string> names;
    for (const NamedData& data : kNamedData) names.push_back(fmt::format("'{}'", data.name));
    refuse("data-unreadable", "{}: cannot be read: {}. As data, give {}, a folder or a file.", source, error.message(),
           fmt::join(names, ", "));
  }
  if (named != nullptr && named->generated()) {
    return named->name == "shapes" ? open_shapes(request) : open_tokens(request);
  }
  if (named != nullptr && !named->ready()) {
    refuse("not-downloaded",
           "{}: has not been downloaded. Run 'stagecraft data get {}', or give the path of your copy.", source,
           named->name);
  }
  return hold_out(open_path(named == nullptr ? std::filesystem::path(source) : named->path(), request),
                  request.test_share.value_or(0), request.seed);
}

}  // namespace stagecraft

#pragma once

#include <string>
#include <vector>

#include "core/data/sources/tensor_file.h"

namespace stagecraft {

struct ImageFacts {
  std::int64_t classes = 0;  ///< at least so many, even if some do not occur
  std::vector<std::string> class_names;
  bool flips = false;  ///< a mirrored image is known to keep its class
};

/// uint8 `inputs` of an image's shape and int64 `targets`, prepared as the images of a folder are.
std::shared_ptr<const Dataset> open_image_tensors(StoredTensors tensors, ImageFacts facts, const DataRequest& request);

}  // namespace stagecraft

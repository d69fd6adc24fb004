#pragma once

#include <cstdint>
#include <vector>

#include "core/data/images/image_listing.h"
#include "core/io/byte_source.h"
#include "core/io/tensor_type.h"

namespace stagecraft {

// Hashes of content alone, without paths or times. Runs keep them, so they must stay the same in every release.

/// Of anything larger, only evenly spaced pieces of this much in all are read.
inline constexpr std::int64_t kFingerprintedBytes = std::int64_t{1} << 30;

/// `bytes` is read in whole rows of the first axis.
std::uint64_t fingerprint_of(const TensorType& type, const ByteSource& bytes);

/// Of the files in their order. Every file's class and size count, even if its content is not read.
std::uint64_t fingerprint_of(const ImageListing& listing, std::int64_t most_bytes = kFingerprintedBytes);

}  // namespace stagecraft

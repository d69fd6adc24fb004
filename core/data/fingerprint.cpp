#include "core/data/fingerprint.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/hash.h"

namespace stagecraft {
namespace {

constexpr std::int64_t kHashedBlockBytes = 1 << 18;

std::uint64_t hash_rows(const ByteSource& bytes, std::int64_t row_bytes, std::uint64_t hash) {
  const std::int64_t block = std::max(kHashedBlockBytes / row_bytes, std::int64_t{1}) * row_bytes;
  const std::int64_t stride = block * (bytes.size() / kFingerprintedBytes + 1);
  for (std::int64_t at = 0; at < bytes.size(); at += stride)
    hash = hash_text(bytes.text(at, std::min(block, bytes.size() - at)), hash);
  return hash;
}

/// A file that cannot be read is like an empty one: training leaves out either.
std::uint64_t hash_files(const std::vector<const ImageFile*>& files, std::int64_t most_bytes, std::uint64_t hash) {
  std::uintmax_t total = 0;
  for (const ImageFile* file : files) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(file->path, error);
    total += error ? 0 : size;
    hash = hash_numbers({hash, static_cast<std::uint64_t>(file->target), error ? 0 : size});
  }
  for (std::size_t i = 0; i < files.size(); i += total / most_bytes + 1) {
    try {
      hash = hash_rows(ByteSource::of_file(files[i]->path), 1, hash);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is named when its turn comes
    }
  }
  return hash;
}

}  // namespace

std::uint64_t fingerprint_of(const TensorType& type, const ByteSource& bytes) {
  const std::uint64_t hash = hash_text(fmt::format("{} {}", name_of(type.dtype), format_shape(type.shape)));
  if (bytes.size() == 0) return hash;
  return hash_rows(bytes, bytes.size() / (type.shape.empty() ? 1 : type.shape[0]), hash);
}

std::uint64_t fingerprint_of(const ImageListing& listing, std::int64_t most_bytes) {
  std::uint64_t hash = listing.train.size();
  for (const std::string& name : listing.classes) hash = hash_text(name, hash);
  std::vector<const ImageFile*> files;
  for (const auto* split : {&listing.train, &listing.test}) {
    for (const ImageFile& file : *split) files.push_back(&file);
  }
  return hash_files(files, most_bytes, hash);
}

}  // namespace stagecraft

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

namespace stagecraft {

/// Bytes that are read piece by piece and in any order, so that memory does not grow with their number. Copies share
/// the open file, and threads may read at once.
class ByteSource {
 public:
  using Read = std::function<void(std::int64_t offset, std::span<std::byte> out)>;

  /// `read` is only asked for bytes within `size`.
  ByteSource(std::string name, std::int64_t size, Read read);
  /// Throws InputError unless it is a regular file that can be read.
  static ByteSource of_file(const std::filesystem::path& path);
  static ByteSource of_text(std::string name, std::string content);

  /// What errors call it.
  const std::string& name() const { return name_; }
  std::int64_t size() const { return size_; }

  // Each throws InputError, saying that the file is truncated, for bytes beyond the end.
  void require(std::int64_t offset, std::int64_t count) const;
  void read(std::int64_t offset, std::span<std::byte> out) const;
  std::string text(std::int64_t offset, std::int64_t count) const;
  ByteSource slice(std::int64_t offset, std::int64_t count) const;
  ByteSource from(std::int64_t offset) const { return slice(offset, size_ - offset); }

  /// The first `count` bytes, or all if there are fewer.
  std::string head(std::int64_t count) const;

 private:
  std::string name_;
  std::int64_t size_;
  Read read_;
  std::int64_t start_ = 0;  ///< of a slice, within what `read_` reads
};

}  // namespace stagecraft

#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

struct zip;

namespace stagecraft {

class ByteSource;

/// What a compressed file of this size may unpack to. Beyond that, it is taken for a decompression bomb.
constexpr std::int64_t max_unpacked_bytes(std::int64_t packed) { return (std::int64_t{64} << 20) + 200 * packed; }
[[noreturn]] void reject_bomb(const std::string& path, std::int64_t packed);

/// A zip file, open for reading by one thread. Every failure is an InputError that names the file.
class ZipArchive {
 public:
  explicit ZipArchive(const std::filesystem::path& path);

  std::vector<std::string> entries() const;
  std::optional<std::int64_t> size_of(const std::string& entry) const;
  /// Fills `out` from the start of the entry. The checksum is verified if that is all of it. Threads may call
  /// this at once.
  void read(const std::string& entry, std::span<std::byte> out) const;
  /// An entry of at most kMaxTextFileBytes.
  std::string text_of(const std::string& entry) const;

  /// Whether any entry is compressed.
  bool compressed() const { return compressed_; }
  /// An entry that is not, where it lies. The result may outlive this, and threads may share it.
  ByteSource in_place(const std::string& entry) const;

 private:
  std::string path_;
  std::shared_ptr<zip> zip_;
  std::shared_ptr<std::mutex> mutex_ = std::make_shared<std::mutex>();  ///< for reads
  bool compressed_ = false;
};

}  // namespace stagecraft

#include "core/data/store/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <fstream>
#include <functional>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/folder_lock.h"
#include "core/base/hash.h"
#include "core/base/indices.h"
#include "core/io/zip_archive.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBlockBytes = 1 << 18;
constexpr std::int64_t kBytesPerEntry = 512;  // counted against the limit, so that empty files have one too

[[noreturn]] void throw_write_error(const fs::path& path) {
  throw fs::filesystem_error("write", path, {errno, std::generic_category()});
}

/// The cache's folder for `part` of `source`, filled by `make` unless it is up to date. It appears whole or not at all.
fs::path cached(const fs::path& source, const std::string& part, const std::function<void(const fs::path&)>& make) try {
  const fs::path home =
      cache_folder() / "data" /
      fmt::format("{:.40}-{:016x}", source.filename().string(), hash_text(fs::canonical(source).string() + part));
  struct stat facts{};
  stat(source.c_str(), &facts);
  const std::string version =
      fmt::format("{:x}-{:x}-{:x}-{:x}", facts.st_ino, facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
  // Machines that share the cache may each have a file of their own at that path, so each removes only what it made.
  utsname machine{};
  uname(&machine);
  const std::string maker = fmt::format(".{:08x}", static_cast<std::uint32_t>(hash_text(machine.nodename)));
  const fs::path draft = home / "part";
  fs::path folder = home / (version + maker);

  const FolderLock lock(home);
  for (const fs::directory_entry& entry : fs::directory_iterator(home)) {
    if (entry.path().stem() == version) return entry.path();
    if (entry.path().extension() == maker || entry.path() == draft) fs::remove_all(entry);
  }
  try {
    fs::create_directory(draft);
    make(draft);
    fs::rename(draft, folder);
  } catch (...) {
    fs::remove_all(draft);
    throw;
  }
  return folder;
} catch (const fs::filesystem_error& error) {
  reject("{}: cannot be unpacked to {}: {}. Make room there, or set XDG_CACHE_HOME to another folder.", source.string(),
         error.path1().string(), error.code().message());
}

class Unpacker {
 public:
  explicit Unpacker(const fs::path& path) : path_(path), packed_(static_cast<std::int64_t>(fs::file_size(path))) {
    // Named one by one, since some of the library's other filters start programs.
    for (const auto support :
         {archive_read_support_filter_gzip, archive_read_support_filter_bzip2, archive_read_support_filter_xz,
          archive_read_support_filter_zstd, archive_read_support_format_tar, archive_read_support_format_zip_seekable,
          archive_read_support_format_raw}) {
      check(support(archive_.get()));
    }
    check(archive_read_open_filename(archive_.get(), path.c_str(), kBlockBytes));
  }

  void unpack_into(const fs::path& folder) {
    // The library gives names in the thread's encoding, and in the "C" locale would lose all but ASCII.
    static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const std::shared_ptr<void> restore(uselocale(kUtf8), [](locale_t before) { uselocale(before); });

    archive_entry* entry = nullptr;
    while (check(archive_read_next_header(archive_.get(), &entry)) != ARCHIVE_EOF) {
      const bool lone = archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW;
      if (lone && archive_filter_count(archive_.get()) == 1) reject_damaged("its list of files is missing");
      spend(kBytesPerEntry);
      if (archive_entry_size(entry) > room_) reject_bomb(path_.string(), packed_);
      const fs::path to = folder / (lone ? path_.stem() : inside(archive_entry_pathname(entry)));
      const char* original = archive_entry_hardlink(entry);
      if (original == nullptr && archive_entry_filetype(entry) != AE_IFREG) continue;
      fs::create_directories(to.parent_path());
      if (original != nullptr) {
        if (!fs::exists(to)) fs::create_hard_link(folder / inside(original), to);
      } else {
        copy_to(to);
      }
    }
  }

 private:
  [[noreturn]] void reject_damaged(std::string_view cause) const {
    reject("{}: is truncated or damaged: {}. Download or copy it again.", path_.string(), cause);
  }

  std::int64_t check(std::int64_t status) const {
    if (status >= 0) return status;
    const char* cause = archive_error_string(archive_.get());
    reject_damaged(cause != nullptr ? cause : "it cannot be read");
  }

  fs::path inside(const char* name) const {
    if (name == nullptr) reject_damaged("a file in it has no readable name");
    fs::path path = fs::path(name).relative_path();
    if (contains(path, fs::path(".."))) {
      reject("{}: holds {:?}, which would lie outside its folder. Get the data elsewhere.", path_.string(),
             std::string_view(name));
    }
    return path;
  }

  void spend(std::int64_t bytes) {
    if (bytes > room_) reject_bomb(path_.string(), packed_);
    room_ -= bytes;
  }

  void copy_to(const fs::path& path) {
    std::ofstream file(path, std::ios::binary);
    while (const std::int64_t count = check(archive_read_data(archive_.get(), block_.data(), block_.size()))) {
      spend(count);
      if (!file.write(block_.data(), count)) break;
    }
    file.close();
    if (!file) throw_write_error(path);
  }

  const fs::path& path_;
  std::int64_t packed_;
  std::int64_t room_ = max_unpacked_bytes(packed_);
  std::vector<char> block_ = std::vector<char>(kBlockBytes);
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

}  // namespace

bool is_packed(std::string_view head) {
  constexpr std::array<std::string_view, 4> kStarts{"\x1f\x8b", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd", "PK\3\4"};
  constexpr std::size_t kTarMagicAt = 257;
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return head.starts_with(start); }) ||
         (head.starts_with("BZh") && head.find("1AY&SY") == 4) ||
         (head.size() > kTarMagicAt && head[kTarMagicAt - 1] == 0 && head.substr(kTarMagicAt).starts_with("ustar"));
}

fs::path unpacked(const fs::path& archive) {
  return cached(archive, "", [&](const fs::path& folder) { Unpacker(archive).unpack_into(folder); });
}

StoredArray in_row_major(const StoredArray& array, const fs::path& file) {
  if (!array.column_major()) return array;
  const fs::path folder = cached(file, fs::path(array.name()).filename().string(), [&](const fs::path& draft) {
    write_file(draft / "rows", [&](std::ostream& out) { array.write_row_major(out); });
  });
  return array.with_row_major(ByteSource::of_file(folder / "rows"));
}

}  // namespace stagecraft

#include "core/io/zip_archive.h"

#include <zip.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/units.h"
#include "core/io/byte_source.h"

namespace stagecraft {

void reject_bomb(const std::string& path, std::int64_t packed) {
  reject("{}: unpacks to over {}, the limit for a file of {}. If it is sound, unpack it or save it uncompressed.", path,
         format_bytes(static_cast<double>(max_unpacked_bytes(packed))), format_bytes(static_cast<double>(packed)));
}

ZipArchive::ZipArchive(const std::filesystem::path& path) : path_(path.string()) {
  int code = 0;
  zip_t* opened = zip_open(path.c_str(), ZIP_RDONLY, &code);
  if (opened == nullptr) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    reject("{}: is truncated or damaged ({}). Copy or export it again.", path_, cause);
  }
  zip_.reset(opened, zip_discard);

  const auto packed = static_cast<std::int64_t>(std::filesystem::file_size(path));
  auto room = static_cast<std::uint64_t>(max_unpacked_bytes(packed));
  for (zip_int64_t index = 0; index < zip_get_num_entries(opened, 0); ++index) {
    zip_stat_t facts;
    if (zip_stat_index(opened, index, 0, &facts) != 0) continue;
    if (facts.size > room) reject_bomb(path_, packed);
    room -= facts.size;
    compressed_ |= facts.comp_method != ZIP_CM_STORE;
  }
}

std::vector<std::string> ZipArchive::entries() const {
  std::vector<std::string> names;
  for (zip_int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index) {
    if (const char* name = zip_get_name(zip_.get(), index, 0)) names.emplace_back(name);
  }
  return names;
}

std::optional<std::int64_t> ZipArchive::size_of(const std::string& entry) const {
  zip_stat_t facts;
  if (zip_stat(zip_.get(), entry.c_str(), 0, &facts) != 0) return std::nullopt;
  return static_cast<std::int64_t>(facts.size);
}

void ZipArchive::read(const std::string& entry, std::span<std::byte> out) const {
  const std::scoped_lock lock(*mutex_);
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen(zip_.get(), entry.c_str(), 0), zip_fclose);
  if (!file) reject("{}: cannot read {}: {}. Copy or export it again.", path_, entry, zip_strerror(zip_.get()));
  // The library compares the checksum when a read meets the end of the entry.
  // PyTorch can be told to write none.
  zip_stat_t facts;
  const bool summed = zip_stat(zip_.get(), entry.c_str(), 0, &facts) == 0 && facts.crc != 0;
  std::byte beyond{};
  if (zip_fread(file.get(), out.data(), out.size()) != std::ssize(out) ||
      (summed && zip_fread(file.get(), &beyond, 1) < 0)) {
    reject("{}: {} is damaged: {}. Copy or export it again.", path_, entry, zip_file_strerror(file.get()));
  }
}

ByteSource ZipArchive::in_place(const std::string& entry) const {
  zip_file_t* opened = zip_fopen(zip_.get(), entry.c_str(), 0);
  if (opened == nullptr) reject("{}: cannot read {}: {}. Copy it again.", path_, entry, zip_strerror(zip_.get()));
  const std::shared_ptr<zip_file_t> file(opened, [archive = zip_](zip_file_t* it) { zip_fclose(it); });
  const std::string name = path_ + ": " + entry;
  return {name, *size_of(entry), [name, file, mutex = mutex_](std::int64_t offset, std::span<std::byte> out) {
            const std::scoped_lock lock(*mutex);
            if (zip_fseek(file.get(), offset, SEEK_SET) != 0 ||
                zip_fread(file.get(), out.data(), out.size()) != std::ssize(out)) {
              reject("{}: is damaged: {}. Copy or save it again.", name, zip_file_strerror(file.get()));
            }
          }};
}

std::string ZipArchive::text_of(const std::string& entry) const {
  const auto size = static_cast<std::uint64_t>(size_of(entry).value_or(0));
  if (size > kMaxTextFileBytes)
    reject("{}: {} is over the limit of {}.", path_, entry, format_bytes(kMaxTextFileBytes));
  std::string text(size, '\0');
  read(entry, std::as_writable_bytes(std::span(text)));
  return text;
}

}  // namespace stagecraft

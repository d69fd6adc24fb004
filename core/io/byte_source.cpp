#include "core/io/byte_source.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "core/base/error.h"

namespace stagecraft {
namespace {

[[noreturn]] void reject_truncated(const std::string& name, std::int64_t size) {
  reject("{}: is truncated: it ends after {} bytes. Copy or save it again.", name, size);
}

}  // namespace

ByteSource::ByteSource(std::string name, std::int64_t size, Read read)
    : name_(std::move(name)), size_(size), read_(std::move(read)) {}

ByteSource ByteSource::of_file(const std::filesystem::path& path) {
  const std::string name = path.string();
  std::error_code error;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path, error));
  if (error) reject("{}: cannot be read: {}. Check the path.", name, error.message());
  std::FILE* opened = std::fopen(path.c_str(), "rbe");
  if (opened == nullptr) {
    reject("{}: cannot be read: {}. Check its permissions.", name, std::generic_category().message(errno));
  }
  const std::shared_ptr<std::FILE> file(opened, [](std::FILE* it) { std::fclose(it); });
  return {name, size, [name, file](std::int64_t offset, std::span<std::byte> out) {
            const int descriptor = fileno(file.get());
            while (!out.empty()) {
              const ssize_t count = pread(descriptor, out.data(), out.size(), offset);
              if (count < 0) {
                reject("{}: cannot be read: {}. Check the disk.", name, std::generic_category().message(errno));
              }
              if (count == 0) reject_truncated(name, lseek(descriptor, 0, SEEK_END));
              offset += count;
              out = out.subspan(count);
            }
          }};
}

ByteSource ByteSource::of_text(std::string name, std::string content) {
  const auto shared = std::make_shared<const std::string>(std::move(content));
  return {std::move(name), std::ssize(*shared), [shared](std::int64_t offset, std::span<std::byte> out) {
            std::ranges::copy(std::as_bytes(std::span(*shared)).subspan(offset, out.size()), out.begin());
          }};
}

void ByteSource::require(std::int64_t offset, std::int64_t count) const {
  if (offset < 0 || count < 0 || count > size_ - offset) reject_truncated(name_, start_ + size_);
}

void ByteSource::read(std::int64_t offset, std::span<std::byte> out) const {
  require(offset, std::ssize(out));
  read_(start_ + offset, out);
}

std::string ByteSource::text(std::int64_t offset, std::int64_t count) const {
  require(offset, count);
  std::string text(count, '\0');
  read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

ByteSource ByteSource::slice(std::int64_t offset, std::int64_t count) const {
  require(offset, count);
  ByteSource part = *this;
  part.start_ += offset;
  part.size_ = count;
  return part;
}

std::string ByteSource::head(std::int64_t count) const { return text(0, std::min(count, size_)); }

}  // namespace stagecraft

#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/io/tensor_type.h"

namespace stagecraft {

class ByteSource;

struct NamedType {
  std::string name;
  TensorType type;
};

/// A .safetensors file, read piece by piece, so that memory does not grow with its size. Safe to share between threads.
class SafetensorsFile {
 public:
  /// Throws InputError for a missing, truncated or foreign file.
  explicit SafetensorsFile(const std::filesystem::path& path);
  explicit SafetensorsFile(const ByteSource& file);
  /// With the tensors of `other` that it lacks.
  SafetensorsFile joined_with(const SafetensorsFile& other) const;

  const std::vector<NamedType>& tensors() const;
  /// Null if there is no such tensor.
  const TensorType* find(std::string_view name) const;
  /// Fills `out` from the tensor's row-major bytes, starting `offset` bytes in.
  void read(std::string_view name, std::int64_t offset, std::span<std::byte> out) const;

 private:
  struct Content;
  std::shared_ptr<const Content> content_;
};

/// Writes atomically. `bytes_of(i)` is called once for each tensor, in order, and gives its row-major bytes, which
/// must stay valid until the next call.
void write_safetensors(const std::filesystem::path& path, const std::vector<NamedType>& tensors,
                       const std::function<std::span<const std::byte>(std::size_t)>& bytes_of);

}  // namespace stagecraft

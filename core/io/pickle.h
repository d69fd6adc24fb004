#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/io/pickle_values.h"
#include "core/io/stored_array.h"

namespace stagecraft {

/// A pickled dict of numbers, strings, lists and NumPy arrays, as CIFAR comes in. Nothing is executed: a call is only
/// written down, and a file that names anything but NumPy's array constructors is refused. Strings and arrays stay in
/// the file. Every failure is an InputError.
class Pickle {
 public:
  explicit Pickle(const ByteSource& file);

  bool has(std::string_view key) const { return find(key) != nullptr; }
  StoredArray array(std::string_view key) const;
  /// From a list or an array.
  std::vector<std::int64_t> integers(std::string_view key) const;
  std::vector<std::string> names(std::string_view key) const;

 private:
  using Kind = PickleValues::Kind;
  using Value = PickleValues::Value;

  const Value* find(std::string_view key) const;
  const Value& at(std::string_view key) const;
  StoredArray array_of(const Value& call) const;

  PickleValues values_;
};

}  // namespace stagecraft

#include "core/io/pickle.h"

#include <array>

#include "core/base/error.h"
#include "core/base/indices.h"

namespace stagecraft {
namespace {

constexpr std::array<std::string_view, 5> kNumPyGlobals{"_reconstruct", "_frombuffer", "scalar", "ndarray", "dtype"};
constexpr std::array<std::string_view, 5> kNumPyModules{"numpy", "numpy.core.multiarray", "numpy._core.multiarray",
                                                        "numpy.core.numeric", "numpy._core.numeric"};

void allow_only_numpy(const std::string& global, const std::string& file) {
  const auto dot = global.rfind('.');
  if (contains(kNumPyModules, global.substr(0, dot)) && contains(kNumPyGlobals, global.substr(dot + 1))) return;
  reject("{}: is a pickle that calls {:?}, and Stagecraft never runs code from a file. Save the arrays as .npz.", file,
         global);
}

}  // namespace

Pickle::Pickle(const ByteSource& file)
    : values_(file, [&](const std::string& global) { allow_only_numpy(global, file.name()); }) {
  values_.as(Kind::dict, values_.root());
}

const Pickle::Value* Pickle::find(std::string_view key) const {
  const std::vector<int>& entries = values_.root().entries;
  for (std::size_t i = 0; i + 1 < entries.size(); i += 2) {
    const Value& name = values_[entries[i]];
    if (name.kind == Kind::text && name.size == std::ssize(key) && values_.name_in(name) == key)
      return &values_[entries[i + 1]];
  }
  return nullptr;
}

const Pickle::Value& Pickle::at(std::string_view key) const {
  const Value* value = find(key);
  if (value == nullptr) values_.reject_as_damaged(fmt::format("it has no '{}'", key));
  return *value;
}

// NumPy pickles one of
//   _reconstruct(...) with the state (version, shape, dtype, fortran, bytes)
//   _frombuffer(bytes, dtype, shape, order)
//   scalar(dtype, bytes)
// and a dtype as dtype(code, ...) with the state (version, byte order, ...).
StoredArray Pickle::array_of(const Value& call) const {
  const auto make = [&](const Value& bytes, const Value& dtype, const Value& sizes, bool column_major) {
    return StoredArray(values_.file().slice(values_.as(Kind::text, bytes).number, bytes.size),
                       values_.name_in(values_.item(dtype, {2, 1})) + values_.name_in(values_.item(dtype, {1, 0})),
                       values_.integers_in(sizes), column_major);
  };
  const auto argument = [&](std::size_t position) -> const Value& { return values_.item(call, {1, position}); };
  const auto state = [&](std::size_t position) -> const Value& { return values_.item(call, {2, position}); };
  const std::string function =
      values_.name_in(values_.as(Kind::global, values_.item(values_.as(Kind::call, call), {0})));
  if (function.ends_with("._reconstruct")) return make(state(4), state(2), state(1), state(3).number != 0);
  if (function.ends_with("._frombuffer"))
    return make(argument(0), argument(1), argument(2), values_.name_in(argument(3)) == "F");
  if (!function.ends_with(".scalar")) values_.reject_as_damaged("a value is no array");
  return make(argument(1), argument(0), {}, false);
}

StoredArray Pickle::array(std::string_view key) const { return array_of(at(key)); }

std::vector<std::int64_t> Pickle::integers(std::string_view key) const {
  const Value& list = at(key);
  if (list.kind != Kind::list) return array_of(list).integers();
  std::vector<std::int64_t> numbers;
  for (const int position : list.items) {
    const Value& value = values_[position];
    if (value.kind == Kind::integer) {
      numbers.push_back(value.number);
      continue;
    }
    const StoredArray scalar = array_of(value);
    if (!scalar.shape().empty()) values_.reject_as_damaged(fmt::format("'{}' is no list of integers", key));
    numbers.push_back(scalar.integers()[0]);
  }
  return numbers;
}

std::vector<std::string> Pickle::names(std::string_view key) const {
  std::vector<std::string> names;
  for (const int position : values_.as(Kind::list, at(key)).items) names.push_back(values_.name_in(values_[position]));
  return names;
}

}  // namespace stagecraft

#pragma once

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/error.h"

namespace stagecraft {

using Json = nlohmann::json;
/// For writing: keys stay in the order that a reader would want.
using OrderedJson = nlohmann::ordered_json;

inline constexpr int kMaxJsonDepth = 200;

/// Throws InputError, naming `source`, for text that is not JSON or is nested deeper than kMaxJsonDepth.
Json parse_json(std::string_view text, const std::string& source);
/// For files that users edit: a key that an object has twice is refused too.
Json parse_edited_json(std::string_view text, const std::string& source);
/// Bytes that are not UTF-8, as a path may hold, are replaced.
std::string dump_json(const OrderedJson& json, int indent = -1);

/// `{"format": "stagecraft-KIND", "version": VERSION}`
OrderedJson format_header(std::string_view kind, int version);
/// Throws InputError unless the file is of this kind, and of this version or an older one.
void check_header(const Json& json, std::string_view kind, int version, const std::string& source);

template <typename T>
void put(OrderedJson& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

/// Reads the members of a JSON object, and names the key when one is missing, unknown or of the wrong type.
class Members {
 public:
  /// `where` is the file and the object's place in it.
  Members(const Json& object, std::string where);

  void allow_only(const std::vector<std::string>& keys) const;
  /// Null if the key is absent or its value is null.
  const Json* find(const char* key) const;

  template <typename T>
  T required(const char* key) const {
    const Json* value = find(key);
    if (value == nullptr) reject("{}: the key \"{}\" is missing. Add it.", where_, key);
    T result{};
    if (!convert(*value, result)) reject_value(key, *value);
    return result;
  }

  /// Leaves `out` as it is if the key is absent.
  template <typename T>
  void read(const char* key, T& out) const {
    if (find(key) != nullptr) out = required<T>(key);
  }

  template <typename T>
  void read(const char* key, std::optional<T>& out) const {
    if (find(key) != nullptr) out = required<T>(key);
  }

  /// The objects in the list under `key`, which may be absent.
  std::vector<Members> objects(const char* key) const;
  Members object(const char* key) const;
  const std::string& where() const { return where_; }
  [[noreturn]] void reject_value(const char* key, const Json& value) const;

 private:
  /// As 1e4 is, though written as a float.
  static bool is_whole(const Json& value);

  // The library's own conversions would turn 2.5 or 2^40 into some int without a word.
  template <typename T>
  static bool convert(const Json& value, T& out) {
    if constexpr (std::is_same_v<T, bool>) {
      if (!value.is_boolean()) return false;
    } else if constexpr (std::is_integral_v<T>) {
      if (!value.is_number_integer()) return is_whole(value) && convert(Json(value.get<std::int64_t>()), out);
      if (!(value.is_number_unsigned() ? std::in_range<T>(value.get<std::uint64_t>())
                                       : std::in_range<T>(value.get<std::int64_t>()))) {
        return false;
      }
    } else if (!(std::is_floating_point_v<T> ? value.is_number() : value.is_string())) {
      return false;
    }
    out = value.get<T>();
    return true;
  }

  template <typename T>
  static bool convert(const Json& value, std::vector<T>& out) {
    if (!value.is_array()) return false;
    for (const Json& element : value) {
      if (!convert(element, out.emplace_back())) return false;
    }
    return true;
  }

  const Json* object_;
  std::string where_;
};

}  // namespace stagecraft

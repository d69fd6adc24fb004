#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/io/byte_source.h"

namespace stagecraft {

/// What a pickle describes. Nothing is executed: a call is only written down. Strings stay in the file. Every failure
/// is an InputError.
class PickleValues {
 public:
  enum class Kind { other, integer, text, list, dict, global, call, outside };
  struct Value {
    Kind kind = Kind::other;
    std::int64_t number = 0;  ///< an integer; where a text starts; which global
    std::int64_t size = 0;    ///< of a text
    /// Of a list, tuple or set; a call's function, arguments and state; the id of what is kept outside the pickle.
    std::vector<int> items;
    std::vector<int> entries;  ///< keys and values in turn, of a dict or of what a call has made
  };

  /// Reads the pickle at the start of `file`. `on_global` is told of each class or function that it names, and may
  /// refuse it.
  explicit PickleValues(ByteSource file, const std::function<void(const std::string&)>& on_global = {});

  const ByteSource& file() const { return file_; }
  /// Where the pickle ends in the file.
  std::int64_t end() const { return end_; }
  const Value& root() const { return values_[root_]; }
  const std::vector<Value>& all() const { return values_; }
  const Value& operator[](int position) const { return values_[position]; }

  const Value& as(Kind kind, const Value& value) const;
  /// Follows positions down through `items`.
  const Value& item(const Value& value, std::initializer_list<std::size_t> path) const;
  std::vector<std::int64_t> integers_in(const Value& list) const;
  /// A text, cut off if it is too long for a name; or a global, as "module.name".
  std::string name_in(const Value& value) const;
  [[noreturn]] void reject_as_damaged(std::string_view fault) const;

 private:
  class Reader;

  ByteSource file_;
  std::vector<Value> values_;  ///< they refer to each other by position, so that no nesting needs recursion
  std::vector<std::string> globals_;
  int root_ = 0;
  std::int64_t end_ = 0;
};

}  // namespace stagecraft

#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "core/io/json.h"
#include "core/settings/choices.h"
#include "core/settings/settings.h"

namespace stagecraft {

/// A setting's value, whatever its type: as in a plan file, and null if it is left open.
using SettingValue = Json;

/// Either half, without a copy of the other.
struct SettingsView {
  SettingsView(const PlanRequest& options, const Recipe& recipe) : options(options), recipe(recipe) {}
  SettingsView(const Settings& all)
      : options(all.options), recipe(all.recipe) {}  // NOLINT(google-explicit-constructor)

  const PlanRequest& options;
  const Recipe& recipe;
};

/// A member of the recipe or of the request, with its type as data.
class SettingField {
 public:
  enum class Kind { flag, whole, real, text };

  template <typename T, typename Owner>
  SettingField(T Owner::* member)  // NOLINT(google-explicit-constructor): a row of the table just names the member
      : in_recipe(std::is_same_v<Owner, Recipe>),
        get([member](const SettingsView& it) { return encode(owner_in<Owner>(it).*member); }),
        set([member](Settings& it, const SettingValue& value) { decode(value, owner_in<Owner>(it).*member); }) {
    describe(static_cast<const T*>(nullptr));
  }

  bool in_recipe;
  std::function<SettingValue(const SettingsView&)> get;
  /// The value must have been checked against the type.
  std::function<void(Settings&, const SettingValue&)> set;

  Kind kind = Kind::text;  ///< of the value, or of a list's elements
  int depth = 0;           ///< 1 for a list, 2 for a list of lists
  bool may_be_open = false;
  Words words;              ///< of an enum
  std::int64_t lowest = 0;  ///< that a whole number's type holds; the next likewise
  std::uint64_t highest = 0;

 private:
  template <typename Owner, typename Both>
  static auto& owner_in(Both& both) {
    if constexpr (std::is_same_v<Owner, Recipe>) {
      return both.recipe;
    } else {
      return both.options;
    }
  }

  template <typename T>
  void describe(const T* /*type*/) {
    if constexpr (std::is_enum_v<T>) {
      words = words_for(T{});
    } else if constexpr (std::is_same_v<T, bool>) {
      kind = Kind::flag;
    } else if constexpr (std::integral<T>) {
      kind = Kind::whole;
      lowest = std::numeric_limits<T>::lowest();
      highest = std::numeric_limits<T>::max();
    } else if constexpr (std::floating_point<T>) {
      kind = Kind::real;
    }
  }
  template <typename T>
  void describe(const std::optional<T>* /*type*/) {
    may_be_open = true;
    describe(static_cast<const T*>(nullptr));
  }
  template <typename T>
  void describe(const std::vector<T>* /*type*/) {
    ++depth;
    describe(static_cast<const T*>(nullptr));
  }

  template <typename T>
  static SettingValue encode(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return word_of(value);
    } else {
      return value;
    }
  }
  template <typename T>
  static SettingValue encode(const std::optional<T>& value) {
    return value ? encode(*value) : SettingValue();
  }

  template <typename T>
  static void decode(const SettingValue& value, T& out) {
    if constexpr (std::is_enum_v<T>) {
      out = choice_of<T>(value.get<std::string>(), {});
    } else {
      out = value.get<T>();
    }
  }
  template <typename T>
  static void decode(const SettingValue& value, std::optional<T>& out) {
    value.is_null() ? out.reset() : decode(value, out.emplace());
  }
};

}  // namespace stagecraft

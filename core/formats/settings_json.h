#pragma once

#include <optional>

#include "core/io/json.h"
#include "core/settings/choices.h"

namespace stagecraft {

template <typename T>
void put(OrderedJson& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

template <typename Choice, typename Out>
void read_choice(const Members& members, const char* key, Out& out) {
  if (members.find(key) == nullptr) return;
  out = choice_of<Choice>(members.required<std::string>(key), fmt::format("{}: \"{}\"", members.where(), key));
}

}  // namespace stagecraft

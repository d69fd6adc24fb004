#pragma once

#include <cstdint>
#include <string_view>

namespace stagecraft {

inline constexpr std::int64_t kMaxJsonValues = 20'000'000;

struct JsonSize {
  std::int64_t depth = 0;
  std::int64_t values = 0;  ///< within arrays and objects; an empty one counts as holding one
};

/// Allocates nothing, where parsing takes many times the text's size. The text need not be valid.
JsonSize measure_json(std::string_view text);

}  // namespace stagecraft

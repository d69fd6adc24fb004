#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

namespace stagecraft {

/// The same on every machine and in every release: seeds and cache keys are made from it.
std::uint64_t hash_text(std::string_view text, std::uint64_t seed = 0);
/// zlib's CRC-32, which Python can compute too.
std::uint32_t checksum_of(std::span<const std::byte> bytes);
std::uint64_t hash_numbers(std::initializer_list<std::uint64_t> numbers);

}  // namespace stagecraft

#include "core/run/tensorboard.h"

#include <fmt/format.h>
#include <bit>
#include <chrono>

namespace stagecraft {
namespace {

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

template <typename Number>
std::string little_endian(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

// A field begins with its number and its kind.
std::string field(unsigned number, std::int64_t whole) { return varint(number << 3) + varint(whole); }
std::string field(unsigned number, double real) { return varint(number << 3 | 1) + little_endian(real); }
std::string field(unsigned number, float real) { return varint(number << 3 | 5) + little_endian(real); }
std::string field(unsigned number, const std::string& bytes) {
  return varint(number << 3 | 2) + varint(bytes.size()) + bytes;
}

/// Castagnoli's CRC, rotated and offset.
std::string with_checksum(const std::string& bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<std::uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0x82F63B78);
  }
  return bytes + little_endian<std::uint32_t>(std::rotr(~crc, 15) + 0xA282EAD8);
}

enum EventField : unsigned { kWallTime = 1, kStep, kFileVersion, kSummary = 5, kSessionLog = 7 };

std::string event_record(std::int64_t step, EventField kind, const std::string& content) {
  const std::string event = field(kWallTime, seconds_since_1970()) + field(kStep, step) + field(kind, content);
  return with_checksum(little_endian<std::uint64_t>(event.size())) + with_checksum(event);
}

}  // namespace

std::string event_file_name(int attempt) {
  return fmt::format("events.out.tfevents.{:.0f}.stagecraft.{:04}", seconds_since_1970(), attempt);
}

std::string first_events(std::int64_t resumed_step) {
  constexpr std::int64_t kStarted = 1;
  return event_record(0, kFileVersion, "brain.Event:2") +
         event_record(resumed_step + 1, kSessionLog, field(1, kStarted));
}

std::string event_of(const StepMetrics& metrics) {
  std::string summary;
  const auto add = [&](const std::string& tag, std::optional<double> value) {
    if (value) summary += field(1, field(1, tag) + field(2, static_cast<float>(*value)));
  };
  add("train/loss", metrics.loss);
  add("train/learning_rate", metrics.learning_rate);
  add("train/gradient_norm", metrics.gradient_norm);
  add("train/loss_scale", metrics.loss_scale);
  add("speed/samples_per_second", metrics.samples_per_second);
  add("speed/tokens_per_second", metrics.tokens_per_second);
  add("test/loss", metrics.test_loss);
  add("test/accuracy", metrics.test_accuracy);
  add("test/top5_accuracy", metrics.test_top5_accuracy);
  add("test/perplexity", metrics.test_perplexity);
  return event_record(metrics.step, kSummary, summary);
}

}  // namespace stagecraft

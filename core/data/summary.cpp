#include "core/data/summary.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/text.h"

namespace stagecraft {
namespace {

constexpr std::int64_t kMostListedClasses = 20;
constexpr std::int64_t kFirstOfManyClasses = 5;

std::string classes_line(const DataSpec& spec) {
  const std::vector<std::int64_t>& counts = spec.class_counts;
  const auto entry = [&](std::int64_t index) {
    const bool named = index < std::ssize(spec.class_names);
    return fmt::format("{} ({})", named ? spec.class_names[index] : std::to_string(index), counts[index]);
  };
  const std::int64_t classes = std::ssize(counts),
                     listed = classes > kMostListedClasses ? kFirstOfManyClasses : classes;
  std::vector<std::string> entries;
  for (std::int64_t index = 0; index < listed; ++index) entries.push_back(entry(index));
  std::string line = fmt::format("{}: {}", counted(classes, "class", "es"), fmt::join(entries, ", "));
  if (listed == classes) return line;
  return fmt::format("{}, ...; the smallest is {}, the largest {}", line,
                     entry(std::ranges::min_element(counts) - counts.begin()),
                     entry(std::ranges::max_element(counts) - counts.begin()));
}

std::string images_line(const ImageSettings& images, bool augments) {
  return fmt::format("Images: {}, mean {}, std {}{}", format_shape(images.shape), fmt::join(images.mean, ","),
                     fmt::join(images.deviation, ","),
                     !augments     ? ""
                     : images.flip ? ", cropped and mirrored at random"
                                   : ", cropped at random, not mirrored");
}

}  // namespace

std::vector<std::string> summarise_data(const DataSpec& spec, bool with_classes, bool augments) {
  std::vector<std::string> lines{fmt::format("Data: {} training and {}{}", spec.train_samples,
                                             counted(spec.test_samples, "test sample"),
                                             spec.held_out ? ", which are held out of it" : "")};
  if (with_classes && !spec.class_counts.empty()) lines.push_back(classes_line(spec));
  if (spec.kind == DataKind::images) lines.push_back(images_line(*spec.images, augments));
  return lines;
}

}  // namespace stagecraft

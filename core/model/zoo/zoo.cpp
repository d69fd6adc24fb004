#include "core/model/zoo/zoo.h"

#include <fmt/ranges.h>

#include <array>

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/model/zoo/models.h"

namespace stagecraft {
namespace {

struct Entry {
  std::string_view name;
  Graph (*for_images)(const ImageTask&) = nullptr;
  Graph (*for_tokens)(const TokenTask&) = nullptr;
};

constexpr std::array<Entry, 12> kZoo{{
    {"resnet20", [](const ImageTask& task) { return resnet(task, {{3, 3, 3}, 16}); }},
    {"resnet18", [](const ImageTask& task) { return resnet(task, {{2, 2, 2, 2}}); }},
    {"resnet34", [](const ImageTask& task) { return resnet(task, {{3, 4, 6, 3}}); }},
    {"resnet50", [](const ImageTask& task) { return resnet(task, {{3, 4, 6, 3}, 64, true}); }},
    {"vgg16", vgg16},
    {"mobilenet_v2", mobilenet_v2},
    {"densenet121", densenet121},
    {"squeezenet", squeezenet},
    {"googlenet", googlenet},
    {"vit", vit},
    {"gpt", nullptr, gpt},
    {"lstm", nullptr, lstm},
}};

const Entry& entry_of(std::string_view name) {
  const auto* entry = std::ranges::find(kZoo, name, &Entry::name);
  if (entry == kZoo.end())
    refuse("unknown-zoo-model", "The zoo has no model '{}'. It has: {}.", name, fmt::join(zoo_names(), ", "));
  return *entry;
}

}  // namespace

std::vector<std::string> zoo_names() {
  std::vector<std::string> names;
  for (const Entry& entry : kZoo) names.emplace_back(entry.name);
  return names;
}

bool is_zoo_name(std::string_view name) { return contains(zoo_names(), name); }

bool takes_tokens(std::string_view name) { return is_zoo_name(name) && entry_of(name).for_tokens != nullptr; }

Graph build_zoo_model(std::string_view name, const ImageTask& task) {
  if (takes_tokens(name))
    refuse("takes-tokens", "{} takes tokens, not images. Give @data=tokens, or a text file.", name);
  return entry_of(name).for_images(task);
}

Graph build_zoo_model(std::string_view name, const TokenTask& task) {
  const Entry& entry = entry_of(name);
  if (entry.for_tokens == nullptr)
    refuse("takes-images", "{} takes images, not tokens. Give other data, or use gpt or lstm.", name);
  return entry.for_tokens(task);
}

}  // namespace stagecraft

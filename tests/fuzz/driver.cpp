// One libFuzzer program for all targets. FUZZ_TARGET chooses one. Without it, the program writes each target's seeds
// into a folder of its name below the current one, and prints the names.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <random>

#include "core/base/files.h"
#include "core/io/json.h"
#include "tests/fuzz/targets.h"
#include "tests/support/scratch.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace stagecraft::fuzz {
namespace {

namespace fs = std::filesystem;

const fs::path& scratch() {
  static const testing::Scratch kFolder;
  return kFolder.path();
}

void (*chosen)(const std::string&) = nullptr;

void choose_target() {
  setenv("XDG_CACHE_HOME", (scratch() / "cache").c_str(), 1);
  std::vector<Target> targets = data_targets();
  std::ranges::move(document_targets(), std::back_inserter(targets));
  if (const char* name = std::getenv("FUZZ_TARGET")) {
    const auto target = std::ranges::find(targets, name, &Target::name);
    if (target == targets.end()) reject("There is no target '{}'.", name);
    chosen = target->run;
    return;
  }
  for (const Target& target : targets) {
    fs::create_directories(target.name);
    for (std::size_t i = 0; i < target.seeds.size(); ++i) {
      target.run(target.seeds[i]);  // a seed that is refused would leave most of its parser out of reach
      write_file(fmt::format("{}/seed{}", target.name, i), target.seeds[i]);
    }
    std::cout << target.name << "\n";
  }
}

void collect(Json& json, std::vector<Json*>& all) {
  all.push_back(&json);
  if (!json.is_structured()) return;
  for (Json& child : json) collect(child, all);
}

/// Changed bytes seldom leave JSON valid, so this changes one of its values.
void change_a_value(Json& json, std::minstd_rand& random) {
  static const Json kOdd =
      Json::parse(R"([null, true, "", "x", [], {}, [[]], [0], [-1], 0, 1, 2, 3, -1, 0.5, 1e300, -1e300,
      65536, 2147483647, -2147483648, 4294967296, 9223372036854775807, -9223372036854775808, 18446744073709551615])");
  std::vector<Json*> all;
  collect(json, all);
  Json& value = *all[random() % all.size()];
  const Json other = *all[random() % all.size()];
  const auto change = random() % 4;
  if (change == 0 && value.is_structured() && !value.empty()) {
    value.erase(std::next(value.begin(), static_cast<std::ptrdiff_t>(random() % value.size())));
  } else if (change == 1 && value.is_array() && !value.empty()) {
    value.push_back(Json(value[random() % value.size()]));
  } else {
    value = change == 2 || value.type() == other.type() ? other : kOdd[random() % kOdd.size()];
  }
}

}  // namespace

std::string scratch_file(const std::string& name, const std::string& content) {
  fs::remove_all(scratch() / "cache");
  const fs::path path = scratch() / name;
  fs::create_directories(path.parent_path());
  write_file(path, content);
  return path.string();
}

}  // namespace stagecraft::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*words*/) {
  stagecraft::fuzz::choose_target();
  if (stagecraft::fuzz::chosen == nullptr) std::exit(0);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    stagecraft::fuzz::chosen(std::string(data, data + size));
  } catch (const stagecraft::InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
  using stagecraft::Json;
  std::minstd_rand random(seed);
  Json json = size > 0 && data[0] == '{' && random() % 4 > 0 ? Json::parse(data, data + size, nullptr, false) : Json();
  if (!json.is_object()) return LLVMFuzzerMutate(data, size, room);
  stagecraft::fuzz::change_a_value(json, random);
  const std::string text = json.dump().substr(0, room);
  std::ranges::copy(text, data);
  return text.size();
}

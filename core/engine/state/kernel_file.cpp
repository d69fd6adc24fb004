#include "core/engine/state/kernel_file.h"

#include <fmt/format.h>

#include <fstream>

#include "core/base/error.h"
#include "core/io/json.h"

namespace stagecraft {
namespace {

constexpr int kKernelsVersion = 1;

std::pair<std::string, kernels::Choice> parse_choice(const std::string& line) {
  const Json json = parse_json(line, "a choice of kernel");
  check_header(json, "kernel", kKernelsVersion, "a choice of kernel");
  const Members members(json, "a choice of kernel");
  const auto tile = [&](const char* key) {
    auto sides = members.required<std::vector<int>>(key);
    sides.resize(3);
    return kernels::Tile{sides[0], sides[1], sides[2]};
  };
  const auto algorithm = std::ranges::find(kernels::kAlgorithmNames, members.required<std::string>("algorithm"));
  const kernels::Tiling tiling{static_cast<kernels::Algorithm>(algorithm - kernels::kAlgorithmNames.begin()),
                               tile("block"), tile("thread"), members.required<int>("virtual_threads")};
  return {members.required<std::string>("layer"),
          {tiling, members.required<double>("seconds"), members.required<double>("library_seconds")}};
}

}  // namespace

std::string kernel_key(const std::string& hardware, const kernels::Convolution& shape, kernels::Product product) {
  const auto both = [&](int kernels::Axis::* member) {
    return fmt::format("{}x{}", shape.rows.*member, shape.columns.*member);
  };
  return fmt::format("{}: {} of {}x{}x{} to {} channels, filter {}, stride {}, padding {}, dilation {}, groups {}{}{}",
                     hardware, kernels::kProductNames[static_cast<int>(product)], shape.samples, shape.in_channels,
                     both(&kernels::Axis::size), shape.out_channels, both(&kernels::Axis::filter),
                     both(&kernels::Axis::stride), both(&kernels::Axis::padding), both(&kernels::Axis::dilation),
                     shape.groups, shape.widened ? ", bf16" : "", shape.transposed ? ", transposed" : "");
}

std::multimap<std::string, kernels::Choice> read_kernel_choices(const std::filesystem::path& file,
                                                                std::int64_t& offset) {
  std::multimap<std::string, kernels::Choice> choices;
  std::ifstream lines(file);
  lines.seekg(offset);
  for (std::string line; std::getline(lines, line) && !lines.eof(); offset = lines.tellg()) {
    try {
      choices.insert(parse_choice(line));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the layer is tuned again
    }
  }
  return choices;
}

void append_kernel_choice(const std::filesystem::path& file, const std::string& key, const kernels::Choice& choice) {
  const kernels::Tiling& tiling = choice.tiling;
  OrderedJson json = format_header("kernel", kKernelsVersion);
  json["layer"] = key;
  json["algorithm"] = kernels::kAlgorithmNames[static_cast<int>(tiling.algorithm)];
  json["block"] = {tiling.block.rows, tiling.block.columns, tiling.block.channels};
  json["thread"] = {tiling.thread.rows, tiling.thread.columns, tiling.thread.channels};
  json["virtual_threads"] = tiling.virtual_threads;
  json["seconds"] = choice.seconds;
  json["library_seconds"] = choice.library_seconds;
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  std::ofstream(file, std::ios::app) << dump_json(json, -1) + "\n";
}

}  // namespace stagecraft

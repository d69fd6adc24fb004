#include <fmt/ranges.h>

#include <memory>

#include "app/cli/console.h"
#include "app/cli/options/options.h"
#include "core/base/units.h"
#include "core/data/store/catalogue.h"
#include "core/data/store/download.h"

namespace stagecraft::cli {
namespace {

struct GetOptions {
  std::string name;
  std::string mirror;
  std::string md5;
};

std::string downloadable_names() {
  std::vector<std::string_view> names;
  for (const NamedData& data : kNamedData) {
    if (!data.generated()) names.push_back(data.name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string url_of(const NamedData& data, const std::string& mirror) {
  if (mirror.empty()) return fmt::format("{}/{}", data.address, data.file);
  if (!mirror.starts_with("http://") && !mirror.starts_with("https://")) {
    reject("--from is '{}'. Give an http:// or https:// address; for a copy on disk, give its path as --data.", mirror);
  }
  if (mirror.ends_with(".tar.gz")) return mirror;
  return fmt::format("{}{}{}", mirror, mirror.ends_with('/') ? "" : "/", data.file);
}

int get(const GetOptions& options, Console& console) {
  const NamedData* data = find_named_data(options.name);
  if (data == nullptr || data->generated()) {
    reject("'{}' is {}. Give one of: {}.", options.name,
           data == nullptr ? "no data set that can be downloaded" : "generated, and needs no download",
           downloadable_names());
  }
  const std::string md5 = options.md5.empty() ? std::string(data->md5) : CLI::detail::to_lower(options.md5);
  if (md5.size() != data->md5.size() || md5.find_first_not_of("0123456789abcdef") != std::string::npos) {
    reject("--md5 is '{}'. Give 32 hexadecimal digits, as md5sum prints them.", options.md5);
  }
  std::int64_t shown = -1;
  const auto show = [&](std::int64_t done, std::int64_t total) {
    // Without a total, the bar stays empty and only the count grows.
    if (std::exchange(shown, done) == done) return;
    const std::string so_far = format_bytes(static_cast<double>(done));
    console.progress(fmt::format("Downloading {}", data->name),
                     done == 0      ? 0
                     : total < done ? 1e-9
                                    : static_cast<double>(done) / static_cast<double>(total),
                     total > 0 ? so_far + " of " + format_bytes(static_cast<double>(total)) : so_far);
  };
  const std::filesystem::path path = data->path();
  bool downloaded = false;
  try {
    downloaded = download(url_of(*data, options.mirror), md5, path, show);
  } catch (...) {
    console.end_progress();
    throw;
  }
  console.result({{"name", data->name},
                  {"path", path.string()},
                  {"bytes", std::filesystem::file_size(path)},
                  {"md5", md5},
                  {"downloaded", downloaded}},
                 fmt::format("{0} is {1} in {2}. Train on it with --data {0}.\n", data->name,
                             downloaded ? "now" : "already", path.string()));
  return 0;
}

int list(const Arguments& /*arguments*/, Console& console) {
  Report report{{{"data", OrderedJson::array()}}};
  for (const NamedData& data : kNamedData) {
    OrderedJson json{{"name", data.name},
                     {"description", data.description},
                     {"generated", data.generated()},
                     {"ready", data.ready()}};
    if (!data.generated()) json["path"] = data.path().string();
    report.json["data"].push_back(json);
    report.text +=
        fmt::format("{:10}{:16}{}\n", data.name, data.ready() ? "ready" : "not downloaded", data.description);
  }
  console.result(report);
  return 0;
}

}  // namespace

void add_data_command(CLI::App& app, Arguments& arguments) {
  CLI::App* data = app.add_subcommand("data", "List and download the data sets that have names")->require_subcommand(1);
  const auto add = [&](const char* name, const char* help, const decltype(arguments.action)& action) {
    CLI::App* command = data->add_subcommand(name, help);
    add_json_flag(*command, arguments);
    return command->callback([&arguments, action] { arguments.action = action; });
  };
  add("list", "Say which there are, and which are ready", list);

  const auto options = std::make_shared<GetOptions>();
  CLI::App* command = add("get", "Download one, for --data NAME",
                          [options](const Arguments&, Console& console) { return get(*options, console); });
  command->add_option("NAME", options->name, "One of " + downloadable_names())->required();
  command->add_option("--from", options->mirror, "A mirror: the address of the archive, or of its folder")
      ->type_name("URL")
      ->envname("STAGECRAFT_DATA_MIRROR");
  command->add_option("--md5", options->md5, "The checksum of a mirror's copy, if that is not the published one")
      ->type_name("SUM");
}

}  // namespace stagecraft::cli

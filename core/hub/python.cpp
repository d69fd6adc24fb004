#include "core/hub/python.h"

#include <cstdlib>
#include "core/base/child_process.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/folder_lock.h"
#include "core/base/places.h"
#include "core/io/diagnostic_json.h"

namespace stagecraft {

Json ask_python(const OrderedJson& request, const Activity& activity, const std::stop_token& stop) {
  const char* chosen = std::getenv("STAGECRAFT_PYTHON");
  const std::string python = chosen != nullptr && *chosen != '\0' ? chosen : "python3";
  const auto worker = bundled_file("share/stagecraft/python/worker.py");
  if (!worker) reject("Stagecraft's Python files are missing from its share folder. Install it again.");
  std::string last_words;
  const auto follow = [&](const std::string& line) {
    const Json event = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (event.is_object() && event.contains("activity") && activity)
      activity(event["activity"], event.value("done", -1.0));
    if (!event.is_object() && !line.empty()) last_words = line;
  };
  const auto unusable = [&](const std::string& cause) {
    refuse("no-python",
           "Hugging Face models need Python 3.10 or later with PyTorch and Transformers: {} Install them with `pip "
           "install torch transformers timm`, and set STAGECRAFT_PYTHON to that Python.",
           cause);
  };
  // Python's own locks keep processes from making the same entry of the cache at once.
  std::optional<FolderLock> whole_cache;
  if (lacks_locks(cache_folder())) whole_cache.emplace(cache_folder());
  ChildResult child;
  try {
    child = run_child({python, "-B", *worker}, {.input = dump_json(request), .on_error_line = follow, .stop = stop});
  } catch (const InputError& error) {
    unusable(error.what());
  }
  if (constexpr int kSignalBase = 128; child.status > kSignalBase)
    throw std::runtime_error(
        fmt::format("{} was ended by signal {}. Is the machine out of memory?", python, child.status - kSignalBase));
  Json answer = Json::parse(child.output, nullptr, /*allow_exceptions=*/false);
  if (!answer.is_object()) unusable(fmt::format("{} ended with '{}'.", python, last_words));
  if (answer.contains("error")) throw InputError(read_diagnostic(answer["error"]));
  return std::move(answer["result"]);
}

}  // namespace stagecraft

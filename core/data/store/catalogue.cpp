#include "core/data/store/catalogue.h"

#include <algorithm>
#include <string>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/places.h"
#include "core/base/words.h"

namespace stagecraft {

namespace fs = std::filesystem;

fs::path NamedData::path() const {
  const auto folder = user_folder("XDG_DATA_HOME", ".local/share");
  if (!folder) reject("There is no folder for {}, since HOME is not set. Set it, or XDG_DATA_HOME.", name);
  return *folder / "data" / file;
}

bool NamedData::ready() const { return generated() || is_file(path()); }

const NamedData* find_named_data(std::string_view name) {
  const auto* found = std::ranges::find_if(kNamedData, [&](const NamedData& it) { return same_word(name, it.name); });
  return found != kNamedData.end() ? found : nullptr;
}

}  // namespace stagecraft

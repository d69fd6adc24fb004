#pragma once

#include <filesystem>

#include "core/io/json.h"
#include "core/settings/recipe.h"

namespace stagecraft {

// The "training" object of a plan that is stored in `folder`.
OrderedJson recipe_json(const Recipe& recipe, const std::filesystem::path& folder);
Recipe read_recipe(const Members& members, const std::filesystem::path& folder);

}  // namespace stagecraft

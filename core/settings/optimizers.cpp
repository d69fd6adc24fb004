#include "core/settings/optimizers.h"

#include <array>

#include "core/settings/recipe.h"

namespace stagecraft {
namespace {

using Slots = std::vector<std::string_view>;

constexpr auto kOptimizers = std::to_array<OptimizerSpec>({
    {"sgd", 0.01, 0, [](const Recipe& recipe) { return recipe.momentum > 0 ? Slots{"momentum_buffer"} : Slots(); }},
    {"adamw", 0.001, 0.01, [](const Recipe&) { return Slots{"exp_avg", "exp_avg_sq"}; }},
    {"muon", 0.001, 0.01, [](const Recipe&) { return Slots{"exp_avg", "exp_avg_sq"}; }},
});

}  // namespace

std::span<const OptimizerSpec> optimizers() { return kOptimizers; }

const OptimizerSpec& spec_of(Optimizer optimizer) { return kOptimizers.at(static_cast<std::size_t>(optimizer)); }

Slots optimizer_slots(const Recipe& recipe) { return spec_of(recipe.optimizer).slot_names(recipe); }

int slot_count(const Recipe& recipe, bool matrix) {
  return is_orthogonalised(recipe, matrix) ? 1 : static_cast<int>(optimizer_slots(recipe).size());
}

bool is_orthogonalised(const Recipe& recipe, bool matrix) { return matrix && recipe.optimizer == Optimizer::muon; }

}  // namespace stagecraft

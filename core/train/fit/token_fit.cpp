#include "core/train/fit/token_fit.h"

#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/data/sources/sequences.h"
#include "core/engine/engine.h"
#include "core/engine/probes/token_probe.h"
#include "core/model/batch/axes.h"

namespace stagecraft {
namespace {

/// Models of bytes keep some room for special tokens. No tokenizer's vocabulary is as small.
constexpr std::int64_t kLargestByteVocabulary = 512;
constexpr int kComparedSamples = 16;

/// With repeats, if the data has fewer.
Batch first_samples(const Dataset& data, int count) {
  std::vector<std::int64_t> indices;
  for (int i = 0; i < count; ++i) indices.push_back(i % data.spec().train_samples);
  return data.load(Split::train, indices, std::nullopt);
}

/// The input whose tokens the targets repeat, wherever they count; -1 if there is none.
int copied_input(const Dataset& data, std::int64_t ignored) {
  const DataSpec& spec = data.spec();
  const auto is_tokens = [&](const Field& it) {
    return !it.shared && !is_differentiable(it.type.dtype) && it.type.shape == spec.targets->type.shape;
  };
  if (std::ranges::none_of(spec.inputs, is_tokens)) return -1;
  const Batch batch = first_samples(data, kComparedSamples);
  const std::vector<double> targets = numbers_in(batch.targets->bytes, batch.targets->type.dtype);
  const auto is_ignored = [&](double it) { return it == static_cast<double>(ignored); };
  for (int input = 0; input < count_of(spec.inputs) && !std::ranges::all_of(targets, is_ignored); ++input) {
    if (!is_tokens(spec.inputs[input]) || role_of_input(spec.inputs[input].name) != InputRole::tokens) continue;
    const auto agrees = [&](double token, double target) { return token == target || is_ignored(target); };
    if (std::ranges::equal(numbers_in(batch.inputs[input].bytes, spec.inputs[input].type.dtype), targets, agrees))
      return input;
  }
  return -1;
}

int input_with_role(const Model& model, InputRole role) {
  const auto& inputs = model.graph.inputs;
  const auto found = std::ranges::find(inputs, role, [](const Port& it) { return role_of_input(it.name); });
  return found == inputs.end() ? -1 : static_cast<int>(found - inputs.begin());
}

TokenSight sight_of(const Model& model, const Dataset& data, int tokens, int labels) {
  const int samples = model.graph.dynamic_batch ? 1 : model.graph.example_batch;
  return probe_tokens(model, first_samples(data, samples), tokens, labels);
}

void fit_text(Model& model, const Dataset& data, const std::string& name) {
  const bool own_loss = model.loss.criterion.loss == Loss::model;
  const int tokens = input_with_role(model, InputRole::tokens), labels = input_with_role(model, InputRole::labels);
  // A model that makes its own targets knows what to hide from itself.
  if (tokens < 0 || (own_loss && labels < 0)) return;
  const TokenSight sight = sight_of(model, data, tokens, own_loss ? labels : -1);
  if (sight.later) {
    refuse("text-for-masked-model",
           "@data {}: a text teaches a model to predict each next token, but {} sees later tokens, as a masked or "
           "sequence-to-sequence model does, and would learn to copy them. Give a causal model, or a tensor file with "
           "the inputs and labels that this one needs.",
           name, model.source);
  }
  if (own_loss && sight.own) model.loss.next_token_input = labels;
}

}  // namespace

void fit_tokens(Model& model, const Dataset& data, const std::string& name) {
  const DataSpec& spec = data.spec();
  const Criterion& criterion = model.loss.criterion;
  if (!spec.targets || spec.targets->type.shape.size() != 1 || spec.targets->type.shape[0] < 2) return;
  const bool classifies = criterion.loss == Loss::cross_entropy && !criterion.probabilities &&
                          model.graph.values[model.nodes.output].type.shape.size() == 3;
  if (spec.next_token && (classifies || criterion.loss == Loss::model)) return fit_text(model, data, name);
  const int tokens = classifies ? copied_input(data, criterion.ignore_index) : -1;
  if (tokens < 0) return;
  const TokenSight sight = sight_of(model, data, tokens, -1);
  if (sight.later || !sight.own) return;
  if (spec.target_values.name.find("label") != std::string::npos) {
    model.loss.shifts_targets = true;
  } else if (sight.earlier) {
    refuse("targets-copy-inputs",
           "@data {}: its targets are the input tokens, which a causal model would learn to copy. Shift them by one "
           "position, or name them 'labels' to have that done.",
           name);
  }
}

void check_byte_tokens(const Model& model, const DataSpec& data, const std::string& name) {
  const int tokens = input_with_role(model, InputRole::tokens);
  if (!data.bytes_as_tokens || tokens < 0) return;
  for (const Operation& operation : model.graph.operations) {
    const ValueId table = operation.value_of("weight"), indices = operation.value_of("indices");
    if (bare_name(operation) != "embedding" || table == kNoValue || indices == kNoValue) continue;
    if (!ancestors_of(model.graph, indices)[model.graph.inputs[tokens].value]) continue;
    const std::int64_t vocabulary = model.graph.values[table].type.shape.front();
    if (vocabulary <= kLargestByteVocabulary) return;
    refuse("bytes-for-tokenizer",
           "@data {}: is read as bytes, but {} has a vocabulary of {} tokens, and so a tokenizer that the file does "
           "not hold. Tokenize the text into a tensor file, or give @byte-tokens=on to train on bytes.",
           name, model.source, vocabulary);
  }
}

}  // namespace stagecraft

#include "core/data/sources/sequences.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/indices.h"
#include "core/data/hold_out.h"
#include "core/data/random.h"
#include "core/io/byte_source.h"

namespace stagecraft {
namespace {

constexpr std::int64_t kMaxLength = 1 << 20;

/// Fills a sample's tokens: one more than its length, since the last is only a target.
using ReadTokens = std::function<void(Split, std::int64_t index, std::span<std::uint8_t>)>;

std::int64_t length_for(const DataRequest& request, std::int64_t usual) {
  const bool model_decides = !request.inputs.empty() && request.inputs[0].type.shape.size() == 1;
  const std::int64_t length = request.sequence_length.value_or(model_decides ? request.inputs[0].type.shape[0] : usual);
  if (length < 1 || length > kMaxLength) {
    refuse("sequence-limit", "A sequence of {} tokens is outside the limits of 1 to {}. Give another @sequence-length.",
           length, kMaxLength);
  }
  return length;
}

/// Labels are the tokens themselves, since most models shift them.
void fill_input(InputRole role, std::span<const std::uint8_t> tokens, std::span<std::int64_t> out) {
  if (role == InputRole::attention_mask) {
    std::ranges::fill(out, 1);
  } else if (role == InputRole::positions) {
    std::iota(out.begin(), out.end(), 0);
  } else if (role != InputRole::token_types) {
    std::ranges::copy(tokens, out.begin());
  }
}

std::vector<Field> inputs_for(const DataRequest& request, const TensorType& type) {
  std::vector<Field> inputs;
  bool has_tokens = false;
  for (const Field& input : request.inputs) {
    if (role_of_input(input.name) != InputRole::tokens || !std::exchange(has_tokens, true))
      inputs.push_back({input.name, type});
  }
  if (inputs.empty()) inputs.push_back({"inputs", type});
  return inputs;
}

class Sequences final : public Dataset {
 public:
  Sequences(DataSpec spec, std::int64_t length, const DataRequest& request, ReadTokens read)
      : spec_(std::move(spec)), length_(length), read_(std::move(read)) {
    spec_.targets = Field{"targets", {DType::int64, {length}}};
    spec_.inputs = inputs_for(request, spec_.targets->type);
    spec_.classes = spec_.vocabulary;
    spec_.next_token = true;
  }

  const DataSpec& spec() const override { return spec_; }

  Batch read(Split split, std::span<const std::int64_t> indices, std::optional<std::uint64_t> /*seed*/,
             SampleForm /*form*/) const override {
    Batch batch{.samples = count_of(indices), .targets = allocate_batch(*spec_.targets, count_of(indices))};
    batch.inputs.assign(spec_.inputs.size(), *batch.targets);
    std::vector<std::uint8_t> tokens(length_ + 1);
    for (std::size_t sample = 0; sample < indices.size(); ++sample) {
      const auto row = [&](HostTensor& tensor) {
        return std::span(reinterpret_cast<std::int64_t*>(tensor.bytes.data()) + sample * length_, length_);
      };
      read_(split, indices[sample], tokens);
      std::copy(tokens.begin() + 1, tokens.end(), row(*batch.targets).begin());
      for (std::size_t i = 0; i < batch.inputs.size(); ++i) {
        fill_input(role_of_input(spec_.inputs[i].name), std::span(tokens).first(length_), row(batch.inputs[i]));
      }
    }
    return batch;
  }

 private:
  DataSpec spec_;
  std::size_t length_;
  ReadTokens read_;
};

constexpr int kVocabulary = 64;

/// Each token has four successors. The first follows 3 times in 4, which a model learns within a few steps; otherwise
/// the token before chooses among the rest, which takes attention. No model can be right more than 3 times in 4.
void make_up_sentence(Split split, std::int64_t index, std::span<std::uint8_t> tokens) {
  SplitMix random(hash_numbers({static_cast<std::uint64_t>(split), static_cast<std::uint64_t>(index)}));
  std::int64_t before = 0;
  std::int64_t current = random.below(kVocabulary);
  for (std::uint8_t& token : tokens) {
    token = static_cast<std::uint8_t>(current);
    const std::int64_t successor = random.below(4) > 0 ? 0 : 1 + before % 3;
    before = std::exchange(current, (5 * current + 17 * successor + 1) % kVocabulary);
  }
}

}  // namespace

InputRole role_of_input(const std::string& name) {
  if (name == "labels" || name == "targets" || name == "target" || name == "y") return InputRole::labels;
  if (name == "attention_mask") return InputRole::attention_mask;
  if (name == "position_ids") return InputRole::positions;
  return name == "token_type_ids" ? InputRole::token_types : InputRole::tokens;
}

Batch batch_of_tokens(const DataSpec& spec, const std::vector<std::string>& rows) {
  Batch batch{.samples = count_of(rows)};
  for (const Field& field : spec.inputs) {
    const auto length = static_cast<std::size_t>(field.type.elements());
    auto* out =
        reinterpret_cast<std::int64_t*>(batch.inputs.emplace_back(allocate_batch(field, batch.samples)).bytes.data());
    for (const std::string& row : rows) {
      std::vector<std::uint8_t> tokens(row.begin(), row.end());
      tokens.resize(length);
      fill_input(role_of_input(field.name), tokens, {std::exchange(out, out + length), length});
    }
  }
  return batch;
}

std::shared_ptr<const Dataset> open_tokens(const DataRequest& request) {
  return std::make_shared<Sequences>(DataSpec{.train_samples = 51'200, .test_samples = 512, .vocabulary = kVocabulary},
                                     length_for(request, 64), request, make_up_sentence);
}

std::shared_ptr<const Dataset> open_text(const std::filesystem::path& path, const DataRequest& request) {
  const ByteSource text = ByteSource::of_file(path);
  const std::int64_t length = length_for(request, 128);
  const std::int64_t samples = (text.size() - 1) / length;
  if (samples < 1) {
    refuse(
        "text-too-short",
        "{}: has {} bytes, too few for one sequence of {} and its target. Give more text, or a lower @sequence-length.",
        text.name(), text.size(), length);
  }
  const std::int64_t training = samples - held_out(samples, request.test_share.value_or(0.1));
  return std::make_shared<Sequences>(
      DataSpec{
          .train_samples = training, .test_samples = samples - training, .vocabulary = 256, .bytes_as_tokens = true},
      length, request, [=](Split split, std::int64_t index, std::span<std::uint8_t> tokens) {
        text.read((split == Split::test ? training + index : index) * length, std::as_writable_bytes(tokens));
      });
}

}  // namespace stagecraft

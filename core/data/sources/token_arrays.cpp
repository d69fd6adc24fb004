#include "core/data/sources/token_arrays.h"

#include <algorithm>
#include <array>
#include <map>
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/indices.h"
#include "core/data/hold_out.h"
#include "core/data/random.h"
#include "core/io/byte_source.h"
#include "core/io/json.h"
#include "core/io/stored_array.h"
#include "core/settings/losses.h"

namespace stagecraft {
namespace {

constexpr int kTokensVersion = 1;
constexpr double kPackedTestShare = 0.1;

/// One tensor of each sample of a split.
class TokenColumn {
 public:
  TokenColumn(const std::filesystem::path& folder, const char* split, const Members& members, std::int64_t samples)
      : name_(members.required<std::string>("name")),
        stored_{type_named(members), members.required<Shape>("shape")},
        pad_(members.required<std::int64_t>("pad")),
        values_(ByteSource::of_file(folder /
                                    fmt::format("{}.{}", split, std::filesystem::path(name_).filename().string()))) {
    constexpr std::int64_t kLongest = 1 << 24;
    const bool ragged = members.required<bool>("ragged");
    if (stored_.shape.size() > 1 || (ragged && stored_.shape.empty()) || stored_.elements() < 1 ||
        stored_.elements() > kLongest)
      reject("{}: has a column of an impossible shape. Delete the folder.", members.where());
    if (ragged) ends_ = ByteSource::of_file(values_.name() + ".ends");
    (ends_ ? *ends_ : values_).require(0, samples * (ends_ ? std::int64_t{sizeof(std::int64_t)} : stored_.bytes()));
  }

  Field field() const { return {name_, {stored_.dtype == DType::int32 ? DType::int64 : stored_.dtype, stored_.shape}}; }
  bool ragged() const { return ends_.has_value(); }

  std::string row(std::int64_t index) const {
    std::array<std::int64_t, 2> span{ends_ ? 0 : index * stored_.elements(), (index + 1) * stored_.elements()};
    if (ends_)
      ends_->read(std::max<std::int64_t>(0, index - 1) * 8,
                  std::as_writable_bytes(std::span(span).subspan(index == 0 ? 1 : 0)));
    if (span[0] < 0 || span[1] < span[0] || span[1] > values_.size() || span[1] - span[0] > stored_.elements())
      reject("{}: is damaged. Delete its folder.", values_.name());
    return values_.text(span[0] * size_of(stored_.dtype), (span[1] - span[0]) * size_of(stored_.dtype));
  }

  HostTensor gather(std::span<const std::int64_t> indices) const {
    HostTensor tensor = allocate_batch(field(), count_of(indices));
    const std::size_t width = tensor.bytes.size() / std::max<std::size_t>(1, indices.size());
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const std::string stored = row(indices[i]);
      const auto length = std::ssize(stored) / size_of(stored_.dtype);
      const std::span out = std::span(tensor.bytes).subspan(i * width, width);
      if (stored_.dtype == DType::int32) std::ranges::fill(tokens_of(out), pad_);
      StoredArray(ByteSource::of_text(name_, stored), {stored_.dtype, {length}})
          .as(tensor.type.dtype)
          .read(0, out.first(length * size_of(tensor.type.dtype)));
      if (ends_) tensor.lengths.push_back(static_cast<int>(length));
    }
    return tensor;
  }

  /// Of a column that is not ragged.
  StoredArray whole(std::int64_t samples) const {
    TensorType type = stored_;
    type.shape.insert(type.shape.begin(), samples);
    return {values_, type};
  }

  static std::span<std::int64_t> tokens_of(std::span<std::byte> bytes) {
    return {reinterpret_cast<std::int64_t*>(bytes.data()), bytes.size() / sizeof(std::int64_t)};
  }

 private:
  static DType type_named(const Members& members) {
    const auto name = members.required<std::string>("type");
    return name == "uint8" ? DType::uint8 : name == "float32" ? DType::float32 : DType::int32;
  }

  std::string name_;
  TensorType stored_;
  std::int64_t pad_;
  ByteSource values_;
  std::optional<ByteSource> ends_;
};

/// BERT's: 15% of the tokens are to be predicted. Of those, 80% are hidden, 10% replaced, and 10% left.
struct Masking {
  std::int64_t token = 0, vocabulary = 1;
  std::vector<std::int64_t> special;

  void apply(std::span<std::int64_t> tokens, std::span<std::int64_t> labels, SplitMix random) const {
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const std::int64_t draw = contains(special, tokens[i]) ? 1000 : random.below(1000);
      if (draw >= 150) labels[i] = kIgnoredTarget;
      if (draw < 135) tokens[i] = draw < 120 ? token : random.below(vocabulary);
    }
  }
};

class TokenArrays final : public Dataset {
 public:
  TokenArrays(const std::filesystem::path& folder, const Members& members, const DataRequest& request) {
    spec_.train_samples = members.required<int>("train");
    spec_.test_samples = members.required<int>("test");
    spec_.vocabulary = members.required<int>("vocabulary");
    members.read("classes", spec_.class_names);
    members.read("examples", spec_.examples);
    spec_.fingerprint = [hash = hash_text(members.required<std::string>("content"))] { return hash; };
    for (const Members& column : members.objects("columns")) {
      const auto name = column.required<std::string>("name");
      train_.try_emplace(name, folder, "train", column, spec_.train_samples);
      if (spec_.test_samples > 0) test_.try_emplace(name, folder, "test", column, spec_.test_samples);
    }
    if (!train_.contains("input_ids") || train_.at("input_ids").field().type.dtype != DType::int64 ||
        spec_.train_samples < 1 || spec_.vocabulary < 1)
      reject("{}: has no tokens. Delete the folder.", members.where());
    if (members.find("masking") != nullptr) {
      const Members masking = members.object("masking");
      masking_ = {masking.required<std::int64_t>("token"), spec_.vocabulary,
                  masking.required<std::vector<std::int64_t>>("special")};
    }
    describe_inputs(request);
    if (train_.contains("targets")) describe_targets(train_.at("targets"));
    if (members.required<bool>("packed") && spec_.test_samples == 0) {
      spec_.test_samples = held_out(spec_.train_samples, request.test_share.value_or(kPackedTestShare));
      spec_.train_samples -= spec_.test_samples;
      spec_.held_out = spec_.test_samples > 0;
    }
  }

  const DataSpec& spec() const override { return spec_; }

  /// Empty unless each sample has one.
  std::vector<int> classes;

 private:
  void describe_inputs(const DataRequest& request) {
    const TokenColumn& tokens = train_.at("input_ids");
    spec_.ragged = tokens.ragged() && !request.pads_to_longest;
    for (const Field& input : request.inputs.empty() ? std::vector{tokens.field()} : request.inputs)
      spec_.inputs.push_back({input.name, (train_.contains(input.name) ? train_.at(input.name) : tokens).field().type});
  }

  void describe_targets(const TokenColumn& targets) {
    spec_.targets = targets.field();
    spec_.classes = std::ssize(spec_.class_names);
    if (targets.ragged()) return;
    const StoredArray all = targets.whole(spec_.train_samples);
    if (all.dtype() != DType::int32) {
      spec_.target_values.scan({all.dtype(), all.shape()}, all.as(all.dtype()), std::nullopt);
      spec_.classes = spec_.target_values.classes();
      return;
    }
    spec_.class_counts.resize(spec_.classes);
    for (const std::int64_t target : all.integers()) {
      if (target < 0 || target >= spec_.classes) reject("{}: is damaged. Delete its folder.", all.name());
      ++spec_.class_counts[target];
      classes.push_back(static_cast<int>(target));
    }
  }

  Batch read(Split split, std::span<const std::int64_t> given, std::optional<std::uint64_t> seed,
             SampleForm /*form*/) const override {
    std::vector indices(given.begin(), given.end());
    for (std::int64_t& index : indices) index += split == Split::test && spec_.held_out ? spec_.train_samples : 0;
    const auto& columns = split == Split::test && !spec_.held_out ? test_ : train_;
    HostTensor tokens = columns.at("input_ids").gather(indices), labels = tokens;
    const std::int64_t width = tokens.type.shape.back();
    const auto row_of = [&](HostTensor& tensor, std::size_t i) {
      return TokenColumn::tokens_of(tensor.bytes).subspan(i * width, width);
    };
    for (std::size_t i = 0; masking_ && i < indices.size(); ++i)
      masking_->apply(row_of(tokens, i), row_of(labels, i),
                      SplitMix(hash_numbers({seed.value_or(0), static_cast<std::uint64_t>(indices[i])})));

    Batch batch{.samples = count_of(indices)};
    for (const Field& field : spec_.inputs) {
      const bool is_stored = field.name != "input_ids" && columns.contains(field.name);
      HostTensor& input = batch.inputs.emplace_back(is_stored                ? columns.at(field.name).gather(indices)
                                                    : field.name == "labels" ? labels
                                                                             : tokens);
      for (std::size_t i = 0; field.name == "attention_mask" && i < indices.size(); ++i) {
        std::ranges::fill(row_of(input, i), 0);
        std::ranges::fill(row_of(input, i).first(tokens.lengths.empty() ? width : tokens.lengths[i]), 1);
      }
      if (!spec_.ragged) input.lengths.clear();
    }
    if (spec_.targets) batch.targets = columns.at("targets").gather(indices);
    if (batch.targets && !spec_.ragged) batch.targets->lengths.clear();
    for (std::size_t i = 0; columns.contains("names") && i < indices.size(); ++i)
      batch.names.push_back(columns.at("names").row(indices[i]));
    return batch;
  }

  DataSpec spec_;
  std::map<std::string, TokenColumn> train_, test_;
  std::optional<Masking> masking_;
};

}  // namespace

std::shared_ptr<const Dataset> open_token_arrays(const std::filesystem::path& folder, const DataRequest& request) {
  const std::string path = folder / kTokensFile;
  const Json json = parse_json(read_file(path), path);
  check_header(json, "tokens", kTokensVersion, path);
  const auto arrays = std::make_shared<TokenArrays>(folder, Members(json, path), request);
  return hold_out(arrays, request.test_share.value_or(0), request.seed, arrays->classes);
}

}  // namespace stagecraft

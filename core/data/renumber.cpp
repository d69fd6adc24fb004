#include "core/data/renumber.h"

#include <map>

#include "core/base/error.h"

namespace stagecraft {
namespace {

class Renumbered final : public Dataset {
 public:
  Renumbered(std::shared_ptr<const Dataset> data, const ClassNames& known, std::vector<std::int64_t> numbers)
      : data_(std::move(data)), spec_(data_->spec()), numbers_(std::move(numbers)) {
    spec_.classes = std::ssize(known.names);
    spec_.class_names = known.names;
    spec_.class_counts.assign(spec_.classes, 0);
    for (std::size_t own = 0; own < data_->spec().class_counts.size(); ++own)
      spec_.class_counts[numbers_[own]] = data_->spec().class_counts[own];
    spec_.notes.push_back(diagnose("some-classes",
                                   "The data has {} of the run's {} classes. They are numbered as in {}.",
                                   numbers_.size(), known.names.size(), known.source));
  }

  const DataSpec& spec() const override { return spec_; }

  // Data whose classes have names gives an int64 for each sample.
  Batch read(Split split, std::span<const std::int64_t> indices, std::optional<std::uint64_t> seed,
             SampleForm form) const override {
    Batch batch = data_->load(split, indices, seed, form);
    for (std::int64_t& target : std::span(reinterpret_cast<std::int64_t*>(batch.targets->bytes.data()), batch.samples))
      target = numbers_.at(target);
    return batch;
  }

 private:
  std::shared_ptr<const Dataset> data_;
  DataSpec spec_;
  std::vector<std::int64_t> numbers_;  ///< by the data's own
};

}  // namespace

std::shared_ptr<const Dataset> renumbered(std::shared_ptr<const Dataset> data, const ClassNames& known,
                                          const std::string& source) {
  // The file holds a name that is not UTF-8 with replacement characters, so several may have become the same.
  const auto names = parse_class_names(format_class_names(data->spec().class_names), source).names;
  if (known.names.empty() || names.empty() || names == known.names) return data;
  std::multimap<std::string, std::int64_t> number_of;
  for (const std::string& name : known.names) number_of.emplace(name, std::ssize(number_of));
  std::vector<std::int64_t> numbers;
  for (const std::string& name : names) {
    if (const auto count = number_of.count(name); count != 1) {
      count == 0 ? refuse("class-not-trained",
                          "@data {}: has the class '{}', which the run was not trained on. Give its classes the names "
                          "in {}, or edit that list.",
                          source, name, known.source)
                 : refuse("class-twice",
                          "@data {}: has the class '{}', which the run has more than once. Give its classes the names "
                          "in {}, or edit that list.",
                          source, name, known.source);
    }
    numbers.push_back(number_of.find(name)->second);
  }
  return std::make_shared<Renumbered>(std::move(data), known, std::move(numbers));
}

}  // namespace stagecraft

#include "core/train/job/run_identity.h"

#include <fmt/ranges.h>

#include <map>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/words.h"
#include "core/data/store/catalogue.h"
#include "core/io/zip_archive.h"
#include "core/run/run_files.h"

namespace stagecraft {
namespace {

/// A graph as text, without the names that the exporter makes up and the example's open sizes.
class GraphText {
 public:
  explicit GraphText(const Graph& graph) : graph_(graph) {
    for (const State& state : graph.state) add_state(state);
    for (const Port& input : graph.inputs) add_input(input);
    add_operations(graph.operations);
    for (const Port& output : graph.outputs) text_ += fmt::format("\nreturn {} {}", output.name, number(output.value));
  }

  const std::string& text() const { return text_; }

 private:
  std::size_t number(ValueId id) { return numbers_.try_emplace(id, numbers_.size()).first->second; }

  void add_state(const State& state) {
    const TensorType& type = graph_.values[state.value].type;
    text_ += fmt::format("\n{} {} {} {} {}", number(state.value), fmt::join(state.names, "="), name_of(type.dtype),
                         format_shape(type.shape), state.trainable);
    const auto* stored = std::get_if<StoredData>(&state.source);
    if (state.persistent || stored == nullptr || type.elements() == 0) return;
    if (!archive_) archive_.emplace(graph_.archive);
    std::string bytes(archive_->size_of(stored->entry).value_or(0), '\0');
    archive_->read(stored->entry, std::as_writable_bytes(std::span(bytes)));
    text_ += fmt::format(" {} {} {}", stored->offset, fmt::join(stored->strides, ","), hash_text(bytes));
  }

  void add_input(const Port& input) {
    const Value& value = graph_.values[input.value];
    // The data gives several inputs by their names.
    text_ += fmt::format("\n{} {} {}", number(input.value), graph_.inputs.size() > 1 ? input.name : "",
                         name_of(value.type.dtype));
    for (std::size_t axis = input.batched ? 1 : 0; axis < value.type.shape.size(); ++axis)
      text_ += value.dynamic[axis] ? " open" : fmt::format(" {}", value.type.shape[axis]);
  }

  void add_operations(const std::vector<Operation>& operations) {
    for (const Operation& operation : operations) {
      text_ += fmt::format("\n{}.{}{}", operation.target, operation.overload, operation.no_grad ? " no_grad" : "");
      if (const auto& autocast = operation.autocast; autocast && autocast->enabled) text_ += name_of(autocast->dtype);
      for (const NamedArgument& named : operation.arguments) {
        text_ += fmt::format(" {}=", named.name);
        add_argument(named.argument);
      }
      for (const Block& block : operation.blocks) {
        add_operations(block.operations);
        for (const ValueId result : block.results) text_ += fmt::format(" yield {}", number(result));
      }
      for (const ValueId result : operation.results) text_ += fmt::format(" > {}", number(result));
    }
  }

  void add_argument(const Argument& argument) {
    if (const auto* ref = argument.as<Ref>()) text_ += fmt::format("%{}", number(ref->id));
    if (const auto* flag = argument.as<bool>()) text_ += *flag ? "true" : "false";
    if (const auto* integer = argument.as<std::int64_t>()) text_ += std::to_string(*integer);
    if (const auto* real = argument.as<double>()) text_ += fmt::format("{:a}", *real);
    if (const auto* both = argument.as<std::complex<double>>())
      text_ += fmt::format("{:a}+{:a}i", both->real(), both->imag());
    if (const auto* word = argument.as<std::string>()) text_ += *word;
    if (const auto* dtype = argument.as<DType>()) text_ += name_of(*dtype);
    if (const auto* list = argument.as<Argument::List>()) {
      for (const Argument& element : *list) add_argument(element);
    }
    text_ += ',';
  }

  const Graph& graph_;
  std::optional<ZipArchive> archive_;
  std::map<ValueId, std::size_t> numbers_;  ///< in the order of their first mention
  std::string text_;
};

std::string weights_in(const RunRecord& run) {
  return shell_word((std::filesystem::path(run.folder) / kWeightsFile).string());
}

}  // namespace

std::string model_fingerprint(const Graph& graph) { return fmt::format("{:016x}", hash_text(GraphText(graph).text())); }

RunRecord record_of(const DataSpec& spec, const DataRequest& request, const std::string& source) {
  const NamedData* named = find_named_data(source);
  const std::string name(named != nullptr ? named->name : source);
  RunRecord record{.data = spec.fingerprint ? fmt::format("{:016x}", spec.fingerprint()) : name,
                   .train_samples = spec.train_samples,
                   .classes = spec.classes,
                   .vocabulary = spec.vocabulary,
                   .images = spec.images,
                   .test_share = request.test_share,
                   .split_seed = request.seed,
                   .began_in_version_2 = request.as_version_2};
  if (spec.kind == DataKind::tokens) record.sequence_length = spec.inputs.front().type.shape.front();
  return record;
}

std::shared_ptr<const Dataset> RunIdentity::open_data(const std::string& source, DataRequest request,
                                                      RunRecord& record) const {
  request.images = run_.images;
  request.of_run = run_.images.has_value();
  if (!request.sequence_length) request.sequence_length = run_.sequence_length;
  DataRequest as_run = request;
  as_run.seed = run_.split_seed;
  if (!as_run.test_share) as_run.test_share = run_.test_share;
  auto data = open_dataset(source, as_run);
  record = record_of(data->spec(), as_run, source);
  const bool is_other = run_.takes_other_data && !resumes_ && record.data != run_.data;
  if (!is_other || (!data->spec().held_out && !request.as_version_2)) return data;
  request.test_share = request.test_share.value_or(0);
  request.as_version_2 = false;
  return open_dataset(source, request);
}

void RunIdentity::check_model(const std::string& fingerprint, const std::string& source) const {
  if (run_.model.empty() || fingerprint == run_.model) return;
  const std::string model = shell_word(source);
  refuse("model-changed",
         "{}: the model has changed: its operators, constants or shapes are not those that {} was trained with. {}",
         source, run_.folder,
         resumes_ ? diagnose("own-model", "Give the run's own as MODEL, or start a new run with @weights {}.",
                             weights_in(run_))
                  : diagnose("restore-model", "Restore it, or evaluate the run's weights in this model: {}",
                             fmt::format("stagecraft eval {} --weights {} --data DATA", model, weights_in(run_))));
}

void RunIdentity::check_data(const RunRecord& record, const DataSpec& spec, const std::string& source) const {
  if (run_.data.empty()) return;
  const bool same_count = spec.train_samples == run_.train_samples;
  if (record.data == run_.data) {
    if (same_count || spec.test_samples == 0 || record.test_share == run_.test_share) return;
    refuse("other-split",
           "@test-share: {} split {} in another way, so it has trained on some of these test samples. Leave it out.",
           run_.folder, source);
  }
  if (run_.takes_other_data) return;
  refuse("data-changed", "{}: the data has changed: {}. {}", source,
         same_count ? diagnose("other-samples", "its samples are not those of {}", run_.folder)
                    : diagnose("other-sample-count", "it has {} training samples, but the run's had {}",
                               spec.train_samples, run_.train_samples),
         !resumes_ ? diagnose("evaluate-as-is", "To evaluate it as it is now, give @data {}.", shell_word(source))
         : same_count
             ? diagnose("accept-data", "Give the run's own as @data, or resume on this with @accept-changed-data.")
             : diagnose("own-data", "Give the run's own as @data, or start a new run with @weights {}.",
                        weights_in(run_)));
}

}  // namespace stagecraft

#include "core/train/job/job.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/hub_names.h"
#include "core/data/idle_options.h"
#include "core/data/renumber.h"
#include "core/data/respecified.h"
#include "core/hub/hub_model.h"
#include "core/model/decoders/decoder.h"
#include "core/model/pt2/pt2.h"
#include "core/model/zoo/zoo.h"
#include "core/settings/table.h"
#include "core/settings/values.h"
#include "core/train/fit/loss_choice.h"
#include "core/train/job/data_fit.h"
#include "core/train/job/model_fit.h"
#include "core/train/job/run_identity.h"
#include "core/train/job/version_2_runs.h"

namespace stagecraft {
namespace {

/// An export is planned at its example's size, unless there is data.
void check_image_size(const Recipe& recipe, const Graph& graph, const std::string& source, bool has_data) {
  if (!recipe.image_size) return;
  const Value& input = graph.values[graph.inputs.front().value];
  const Shape& shape = input.type.shape;
  if (shape.size() != 4)
    refuse("idle-image-size", "@image-size cannot take effect: {} does not take images. Leave it out.", source);
  for (const int axis : {2, 3}) {
    if (shape[axis] == *recipe.image_size || (input.dynamic[axis] && has_data)) continue;
    refuse("fixed-image-size", "@image-size is {}, but {} was exported for images of {}x{}. {}", *recipe.image_size,
           source, shape[2], shape[3],
           input.dynamic[axis] ? diagnose("give-data", "Give @data too, or leave it out.")
                               : diagnose("export-for-size", "Export it for that size, or leave it out."));
  }
}

class JobOpener {
 public:
  JobOpener(const Settings& settings, Purpose purpose, const Activity& activity)
      : source_(settings.model),
        purpose_(purpose),
        run_(settings.run),
        activity_(activity),
        from_hub_(is_hub_model(source_)),
        from_zoo_(is_zoo_name(source_) && !is_file(source_) && !from_hub_),
        tokens_(from_zoo_ && takes_tokens(source_)),
        default_data_(settings.recipe.data == Recipe{}.data),
        data_(tokens_ && default_data_ ? "tokens" : settings.recipe.data),
        job_{.recipe = settings.recipe, .kernels = settings.options.kernels.value_or(true)} {
    if (run_ && uses_trained_weights()) identity_.emplace(*run_, purpose == Purpose::resume);
  }

  Job open() {
    DataRequest request = data_request_of(job_.recipe);
    request.wants_tokens = tokens_;
    request.as_version_2 = run_ && run_->began_in_version_2;
    const std::optional<DecoderConfig> decoder = decoder_without_python();
    Graph graph = decoder     ? open_decoder(*decoder, request)
                  : from_zoo_ ? open_zoo_model(request)
                  : from_hub_ ? open_hub_model(request)
                              : open_export(request);
    job_.record.model = fingerprint_;
    if (request.as_version_2)
      job_.recipe = with_version_2_defaults(job_.recipe, *run_, job_.data ? &job_.data->spec() : nullptr);
    check_data_options();
    if (!from_zoo_ && !from_hub_) check_image_size(job_.recipe, graph, source_, job_.data != nullptr);
    fit_model(job_, source_, std::move(graph), data_, purpose_);
    return std::move(job_);
  }

 private:
  bool uses_trained_weights() const { return purpose_ == Purpose::resume || only_evaluates(purpose_); }
  bool needs_record() const { return identity_ || purpose_ == Purpose::train || purpose_ == Purpose::resume; }

  void take_fingerprint(std::string fingerprint) {
    fingerprint_ = std::move(fingerprint);
    if (identity_) identity_->check_model(fingerprint_, source_);
  }

  /// A language model gets its prompts one batch at a time, so its data only has to say their form.
  void open_inputs(DataRequest request) {
    request.needs_targets = false;
    request.unlabelled = request.of_run = true;
    request.images = run_->images;
    request.sequence_length = run_->sequence_length;
    job_.data = open_dataset(data_, request);
    if (job_.data->spec().images && !run_->images)
      refuse("run-without-images",
             "@data {}: holds images, but the run was trained on tensors. Give a file of such tensors.", data_);
    job_.data = respecified(job_.data, [&](DataSpec& spec) {
      spec.classes = std::max(run_->outputs, run_->classes);
      spec.vocabulary = run_->vocabulary;
      spec.targets.reset();
    });
  }

  void open_data(const DataRequest& request) {
    if (purpose_ == Purpose::predict) return open_inputs(request);
    const std::string source = job_.hub ? job_.hub->data_source(data_) : data_;
    job_.data = identity_ ? identity_->open_data(source, request, job_.record) : open_dataset(source, request);
    if (job_.hub) job_.data = renumbered(job_.data, {job_.hub->labels, source_}, data_);
    if (!identity_ && needs_record()) job_.record = record_of(job_.data->spec(), request, data_);
    if (uses_trained_weights() && !job_.recipe.weights.empty())
      job_.data = renumbered(job_.data, class_names_beside(job_.recipe.weights), data_);
    if (identity_) identity_->check_data(job_.record, job_.data->spec(), data_);
  }

  Graph open_zoo_model(const DataRequest& request) {
    take_fingerprint(source_);
    open_data(request);
    if (identity_) {
      // The model keeps its size on data that lacks the last classes or tokens.
      job_.data = respecified(job_.data, [&](DataSpec& spec) {
        job_.record.classes = spec.classes = std::max(spec.classes, run_->classes);
        job_.record.vocabulary = spec.vocabulary = std::max(spec.vocabulary, run_->vocabulary);
      });
    }
    const DataSpec& spec = job_.data->spec();
    if (purpose_ == Purpose::train && spec.class_names.size() == 1) {
      refuse("one-class",
             "@data {}: has one class, '{}', so there is nothing to tell apart. Give the folder that has one for each "
             "class.",
             data_, spec.class_names[0]);
    }
    if (tokens_) return build_zoo_model(source_, token_task_of(spec, data_));
    const ImageTask task = image_task_of(spec, job_.recipe.loss, data_);
    job_.record.outputs = task.classes;
    return build_zoo_model(source_, task);
  }

  /// A named one, or one whose config.json is all that a plan needs.
  std::optional<DecoderConfig> decoder_without_python() const {
    if (!from_hub_) return is_file(source_) ? std::nullopt : named_decoder(source_);
    const std::filesystem::path config =
        is_file(source_) ? std::filesystem::path(source_) : std::filesystem::path(source_) / "config.json";
    const bool is_causal = job_.recipe.task == TextTask::automatic || job_.recipe.task == TextTask::causal_lm;
    return purpose_ == Purpose::plan && default_data_ && is_causal && job_.recipe.weights.empty() && is_file(config)
               ? read_decoder_config(config)
               : std::nullopt;
  }

  Graph open_decoder(const DecoderConfig& config, const DataRequest& request) {
    constexpr std::int64_t kUsualLength = 512;  // as for text that Python tokenizes
    if (needs_data() && default_data_)
      refuse("tokens-missing",
             "{}: has no tokenizer. Give @data as a tensor file or a folder of tokens, or @data=tokens.", source_);
    const std::int64_t usual = from_hub_ ? std::min(config.positions, kUsualLength) : config.positions;
    Graph graph = build_decoder(config, {job_.recipe.sequence_length.value_or(usual)});
    take_fingerprint(source_);
    if (needs_data()) open_data(data_request_of(graph, job_.recipe.loss, request));
    return graph;
  }

  Graph open_hub_model(DataRequest request) {
    job_.hub = std::make_shared<const HubModel>(prepare_hub_model({source_,
                                                                   job_.recipe,
                                                                   identity_ ? run_->settled : "",
                                                                   needs_data() && purpose_ != Purpose::predict,
                                                                   purpose_ != Purpose::plan,
                                                                   activity_,
                                                                   {},
                                                                   is_built_in}));
    const HubModel& hub = *job_.hub;
    if (needs_data() && default_data_ && !hub.images)
      refuse("text-missing", "{}: learns from text. Give @data: a text file, a table, or a folder of them.", source_);
    Graph graph = hub.graph.empty()
                      ? build_decoder(read_decoder_config(hub.config).value(), {hub.length, hub.ragged, hub.has_mask})
                      : read_pt2(hub.graph);
    if (!identity_) graph.notes = hub.notes;
    // A classifier is exported without its labels, so that the loss has options.
    Loss& loss = job_.recipe.loss;
    if (!has_own_loss(graph) && (loss == Loss::automatic || loss == Loss::model))
      loss = hub.problem == "regression"              ? Loss::mse
             : hub.problem.starts_with("multi_label") ? Loss::binary_cross_entropy
                                                      : Loss::cross_entropy;
    take_fingerprint(hub.fingerprint);
    hub.add_to(request);
    if (needs_data()) open_data(data_request_of(graph, loss, request));
    job_.record.settled = hub.settled;
    return graph;
  }

  bool needs_data() const { return !default_data_ || (purpose_ != Purpose::plan && purpose_ != Purpose::verify); }

  Graph open_export(const DataRequest& request) {
    Graph graph = read_pt2(source_);
    if (needs_record()) take_fingerprint(model_fingerprint(graph));
    if (needs_data()) open_data(data_request_of(graph, job_.recipe.loss, request));
    return graph;
  }

  /// A plan may be made before its data is named.
  void check_data_options() const {
    const Recipe& recipe = job_.recipe;
    if (job_.data && (purpose_ != Purpose::plan || !default_data_))
      reject_idle_options(recipe, job_.data->spec(), data_);
    const bool wants_scores = recipe.eval_every || recipe.patience || recipe.keep_best == true;
    if (purpose_ == Purpose::train && wants_scores && job_.data->spec().test_samples == 0)
      refuse("scores-need-test-data",
             "@eval-every, @patience and @keep-best need test data, and {} has none. Hold some out: @test-share=0.1.",
             data_);
    if (purpose_ == Purpose::train && recipe.flip == true && !recipe.augment)
      refuse("idle-flip", "@flip cannot take effect with @no-augment. Leave one of them out, or give @flip=off.");
  }

  const std::string& source_;
  Purpose purpose_;
  const std::optional<RunRecord>& run_;
  const Activity& activity_;
  bool from_hub_, from_zoo_, tokens_, default_data_;
  std::string data_;  ///< its name or path
  Job job_;
  std::optional<RunIdentity> identity_;
  std::string fingerprint_;  ///< the model's
};

}  // namespace

Job open_job(const Settings& settings, Purpose purpose, const Activity& activity) {
  check_recipe(settings.recipe);
  for (const Setting& setting : all_settings()) {
    if (setting.for_hub && !setting.is_default(settings) && !is_hub_model(settings.model))
      refuse("only-for-hub", "{} is for Hugging Face models, and {} is none. Leave it out.", mention_of(setting.name),
             settings.model);
  }
  return JobOpener(settings, purpose, activity).open();
}

}  // namespace stagecraft

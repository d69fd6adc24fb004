#include "core/train/job/job.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/data/idle_options.h"
#include "core/data/renumber.h"
#include "core/data/respecified.h"
#include "core/model/pt2/pt2.h"
#include "core/model/zoo/zoo.h"
#include "core/settings/values.h"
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
  JobOpener(const Settings& settings, Purpose purpose)
      : source_(settings.model),
        purpose_(purpose),
        run_(settings.run),
        from_zoo_(is_zoo_name(source_) && !is_file(source_)),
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
    Graph graph = from_zoo_ ? open_zoo_model(request) : open_export(request);
    job_.record.model = fingerprint_;
    if (request.as_version_2)
      job_.recipe = with_version_2_defaults(job_.recipe, *run_, job_.data ? &job_.data->spec() : nullptr);
    check_data_options();
    if (!from_zoo_) check_image_size(job_.recipe, graph, source_, job_.data != nullptr);
    fit_model(job_, source_, std::move(graph), data_, purpose_);
    return std::move(job_);
  }

 private:
  bool uses_trained_weights() const { return purpose_ == Purpose::resume || purpose_ == Purpose::score; }
  bool needs_record() const { return identity_ || purpose_ == Purpose::train || purpose_ == Purpose::resume; }

  void take_fingerprint(std::string fingerprint) {
    fingerprint_ = std::move(fingerprint);
    if (identity_) identity_->check_model(fingerprint_, source_);
  }

  void open_data(const DataRequest& request) {
    job_.data = identity_ ? identity_->open_data(data_, request, job_.record) : open_dataset(data_, request);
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
    return tokens_ ? build_zoo_model(source_, token_task_of(spec, data_))
                   : build_zoo_model(source_, image_task_of(spec, job_.recipe.loss, data_));
  }

  Graph open_export(const DataRequest& request) {
    Graph graph = read_pt2(source_);
    if (needs_record()) take_fingerprint(model_fingerprint(graph));
    const bool needs_data = purpose_ != Purpose::plan && purpose_ != Purpose::verify;
    if (needs_data || !default_data_) open_data(data_request_of(graph, job_.recipe.loss, request));
    return graph;
  }

  /// A plan may be made before its data is named.
  void check_data_options() const {
    const Recipe& recipe = job_.recipe;
    if (job_.data && (purpose_ != Purpose::plan || !default_data_))
      reject_idle_options(recipe, job_.data->spec(), data_);
    if (purpose_ == Purpose::train && recipe.flip == true && !recipe.augment)
      refuse("idle-flip", "@flip cannot take effect with @no-augment. Leave one of them out, or give @flip=off.");
  }

  const std::string& source_;
  Purpose purpose_;
  const std::optional<RunRecord>& run_;
  bool from_zoo_, tokens_, default_data_;
  std::string data_;  ///< its name or path
  Job job_;
  std::optional<RunIdentity> identity_;
  std::string fingerprint_;  ///< the model's
};

}  // namespace

Job open_job(const Settings& settings, Purpose purpose) {
  check_recipe(settings.recipe);
  return JobOpener(settings, purpose).open();
}

}  // namespace stagecraft

#include "core/train/job.h"

#include <filesystem>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/data/renumber.h"
#include "core/formats/pt2.h"
#include "core/train/data_fit.h"
#include "core/train/model_fit.h"
#include "core/zoo/zoo.h"

namespace stagecraft {

Job open_job(const std::string& source, const Recipe& recipe, Purpose purpose,
             const std::optional<RunRecord>& /*run*/) {
  check_recipe(recipe);
  Job job{.recipe = recipe};
  const bool from_zoo = is_zoo_name(source) && !is_file(source);
  const bool tokens = from_zoo && takes_tokens(source), default_data = recipe.data == Recipe{}.data;
  const std::string data = tokens && default_data ? "tokens" : recipe.data;
  DataRequest request = data_request_of(recipe);
  request.wants_tokens = tokens;
  const bool keeps_classes = (purpose == Purpose::resume || purpose == Purpose::score) && !recipe.weights.empty();
  const auto open_data = [&](const DataRequest& asked) {
    const auto opened = open_dataset(data, asked);
    return keeps_classes ? renumbered(opened, class_names_beside(recipe.weights), data) : opened;
  };
  if (from_zoo) job.data = open_data(request);
  Graph graph = tokens     ? build_zoo_model(source, token_task_of(job.data->spec(), data))
                : from_zoo ? build_zoo_model(source, image_task_of(job.data->spec(), recipe.loss, data))
                           : read_pt2(source);
  const bool needs_data = purpose != Purpose::plan && purpose != Purpose::verify;
  if (!from_zoo && (needs_data || !default_data)) job.data = open_data(data_request_of(graph, recipe.loss, request));
  fit_model(job, source, std::move(graph), data, purpose);
  return job;
}

}  // namespace stagecraft

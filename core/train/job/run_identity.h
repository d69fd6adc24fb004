#pragma once

#include <memory>
#include <string>

#include "core/data/dataset.h"
#include "core/model/graph.h"
#include "core/settings/run_record.h"

namespace stagecraft {

/// Of what an export computes: its operators, its constants, and the names and shapes of its weights. The weights'
/// values do not count, since a run has its own. Runs keep this, so it must stay the same in every release.
std::string model_fingerprint(const Graph& graph);

/// The data's part of a record. Reads the data for its fingerprint.
RunRecord record_of(const DataSpec& spec, const DataRequest& request, const std::string& source);

/// Holds a job's model and data against the run that it resumes or scores. Each refusal is an InputError.
class RunIdentity {
 public:
  RunIdentity(RunRecord run, bool resumes) : run_(std::move(run)), resumes_(resumes) {}

  /// Opens the data with the run's preparation and split, as far as the request leaves those open. Other data that is
  /// scored is not split. `record` is set to that of the result.
  std::shared_ptr<const Dataset> open_data(const std::string& source, DataRequest request, RunRecord& record) const;

  void check_model(const std::string& fingerprint, const std::string& source) const;
  void check_data(const RunRecord& record, const DataSpec& spec, const std::string& source) const;

 private:
  RunRecord run_;
  bool resumes_;
};

}  // namespace stagecraft

#include "core/engine/probes/profiler.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/zeros.h>
#include <fmt/ranges.h>

#include <array>
#include <optional>

#include <map>
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/engine/ops/tensors.h"
#include "core/engine/probes/likeness.h"
#include "core/engine/probes/node_timer.h"
#include "core/engine/runtime/lane_threads.h"
#include "core/engine/runtime/layer_streams.h"
#include "core/schedule/buckets.h"

namespace stagecraft {
namespace {

// Several times a CPU's cache, so that a segment's tensors are as cold as a stage's would be.
constexpr double kSegmentBytes = 96 << 20;
constexpr int kSegmentNodes = 512;
// Of segments that are alike, two are timed, or one if its pass takes this long. The others take turns at their costs.
constexpr double kLongPassSeconds = 0.1;
// What a device gains while the others rest is measured on one segment in so many.
constexpr int kSoloPeriod = 4;
constexpr int kMaxRounds = 9;
// Rounds over a segment stop once they have taken this long for each size.
constexpr double kRoundsSeconds = 0.4;

constexpr std::array kPasses{&NodeCost::forward, &NodeCost::input_grad, &NodeCost::weight_grad};

/// A plan whose stages are the segments that are loaded at a time.
Plan segments_of(const Model& model, const ProfileRequest& request) {
  const Dag& dag = model.nodes.dag;
  std::vector<double> bytes;
  for (const DagNode& node : dag.nodes) bytes.push_back(node.saved_bytes * request.samples.back());
  for (const DagState& state : dag.state) {
    for (const int node : state.readers) bytes[node] += 2 * static_cast<double>(kept_bytes(state));
  }
  Plan plan{.stages = {{}}, .precision = request.precision};
  double held = 0;
  for (int node = 0, first = 0; node < count_of(dag.nodes); ++node) {
    // An in-place operator at the start of a segment would be charged for a copy, and a layer's output is often saved.
    const bool may_begin = !model.graph.operations[model.nodes.own_operation[node]].writes &&
                           (dag.nodes[node].splittable || held > 2 * kSegmentBytes || node - first >= kSegmentNodes);
    // Segments that begin with a block repeat as the blocks do.
    const bool repeats = node > 0 && dag.nodes[node].block != dag.nodes[node - 1].block && held > kSegmentBytes / 3;
    if (repeats || (may_begin && ((held > 0 && held + bytes[node] > kSegmentBytes) || node - first >= kSegmentNodes))) {
      plan.stages.emplace_back();
      first = node;
      held = 0;
    }
    held += bytes[node];
    plan.stage_of.push_back(count_of(plan.stages) - 1);
  }
  return plan;
}

/// Noise, and for indices 0, which every table has.
Frame example_inputs(const Model& model, int samples) {
  Frame values(model.graph.values.size());
  const auto generator = at::detail::createCPUGenerator(0);
  for (std::size_t i = 0; i < model.graph.inputs.size(); ++i) {
    TensorType type = model.input_types[i];
    if (model.graph.inputs[i].batched) type.shape[0] = samples;
    const at::Tensor input = at::zeros(type.shape, scalar_type_of(type.dtype));
    if (is_differentiable(type.dtype)) input.normal_(0, 1, generator);
    if (type.dtype == DType::boolean) input.fill_(true);
    values[model.graph.inputs[i].value] = this_stream().adopt(input);
  }
  return values;
}

double seconds_of(const Costs& costs, const std::vector<int>& nodes) {
  double seconds = 0;
  for (const int node : nodes) seconds += costs.nodes[node].total();
  return seconds;
}

/// Each pass gets its median. A disturbance hits some node in every repeat and the medians miss them all, so they are
/// then scaled to add up to a whole repeat: the lower quartile, since the first few still warm up, as a run's first
/// steps do.
void summarise(const std::vector<Costs>& repeats, const std::vector<int>& nodes, Costs& costs) {
  std::vector<double> seconds(repeats.size());
  for (const int node : nodes) {
    for (const auto pass : kPasses) {
      std::ranges::transform(repeats, seconds.begin(), [&](const Costs& it) { return it.nodes[node].*pass; });
      costs.nodes[node].*pass = median(seconds);
    }
  }
  std::ranges::transform(repeats, seconds.begin(), [&](const Costs& it) { return seconds_of(it, nodes); });
  std::ranges::sort(seconds);
  const double usual = seconds[seconds.size() / 4];
  const double sum = seconds_of(costs, nodes);
  for (const int node : nodes) {
    for (const auto pass : kPasses) costs.nodes[node].*pass *= sum > 0 ? usual / sum : 1;
  }
}

/// Runs the same segments on all lanes in step.
class Profiler {
 public:
  Profiler(const Model& model, const Backend& backend, const ProfileRequest& request)
      : model_(model),
        backend_(backend),
        request_(request),
        plan_(segments_of(model, request)),
        buckets_(make_buckets(model.nodes.dag, plan_)),
        stream_ratios_(request.samples.size(), std::vector<double>(model.nodes.dag.nodes.size(), 1)) {
    const Machine machine = backend.machine();
    std::vector<int> devices = backend.local_devices();
    // Devices that would have to share cores are measured with cores of their own; the simulator does the sharing.
    const int room =
        machine.cores > 0 ? machine.cores / machine.device_cores / backend.cluster().size() : count_of(devices);
    devices.resize(request.once ? 1 : std::clamp(room, 1, count_of(devices)));
    compares_solo_ =
        machine.cores > 0 && devices.size() > 1 && backend.cluster().size() == 1 && request.share.lanes == 1;
    std::vector<std::unique_ptr<Stream>> streams;
    for (const int device : devices) {
      for (int lane = 0; lane < request.share.lanes; ++lane) {
        lanes_.push_back({device, {lane, request.share.lanes}});
        streams.push_back(backend.make_stream(device, lanes_.back().share));
      }
    }
    threads_.emplace(std::move(streams));
  }

  MeasuredCosts run() {
    const Dag& dag = model_.nodes.dag;
    on_lanes([&](Lane& lane) {
      lane.alone = std::make_unique<LayerStreams>(backend_, lane.device, lane.share, 1);
      lane.streams = std::make_unique<LayerStreams>(backend_, lane.device, lane.share, request_.layer_streams);
      for (const int samples : request_.samples) {
        lane.costs.push_back({samples, std::vector<NodeCost>(dag.nodes.size()), std::vector<double>(dag.tensors.size()),
                              request_.share.lanes, request_.layer_streams});
        lane.values.push_back(example_inputs(model_, samples));
      }
    });
    std::map<std::string, std::vector<Timed>> timed;
    std::vector<std::vector<int>> segments(plan_.stages.size());
    for (int node = 0; node < count_of(dag.nodes); ++node) segments[plan_.stage_of[node]].push_back(node);
    std::vector<std::string> kinds;
    for (const std::vector<int>& nodes : segments) kinds.push_back(likeness_of(dag, nodes));
    for (int segment = 0; segment < count_of(segments); ++segment) {
      const std::vector<int>& nodes = segments[segment];
      std::vector<Timed>& alike = timed[kinds[segment]];
      if (alike.empty() || request_.once ||
          (alike.size() == 1 && seconds_of(lanes_.front().costs.back(), alike[0].nodes) < kLongPassSeconds)) {
        alike.push_back(measure(segment, nodes));
      } else {
        std::ranges::rotate(alike, alike.begin() + 1);
        take_over(alike.front(), nodes);
      }
      if (std::find(kinds.begin() + segment + 1, kinds.end(), kinds[segment]) == kinds.end()) alike.clear();
    }
    MeasuredCosts result{std::move(lanes_.front().costs),
                         solo_gains_.empty() ? 1 : 1 / std::clamp(median(solo_gains_), 1.0, 2.0), stream_ratios_};
    on_lanes([](Lane& lane) { lane = {lane.device}; });
    for (const Lane& lane : lanes_) backend_.take_peak_bytes(lane.device);
    return result;
  }

 private:
  struct Lane {
    int device = 0;
    Share share;
    std::unique_ptr<LayerStreams> alone, streams;
    std::vector<Costs> costs;    ///< per size, like the next two
    std::vector<Frame> values;   ///< the inputs of later segments
    std::vector<Frame> outputs;  ///< of this one
    std::unique_ptr<StageState> state;
    std::unique_ptr<NodeTimer> timer;
    Costs repeat;
    double seconds_on_streams = 0;
  };

  struct Timed {
    std::vector<int> nodes;
    std::vector<std::vector<Frame>> outputs;  ///< per lane
  };

  /// Waits for all even if one throws, since they use this object.
  void on_lanes(const std::function<void(Lane&)>& work, int count = kMaxNodes) {
    std::vector<std::exception_ptr> errors(lanes_.size());
    threads_->run([&](int lane) {
      try {
        if (lane < count) work(lanes_[lane]);
      } catch (...) {
        errors[lane] = std::current_exception();
      }
    });
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
  }

  void repeat(int size, int count = kMaxNodes) {
    on_lanes(
        [&](Lane& lane) {
          lane.repeat.nodes.assign(model_.nodes.dag.nodes.size(), {});
          lane.timer->run(lane.values[size], false, lane.repeat);
          if (request_.layer_streams > 1)
            lane.seconds_on_streams = lane.timer->seconds_on(*lane.streams, lane.values[size]);
        },
        count);
  }

  Timed measure(int segment, const std::vector<int>& nodes) {
    const int sizes = count_of(request_.samples);
    // The first pass builds kernels and touches new memory, so it gives only the bytes.
    on_lanes([&](Lane& lane) {
      lane.state = std::make_unique<StageState>(model_, plan_, buckets_, segment, Recipe{});
      lane.timer = std::make_unique<NodeTimer>(nodes, *lane.state, *lane.alone);
      for (int size = 0; size < sizes; ++size) {
        lane.outputs.push_back(lane.timer->run(lane.values[size], true, lane.costs[size]));
        if (request_.layer_streams > 1) lane.timer->seconds_on(*lane.streams, lane.values[size]);
      }
    });
    report(nodes, 0.5);
    // The planner compares sizes and a machine's speed drifts, so they take turns.
    std::vector<std::vector<Costs>> repeats(sizes);
    std::vector<std::vector<double>> ratios(sizes);
    const double start = clock_seconds();
    for (int round = 0; !request_.once && round < kMaxRounds && clock_seconds() - start < kRoundsSeconds * sizes;
         ++round) {
      for (int size = sizes - 1; size >= 0; --size) {
        repeat(size);
        for (const Lane& lane : lanes_) {
          repeats[size].push_back(lane.repeat);
          const double alone = seconds_of(lane.repeat, nodes);
          ratios[size].push_back(lane.seconds_on_streams > 0 && alone > 0 ? lane.seconds_on_streams / alone : 1);
        }
      }
      if (!compares_solo_ || segment % kSoloPeriod != 0) continue;
      const double together = seconds_of(lanes_.front().repeat, nodes);
      repeat(0, 1);
      if (const double alone = seconds_of(lanes_.front().repeat, nodes); alone > 0)
        solo_gains_.push_back(together / alone);
    }
    for (int size = 0; size < sizes && !request_.once; ++size) {
      summarise(repeats[size], nodes, lanes_.front().costs[size]);
      std::fill_n(stream_ratios_[size].begin() + nodes.front(), nodes.size(), median(ratios[size]));
    }
    Timed timed{nodes};
    for (const Lane& lane : lanes_) timed.outputs.push_back(lane.outputs);
    on_lanes([&](Lane& lane) { pass_on(lane, nodes.back()); });
    report(nodes, 1);
    return timed;
  }

  /// Gives the nodes the costs of others that are like them, and later segments the outputs of those.
  void take_over(const Timed& timed, const std::vector<int>& nodes) {
    const Nodes& all = model_.nodes;
    const std::vector<int> from = tensors_made_by(all.dag, timed.nodes), to = tensors_made_by(all.dag, nodes);
    for (Costs& costs : lanes_.front().costs) copy_costs(costs, all.dag, timed.nodes, nodes);
    for (std::vector<double>& ratios : stream_ratios_)
      std::fill_n(ratios.begin() + nodes.front(), nodes.size(), ratios[timed.nodes.front()]);
    on_lanes([&](Lane& lane) {
      for (const Frame& known : timed.outputs[&lane - lanes_.data()]) {
        Frame& outputs = lane.outputs.emplace_back(known.size());
        for (std::size_t i = 0; i < to.size(); ++i)
          outputs[all.tensor_values[to[i]]] = known[all.tensor_values[from[i]]];
      }
      pass_on(lane, nodes.back());
    });
    report(nodes, 1);
  }

  /// Keeps only what later segments read.
  void pass_on(Lane& lane, int last_node) const {
    const Dag& dag = model_.nodes.dag;
    for (std::size_t size = 0; size < lane.values.size(); ++size) {
      for (int tensor = 0; tensor < count_of(dag.tensors); ++tensor) {
        const ValueId id = model_.nodes.tensor_values[tensor];
        const auto& readers = dag.tensors[tensor].readers;
        if (!lane.outputs[size][id].isNone()) lane.values[size][id] = std::move(lane.outputs[size][id]);
        if (readers.empty() || readers.back() <= last_node) lane.values[size][id] = c10::IValue();
      }
    }
    lane.outputs.clear();
    lane.timer.reset();
    lane.state.reset();
  }

  void report(const std::vector<int>& nodes, double share) const {
    if (request_.progress) request_.progress((nodes.front() + share * count_of(nodes)) / count_of(plan_.stage_of));
  }

  const Model& model_;
  const Backend& backend_;
  const ProfileRequest& request_;
  Plan plan_;
  std::vector<Bucket> buckets_;
  std::vector<std::vector<double>> stream_ratios_;
  std::vector<Lane> lanes_;
  std::optional<LaneThreads> threads_;
  bool compares_solo_ = false;
  std::vector<double> solo_gains_;  ///< per round: how much faster the first lane was while the others rested
};

}  // namespace

MeasuredCosts measure_model(const Model& model, const Backend& backend, const ProfileRequest& request) {
  backend.use_precision(request.precision);
  try {
    return Profiler(model, backend, request).run();
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    refuse("cannot-run-size", "{}: cannot run on micro-batches of {} samples: {} {}", model.source,
           fmt::join(request.samples, " or "), message_of(error),
           is_out_of_memory(error) ? diagnose("smaller-micro-batches", "Give more @micro-batches or a smaller @batch.")
                                   : Diagnostic());
  }
}

std::vector<Costs> measure_costs(const Model& model, const Backend& backend, const ProfileRequest& request) {
  return measure_model(model, backend, request).costs;
}

}  // namespace stagecraft

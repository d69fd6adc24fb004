#pragma once

#include <cmath>
#include <numeric>

#include "core/base/files.h"
#include "core/engine/engine.h"
#include "core/engine/state/kernel_choices.h"
#include "core/simulate/simulator.h"
#include "core/train/job/job.h"
#include "core/train/job/random_data.h"
#include "tests/support/graph_sketch.h"
#include "tests/support/random_plan.h"

namespace stagecraft::testing {

using Numbers = std::vector<std::vector<double>>;

/// Every operator is smooth, so that rounding stays rounding. A `capturable` one leaves LibTorch's generator alone.
inline Graph random_graph(std::mt19937& random, bool capturable = false) {
  GraphSketch net;
  const ValueId tied = net.matrix("tied");
  std::vector<ValueId> made{net.linear(net.input(), tied)};
  const auto recent = [&] { return made[made.size() - 1 - random() % std::min<std::size_t>(made.size(), 4)]; };
  for (auto count = 6 + random() % 8; count > 0; --count) {
    const ValueId x = recent();
    switch (random() % 9) {
      case 0: made.push_back(net.linear(x, tied)); break;
      case 1: made.push_back(net.unary("tanh_", net.linear(x))); break;
      case 2: made.push_back(net.dropout(x)); break;
      case 3: made.push_back(net.batch_norm(x)); break;
      case 4: made.push_back(net.binary("add.Tensor", x, net.ref(made[random() % made.size()]))); break;
      case 5:
        made.push_back(net.binary("mul.Tensor", x, net.ref(net.unary(capturable ? "sigmoid" : "rand_like", x))));
        break;
      case 6: made.push_back(net.binary("add_.Tensor", net.linear(x), net.ref(recent()))); break;
      case 7:
        made.push_back(net.binary("mul.Tensor", x,
                                  net.ref(net.call("signbit", {{"self", net.ref(net.input())}}, DType::boolean))));
        break;
      default: made.push_back(net.linear(x)); net.binary("mul_.Tensor", net.first_columns(made.back()), {1.5});
    }
  }
  net.graph.outputs.push_back({"unused", net.linear(recent())});
  const ValueId last = made.back();
  return net.finish(net.linear(net.binary("add.Tensor", last, net.ref(recent())), tied));
}

inline Graph chain_graph(int layers) {
  GraphSketch net;
  ValueId x = net.input();
  for (int layer = 0; layer < layers; ++layer) x = net.linear(x);
  return net.finish(x);
}

struct RigOptions {
  bool kernels = true;
  bool cuda_graphs = false;
};

struct Rig {
  Rig(Graph graph, Recipe settings, RigOptions options = {})
      : recipe(std::move(settings)),
        cuda_graphs(options.cuda_graphs),
        model(model_of(std::move(graph), recipe, options.kernels)),
        data(random_data_for(*model)) {}

  explicit Rig(const Job& job, bool graphs = false)
      : recipe(job.recipe), cuda_graphs(graphs), model(job.model), data(job.data) {}

  static std::shared_ptr<const Model> model_of(Graph graph, const Recipe& recipe, bool kernels) {
    Model model = make_model("test", std::move(graph), recipe);
    if (kernels) model.kernels = std::make_shared<KernelChoices>(cache_folder() / "kernels.jsonl");
    return std::make_shared<Model>(std::move(model));
  }

  Profile profile() const {
    const Dag& dag = model->nodes.dag;
    return {"test",
            dag,
            {},
            {{0, std::vector<NodeCost>(dag.nodes.size(), {1, 1, 1}), std::vector<double>(dag.tensors.size())}}};
  }

  Program program(const Plan& plan) const { return program_of(profile(), plan, recipe); }

  std::unique_ptr<Engine> engine(const Plan& plan, const EngineOptions& options = {}) const {
    return engine(plan, make_backend("cpu", single_process(), plan.devices), options);
  }

  std::unique_ptr<Engine> engine(const Plan& plan, const std::shared_ptr<Backend>& backend,
                                 const EngineOptions& options = {}) const {
    return std::make_unique<Engine>(model, plan, program(plan), recipe, backend, options);
  }

  Batch batch(int step, int samples) const {
    std::vector<std::int64_t> indices(samples);
    std::iota(indices.begin(), indices.end(), 100 * step);
    return data->load(Split::train, indices, std::nullopt);
  }

  /// Each state tensor after three steps, the second of them short; then the losses and an evaluation.
  Numbers train(const Plan& plan, const EngineOptions& options = {}) const {
    const auto trainer = engine(plan, options);
    std::vector<double> losses;
    for (int step = 0; step < 3; ++step)
      losses.push_back(trainer->train(batch(step, step == 1 ? 4 : plan.batch), step, 0.02).loss);
    losses.push_back(trainer->evaluate(batch(9, plan.batch)).loss_sum / plan.batch);
    return outcome(*trainer, losses);
  }

  /// The same after a run as on GPUs, where each step starts before the last is finished. With graphs, steps 0 and 1
  /// warm up, 2 is captured, 3 is short, and 4 and 5 are replayed, on either side of an evaluation.
  Numbers train_ahead(Engine& trainer, int samples) const {
    std::vector<double> losses;
    const int steps = cuda_graphs ? 5 : 2;
    for (int step = 0; step < steps; ++step) {
      trainer.start(batch(step, step == (cuda_graphs ? 3 : 1) ? 4 : samples), step, 0.02);
      if (step > 0) losses.push_back(trainer.finish().loss);
    }
    losses.push_back(trainer.finish().loss);
    losses.push_back(trainer.evaluate(batch(9, samples)).loss_sum / samples);
    losses.push_back(trainer.train(batch(steps, samples), steps, 0.02).loss);
    return outcome(trainer, losses);
  }

  Numbers outcome(Engine& trainer, const std::vector<double>& losses) const {
    Numbers numbers;
    for (int index = 0; index < count_of(model->graph.state); ++index) {
      const DType type = model->graph.values[model->graph.state[index].value].type.dtype;
      std::vector<std::byte> bytes = trainer.read_state(index);
      numbers.push_back(bytes.empty() ? std::vector<double>() : numbers_in(std::move(bytes), type));
    }
    numbers.push_back(losses);
    return numbers;
  }

  /// What `train_ahead` must give under the plan: the same on one CPU device.
  Numbers expected(const Plan& plan) const {
    Plan single = plain(1, plan.micro_batches);
    single.batch = plan.batch;
    single.precision = plan.precision;
    return train_ahead(*engine(single), plan.batch);
  }

  Plan plain(int stages, int micro_batches) const {
    Plan plan = plain_plan(count_of(model->nodes.dag.nodes), stages, micro_batches);
    plan.cuda_graphs = cuda_graphs;
    return plan;
  }

  Plan any_plan(std::mt19937& random) const {
    Plan plan = random_plan(random, model->nodes.dag);
    plan.cuda_graphs = cuda_graphs;
    return plan;
  }

  Recipe recipe;
  bool cuda_graphs;  ///< of the plans that it makes, and so which steps `train_ahead` takes
  std::shared_ptr<const Model> model;
  std::shared_ptr<const Dataset> data;
};

/// NaN if there is one.
inline double largest_difference(const Numbers& a, const Numbers& b) {
  double largest = 0;
  for (std::size_t tensor = 0; tensor < a.size(); ++tensor) {
    for (std::size_t i = 0; i < a[tensor].size(); ++i) {
      const double difference = std::abs(a[tensor][i] - b[tensor][i]) / (1 + std::abs(b[tensor][i]));
      if (std::isnan(difference)) return difference;
      largest = std::max(largest, difference);
    }
  }
  return largest;
}

}  // namespace stagecraft::testing

#pragma once

#include "kernels/cpu/convolver.h"
#include "tests/device/fake_queues.h"

namespace stagecraft::testing {

/// Queues the CPU's kernels. It offers one tiling, of the algorithm that packs most, and takes no time, so the tuner
/// always chooses that.
class FakeConvolver : public kernels::Convolver {
 public:
  explicit FakeConvolver(std::function<int()> current_queue) : current_queue_(std::move(current_queue)) {}

  std::string hardware() const override { return "a stand-in"; }

  std::vector<kernels::Candidate> candidates(const kernels::Convolution& shape,
                                             kernels::Product product) const override {
    auto all = cpu_->candidates(shape, product);
    std::erase_if(all, [](const kernels::Candidate& it) { return is_dense(it.tiling.algorithm); });
    if (all.empty()) return {};
    return {std::ranges::max(all, {}, [](const kernels::Candidate& it) { return it.tiling.algorithm; })};
  }

  void run(const kernels::Kernel& kernel, const kernels::Operands& given) const override {
    const kernels::Convolution& shape = kernel.shape;
    const std::int64_t inputs = shape.input_pixels() * shape.in_channels,
                       outputs = shape.output_pixels() * shape.out_channels;
    const std::int64_t weights = packed_floats(kernel) > 0 ? packed_floats(kernel) : weights_of(kernel);
    const std::int64_t results = std::array{outputs, inputs, weights}[static_cast<int>(kernel.product)];
    launch("a convolution", [cpu = cpu_, kernel, given] { cpu->run(kernel, given); },
           {floats(given.input, inputs), floats(given.gradient, outputs), floats(given.weights, weights),
            floats(given.bias, shape.out_channels), floats(given.result, results, true)});
  }

  std::int64_t packed_floats(const kernels::Kernel& kernel) const override { return cpu_->packed_floats(kernel); }

  void pack(const kernels::Kernel& kernel, const float* weights, float* packed) const override {
    launch("packing", [=, cpu = cpu_] { cpu->pack(kernel, weights, packed); },
           {floats(weights, weights_of(kernel)), floats(packed, packed_floats(kernel), true)});
  }

  void unpack(const kernels::Kernel& kernel, float* packed, float* gradient) const override {
    launch("unpacking", [=, cpu = cpu_] { cpu->unpack(kernel, packed, gradient); },
           {floats(packed, packed_floats(kernel), true), floats(gradient, weights_of(kernel), true)});
  }

 private:
  static std::int64_t weights_of(const kernels::Kernel& kernel) {
    return kernel.shape.out_channels * kernel.shape.patch();
  }
  static Access floats(const float* data, std::int64_t count, bool writes = false) {
    return {data, data != nullptr ? count * sizeof(float) : 0, writes};
  }

  void launch(const char* name, std::function<void()> run, std::vector<Access> accesses) const {
    FakeQueues::get().launch(current_queue_(), {name, std::move(run), {}, std::move(accesses), 0});
  }

  std::function<int()> current_queue_;
  std::shared_ptr<const kernels::Convolver> cpu_ = kernels::cpu::make_convolver("", {});
};

}  // namespace stagecraft::testing

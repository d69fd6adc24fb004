#include <ATen/Functions.h>
#include <gmock/gmock.h>

#include "core/engine/runtime/lane_threads.h"
#include "core/engine/runtime/layer_streams.h"
#include "tests/device/fake_backend.h"
#include "tests/device/fake_queues.h"
#include "tests/support/rig.h"

namespace stagecraft::testing {
namespace {

int launches_so_far() { return FakeQueues::get().tally().launches; }

/// The zoo's ResNet-50 as eager PyTorch runs it.
class EagerResNet {
 public:
  explicit EagerResNet(c10::Device device) : options_(device) {}

  void add_gradient(const at::Tensor& images, const at::Tensor& classes) {
    next_ = 0;
    at::Tensor x = normed(images, 64, 3, 1).relu_();
    for (const auto& [width, blocks] : {std::pair(64, 3), {128, 4}, {256, 6}, {512, 3}}) {
      for (int block = 0; block < blocks; ++block) {
        const int stride = block == 0 && width > 64 ? 2 : 1;
        const at::Tensor skip = block == 0 ? normed(x, 4 * width, 1, stride) : x;
        x = normed(normed(x, width, 1, 1).relu_(), width, 3, stride).relu_();
        x = normed(x, 4 * width, 1, 1).add_(skip).relu_();
      }
    }
    const at::Tensor weight = parameter({10, 2048}), bias = parameter({10});
    at::cross_entropy_loss(at::linear(x.mean({2, 3}), weight, bias), classes).backward();
  }

  /// At no cost, as `zero_grad` does.
  void drop_gradients() {
    for (const at::Tensor& it : tensors_) it.mutable_grad().reset();
  }

 private:
  at::Tensor buffer(const Shape& shape) {
    if (next_ == tensors_.size()) tensors_.push_back(at::full(shape, 0.01, options_));
    return tensors_[next_++];
  }
  at::Tensor parameter(const Shape& shape) { return buffer(shape).requires_grad_(); }

  at::Tensor normed(const at::Tensor& x, int width, int side, int stride) {
    const at::Tensor y = at::conv2d(x, parameter({width, x.size(1), side, side}), {}, stride, side / 2);
    const at::Tensor weight = parameter({width}), bias = parameter({width}), mean = buffer({width}),
                     variance = buffer({width});
    buffer({}).add_(1);
    return at::batch_norm(y, weight, bias, mean, variance, true, 0.1, 1e-5, false);
  }

  at::TensorOptions options_;
  std::vector<at::Tensor> tensors_;
  std::size_t next_ = 0;
};

int eager_launches(int micro_batches) {
  int launches = 0;
  on_fake_gpus(0, 1, 1, [&](const std::shared_ptr<Backend>& backend) {
    std::vector<std::unique_ptr<Stream>> streams;
    streams.push_back(backend->make_stream(0));
    LaneThreads(std::move(streams)).run([&](int) {
      const at::TensorOptions options(this_stream().device());
      const at::Tensor images = at::ones({2, 3, 8, 8}, options), classes = at::zeros({2}, options.dtype(at::kLong));
      EagerResNet model(options.device());
      model.add_gradient(images, classes);
      model.drop_gradients();
      const int before = launches_so_far();
      for (int i = 0; i < micro_batches; ++i) model.add_gradient(images, classes);
      launches = launches_so_far() - before + 1;  // a fused optimizer
      this_stream().record()->seconds();
    });
  });
  return launches;
}

int own_launches(int micro_batches) {
  const Rig rig(open_job({"resnet50", {}, {.image_size = 8}}, Purpose::train));
  int launches = 0;
  Sites sites{.library_convolutions = true};
  on_fake_gpus(
      0, 1, 1,
      [&](const std::shared_ptr<Backend>& backend) {
        Plan plan = rig.plain(1, micro_batches);
        plan.batch = 2 * micro_batches;
        const auto engine = rig.engine(plan, backend);
        engine->train(rig.batch(0, plan.batch), 0, 0.01);
        const int before = launches_so_far();
        engine->train(rig.batch(1, plan.batch), 1, 0.01);
        launches = launches_so_far() - before;
      },
      &sites);
  EXPECT_THAT(FakeQueues::get().tally().faults, ::testing::IsEmpty());
  return launches;
}

// A launch is a call of an operator or of one of our kernels. On a GPU, either may run several kernels. PyTorch
// gets both gradients of a convolution from one call, where we make two, so this count is in its favour there.
TEST(Launches, AResNetMakesFewerThanInEagerPyTorch) {
  for (const int micro_batches : {1, 2}) {
    const int own = own_launches(micro_batches), eager = eager_launches(micro_batches);
    fmt::print("{} micro-batches: {} launches, and {} in eager PyTorch\n", micro_batches, own, eager);
    EXPECT_LT(own, eager);
  }
}

}  // namespace
}  // namespace stagecraft::testing

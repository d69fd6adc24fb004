#include "tests/device/fake_backend.h"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <thread>

#include "core/device/cuda/nccl_transport.h"
#include "core/device/gpu_stream.h"
#include "core/device/transport.h"
#include "kernels/cpu/batch_norm.h"
#include "kernels/cpu/fused.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cuda/batch_norm.h"
#include "tests/device/fake_convolver.h"
#include "tests/device/fake_nccl.h"
#include "tests/device/fake_operators.h"
#include "tests/device/fused_accesses.h"
#include "tests/device/thread_cluster.h"

namespace stagecraft::testing {
namespace {

struct FakeEvent : Event {
  FakeEvent(MarkPtr mark, bool timed) : mark(std::move(mark)), timed(timed) {}
  bool reached() const override { return FakeQueues::get().query(*mark); }
  double seconds() const override {
    TORCH_CHECK(timed, "an untimed event is asked for its time");
    FakeQueues::get().synchronise(*mark);
    return mark->seconds;
  }

  MarkPtr mark;
  bool timed;
};

struct FakeGraph : Replay {
  void launch() override { FakeQueues::get().launch(captured->origin, captured); }

  std::shared_ptr<const Capture> captured;
};

/// The tensors of a fused BatchNorm, which must lie where the GPU's kernels can take them.
struct NormAccesses {
  void add(std::initializer_list<const void*> tensors, std::size_t bytes, bool writes) {
    for (const void* tensor : tensors) {
      TORCH_CHECK(kernels::cuda::starts_a_word(tensor), "a tensor of a fused BatchNorm is not aligned");
      if (tensor != nullptr) all.push_back({tensor, bytes, writes});
    }
  }
  void images(std::initializer_list<const void*> tensors, bool writes) {
    add(tensors, norm.rows * norm.channels * (norm.bf16 ? 2 : 4), writes);
  }
  void channels(std::initializer_list<const void*> tensors, bool writes) {
    add(tensors, norm.channels * sizeof(float), writes);
  }

  const kernels::BatchNorm& norm;
  std::vector<Access> all;
};

class FakeStream : public GpuStream {
 public:
  FakeStream(c10::Device device, int number, Sites* sites)
      : GpuStream(new_fake_stream(device)), number_(number), sites_(sites) {}

  const kernels::Convolver* convolver() const override {
    return sites_ != nullptr && sites_->library_convolutions ? nullptr : &convolver_;
  }
  void* handle() const override { return fake_stream_handle(queue_of(current())); }

  void run(const kernels::Update& update) override {
    std::vector<Access> accesses;
    for (const float* buffer : {update.weights, update.gradients, update.first, update.second}) {
      if (buffer != nullptr) accesses.push_back({buffer, update.count * sizeof(float), true});
    }
    if (update.squared_norm != nullptr) accesses.push_back({update.squared_norm, sizeof(float), false});
    launch("the update", update, accesses);
  }

  void run(const kernels::DropoutMask& dropout) override {
    std::vector<Access> accesses{{dropout.mask, dropout.count * sizeof(float), true}};
    if (dropout.stored_seed != nullptr) accesses.push_back({dropout.stored_seed, sizeof(std::uint64_t), false});
    launch("a dropout's mask", dropout, accesses);
  }

  void run(const kernels::Fused& pass) override {
    FusedAccesses accesses;
    std::visit(accesses, pass);
    queues_.launch(queue_of(current()), {"a fused pass", [pass] { kernels::cpu::run({}, pass); }, {}, accesses.all});
  }

  void run(const kernels::NormForward& pass) override {
    const auto& [norm, residual, output, log] = pass;
    NormAccesses accesses{norm};
    accesses.images({norm.input, residual}, false);
    accesses.images({output}, true);
    accesses.channels({norm.weight, norm.bias}, false);
    accesses.channels({norm.mean, norm.variance, log.mean, log.variance, log.mean_momentum, log.variance_momentum},
                      true);
    if (log.count != nullptr) accesses.all.push_back({log.count, sizeof(float), true});
    const auto work = [pass] { kernels::cpu::run_forward({}, pass.norm, pass.residual, pass.output, pass.log); };
    queues_.launch(queue_of(current()), {"a fused BatchNorm", work, {}, accesses.all});
  }

  void run(const kernels::NormBackward& pass) override {
    const auto& [norm, gradients] = pass;
    NormAccesses accesses{norm};
    accesses.images({norm.input, gradients.output, gradients.gradient}, false);
    accesses.images({gradients.passed, gradients.input_gradient}, true);
    accesses.channels({norm.weight, norm.bias, norm.mean, norm.variance}, false);
    accesses.channels({gradients.weight_sum, gradients.bias_sum}, true);
    const auto work = [pass] {
      // The CPU's kernel keeps what passes every clamp.
      std::vector<float> passed(pass.norm.rows * pass.norm.channels);
      kernels::NormGradients own = pass.gradients;
      if (own.passed == nullptr && !std::isnan(pass.norm.low)) own.passed = passed.data();
      kernels::cpu::run_backward({}, pass.norm, own);
    };
    queues_.launch(queue_of(current()), {"a fused BatchNorm's backward pass", work, {}, accesses.all});
  }

  std::unique_ptr<Replay> capture(const std::function<void()>& work) override {
    auto graph = std::make_unique<FakeGraph>();
    queues_.begin_capture(queue_of(current()));
    try {
      work();
    } catch (...) {
      queues_.end_capture(queue_of(current()));
      throw;
    }
    graph->captured = queues_.end_capture(queue_of(current()));
    return graph;
  }

 private:
  template <typename Kernel>
  void launch(const char* name, const Kernel& kernel, const std::vector<Access>& accesses) {
    queues_.launch(queue_of(current()), {name, [kernel] { kernels::cpu::run(kernel, 0, kernel.count); }, {}, accesses});
  }

  bool obeys(Site site) const {
    if (sites_ == nullptr) return true;
    const std::string name =
        fmt::format("{}:{}", std::filesystem::path(site.file_name()).filename().string(), site.line());
    const std::scoped_lock lock(sites_->mutex);
    sites_->seen.insert(name);
    return name != sites_->left_out;
  }

  c10::Stream make_side_stream() override { return new_fake_stream(device()); }
  EventPtr record_on(c10::Stream stream, bool timed) override {
    return std::make_shared<FakeEvent>(queues_.record(queue_of(stream)), timed);
  }

  void hold_back(c10::Stream stream, const Event& event, Site site) override {
    if (sites_ != nullptr && std::string_view(site.file_name()).ends_with("/executor.cpp")) {
      const std::string name = fmt::format("wait {} of stream {} on {}", waits_++, number_, device().str());
      const std::scoped_lock lock(sites_->mutex);
      sites_->executor_waits.insert(name);
      if (name == sites_->left_out) return;
    }
    if (obeys(site)) queues_.wait(queue_of(stream), static_cast<const FakeEvent&>(event).mark);
  }

  void keep_for(c10::Stream stream, const at::Tensor& tensor, Site site) override {
    if (obeys(site)) queues_.keep_for(queue_of(stream), tensor.storage().data());
  }

  void copy_from_peer(c10::Stream stream, const at::Tensor& from, const at::Tensor& to) override {
    const auto copy = [target = to.data_ptr(), source = from.data_ptr(), bytes = from.nbytes()] {
      std::memcpy(target, source, bytes);
    };
    queues_.launch(queue_of(stream), {"a peer copy", copy, {}, {access_to(from, false), access_to(to, true)}});
  }

  FakeQueues& queues_ = FakeQueues::get();
  FakeConvolver convolver_{[this] { return queue_of(current()); }};
  int number_;
  int waits_ = 0;
  Sites* sites_;
};

class FakeBackend : public Backend {
 public:
  FakeBackend(std::shared_ptr<Cluster> cluster, int devices, Sites* sites)
      : Backend(std::move(cluster), devices), sites_(sites) {}

  Machine machine() const override { return {.backend = "cuda", .device = "a stand-in"}; }
  bool queues_work() const override { return true; }

  std::unique_ptr<Stream> make_stream(int device, const Share&) const override {
    return std::make_unique<FakeStream>(fake_gpu(device), streams_++, sites_);
  }

  std::unique_ptr<Transport> make_transport(const std::vector<Team>& teams) const override {
    std::map<int, c10::Device> gpus;
    for (const int device : local_devices()) gpus.emplace(device, fake_gpu(device));
    return make_nccl_transport(*this, gpus, teams);
  }

 private:
  mutable std::atomic<int> streams_ = 0;
  Sites* sites_;
};

}  // namespace

void on_fake_gpus(unsigned seed, int processes, int devices,
                  const std::function<void(const std::shared_ptr<Backend>&)>& process, Sites* sites) {
  const auto post = std::make_shared<ThreadCluster::Post>();
  std::vector<std::shared_ptr<Backend>> backends;
  for (int rank = 0; rank < processes; ++rank)
    backends.push_back(
        std::make_shared<FakeBackend>(std::make_shared<ThreadCluster>(post, rank, processes), devices, sites));
  std::vector<int> process_of;
  for (int device = 0; device < devices; ++device) process_of.push_back(backends.front()->process_of(device));
  FakeQueues::get().reset(seed, process_of);
  reset_fake_nccl();
  std::vector<std::thread> threads;
  for (const auto& backend : backends) {
    threads.emplace_back([&] {
      try {
        process(backend);
      } catch (...) {
        post->fail(std::current_exception());
        FakeQueues::get().release();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  if (post->error) std::rethrow_exception(post->error);
}

}  // namespace stagecraft::testing

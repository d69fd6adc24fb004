#include "kernels/cpu/convolver.h"

#include <fmt/format.h>

#include "kernels/cpu/method.h"

namespace stagecraft::kernels::cpu {
namespace {

const Method& method_of(const Kernel& kernel) {
  if (kernel.tiling.algorithm == Algorithm::matrix) return kMatrixMethod;
  if (is_dense(kernel.tiling.algorithm)) return kDenseMethod;
  return kernel.tiling.algorithm == Algorithm::depthwise ? kDepthwiseMethod : kWinogradMethod;
}

class CpuConvolver : public Convolver {
 public:
  CpuConvolver(std::string processor, const Cores& cores) : processor_(std::move(processor)), cores_(cores) {}

  std::string hardware() const override {
    return fmt::format("{}, {}, {} {}", processor_, cores_.routines->name, cores_.threads,
                       cores_.threads == 1 ? "thread" : "threads");
  }

  std::vector<Candidate> candidates(const Convolution& shape, Product product) const override {
    std::vector<Candidate> list;
    for (const Method* method : {&kMatrixMethod, &kDenseMethod, &kWinogradMethod, &kDepthwiseMethod})
      method->add_candidates(cores_, shape, product, list);
    return list;
  }

  void run(const Kernel& kernel, const Operands& operands) const override {
    method_of(kernel).run(cores_, kernel, operands);
  }

  std::int64_t packed_floats(const Kernel& kernel) const override { return method_of(kernel).packed_floats(kernel); }

  void pack(const Kernel& kernel, const float* weights, float* packed) const override {
    method_of(kernel).pack(cores_, kernel, weights, packed);
  }

  void unpack(const Kernel& kernel, float* packed, float* weight_gradient) const override {
    method_of(kernel).unpack(cores_, kernel, packed, weight_gradient);
  }

 private:
  std::string processor_;
  Cores cores_;
};

}  // namespace

std::unique_ptr<Convolver> make_convolver(const std::string& processor, const Cores& cores) {
  return std::make_unique<CpuConvolver>(processor, cores);
}

}  // namespace stagecraft::kernels::cpu

#pragma once

#include "core/estimate/data_sheet.h"
#include "core/model/dag.h"

namespace stagecraft {

enum class Arithmetic { fp32, tf32, fp16, bf16 };

/// Per second. Tensor cores run TF32 at half their rate for bfloat16.
double peak_flops(const DataSheet& device, Arithmetic arithmetic);

struct KernelTime {
  double seconds = 0;
  double filled = 0;  ///< those seconds, each weighted by the share of the GPU that is in use

  KernelTime operator+(const KernelTime& other) const { return {seconds + other.seconds, filled + other.filled}; }
  KernelTime operator*(double factor) const { return {seconds * factor, filled * factor}; }
};

/// A layer's three products.
enum class Product { forward, input_gradient, weight_gradient };

/// How long the libraries' kernels take on one GPU. Shapes are those of the whole micro-batch.
class KernelTimes {
 public:
  KernelTimes(const DataSheet& device, const Constants& constants);

  /// Per second.
  double bandwidth() const { return device_.memory_bandwidth * shares_.memory; }
  /// A kernel that only reads and writes; none for 0 bytes.
  KernelTime traffic(double bytes) const;
  /// `bytes` are those of its operands and its result.
  KernelTime product(const ProductShape& shape, Product which, Arithmetic arithmetic, double bytes) const;
  KernelTime convolution(const ProductShape& shape, Product which, Arithmetic arithmetic, double bytes,
                         bool channels_last) const;
  /// The forward pass.
  KernelTime attention(const ProductShape& shape, Arithmetic arithmetic, double bytes) const;

 private:
  bool uses_tensor_cores(Arithmetic arithmetic) const;
  KernelTime tiled(const ProductShape& shape, Arithmetic arithmetic) const;
  KernelTime with_traffic(const KernelTime& computing, double bytes) const;
  double waves_of(double tiles) const;

  const DataSheet& device_;
  const Constants& constants_;
  PeakShares shares_;
};

}  // namespace stagecraft

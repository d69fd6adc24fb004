#pragma once

#include <ATen/core/Tensor.h>

#include <span>

#include "core/data/dataset.h"

namespace stagecraft {

at::ScalarType scalar_type_of(DType dtype);

/// Rounds up to whole cache lines. Every slice of a flat buffer starts on one, since cuDNN's and cuBLAS's kernels load
/// 16 bytes at a time, and not all of them check that they may.
constexpr std::int64_t padded(std::int64_t floats) { return (floats + 15) / 16 * 16; }

/// A tensor that takes over the bytes.
at::Tensor to_tensor(HostTensor&& host);

std::span<std::byte> bytes_of(const at::Tensor& dense_cpu_tensor);

/// The message of an exception, without LibTorch's stack trace.
std::string message_of(const std::exception& error);
bool is_out_of_memory(const std::exception& error);

}  // namespace stagecraft

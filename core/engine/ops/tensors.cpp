#include "core/engine/ops/tensors.h"

#include <ATen/ops/from_blob.h>

#include <array>

namespace stagecraft {

at::ScalarType scalar_type_of(DType dtype) {
  constexpr std::array kTypes{at::kBool, at::kByte,     at::kChar,  at::kShort,  at::kInt,          at::kLong,
                              at::kHalf, at::kBFloat16, at::kFloat, at::kDouble, at::kComplexFloat, at::kComplexDouble};
  return kTypes[static_cast<std::size_t>(dtype)];
}

at::Tensor to_tensor(HostTensor&& host) {
  Shape shape = host.type.shape;
  if (host.channels_last) shape = {shape[0], shape[2], shape[3], shape[1]};
  const auto bytes = std::make_shared<std::vector<std::byte>>(std::move(host.bytes));
  const at::Tensor tensor =
      at::from_blob(bytes->data(), shape, [bytes](void*) {}, at::dtype(scalar_type_of(host.type.dtype)));
  return host.channels_last ? tensor.permute({0, 3, 1, 2}) : tensor;
}

std::span<std::byte> bytes_of(const at::Tensor& dense_cpu_tensor) {
  return {static_cast<std::byte*>(dense_cpu_tensor.data_ptr()), dense_cpu_tensor.nbytes()};
}

std::string message_of(const std::exception& error) {
  const auto* torch_error = dynamic_cast<const c10::Error*>(&error);
  return torch_error != nullptr ? torch_error->what_without_backtrace() : error.what();
}

// CUDA's libraries, and whoever has added context to the error, say so only in words.
bool is_out_of_memory(const std::exception& error) {
  const std::string message = message_of(error);
  const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr || says("out of memory") ||
         says("can't allocate memory") || says("ALLOC_FAILED");
}

}  // namespace stagecraft

// Operators on a stand-in are the CPU's, queued. What is queued holds addresses and no tensor, as a kernel does.

#include "tests/device/fake_operators.h"

#include <ATen/Context.h>
#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/unfold_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include <cstring>

namespace stagecraft::testing {
namespace {

const c10::DispatchKeySet kFakeKeys(c10::DispatchKey::PrivateUse1);

bool is_fake(const at::Tensor& tensor) { return tensor.defined() && tensor.is_privateuseone(); }

at::Tensor host_view(const at::Tensor& tensor) {
  return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), at::dtype(tensor.scalar_type()));
}

/// Work runs on whichever thread waits for it, in the midst of anything.
template <typename Call>
void as_a_kernel(const Call& call) {
  const c10::impl::ExcludeDispatchKeyGuard plain(c10::autograd_dispatch_keyset_with_ADInplaceOrView |
                                                 c10::autocast_dispatch_keyset);
  call();
}

void wait_for(int queue) { FakeQueues::get().synchronise(*FakeQueues::get().record(queue)); }

c10::IValue map_tensors(const c10::IValue& value, const std::function<at::Tensor(const at::Tensor&)>& change) {
  if (value.isTensor()) return value.toTensor().defined() ? change(value.toTensor()) : value;
  if (!value.isList()) return value;
  c10::impl::GenericList list(value.toList().elementType());
  for (const c10::IValue& item : value.toListRef()) list.push_back(map_tensors(item, change));
  return list;
}

torch::jit::Stack on_host(torch::jit::Stack stack, const std::function<at::Tensor(const at::Tensor&)>& change) {
  for (c10::IValue& it : stack) it = map_tensors(it, [&](const at::Tensor& x) { return is_fake(x) ? change(x) : x; });
  return stack;
}

/// cuDNN's kernels load a BatchNorm's numbers, and a layer's bias, 16 bytes at a time without looking at the address.
bool needs_alignment(const c10::FunctionSchema& schema, const at::Tensor& tensor) {
  const auto is = [&](const char* name) { return schema.name().find(name) != std::string::npos; };
  return tensor.dim() == 1 && (is("batch_norm") || is("convolution") || is("addmm"));
}

/// An operator's call with its arguments, on the device that they are on.
class FakeCall {
 public:
  FakeCall(const c10::OperatorHandle& handle, torch::jit::Stack arguments)
      : handle_(handle), arguments_(std::move(arguments)) {
    for (const c10::IValue& argument : arguments_) {
      map_tensors(argument, [&](const at::Tensor& it) {
        if (is_fake(it) && !device_) device_ = it.device();
        TORCH_CHECK(it.device() == device_ || (it.is_cpu() && it.dim() == 0), handle.schema().name(),
                    " has tensors on several devices");
        TORCH_CHECK(!is_fake(it) || !needs_alignment(handle.schema(), it) ||
                        reinterpret_cast<std::uintptr_t>(it.data_ptr()) % 16 == 0,
                    handle.schema().name(), " has a tensor that is not aligned to 16 bytes");
        return it;
      });
    }
  }

  /// The results, which hold poison until the queued work has run.
  torch::jit::Stack launch() {
    const int queue = current_queue(*device_);
    const c10::FunctionSchema& schema = handle_.schema();
    const bool needs_data =
        handle_.hasTag(at::Tag::data_dependent_output) || handle_.hasTag(at::Tag::dynamic_output_shape);
    if (needs_data) {
      FakeQueues::get().launch(queue, {.name = schema.name(), .accesses = accesses()});
      wait_for(queue);
    }
    // A rehearsal on zeros tells the results' sizes. It also moves the generator on, as the launch would.
    torch::jit::Stack rehearsal = on_host(arguments_, [&](const at::Tensor& it) {
      const at::Tensor twin = at::empty_strided(it.sizes(), it.strides(), at::dtype(it.scalar_type()));
      const std::size_t bytes = twin.storage().nbytes();
      if (bytes > 0)
        needs_data ? std::memcpy(twin.data_ptr(), it.data_ptr(), bytes) : std::memset(twin.data_ptr(), 0, bytes);
      return twin;
    });
    if (const auto place = schema.argumentIndexWithName("generator")) {
      const at::Generator& generator = at::globalContext().defaultGenerator(*device_);
      arguments_[*place] = generator.clone();
      rehearsal[*place] = generator;
    }
    // A boxed call with several `out` arguments drops them before it returns them.
    const torch::jit::Stack kept = rehearsal;
    as_a_kernel([&] { handle_.callBoxed(rehearsal); });

    torch::jit::Stack results, fresh;
    for (std::size_t i = 0; i < rehearsal.size(); ++i) {
      const c10::AliasInfo* alias = schema.returns()[i].alias_info();
      fresh.push_back(alias != nullptr ? c10::IValue() : map_tensors(rehearsal[i], [&](const at::Tensor& it) {
        return at::empty_strided(it.sizes(), it.strides(), it.options().device(device_));
      }));
      results.push_back(alias != nullptr ? written_argument(*alias, rehearsal[i].toTensor()) : fresh.back());
    }
    Work work{.name = schema.name(), .accesses = accesses()};
    const auto views = on_host(fresh, [&](const at::Tensor& it) {
      work.accesses.push_back(access_to(it, true));
      return host_view(it);
    });
    work.run = [handle = handle_, given = on_host(arguments_, host_view), views] {
      as_a_kernel([&] {
        torch::jit::Stack stack = given;
        handle.callBoxed(stack);
        for (std::size_t i = 0; i < views.size(); ++i) {
          TORCH_CHECK(!views[i].isList(), "the stand-in has no lists of results");
          if (views[i].isTensor() && views[i].toTensor().defined()) views[i].toTensor().copy_(stack[i].toTensor());
        }
      });
    };
    FakeQueues::get().launch(queue, std::move(work));
    if (needs_data) wait_for(queue);
    return results;
  }

 private:
  c10::IValue written_argument(const c10::AliasInfo& alias, const at::Tensor& rehearsed) const {
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const c10::AliasInfo* own = handle_.schema().arguments()[i].alias_info();
      if (own == nullptr || *own != alias || !alias.isWrite()) continue;
      const at::Tensor& tensor = arguments_[i].toTensor();
      return tensor.sizes() == rehearsed.sizes() ? tensor : tensor.resize_(rehearsed.sizes());
    }
    TORCH_CHECK(false, "the stand-in lacks the view ", handle_.schema().name());
  }

  std::vector<Access> accesses() const {
    std::vector<Access> all;
    const auto training = handle_.schema().argumentIndexWithName("training");
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const c10::Argument& declared = handle_.schema().arguments()[i];
      // BatchNorm's schema does not tell that it writes.
      const bool writes = (declared.alias_info() != nullptr && declared.alias_info()->isWrite()) ||
                          (declared.name().starts_with("running_") && training && arguments_[*training].toBool());
      map_tensors(arguments_[i], [&](const at::Tensor& it) {
        if (is_fake(it)) all.push_back(access_to(it, writes));
        return it;
      });
    }
    return all;
  }

  c10::OperatorHandle handle_;
  torch::jit::Stack arguments_;
  std::optional<c10::Device> device_;
};

void queue_operator(const c10::OperatorHandle& handle, torch::jit::Stack* stack) {
  auto results = FakeCall(handle, torch::jit::pop(*stack, handle.schema().arguments().size())).launch();
  std::ranges::move(results, std::back_inserter(*stack));
}

/// Only a copy from pinned memory lets the host go on.
at::Tensor queue_copy(const at::Tensor& from, const at::Tensor& to, bool non_blocking) {
  TORCH_CHECK(!is_fake(from) || !is_fake(to) || from.device() == to.device(), "a copy between GPUs outside `adopt`");
  const int queue = current_queue(is_fake(to) ? to.device() : from.device());
  Work work{"a copy", [source = is_fake(from) ? host_view(from) : from, target = is_fake(to) ? host_view(to) : to] {
              as_a_kernel([&] { target.copy_(source); });
            }};
  if (is_fake(from)) work.accesses.push_back(access_to(from, false));
  if (is_fake(to)) work.accesses.push_back(access_to(to, true));
  FakeQueues::get().launch(queue, std::move(work));
  if (!is_fake(to) || !(is_fake(from) || (non_blocking && is_fake_pinned(from)))) wait_for(queue);
  return to;
}

at::Tensor fake_empty(c10::IntArrayRef sizes, std::optional<at::ScalarType> type, std::optional<c10::Layout>,
                      std::optional<c10::Device> device, std::optional<bool>, std::optional<c10::MemoryFormat> format) {
  const c10::DeviceGuard guard(*device);
  return at::detail::empty_generic(sizes, fake_allocator(), kFakeKeys, c10::dtype_or_default(type), format);
}

at::Tensor fake_empty_strided(c10::IntArrayRef sizes, c10::IntArrayRef strides, std::optional<at::ScalarType> type,
                              std::optional<c10::Layout>, std::optional<c10::Device> device, std::optional<bool>) {
  const c10::DeviceGuard guard(*device);
  return at::detail::empty_strided_generic(sizes, strides, fake_allocator(), kFakeKeys, c10::dtype_or_default(type));
}

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the dispatcher fixes the signature
const at::Tensor& fake_resize(const at::Tensor& tensor, c10::IntArrayRef sizes,
                              std::optional<c10::MemoryFormat> format) {
  if (tensor.sizes() == sizes) return tensor;
  TORCH_CHECK(tensor.numel() == 0, "the stand-in resizes only empty tensors");
  const at::Tensor grown = fake_empty(sizes, tensor.scalar_type(), {}, tensor.device(), {}, format);
  tensor.unsafeGetTensorImpl()->set_storage_keep_dtype(grown.storage());
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(grown.sizes(), grown.strides());
  return tensor;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

}  // namespace

Access access_to(const at::Tensor& tensor, bool writes) {
  if (tensor.numel() == 0) return {nullptr, 0, writes};
  return {tensor.data_ptr(), at::detail::computeStorageNbytes(tensor.sizes(), tensor.strides(), tensor.itemsize()),
          writes};
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&queue_operator>());
}

// Only layers, which cast by themselves, run in bfloat16 here.
TORCH_LIBRARY_IMPL(_, AutocastPrivateUse1, library) { library.fallback(torch::CppFunction::makeFallthrough()); }

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  library.impl("empty.memory_format", &fake_empty);
  library.impl("empty_strided", &fake_empty_strided);
  library.impl("resize_", &fake_resize);
  library.impl("_copy_from", &queue_copy);
  library.impl("as_strided", &at::native::as_strided_tensorimpl);
  library.impl("view", &at::native::view);
  library.impl("_reshape_alias", &at::native::_reshape_alias);
  library.impl("unfold", &at::native::unfold);
  for (const char* name : {"convolution", "convolution_backward"})
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<&queue_operator>());
}

}  // namespace stagecraft::testing

#include "core/engine/ops/aten_call.h"

#include <ATen/ScalarOps.h>
#include <ATen/autocast_mode.h>

#include <array>

#include <torch/version.h>
#include "core/base/error.h"
#include "core/base/indices.h"
#include "core/engine/model.h"
#include "core/engine/ops/scalar_call.h"
#include "core/engine/ops/tensors.h"

namespace stagecraft {
namespace {

c10::OperatorHandle find_operator(const Operation& operation) {
  constexpr std::array<std::string_view, 3> kOutsideEffects{"aten::from_file", "aten::save", "aten::_print"};
  if (contains(kOutsideEffects, operation.target)) {
    refuse("operator-uses-files", "{} cannot run: it reads or writes files, which a model may not do. Remove it.",
           describe(operation));
  }
  const bool standard = operation.target.starts_with("aten::") || operation.target.starts_with("prims::");
  const auto handle = c10::Dispatcher::singleton().findSchema({operation.target, operation.overload});
  if (!standard || !handle) {
    refuse("unknown-operator",
           "{} cannot run: LibTorch has no such operator. Write that module with PyTorch's own operators.",
           describe(operation));
  }
  return *handle;
}

c10::TypePtr without_optional(const c10::TypePtr& type) {
  return type->kind() == c10::TypeKind::OptionalType ? type->containedType(0) : type;
}

/// A Python number stands where the schema may want a tensor or a float.
c10::IValue coerce(c10::IValue value, const c10::Type& type) {
  if (type.kind() == c10::TypeKind::TensorType && value.isScalar())
    return at::native::wrapped_scalar_tensor(value.toScalar());
  if (type.kind() == c10::TypeKind::FloatType && value.isInt()) return static_cast<double>(value.toInt());
  if (type.kind() == c10::TypeKind::IntType && value.isBool()) return std::int64_t{value.toBool()};
  return value;
}

c10::IValue convert(const Argument& argument, const c10::TypePtr& declared, const Frame& frame, c10::Device device) {
  const c10::TypePtr type = without_optional(declared);
  const auto to_value = [&]<typename T>(const T& content) -> c10::IValue {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return {};
    } else if constexpr (std::is_same_v<T, Ref>) {
      return frame[content.id];
    } else if constexpr (std::is_same_v<T, std::complex<double>>) {
      return c10::complex<double>(content);
    } else if constexpr (std::is_same_v<T, DType>) {
      return scalar_type_of(content);
    } else if constexpr (std::is_same_v<T, ThisDevice>) {
      return device;
    } else if constexpr (std::is_same_v<T, StridedLayout>) {
      return at::kStrided;
    } else if constexpr (std::is_same_v<T, MemoryFormat>) {
      constexpr std::array kFormats{at::MemoryFormat::Contiguous, at::MemoryFormat::ChannelsLast,
                                    at::MemoryFormat::ChannelsLast3d, at::MemoryFormat::Preserve};
      return kFormats[static_cast<std::size_t>(content)];
    } else if constexpr (std::is_same_v<T, Argument::List>) {
      TORCH_CHECK(type->kind() == c10::TypeKind::ListType, "a list is given for ", type->str());
      c10::impl::GenericList list(type->containedType(0));
      for (const Argument& element : content) list.push_back(convert(element, type->containedType(0), frame, device));
      return list;
    } else {
      return content;
    }
  };
  return coerce(std::visit(to_value, argument.value), *type);
}

/// `kernel_size=2` stands for `[2, 2]`.
Argument spread(const Argument& argument, const c10::Argument& declared) {
  const bool single = argument.as<Argument::List>() == nullptr && argument.as<std::monostate>() == nullptr;
  if (!single || without_optional(declared.type())->kind() != c10::TypeKind::ListType) return argument;
  return {Argument::List(declared.N().value_or(1), argument)};
}

/// Autocast would hand an LSTM to oneDNN in bfloat16, which fails on processors without AVX-512. It would hand any
/// recurrent layer to cuDNN in float16, whose gradients underflow without loss scaling.
bool needs_float32(const c10::FunctionSchema& schema, c10::Device device) {
  return device.is_cpu() ? schema.name() == "aten::lstm" : schema.argumentIndexWithName("has_biases").has_value();
}

void call_in_float32(const c10::OperatorHandle& handle, torch::jit::Stack& stack) {
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
  const auto widened = [](const at::Tensor& it) { return it.is_floating_point() ? it.to(at::kFloat) : it; };
  for (c10::IValue& argument : stack) {
    if (argument.isTensor()) {
      argument = widened(argument.toTensor());
    } else if (argument.isTensorList()) {
      std::vector<at::Tensor> tensors = argument.toTensorVector();
      std::ranges::transform(tensors, tensors.begin(), widened);
      argument = tensors;
    }
  }
  handle.callBoxed(stack);
}

}  // namespace

AtenCall::AtenCall(const Operation& operation, c10::Device device)
    : handle_(find_operator(operation)),
      device_(device),
      needs_float32_(needs_float32(schema(), device)),
      results_(operation.results) {
  for (const NamedArgument& given : operation.arguments) {
    if (position_of(given.name) < 0) {
      refuse("unknown-argument",
             "{} cannot run: LibTorch's version of it has no argument '{}'. Export with PyTorch {}.{}.",
             describe(operation), given.name, TORCH_VERSION_MAJOR, TORCH_VERSION_MINOR);
    }
  }
  for (const c10::Argument& declared : schema().arguments()) {
    const Argument* given = operation.find(declared.name());
    if (given == nullptr) {
      if (!declared.default_value()) {
        reject("{} cannot run: its argument '{}' is missing. Export the model again.", describe(operation),
               declared.name());
      }
      constants_.push_back(*declared.default_value());
    } else if (reads_of({.arguments = {{declared.name(), *given}}}).empty()) {
      try {
        constants_.push_back(convert(spread(*given, declared), declared.type(), {}, device));
      } catch (const c10::Error& error) {
        reject("{} cannot run: {}. Export the model again.", describe(operation), message_of(error));
      }
    } else {
      computed_.push_back({count_of(constants_), spread(*given, declared), declared.type()});
      constants_.emplace_back();
    }
  }
}

torch::jit::Stack AtenCall::arguments(const Frame& frame) const {
  torch::jit::Stack stack = constants_;
  for (const Computed& it : computed_) stack[it.position] = convert(it.argument, it.type, frame, device_);
  return stack;
}

void AtenCall::call(torch::jit::Stack stack, Frame& frame) const {
  if (needs_float32_ && at::autocast::is_autocast_enabled(device_.type())) {
    call_in_float32(handle_, stack);
  } else {
    handle_.callBoxed(stack);
  }
  std::size_t count = 0;
  const auto put = [&](const c10::IValue& value) {
    if (count < results_.size() && results_[count] != kNoValue) frame[results_[count]] = value;
    ++count;
  };
  for (const c10::IValue& result : stack) {
    if (!result.isList()) put(result);
    if (result.isList()) std::ranges::for_each(result.toListRef(), put);
  }
  const auto wanted = results_.size() - std::ranges::count(results_, kNoValue);
  TORCH_CHECK(wanted == 0 || count == results_.size(), "it gave ", count, " results where the export has ",
              results_.size());
}

Aliasing aliasing_of(const Operation& operation) {
  if (operation.target.starts_with("stagecraft::")) return {};
  if (operation.target.starts_with("scalar::")) {
    make_scalar_call(operation);
    return {};
  }
  const AtenCall call(operation, c10::kCPU);
  Aliasing aliasing;
  for (const c10::Argument& argument : call.schema().arguments()) {
    const c10::AliasInfo* alias = argument.alias_info();
    if (alias == nullptr) continue;
    if (alias->isWrite() || (!alias->containedTypes().empty() && alias->containedTypes().front().isWrite())) {
      aliasing.written.push_back(argument.name());
    } else if (aliasing.viewed.empty()) {
      aliasing.viewed = argument.name();
    }
  }
  const std::string_view name = short_name(operation);
  if ((call.may_return_argument() && name.find("_norm") == std::string_view::npos) || name == "type_as") {
    aliasing.viewed = call.schema().arguments().front().name();
    aliasing.incidental = true;
  }
  return aliasing;
}

}  // namespace stagecraft

#include "core/model/pt2/pt2_origins.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/indices.h"
#include "core/model/batch/axes.h"

namespace stagecraft::pt2 {
namespace {

struct StackFrame {
  std::string_view file, line, function, code;

  bool shows(std::string_view text) const { return code.find(text) != std::string_view::npos; }
  bool is_in(std::string_view path) const { return file.find(path) != std::string_view::npos; }
  std::string place() const { return fmt::format("{}, line {}", file.substr(file.find_last_of("/\\") + 1), line); }
};

/// Removes the text up to and with `end`, and returns what stood before that.
std::string_view take_until(std::string_view& text, std::string_view end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), taken.size() + end.size()));
  return taken;
}

/// From Python's `File "model.py", line 8, in forward`, each followed by its code.
std::vector<StackFrame> frames_in(std::string_view trace) {
  std::vector<StackFrame> frames;
  for (take_until(trace, "File \""); !trace.empty();) {
    StackFrame& frame = frames.emplace_back();
    frame.file = take_until(trace, "\", line ");
    frame.line = take_until(trace, ", in ");
    frame.function = take_until(trace, "\n");
    frame.code = take_until(trace, "File \"");
  }
  return frames;
}

/// The `forward` of an autograd.Function is on the stack like a module's, but no module accounts for it.
bool has_frame_of_no_module(const std::vector<StackFrame>& frames, std::string_view modules) {
  int unexplained = 0;
  for (const StackFrame& frame : frames) {
    if (frame.function != "forward" || frame.is_in("/torch/") || frame.is_in("\\torch\\") || frame.is_in("<eval"))
      continue;
    unexplained += frame.shows(".forward(") && &frame != &frames.back() ? 0 : 1;
  }
  while (!modules.empty()) {
    const std::string_view entry = take_until(modules, ";");
    unexplained -= entry.substr(entry.rfind(',') + 1).starts_with("torch.nn.") ? 0 : 1;
  }
  return unexplained > 0;
}

/// An autograd.Function that does only this exists for the sake of its backward pass.
bool is_identity_or_step(const Operation& operation) {
  const std::string_view name = bare_name(operation);
  return contains(
             std::initializer_list<std::string_view>{"clone", "view_as", "alias", "detach", "round", "sign", "floor",
                                                     "ceil", "trunc", "gt", "ge", "lt", "le", "argmax", "bernoulli"},
             name) ||
         (name == "mul" && number_in(operation, "other") == 1.0);
}

bool has_custom_backward(const Operation& operation, const std::vector<StackFrame>& frames, std::string_view function,
                         std::string_view modules) {
  // The Functions in these files of Transformers and timm only save memory: their backward pass is the derivative.
  const auto is_derivative = [](const StackFrame& it) {
    return it.is_in("/modeling_bloom.py") || it.is_in("/activations_me.py");
  };
  if (!frames.empty() && is_derivative(frames.back())) return false;
  // This is what autograd makes of a Function that returns its argument.
  if (bare_name(operation) == "view_as" && operation.value_of("self") == operation.value_of("other")) return true;
  if (std::ranges::any_of(frames, [](const StackFrame& it) { return it.file.ends_with("autograd_function.py"); }))
    return true;
  const bool applies = std::ranges::any_of(frames, [](const StackFrame& it) { return it.shows(".apply("); });
  const bool was_view_as = function.starts_with("view_as");
  if (!has_frame_of_no_module(frames, modules)) return was_view_as && applies && bare_name(operation) == "view";
  return applies || was_view_as || frames.back().shows("ctx") || is_identity_or_step(operation);
}

}  // namespace

void read_origin(const Json& notes, Operation& operation) {
  const std::string function = notes.value("torch_fn", ""), trace = notes.value("stack_trace", "");
  if (operation.target == "aten::alias" && function.starts_with("detach")) operation.target = "aten::detach";
  const std::vector<StackFrame> frames = frames_in(trace);
  const auto checkpoint = std::ranges::find_if(frames, [](const StackFrame& it) {
    return it.file.ends_with("checkpoint.py") && it.function == "forward" && it.shows("run_function");
  });
  const auto branch = std::ranges::find_if(
      frames, [](const StackFrame& it) { return it.shows("if self.training") || it.shows("if not self.training"); });
  if (function.starts_with("wrap_with_set_grad_enabled")) {
    operation.doubt = Doubt::grad_mode;
  } else if (checkpoint != frames.end()) {
    operation.doubt = Doubt::reentrant_checkpoint;
    if (checkpoint != frames.begin()) operation.code = std::prev(checkpoint)->place();
  } else if (has_custom_backward(operation, frames, function, notes.value("nn_module_stack", ""))) {
    operation.doubt = Doubt::custom_backward;
    if (!frames.empty()) operation.code = frames.back().place();
  } else if (branch != frames.end()) {
    operation.doubt = Doubt::training_branch;
    operation.code = branch->place();
  }
}

}  // namespace stagecraft::pt2

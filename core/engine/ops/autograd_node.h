#pragma once

#include <torch/csrc/autograd/function.h>

#include <memory>
#include <type_traits>
#include <utility>

namespace stagecraft {

/// A node of autograd's graph, in the pointer that this LibTorch's edges hold: a shared one up to 2.11, and an
/// intrusive one in later versions.
template <typename Node, typename... Arguments>
auto make_autograd_node(Arguments&&... arguments) {
  if constexpr (std::is_base_of_v<c10::intrusive_ptr_target, Node>) {
    return c10::make_intrusive<Node>(std::forward<Arguments>(arguments)...);
  } else {
    return std::shared_ptr<Node>(new Node(std::forward<Arguments>(arguments)...), [](Node* it) { deleteNode(it); });
  }
}

}  // namespace stagecraft

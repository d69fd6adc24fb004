#pragma once

#include "kernels/fused.h"
#include "tests/device/fake_queues.h"

namespace stagecraft::testing {

/// Notes what a fused pass reads and writes.
struct FusedAccesses {
  using Tensors = std::initializer_list<kernels::Elements>;

  void add(std::int64_t count, Tensors read, Tensors written = {}) {
    for (const bool writes : {false, true}) {
      for (const kernels::Elements& it : writes ? written : read) {
        if (it) all.push_back({it.data, static_cast<std::size_t>(count) * (it.bf16 ? 2 : 4), writes});
      }
    }
  }
  static kernels::Elements words(const void* data) { return {const_cast<void*>(data)}; }

  void operator()(const kernels::Activate& it) {
    add(it.count, {it.input, it.factor, it.gradient}, {it.output, it.input_gradient, it.factor_gradient});
  }
  void operator()(const kernels::Drop& it) {
    add(it.draw.count, {it.input}, {it.output});
    add(2, {words(it.draw.stored_seed)});
  }
  void operator()(const kernels::NormaliseRows& it) {
    add(it.rows * it.columns, {it.input, it.residual}, {it.residual ? it.sum : kernels::Elements(), it.output});
    add(it.columns, {words(it.weight), words(it.bias)});
    add(2 * it.rows, {}, {words(it.moments)});
  }
  void operator()(const kernels::NormaliseRowsBack& it) {
    add(it.rows * it.columns, {it.sum, it.gradient, it.sum_gradient}, {it.input_gradient, it.residual_gradient});
    add(it.columns, {words(it.weight)});
    add(2 * it.rows, {words(it.moments)});
    add(std::int64_t{2} * it.parts * it.columns, {}, {words(it.partial_sums)});
  }
  void operator()(const kernels::Rotate& it) {
    const auto reach = [&](const kernels::HeadRows& rows) {
      return rows.start(it.samples - 1, it.heads - 1, it.tokens - 1) + std::int64_t{2} * it.half;
    };
    for (const kernels::HeadRows& rows : {it.input, it.cosines, it.sines}) add(reach(rows), {rows.elements});
    add(reach(it.output), {}, {it.output.elements});
  }
  void operator()(const kernels::ScaleChannels& it) {
    add(it.samples * it.pixels * it.channels, {it.input, it.gradient}, {it.output});
    add(it.samples * it.channels, {it.scale}, {it.scale_gradient});
  }
  void operator()(const kernels::CrossEntropyRows& it) {
    add(2 * it.rows, {words(it.targets)});
    add(1, {words(it.gradient)});
    if (it.gradient != nullptr) {
      add(it.rows * it.classes, {}, {it.logits});
      add(2 * it.rows, {words(it.log_sums)});
    } else {
      add(it.rows * it.classes, {it.logits});
      add(it.rows, {}, {words(it.losses)});
      add(2 * it.rows, {}, {words(it.log_sums)});
    }
  }

  std::vector<Access> all;
};

}  // namespace stagecraft::testing

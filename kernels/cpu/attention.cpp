#include "kernels/cpu/attention.h"

#include <cmath>
#include <limits>

#include "kernels/cpu/panels.h"
#include "kernels/cpu/row_routines.h"
#include "kernels/cpu/staging.h"

namespace stagecraft::kernels::cpu {
namespace {

constexpr Index kBlockQueries = 48;

/// One thread's work, a head at a time.
class HeadWorker {
 public:
  HeadWorker(const Cores& cores, const Attention& pass)
      : cores_(cores),
        routines_(*cores.routines),
        loops_(row_routines(routines_)),
        it_(pass),
        staging_(routines_, std::max<Index>({pass.keys, pass.size, pass.value_size})),
        width_(routines_.panel_width) {
    const Index back = pass.gradient.elements ? 1 : 0, most = std::max(pass.size, pass.value_size);
    const std::initializer_list<std::tuple<Rows<float>*, Index, Index>> parts{
        {&keys_, pass.keys, pass.size},
        {&values_, pass.keys, pass.value_size},
        {&key_panels_, round_up(pass.keys, width_), pass.size},
        {&queries_, kBlockQueries, pass.size},
        {&scores_, kBlockQueries, spread(pass.keys)},
        {&results_, kBlockQueries, most},
        {&value_panels_, back * round_up(pass.keys, width_), pass.value_size},
        {&gradients_, back * kBlockQueries, pass.value_size},
        {&score_gradients_, back * kBlockQueries, spread(pass.keys)},
        {&key_sums_, back * pass.keys, pass.size},
        {&value_sums_, back * pass.keys, pass.value_size}};
    Index floats = 0;
    for (const auto& [part, rows, columns] : parts) floats += rows * round_up(columns, 16);
    float* next = scratch(Buffer::left, floats);
    for (const auto& [part, rows, columns] : parts) {
      *part = {next, round_up(columns, 16)};
      next = (*part)[rows];
    }
  }

  void run(Index sample, Index head) {
    sample_ = sample;
    head_ = head;
    const bool goes_back = static_cast<bool>(it_.gradient.elements);
    read(it_.key, head / it_.group, {0, it_.keys}, it_.size, keys_);
    read(it_.value, head / it_.group, {0, it_.keys}, it_.value_size, values_);
    pack(keys_, it_.size, key_panels_.data);
    if (goes_back) {
      pack(values_, it_.value_size, value_panels_.data);
      for (const Rows<float>& sums : {key_sums_, value_sums_}) std::fill(sums.data, sums[it_.keys], 0.0F);
    }
    for_pieces({0, it_.queries}, kBlockQueries, kPackedTileRows, [&](Range block) {
      const Index seen = write_weights(block);
      goes_back ? go_back(block, seen) : go_forward(block, seen);
    });
    if (!goes_back) return;
    write(key_sums_, it_.key_gradient, {0, it_.keys}, it_.size);
    write(value_sums_, it_.value_gradient, {0, it_.keys}, it_.value_size);
  }

 private:
  void read(const HeadRows& from, Index head, Range tokens, Index size, Rows<float> to) const {
    for (Index i = 0; i < tokens.size(); ++i)
      routines_.copy({staging_.read(from.elements, from.start(sample_, head, tokens.begin + i), size, 0)}, {to[i]}, 1,
                     size);
  }

  void write(Rows<float> from, const HeadRows& to, Range tokens, Index size) const {
    for (Index i = 0; i < tokens.size(); ++i)
      staging_.write(to.elements, to.start(sample_, head_, tokens.begin + i), size, from[i]);
  }

  void pack(Rows<float> rows, int size, float* packed) const {
    const Panels panels{size, static_cast<int>(it_.keys), width_};
    for (int panel = 0; panel < panels.count(); ++panel)
      panels.pack(cores_, panel, rows.data, 1, rows.stride, packed + panel * panels.panel_floats());
  }

  MatrixProduct product(Rows<float> a, Rows<float> b, Rows<float> c, Index rows, Index columns, Index depth) const {
    return {.rows = static_cast<int>(rows),
            .columns = static_cast<int>(columns),
            .depth = static_cast<int>(depth),
            .a = {a.data, a.stride},
            .b = {b.data, b.stride},
            .b_panel = width_,
            .c = c,
            .tile_rows = kPackedTileRows,
            .tile_columns = width_};
  }

  /// c = a b', for a `b` that is packed.
  void multiply_by_panels(Rows<float> a, float* panels, Rows<float> c, Index rows, Index seen, Index size) const {
    MatrixProduct it = product(a, {panels, width_}, c, rows, seen, size);
    it.b_panel = size * width_;
    routines_.multiply(it);
  }

  /// c += a' b
  void add_transposed(Rows<float> a, Rows<float> b, Rows<float> c, Index seen, Index size, Index queries) const {
    MatrixProduct it = product(a, b, c, seen, size, queries);
    it.a_transposed = it.add = true;
    routines_.multiply(it);
  }

  const std::uint8_t* allowed_for(Index query) const {
    return static_cast<const std::uint8_t*>(it_.mask.elements.data) + it_.mask.start(sample_, head_, query);
  }

  /// Later keys than so many are hidden from the whole block.
  Index keys_seen(Range block) const {
    if (it_.causal) return std::min(it_.keys, block.end);
    if (!it_.mask_is_boolean) return it_.keys;
    Index seen = 1;
    for (Index query = block.end - 1; query >= block.begin; --query) {
      const std::uint8_t* allowed = allowed_for(query);
      Index end = it_.keys;
      while (end > seen && allowed[end - 1] == 0) --end;
      seen = end;
    }
    return seen;
  }

  /// Leaves the softmax in `scores_`, and returns its columns.
  Index write_weights(Range block) const {
    constexpr float kHidden = -std::numeric_limits<float>::infinity();
    const Index seen = keys_seen(block);
    read(it_.query, head_, block, it_.size, queries_);
    multiply_by_panels(queries_, key_panels_.data, scores_, block.size(), seen, it_.size);
    for (Index query = block.begin; query < block.end; ++query) {
      float* row = scores_[query - block.begin];
      loops_.scale(row, it_.scale, 0, row, seen);
      if (it_.causal) std::fill(row + std::min(query + 1, seen), row + seen, kHidden);
      if (it_.mask_is_boolean) {
        loops_.forbid(allowed_for(query), row, seen);
      } else if (it_.mask.elements) {
        loops_.add(row, staging_.read(it_.mask.elements, it_.mask.start(sample_, head_, query), seen, 0), row, seen);
      }
      const float highest = loops_.highest(row, seen);
      const float sum = loops_.exponentiate(row, highest == kHidden ? 0 : highest, row, seen);
      loops_.scale(row, sum == 0 ? 0 : 1 / sum, 0, row, seen);
    }
    return seen;
  }

  const float* dropout_mask(Index query, Index seen) const {
    const Index row = (sample_ * it_.mask_heads + it_.first_head + head_) * it_.queries + query;
    loops_.draw_mask(it_.seed, row * it_.keys, it_.dropout, 1 / (1 - it_.dropout), staging_.slot(1), seen);
    return staging_.slot(1);
  }

  void go_forward(Range block, Index seen) const {
    for (Index i = 0; it_.dropout > 0 && i < block.size(); ++i)
      loops_.multiply(scores_[i], dropout_mask(block.begin + i, seen), scores_[i], seen);
    routines_.multiply(product(scores_, values_, results_, block.size(), it_.value_size, seen));
    write(results_, it_.output, block, it_.value_size);
  }

  void go_back(Range block, Index seen) const {
    read(it_.gradient, head_, block, it_.value_size, gradients_);
    multiply_by_panels(gradients_, value_panels_.data, score_gradients_, block.size(), seen, it_.value_size);
    for (Index i = 0; i < block.size(); ++i) {
      float *weights = scores_[i], *gradient = score_gradients_[i];
      const float* mask = it_.dropout > 0 ? dropout_mask(block.begin + i, seen) : nullptr;
      if (mask != nullptr) loops_.multiply(gradient, mask, gradient, seen);
      loops_.softmax_gradient(weights, gradient, loops_.dot(weights, gradient, seen), it_.scale, gradient, seen);
      if (mask != nullptr) loops_.multiply(weights, mask, weights, seen);
    }
    add_transposed(scores_, gradients_, value_sums_, seen, it_.value_size, block.size());
    add_transposed(score_gradients_, queries_, key_sums_, seen, it_.size, block.size());
    routines_.multiply(product(score_gradients_, keys_, results_, block.size(), it_.size, seen));
    write(results_, it_.query_gradient, block, it_.size);
  }

  const Cores& cores_;
  const Routines& routines_;
  const RowRoutines& loops_;
  const Attention& it_;
  Staging staging_;
  int width_;
  Index sample_ = 0, head_ = 0;
  Rows<float> keys_, values_, key_panels_, value_panels_, key_sums_, value_sums_;  ///< of the head
  Rows<float> queries_, scores_, results_, gradients_, score_gradients_;           ///< of a block of queries
};

}  // namespace

void run(const Cores& cores, const Attention& attention) {
  share_out(cores, attention.samples * attention.heads, 1, [&](Range heads) {
    HeadWorker worker(cores, attention);
    for (Index i = heads.begin; i < heads.end; ++i) worker.run(i / attention.heads, i % attention.heads);
  });
}

}  // namespace stagecraft::kernels::cpu

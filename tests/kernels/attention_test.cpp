#include "kernels/cpu/attention.h"

#include <numeric>
#include "tests/kernels/fused_problems.h"

namespace stagecraft::kernels::cpu {
namespace {

using Operand = reference::FusedProblem::Tensor;

enum class Hiding { nothing, causal, boolean, additive };

/// Tensors are samples by heads by tokens. A boolean mask hides the last keys, and all from the third query.
class AttentionProblem {
 public:
  AttentionProblem(const Attention& sizes, Hiding hiding, bool bf16) : it_(sizes), hiding_(hiding) {
    const Index heads = it_.samples * it_.heads;
    query_ = problem_.given(heads * it_.queries * it_.size, bf16);
    key_ = problem_.given(heads / it_.group * it_.keys * it_.size, bf16);
    value_ = problem_.given(heads / it_.group * it_.keys * it_.value_size, bf16);
    gradient_ = problem_.given(heads * it_.queries * it_.value_size, bf16);
    mask_ = problem_.given(hiding == Hiding::additive ? it_.queries * it_.keys : 0, false, 2);
    for (Index i = 0; i < it_.queries * it_.keys; ++i)
      allowed_.push_back(i / it_.keys != 2 && i % it_.keys <= it_.keys * 2 / 3 && i % 5 != 1 ? 1 : 0);
    results_ = {Doubles(gradient_.values.size()), Doubles(query_.values.size()), Doubles(heads * it_.keys * it_.size),
                Doubles(heads * it_.keys * it_.value_size)};
    for (Index row = 0; row < heads * it_.queries; ++row) add_query(row);
    for (const Doubles& result : results_) wanted_.push_back(problem_.wanted(result, bf16));
  }

  void check(const Cores& cores) {
    std::vector<float> memory = problem_.memory;
    const auto rows = [&](const Operand& tensor, Index heads, Index tokens, Index size) {
      return HeadRows{tensor.in(memory.data()), heads * tokens * size, tokens * size, size};
    };
    Attention pass = it_;
    pass.causal = hiding_ == Hiding::causal;
    pass.mask_is_boolean = hiding_ == Hiding::boolean;
    pass.mask = {pass.mask_is_boolean ? Elements{allowed_.data()} : mask_.in(memory.data()), 0, 0, it_.keys};
    pass.query = rows(query_, it_.heads, it_.queries, it_.size);
    pass.key = rows(key_, it_.heads / it_.group, it_.keys, it_.size);
    pass.value = rows(value_, it_.heads / it_.group, it_.keys, it_.value_size);
    pass.output = rows(wanted_[0], it_.heads, it_.queries, it_.value_size);
    run(cores, pass);
    pass.gradient = rows(gradient_, it_.heads, it_.queries, it_.value_size);
    pass.query_gradient = rows(wanted_[1], it_.heads, it_.queries, it_.size);
    pass.key_gradient = rows(wanted_[2], it_.heads, it_.keys, it_.size);
    pass.value_gradient = rows(wanted_[3], it_.heads, it_.keys, it_.value_size);
    run(cores, pass);
    problem_.check(memory);
  }

 private:
  using Doubles = std::vector<double>;

  void add_query(Index row) {
    const Index head = row / it_.queries, query = row % it_.queries, first_key = head / it_.group * it_.keys;
    const Index drawn = (head / it_.heads * it_.mask_heads + it_.first_head + head % it_.heads) * it_.queries + query;
    const auto dot = [](const Operand& a, Index i, const Operand& b, Index j, Index size) {
      return std::inner_product(&a.values[i * size], &a.values[i * size] + size, &b.values[j * size], 0.0);
    };
    Doubles weights(it_.keys), kept(it_.keys), slopes(it_.keys);
    double sum = 1e-300, level = 0;
    for (Index k = 0; k < it_.keys; ++k) {
      const Index place = query * it_.keys + k;
      const bool hidden =
          (hiding_ == Hiding::causal && k > query) || (hiding_ == Hiding::boolean && allowed_[place] == 0);
      const double score = it_.scale * dot(query_, row, key_, first_key + k, it_.size) +
                           (hiding_ == Hiding::additive ? mask_[place] : 0);
      sum += weights[k] = hidden ? 0 : std::exp(score);
      kept[k] = is_dropped(it_.seed, drawn * it_.keys + k, it_.dropout) ? 0 : 1 / (1 - double{it_.dropout});
      slopes[k] = kept[k] * dot(gradient_, row, value_, first_key + k, it_.value_size);
    }
    for (Index k = 0; k < it_.keys; ++k) level += (weights[k] /= sum) * slopes[k];
    for (Index k = 0; k < it_.keys; ++k) {
      for (Index i = 0, size = it_.value_size; i < size; ++i) {
        results_[0][row * size + i] += weights[k] * kept[k] * value_[(first_key + k) * size + i];
        results_[3][(head * it_.keys + k) * size + i] += weights[k] * kept[k] * gradient_[row * size + i];
      }
      const double slope = it_.scale * weights[k] * (slopes[k] - level);
      for (Index i = 0, size = it_.size; i < size; ++i) {
        results_[1][row * size + i] += slope * key_[(first_key + k) * size + i];
        results_[2][(head * it_.keys + k) * size + i] += slope * query_[row * size + i];
      }
    }
  }

  Attention it_;
  Hiding hiding_;
  reference::FusedProblem problem_{"attention"};
  Operand query_, key_, value_, gradient_, mask_;
  std::vector<std::uint8_t> allowed_;
  std::array<Doubles, 4> results_;  ///< the output, and the three gradients
  std::vector<Operand> wanted_;
};

TEST(Attention, MatchesFloat64) {
  const std::array sizes{Attention{1, 1, 3, 5, 1, 2, 3, 0.7F}, Attention{2, 4, 53, 70, 2, 19, 8, 0.5F},
                         Attention{1, 2, 100, 37, 1, 64, 72, 0.3F}, Attention{1, 1, 7, 300, 1, 5, 5, 1}};
  int turn = 0;
  for (Attention it : sizes) {
    for (const Hiding hiding : {Hiding::nothing, Hiding::causal, Hiding::boolean, Hiding::additive}) {
      it.dropout = ++turn % 3 == 0 ? 0 : 0.25F;
      it.seed = turn;
      it.first_head = turn % 2;
      it.mask_heads = it.heads + it.first_head;
      AttentionProblem problem(it, hiding, turn % 5 == 0);
      for (const Routines& routines : supported_routines()) {
        SCOPED_TRACE(::testing::Message() << routines.name << ", case " << turn);
        problem.check({1 + turn % 3, &routines});
      }
    }
  }
}

}  // namespace
}  // namespace stagecraft::kernels::cpu

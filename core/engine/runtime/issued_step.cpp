#include "core/engine/runtime/issued_step.h"

#include <fmt/format.h>

#include <set>

namespace stagecraft {

std::int64_t IssuedStep::progress() const {
  return std::ranges::count_if(parts, [](const Part& it) { return it.end->reached(); });
}

std::string IssuedStep::who_waits(const Program& program) const {
  std::string lines;
  std::set<int> told;
  for (const Part& it : parts) {
    if (!it.ran || it.end->reached() || !told.insert(program.instructions[it.instruction].lane).second) continue;
    lines += fmt::format("\n  the {} {} on the GPU", describe(program, it.instruction),
                         it.start->reached() ? "has not ended" : "waits for another lane");
  }
  return lines;
}

std::vector<Span> IssuedStep::spans(const Program& program, double clock_offset) const {
  std::vector<Span> spans;
  for (const Part& part : parts) {
    const Instruction& it = program.instructions[part.instruction];
    // A GPU's clock is set anew now and then, which may fall between the two.
    const double start = part.start->seconds(), end = std::max(start, part.end->seconds());
    spans.push_back({it.lane, it.action, it.stage, it.micro_batch, it.bucket, input.step + 1, start + clock_offset,
                     end + clock_offset, part.layer_stream});
  }
  return spans;
}

}  // namespace stagecraft

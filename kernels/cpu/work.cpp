#include "kernels/cpu/work.h"

#include <omp.h>
#include <array>
#include <exception>
#include <memory>

namespace stagecraft::kernels::cpu {
namespace {

Range share_of(Index count, Index unit, int part, int parts) {
  const Index units = pieces_of(count, unit);
  return {std::min(count, units * part / parts * unit), std::min(count, units * (part + 1) / parts * unit)};
}

int parts_for(int threads, Index pieces) { return static_cast<int>(std::clamp<Index>(pieces, 1, threads)); }

}  // namespace

void in_parallel(int parts, const std::function<void(int)>& work) {
  if (parts == 1) return work(0);
  std::vector<std::exception_ptr> errors(parts);
#pragma omp parallel for schedule(static, 1)
  for (int part = 0; part < parts; ++part) {
    try {
      work(part);
    } catch (...) {
      errors[part] = std::current_exception();
    }
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void keep_to_one_thread() { omp_set_num_threads(1); }

void share_out(const Cores& cores, Index count, Index unit, const std::function<void(Range)>& work) {
  const int parts = parts_for(cores.threads, pieces_of(count, unit));
  in_parallel(parts, [&](int part) { work(share_of(count, unit, part, parts)); });
}

void share_out(const Cores& cores, Index rows, Index fewest_rows, Index columns, Index unit,
               const std::function<void(Range, Range)>& work) {
  int down = parts_for(cores.threads, rows / fewest_rows);
  while (cores.threads % down != 0) --down;
  const int across = parts_for(cores.threads / down, pieces_of(columns, unit));
  down = parts_for(cores.threads / across, rows);
  in_parallel(down * across, [&](int part) {
    work(share_of(rows, 1, part / across, down), share_of(columns, unit, part % across, across));
  });
}

void share_out_sum(const Cores& cores, Index count, float* sum, Index floats,
                   const std::function<void(Range, float*)>& work) {
  const int parts = parts_for(cores.threads, count);
  if (parts == 1) return work({0, count}, sum);
  const Rows<float> others{scratch(Buffer::sums, (parts - 1) * spread(floats)), spread(floats)};
  in_parallel(parts, [&](int part) {
    if (part > 0) std::fill_n(others[part - 1], floats, 0.0F);
    work(share_of(count, 1, part, parts), part > 0 ? others[part - 1] : sum);
  });
  share_out(cores, floats, 4096, [&](Range range) {
    cores.routines->add({others.data + range.begin, others.stride}, {sum + range.begin, 0}, parts - 1, range.size());
  });
}

float* scratch(Buffer buffer, Index floats) {
  struct alignas(64) Line {
    std::array<float, 16> floats;
  };
  thread_local std::array<std::vector<Line>, static_cast<std::size_t>(Buffer::sums) + 1> buffers;
  std::vector<Line>& lines = buffers[static_cast<std::size_t>(buffer)];
  const auto needed = static_cast<std::size_t>(pieces_of(floats, 16));
#ifdef __SANITIZE_ADDRESS__
  lines = std::vector<Line>();  // so that an earlier, larger request hides no overrun
#endif
  if (lines.size() < needed) lines = std::vector<Line>(needed);
  return reinterpret_cast<float*>(lines.data());
}

}  // namespace stagecraft::kernels::cpu

#include "core/engine/ops/divisions.h"

namespace stagecraft {

Division with_length(Division division, const Frame& frame) {
  if (division.length != kNoValue) division.units = division.size = frame[division.length].toInt();
  return division;
}

at::Tensor own_runs(const at::Tensor& whole, const Division& division) {
  TORCH_CHECK(whole.size(division.axis) == division.size, "an axis that is split has the size ",
              whole.size(division.axis), ", and not ", division.size);
  return whole.unflatten(division.axis, {division.outer, division.size / division.outer})
      .narrow(division.axis + 1, division.start_of(division.rank), division.run_of(division.rank));
}

at::Tensor own_part(const at::Tensor& whole, const Division& division) {
  return own_runs(whole, division).flatten(division.axis, division.axis + 1);
}

}  // namespace stagecraft

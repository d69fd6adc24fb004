#pragma once

#include <optional>
#include <vector>
#include "core/base/diagnostic.h"
#include "core/plan/plan.h"
#include "core/plan/profile.h"

namespace stagecraft {

/// Of a `Trust::text()`.
inline constexpr const char* kTrustCode = "trust";

/// How far an estimate of a plan can be trusted.
struct Trust {
  double error = 0;  ///< the mean, on published steps of its kind
  Diagnostic kind;
  std::vector<Diagnostic> outside;  ///< how the plan differs from all that was calibrated

  /// One sentence or two, with all that.
  Diagnostic text() const;
};

/// Nothing if the profile was measured.
std::optional<Trust> trust_in(const Profile& profile, const Plan& plan);

}  // namespace stagecraft

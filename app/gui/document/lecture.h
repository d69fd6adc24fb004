#pragma once

#include <QStringList>

namespace stagecraft::gui {

/// What the editor keeps in view for a lesson.
struct Lecture {
  QStringList settings;  ///< the keys of those that may be changed
  QStringList views;     ///< beside the graph and the timeline: "stages", "cuts", "devices" or "inspector"

  bool operator==(const Lecture&) const = default;
};

}  // namespace stagecraft::gui

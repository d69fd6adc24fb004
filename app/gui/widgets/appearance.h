#pragma once

namespace stagecraft::gui {

/// Gives the application the preferred theme, text size and language. Widgets read these when they are made, so the
/// window makes its pages anew afterwards.
void apply_appearance();
/// By how much that has enlarged the text.
double text_scale();

}  // namespace stagecraft::gui

#pragma once

#include <QWidget>
#include <functional>
#include "app/gui/lessons/course.h"

namespace stagecraft::gui {

/// All lessons and which of them are done, for the welcome page.
QWidget* make_lesson_list(Course& course, const std::function<void(int)>& open);

}  // namespace stagecraft::gui

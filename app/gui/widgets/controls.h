#pragma once

#include <QFont>
#include <QIcon>
#include <QString>

class QAbstractButton;
class QAction;
class QPushButton;
class QToolButton;

namespace stagecraft::gui {

/// resources/icons/NAME.svg, sharp at any scale. `ink` is the colour of its lines; by default, the text's.
QIcon make_icon(const QString& name, QColor ink = {});
/// Has the action's text, icon and state, and shares its object name.
QPushButton* make_button(QAction* action);
/// Three dots. `name` is its tooltip.
QToolButton* make_more_button(const QString& name);
/// Marks the one thing to do next.
void make_primary(QAbstractButton* button);

QFont fixed_font(double points);
inline bool is_enter(int key) { return key == Qt::Key_Return || key == Qt::Key_Enter; }

/// "Save (Ctrl+S)", or the text alone for an action without a shortcut.
QString with_shortcut(const QString& text, const QAction& action);
/// With ~ for the home folder.
QString short_path(const QString& path);
/// For a button or a menu, which would take & for a shortcut.
inline QString without_mnemonic(QString text) { return text.replace('&', "&&"); }

}  // namespace stagecraft::gui

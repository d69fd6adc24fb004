#pragma once

#include <QList>
#include <QStringList>
#include <functional>

#include "core/settings/table.h"

namespace stagecraft::gui {

// The core's messages and settings in the window's words and language.

/// Settings are named by the labels of their fields.
QString message_text(const Diagnostic& diagnostic);
QString message_of(const std::exception& error);

QString label_of(const Setting& setting);
QString help_of(const Setting& setting);
QString blank_of(const Setting& setting);
/// For each of its words.
QStringList choice_labels(const Setting& setting);

/// As it is typed in a field, whatever the language: 0.05, 5e-4, and lists with commas.
QString field_text(const Setting& setting, const SettingValue& value);
/// Empty text is the default. Throws InputError.
SettingValue read_field(const Setting& setting, const QString& text);

/// A button's text and work.
struct Offer {
  QString text;
  std::function<void()> act;
};

/// One for each of the diagnostic's fixes.
QList<Offer> offers_for(const Diagnostic& diagnostic, const std::function<void(const Change&)>& apply);

/// One for each field that it names without a fix.
QList<Offer> field_offers(const Diagnostic& diagnostic, const std::function<void(const Setting&)>& show);

}  // namespace stagecraft::gui

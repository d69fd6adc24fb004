#pragma once

#include <QLocale>
#include <QRegularExpression>
#include <QStringList>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/base/numbers.h"

namespace stagecraft::gui {

// Values as they are typed on the command line, whatever the language: 0.05, 5e-4, and lists with commas or spaces.

inline QString field_text(const std::string& text) { return QString::fromStdString(text); }
inline QString field_text(double number) {
  const bool plain = std::abs(number) >= 1e-4 && std::abs(number) < 1e6;
  return QString::number(number, plain ? 'f' : 'g', QLocale::FloatingPointShortest);
}
QString field_text(std::integral auto number) { return QString::number(number); }

template <typename T>
QString field_text(const std::optional<T>& value) {
  return value ? field_text(*value) : QString();
}

template <typename T>
QString field_text(const std::vector<T>& values) {
  QStringList texts;
  for (const T& value : values) texts << field_text(value);
  return texts.join(", ");
}

// Each returns false for text that is no such value.

inline bool read_field(const QString& text, std::string& value) {
  value = text.toStdString();
  return true;
}

/// Full-width digits, which Chinese input methods type, count as digits. "0,05" and "1,000" are refused.
template <typename Number>
  requires std::is_arithmetic_v<Number>
bool read_field(const QString& text, Number& value) {
  const QString plain = text.normalized(QString::NormalizationForm_KC).replace(u'。', u'.');
  const auto number = read_number<Number>(plain.toStdString());
  if (number) value = *number;
  return number.has_value();
}

template <typename T>
bool read_field(const QString& text, std::optional<T>& value) {
  return read_field(text, value.emplace());
}

template <typename T>
bool read_field(const QString& text, std::vector<T>& values) {
  static const QRegularExpression kBetween(R"([\s,，]+)");
  return std::ranges::all_of(text.split(kBetween, Qt::SkipEmptyParts),
                             [&](const QString& part) { return read_field(part, values.emplace_back()); });
}

}  // namespace stagecraft::gui

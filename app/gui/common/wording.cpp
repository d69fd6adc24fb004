#include "app/gui/common/wording.h"

#include <QCoreApplication>
#include <QLocale>
#include <QRegularExpression>
#include <cmath>

#include "core/base/units.h"
#include "core/settings/values.h"

namespace stagecraft::gui {
namespace {

class Mentions {
  Q_DECLARE_TR_FUNCTIONS(Mentions)

 public:
  /// "Loss: Mean squared error"
  static QString with_value(const Setting& setting, const std::string& value) {
    const Words& words = setting.allowed_words();
    const auto word = std::ranges::find(words, value);
    const QString shown = setting.field.kind == SettingField::Kind::flag ? (value == "on" ? tr("on") : tr("off"))
                          : word != words.end() ? choice_labels(setting).at(word - words.begin())
                                                : QString::fromStdString(value);
    return tr("%1: %2").arg(label_of(setting), shown);
  }

  static std::string quoted(Mention mention) {
    if (mention.name.starts_with("no-")) mention = {mention.name.substr(3), "off"};
    const Setting* setting = find_setting(mention.name);
    if (setting == nullptr) return option_text(mention);
    return tr("“%1”").arg(mention.value ? with_value(*setting, *mention.value) : label_of(*setting)).toStdString();
  }
};

/// Nobody means 40 bytes.
QString with_unit(const Setting& setting, const QString& text) {
  constexpr double kFewestBytes = 10'000;
  const double number = text.toDouble();
  if (number <= 0 || number >= kFewestBytes) return text;
  if (setting.unit == Unit::bytes_per_second) refuse_bare_rate(text.toStdString());
  return setting.unit == Unit::bytes ? text + " GiB" : text;
}

QString table_text(const char* english) { return QCoreApplication::translate("Settings", english); }

}  // namespace

QString message_text(const Diagnostic& diagnostic) {
  const auto translate = [](const std::string& pattern) {
    return QCoreApplication::translate("Messages", pattern.c_str()).toStdString();
  };
  return QString::fromStdString(worded(diagnostic, {translate, Mentions::quoted}));
}

QString message_of(const std::exception& error) { return message_text(diagnostic_of(error)); }

QString label_of(const Setting& setting) { return table_text(setting.label); }
QString help_of(const Setting& setting) { return table_text(setting.help); }
QString blank_of(const Setting& setting) { return table_text(setting.blank); }

QStringList choice_labels(const Setting& setting) {
  QStringList labels = table_text(setting.choices).split('|', Qt::SkipEmptyParts);
  const Words& words = setting.allowed_words();
  for (auto index = labels.size(); index < std::ssize(words); ++index) labels << QString::fromUtf8(words[index]);
  return labels;
}

QString field_text(const Setting& setting, const SettingValue& value) {
  QStringList parts;
  if (value.is_array()) {
    for (const SettingValue& element : value) parts << field_text(setting, element);
  } else if (value.is_number() && (setting.unit == Unit::bytes || setting.unit == Unit::bytes_per_second)) {
    parts << QString::fromStdString(format_bytes(value)) + (setting.unit == Unit::bytes ? "" : "/s");
  } else if (value.is_number_float()) {
    const double size = std::abs(value.get<double>());
    parts << QString::number(value.get<double>(), size >= 1e-4 && size < 1e6 ? 'f' : 'g',
                             QLocale::FloatingPointShortest);
  } else {
    for (const std::string& text : texts_of(setting, value)) parts << QString::fromStdString(text);
  }
  return parts.join(", ");
}

SettingValue read_field(const Setting& setting, const QString& text) {
  // Chinese input methods type full-width digits and stops.
  const bool is_text = setting.field.kind == SettingField::Kind::text;
  const QString plain = is_text ? text : text.normalized(QString::NormalizationForm_KC).replace(u'。', u'.');
  static const QRegularExpression kBetween(R"([\s,;，、]+)");
  QStringList parts = setting.field.depth > 0 ? plain.split(kBetween) : QStringList(plain.trimmed());
  parts.removeAll(QString());
  if (!is_text && !parts.isEmpty()) parts = {parts.join(',')};
  if (parts.size() == 1) parts = {with_unit(setting, parts.front())};
  std::vector<std::string> texts;
  for (const QString& part : parts) texts.push_back(part.toStdString());
  return read_texts(setting, texts);
}

QList<Offer> offers_for(const Diagnostic& diagnostic, const std::function<void(const Change&)>& apply) {
  QList<Offer> offers;
  for (const auto& [name, value] : fixes_in(diagnostic)) {
    const Setting* setting = find_setting(name);
    if (setting == nullptr) continue;
    offers.append({Mentions::with_value(*setting, *value),
                   [apply, change = Change{setting, read_texts(*setting, {*value})}] { apply(change); }});
  }
  return offers;
}

QList<Offer> field_offers(const Diagnostic& diagnostic, const std::function<void(const Setting&)>& show) {
  constexpr int kMost = 3;
  QList<Offer> offers;
  std::vector<const Setting*> named;
  for (const auto& [name, value] : mentions_in(diagnostic)) {
    const Setting* setting = find_setting(name);
    if (setting == nullptr || std::ranges::count(named, setting) > 0) continue;
    named.push_back(setting);
    if (!value && setting->group != Group::stages)
      offers.append({Mentions::tr("Change “%1”").arg(label_of(*setting)), [show, setting] { show(*setting); }});
  }
  return offers.mid(0, kMost);
}

}  // namespace stagecraft::gui

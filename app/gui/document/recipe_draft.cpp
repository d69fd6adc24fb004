#include "app/gui/document/recipe_draft.h"

#include <QFileInfo>

#include "core/data/store/catalogue.h"
#include "core/planner/edits.h"
#include "core/settings/values.h"

namespace stagecraft::gui {
namespace {

bool is_on_page(const Setting& setting) { return setting.group >= Group::data; }

SettingValue page_values(const Settings& settings) {
  SettingValue values;
  for (const Setting& setting : all_settings()) {
    if (is_on_page(setting)) values.push_back(setting.field.get(settings));
  }
  return values;
}

}  // namespace

RecipeDraft::RecipeDraft(Document& document, QObject* parent) : QObject(parent), document_(document) {
  connect(&document, &Document::changed, this, &RecipeDraft::follow_document);
  connect(&document, &Document::opened, this, &RecipeDraft::revert);
  connect(&document, &Document::refused, this, [this](const Diagnostic& cause) {
    if (sent_) refusal_ = cause;
  });
  follow_document();
}

void RecipeDraft::follow_document() {
  if (!document_.settled() || (document_.snapshot() != document_.committed())) return;
  const SettingValue before = page_values(std::exchange(in_use_, document_.request())), now = page_values(in_use_);
  const auto sent = std::exchange(sent_, std::nullopt);
  if (now != before && (!sent || now != *sent)) return revert();
  if (sent) emit changed();
}

void RecipeDraft::change(const Change& change) {
  typos_.remove(change.setting);
  refusal_ = {};
  change.setting->field.set(draft_, change.value);
  const std::string& data = draft_.recipe.data;
  const NamedData* named = find_named_data(data);
  try {
    check_recipe(draft_.recipe);
    check_ranges(draft_.options);
    if (named != nullptr && !named->ready() && !QFileInfo::exists(QString::fromStdString(data))) {
      refusal_ = plain_text(tr("%1 has not been downloaded yet.").arg(QString::fromStdString(data)).toStdString());
    } else if (document_.snapshot() &&
               (!is_on_page(*change.setting) || page_values(draft_) != page_values(document_.request()))) {
      sent_ = page_values(draft_);
      document_.edit(tr("Change %1").arg(label_of(*change.setting)), [&](Settings& next) {
        for (const Setting& setting : all_settings()) {
          if (is_on_page(setting)) setting.field.set(next, setting.field.get(draft_));
        }
        edit_setting(next, change);  // a fix may be for another page
      });
    }
  } catch (const InputError& error) {
    refusal_ = error.diagnostic();
  }
  emit changed();
}

void RecipeDraft::refuse(const Setting& setting, const QString& why) {
  typos_[&setting] = why;
  emit changed();
}

void RecipeDraft::revert() {
  draft_ = in_use_;
  refusal_ = {};
  typos_.clear();
  emit changed();
}

QString RecipeDraft::problem() const {
  if (!typos_.isEmpty()) return typos_.first();
  if (page_values(draft_) == sent_.value_or(page_values(in_use_))) return {};
  return refusal_.empty() ? tr("The last change of the recipe was cancelled.") : message_text(refusal_);
}

QList<Offer> RecipeDraft::offers() {
  return typos_.isEmpty() ? offers_for(refusal_, [this](const Change& fix) { change(fix); }) : QList<Offer>();
}

}  // namespace stagecraft::gui

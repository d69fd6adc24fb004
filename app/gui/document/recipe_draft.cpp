#include "app/gui/document/recipe_draft.h"

#include <QFileInfo>

#include "core/base/error.h"
#include "core/data/store/catalogue.h"

namespace stagecraft::gui {

RecipeDraft::RecipeDraft(Document& document, QObject* parent) : QObject(parent), document_(document) {
  connect(&document, &Document::changed, this, &RecipeDraft::follow_document);
  connect(&document, &Document::opened, this, &RecipeDraft::revert);
  connect(&document, &Document::failed, this, [this](const QString& message) {
    if (sent_) refusal_ = message;
  });
  follow_document();
}

void RecipeDraft::follow_document() {
  if (!document_.settled()) return;
  const Recipe before = std::exchange(in_use_, document_.snapshot()->request.recipe);
  const std::optional<Recipe> sent = std::exchange(sent_, std::nullopt);
  if (in_use_ != before && in_use_ != sent) return revert();
  if (sent) emit changed();
}

void RecipeDraft::change(const QString& field, const std::function<void(Recipe&)>& change) {
  typos_.remove(field);
  refusal_.clear();
  change(draft_);
  const NamedData* named = find_named_data(draft_.data);
  try {
    check_recipe(draft_);
    if (named != nullptr && !named->ready() && !QFileInfo::exists(QString::fromStdString(draft_.data))) {
      refusal_ = tr("%1 has not been downloaded yet.").arg(QString::fromStdString(draft_.data));
    } else if (document_.snapshot() && draft_ != document_.request().recipe) {
      sent_ = draft_;
      document_.edit(tr("Change %1").arg(field), [this](Settings& next) { next.recipe = draft_; });
    }
  } catch (const InputError& error) {
    refusal_ = QString::fromUtf8(error.what());
  }
  emit changed();
}

void RecipeDraft::refuse(const QString& field, const QString& why) {
  typos_[field] = why;
  emit changed();
}

void RecipeDraft::revert() {
  draft_ = in_use_;
  refusal_.clear();
  typos_.clear();
  emit changed();
}

QString RecipeDraft::problem() const {
  if (!typos_.isEmpty()) return typos_.first();
  if (draft_ == sent_.value_or(in_use_)) return {};
  return refusal_.isEmpty() ? tr("The last change of the recipe was cancelled.") : refusal_;
}

}  // namespace stagecraft::gui

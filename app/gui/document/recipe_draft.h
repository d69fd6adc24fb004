#pragma once

#include <QMap>

#include "app/gui/document/document.h"

namespace stagecraft::gui {

/// The recipe as the form shows it. Each change goes to the document, but a refused one stays here, because some
/// settings work only together, such as data and its loss.
class RecipeDraft : public QObject {
  Q_OBJECT

 public:
  RecipeDraft(Document& document, QObject* parent);

  const Recipe& recipe() const { return draft_; }
  /// What the document has.
  const Recipe& in_use() const { return in_use_; }
  /// `field` is the setting's label.
  void change(const QString& field, const std::function<void(Recipe&)>& change);
  /// For text that is no value of its field. It counts as a problem until the field is changed again.
  void refuse(const QString& field, const QString& why);
  bool refused(const QString& field) const { return typos_.contains(field); }
  /// Whether the document is working on a change from here, whose refusal `problem` would tell.
  bool pending() const { return sent_.has_value(); }
  void revert();
  /// Why the form is not what would be trained; empty if it is.
  QString problem() const;

 signals:
  void changed();

 private:
  void follow_document();

  Document& document_;
  Recipe draft_;
  Recipe in_use_;
  std::optional<Recipe> sent_;  ///< while the document works on it
  QString refusal_;
  QMap<QString, QString> typos_;
};

}  // namespace stagecraft::gui

#pragma once

#include <QWidget>
#include <functional>
#include <vector>

#include "app/gui/document/document.h"

class QFormLayout;
class QToolButton;

namespace stagecraft::gui {

/// The options of a plan that hold for all its stages. Each control edits only its own.
class PlanForm : public QWidget {
  Q_OBJECT

 public:
  explicit PlanForm(Document& document, QWidget* parent = nullptr);

  /// Opens and closes the options that are needed less often.
  QToolButton& more_button() const { return *more_; }

  /// Only the settings of these keys, highlighted; nothing for all.
  void show_only(const std::optional<QStringList>& keys);
  bool has_rows() const;

 signals:
  /// Enter has ended the typing of a text, so the page's keys should work again.
  void entered();

 protected:
  bool eventFilter(QObject* control, QEvent* event) override;

 private:
  void add_group(Group group);
  void add_row(const Setting& setting, QWidget* control);
  void change(const Setting& setting, const std::function<SettingValue()>& read);
  void add_number(const Setting& setting);
  void add_choice(const Setting& setting);
  void add_switch(const Setting& setting);
  void add_text(const Setting& setting);
  void add_schedule(const Setting& setting);
  void add_machine(const Setting& setting);
  /// What stands for 0 in a number's field; empty if it has no such value.
  QString special_text(const Setting& setting) const;
  /// What an empty field comes to.
  QString placeholder(const Setting& setting) const;
  void show_document();
  void show_rows();

  Document& document_;
  QFormLayout* form_;
  QToolButton* more_;
  int first_other_ = 0;  ///< the row
  std::optional<QStringList> only_;
  std::vector<std::function<void(const Settings&)>> updates_;  ///< each shows one option in its control
};

}  // namespace stagecraft::gui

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

 protected:
  bool eventFilter(QObject* control, QEvent* event) override;

 private:
  struct Field {
    const char* name;
    QString label;
    QString help;
  };
  template <typename Value>
  using Getter = std::function<Value(const PlanRequest&)>;
  template <typename Value>
  using Setter = std::function<void(PlanRequest&, Value)>;

  void add_main_fields();
  void add_schedule();
  void add_machine();
  void add_other_fields();
  void add_row(const Field& field, QWidget* control);
  void change(const Field& field, const std::function<void(PlanRequest&)>& apply);
  /// While `instead` gives a text, that stands for 0.
  void add_number(const Field& field, int most, const Getter<int>& get, const Setter<int>& set,
                  const std::function<QString()>& instead = {});
  void add_choice(const Field& field, const QStringList& choices, const Getter<int>& get, const Setter<int>& set);
  void add_switch(const Field& field, const Getter<bool>& get, const Setter<bool>& set);
  void add_text(const Field& field, const Getter<QString>& get, const Setter<std::string>& set,
                const std::function<QString()>& placeholder);
  void add_bytes(const Field& field, std::optional<double> PlanRequest::* option, double Machine::* otherwise,
                 const QString& unit);
  void show_document();

  Document& document_;
  QFormLayout* form_;
  QToolButton* more_;
  std::vector<Getter<void>> updates_;  ///< each shows one option in its control
};

}  // namespace stagecraft::gui

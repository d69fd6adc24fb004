#pragma once

#include <QTableWidget>
#include <functional>

namespace stagecraft::gui {

/// For reading only, as on the Runs page.
QTableWidget* make_table(const QString& name);
void fill_table(QTableWidget* table, const QStringList& headings, const QList<QStringList>& rows);

/// The look that the editor's tables share.
void style_table(QTableView& table, const QString& name);

/// Rows of plain text, each of which may end in a button. Enter presses the current row's.
class OfferTable : public QTableWidget {
  Q_OBJECT

 public:
  /// The buttons get a column after `columns`.
  OfferTable(const QString& name, int columns);

  void add_row(const QStringList& cells);
  void set_offer(int row, const QString& text, const std::function<void()>& accept);

 protected:
  void keyPressEvent(QKeyEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
};

}  // namespace stagecraft::gui

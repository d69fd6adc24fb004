#include "app/gui/pages/help_window.h"

#include <QAction>
#include <QDesktopServices>
#include <QDir>
#include <QGridLayout>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QMenuBar>
#include <QRegularExpression>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>
#include "app/gui/widgets/colors.h"

namespace stagecraft::gui {
namespace {

QByteArray page_text(const QString& file) {
  QFile page(":/docs/" + file);
  return page.open(QIODevice::ReadOnly) ? page.readAll() : QByteArray();
}

QStringList page_files() { return QDir(":/docs").entryList({"*.md"}); }

/// Fits the manual's pictures to the page.
class ManualView : public QTextBrowser {
 public:
  QVariant loadResource(int /*type*/, const QUrl& name) override {
    QImage image = QImage(":/docs/" + name.path())
                       .scaledToWidth(qRound(std::max(viewport()->width() - 60, 300) * devicePixelRatio()),
                                      Qt::SmoothTransformation);
    image.setDevicePixelRatio(devicePixelRatio());
    return image;
  }
};

void add_keys(const QWidget& menu, QString& rows) {
  for (const QAction* action : menu.actions()) {
    if (action->menu() != nullptr) add_keys(*action->menu(), rows);
    if (!action->shortcut().isEmpty()) {
      static const QRegularExpression kMnemonic(R"(\(&.\)|&)");
      rows += QString("<tr><td><b>%1</b></td><td>%2</td></tr>")
                  .arg(action->shortcut().toString(QKeySequence::NativeText).toHtmlEscaped(),
                       action->text().remove(kMnemonic).toHtmlEscaped());
    }
  }
}

}  // namespace

QByteArray whole_manual() {
  QByteArray text;
  for (const QString& file : page_files()) text += page_text(file) + '\n';
  return text;
}

HelpWindow::HelpWindow(QWidget* window)
    : QDialog(window), search_(new QLineEdit), pages_(new QListWidget), text_(new ManualView) {
  setWindowTitle(tr("Stagecraft Manual"));
  resize(window->size() * 0.85);
  search_->setObjectName("manual_search");
  search_->setAccessibleName(tr("Search the manual"));
  search_->setPlaceholderText(search_->accessibleName());
  search_->setClearButtonEnabled(true);
  pages_->setAccessibleName(tr("Pages"));
  pages_->setSpacing(2);
  text_->setObjectName("manual");
  text_->setAccessibleName(windowTitle());
  text_->setOpenLinks(false);
  text_->document()->setDocumentMargin(16);
  auto* grid = new QGridLayout(this);
  grid->addWidget(search_, 0, 0);
  grid->addWidget(pages_, 1, 0);
  grid->addWidget(text_, 0, 1, 2, 1);
  grid->setColumnStretch(0, 1);
  grid->setColumnStretch(1, 4);
  connect(search_, &QLineEdit::textChanged, this, &HelpWindow::list_pages);
  connect(search_, &QLineEdit::returnPressed, this, [this] {
    if (!text_->find(search_->text()) && pages_->count() > 0)
      pages_->setCurrentRow((pages_->currentRow() + 1) % pages_->count());
  });
  connect(pages_, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
    if (item == nullptr) return;
    const QString file = item->data(Qt::UserRole).toString();
    file.isEmpty() ? show_keys() : show_page(file);
    text_->find(search_->text());
  });
  connect(text_, &QTextBrowser::anchorClicked, this, &HelpWindow::follow);
  list_pages();
}

void HelpWindow::list_pages() {
  const QSignalBlocker quiet(pages_);
  pages_->clear();
  if (search_->text().isEmpty()) pages_->addItem(tr("Keys"));
  for (const QString& file : page_files()) {
    const QString text = QString::fromUtf8(page_text(file));
    if (text.contains(search_->text(), Qt::CaseInsensitive))
      (new QListWidgetItem(text.section('\n', 0, 0).mid(2).remove('`'), pages_))->setData(Qt::UserRole, file);
  }
}

void HelpWindow::show_page(const QString& file) {
  const QSignalBlocker quiet(pages_);
  pages_->setCurrentIndex(
      pages_->model()->match(pages_->model()->index(0, 0), Qt::UserRole, file, 1, Qt::MatchExactly).value(0));
  text_->setMarkdown(QString::fromUtf8(page_text(file)));
  for (QTextFrame* frame : text_->document()->rootFrame()->childFrames()) {
    auto* table = qobject_cast<QTextTable*>(frame);
    if (table == nullptr) continue;
    QTextTableFormat format = table->format();
    format.setBorderCollapse(true);
    format.setBorderBrush(grid_color(palette()));
    format.setCellPadding(5);
    format.setTopMargin(6);
    format.setBottomMargin(6);
    table->setFormat(format);
  }
}

void HelpWindow::follow(const QUrl& link) {
  if (!link.isRelative()) return static_cast<void>(QDesktopServices::openUrl(link));
  if (!page_text(link.path()).isEmpty()) show_page(link.path());
  static const QRegularExpression kPunctuation("[^a-z0-9 -]");
  for (QTextBlock block = text_->document()->begin(); block.isValid(); block = block.next()) {
    if (block.blockFormat().headingLevel() == 0 ||
        block.text().toLower().remove(kPunctuation).replace(' ', '-') != link.fragment())
      continue;
    text_->moveCursor(QTextCursor::End);
    text_->setTextCursor(QTextCursor(block));
  }
}

void HelpWindow::show_keys() {
  const QSignalBlocker quiet(pages_);
  pages_->setCurrentRow(search_->text().isEmpty() ? 0 : -1);
  const auto table = [](const QString& title, const QString& rows) {
    return rows.isEmpty() ? QString()
                          : QString("<h3>%1</h3><table cellpadding=3><tr><td width=220></td><td></td></tr>%2</table>")
                                .arg(title.toHtmlEscaped(), rows);
  };
  QString html, gestures;
  for (const auto& [keys, effect] :
       {std::pair(tr("Drag a boundary or a node"), tr("Moves it to another stage. Escape cancels.")),
        {tr("Left, Right"), tr("Move the selected boundary, or walk along the nodes.")},
        {tr("Double-click"), tr("Splits a stage in a gap, and opens a block.")},
        {tr("Ctrl+wheel"), tr("Zooms a graph, a timeline or a plot at the pointer.")},
        {tr("Drag over a timeline"), tr("Measures it. With Shift, it pans.")}}) {
    gestures += QString("<tr><td><b>%1</b></td><td>%2</td></tr>").arg(keys, effect);
  }
  for (const QAction* menu : parentWidget()->findChild<QMenuBar*>()->actions()) {
    QString rows;
    add_keys(*menu->menu(), rows);
    html += table(menu->iconText(), rows);
  }
  text_->setHtml(table(tr("In the views"), gestures) + html);
}

}  // namespace stagecraft::gui

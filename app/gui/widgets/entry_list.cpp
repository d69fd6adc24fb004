#include "app/gui/widgets/entry_list.h"

#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QTimer>

#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"
#include "app/gui/widgets/controls.h"

namespace stagecraft::gui {
namespace {

constexpr int kDetail = Qt::AccessibleDescriptionRole;
constexpr int kDetailColor = Qt::UserRole + 1;
constexpr int kPadding = 7;

struct Entry : QListWidgetItem {
  std::function<void()> open;
};

class EntryPainter : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
    return {0, 2 * option.fontMetrics.height() + 2 * kPadding + 2};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& given, const QModelIndex& index) const override {
    QStyleOptionViewItem option = given;
    initStyleOption(&option, index);
    const QPalette& colors = option.palette;
    const bool keyed = (option.state & QStyle::State_HasFocus) && (option.state & QStyle::State_KeyboardFocusChange);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->setPen(keyed ? QPen(accent_color(colors)) : QPen(Qt::NoPen));
    if (option.state & QStyle::State_MouseOver) painter->setBrush(tint(colors, text_color(colors), 0.06F));
    if (option.state & QStyle::State_Selected) painter->setBrush(colors.highlight());
    painter->drawRoundedRect(QRectF(option.rect).adjusted(0.5, 1.5, -0.5, -1.5), 4, 4);

    QRect text = option.rect.adjusted(kPadding, kPadding, -kPadding, -kPadding);
    if (option.features & QStyleOptionViewItem::HasCheckIndicator) {
      const QStyle* style = option.widget->style();
      QStyleOptionViewItem box = option;
      box.rect = style->subElementRect(QStyle::SE_ItemViewItemCheckIndicator, &option, option.widget);
      box.state = QStyle::State_Enabled | (option.checkState == Qt::Checked ? QStyle::State_On : QStyle::State_Off);
      style->drawPrimitive(QStyle::PE_IndicatorItemViewItemCheck, &box, painter, option.widget);
      text.setLeft(box.rect.right() + kPadding);
    }
    painter->setPen(text_color(colors));
    painter->drawText(text, Qt::AlignTop, option.fontMetrics.elidedText(option.text, Qt::ElideMiddle, text.width()));
    const auto color = index.data(kDetailColor).value<QColor>();
    painter->setPen(color.isValid() ? color : muted_color(colors));
    painter->setFont(scaled(option.font, 0.9));
    painter->drawText(text, Qt::AlignBottom,
                      painter->fontMetrics().elidedText(index.data(kDetail).toString(), Qt::ElideRight, text.width()));
    painter->restore();
  }
};

}  // namespace

EntryList::EntryList(const QString& name) {
  setAccessibleName(name);
  setItemDelegate(new EntryPainter(this));
  setFrameShape(QFrame::NoFrame);
  setUniformItemSizes(true);
  setSelectionMode(QAbstractItemView::NoSelection);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  setViewportMargins(5, 2, 5, 5);
  setBackgroundRole(QPalette::Base);
  viewport()->setAttribute(Qt::WA_Hover);
  connect(this, &QListWidget::itemClicked, this, &EntryList::open);
}

QListWidgetItem* EntryList::add(const QString& title, const QString& detail, const std::function<void()>& open) {
  auto* entry = new Entry;
  entry->setText(title);
  entry->open = open;
  set_detail(*entry, detail);
  addItem(entry);
  if (open) viewport()->setCursor(Qt::PointingHandCursor);
  return entry;
}

void EntryList::set_detail(QListWidgetItem& item, const QString& detail, const QColor& color) {
  item.setData(kDetail, detail);
  item.setData(kDetailColor, color);
  item.setToolTip(tooltip_text(item.text(), {detail}));
}

void EntryList::open(const QListWidgetItem* item) {
  // Later, since opening may refill this list.
  const auto* entry = dynamic_cast<const Entry*>(item);
  if (entry != nullptr && entry->open) QTimer::singleShot(0, this, entry->open);
}

void EntryList::keyPressEvent(QKeyEvent* event) {
  if (is_enter(event->key())) return open(currentItem());
  QListWidget::keyPressEvent(event);
}

void EntryList::paintEvent(QPaintEvent* event) {
  QListWidget::paintEvent(event);
  if (count() > 0) return;
  QPainter painter(viewport());
  painter.setPen(muted_color(palette()));
  painter.drawText(viewport()->rect().adjusted(kPadding, kPadding, -kPadding, 0), Qt::TextWordWrap, placeholder_);
}

}  // namespace stagecraft::gui

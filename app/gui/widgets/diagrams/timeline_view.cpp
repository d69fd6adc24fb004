#include "app/gui/widgets/diagrams/timeline_view.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <cmath>

namespace stagecraft::gui {
namespace {

constexpr double kShortestWindow = 1e-5;
constexpr int kFigureWidth = 1200;

}  // namespace

TimelineView::TimelineView(QWidget* parent) : QWidget(parent), scroll_(new QScrollBar(this)) {
  scroll_->hide();
  connect(scroll_, &QScrollBar::valueChanged, this, qOverload<>(&QWidget::update));
  setMinimumHeight(6 * fontMetrics().height());
  setAccessibleName(tr("Timeline"));
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
}

void TimelineView::show_tracks(std::vector<TimelineTrack> tracks, std::shared_ptr<const Simulation> simulation,
                               double memory_limit, bool estimated) {
  content_.tracks = std::move(tracks);
  content_.simulation = std::move(simulation);
  content_.memory_limit = memory_limit;
  content_.estimated = estimated;
  content_changed();
}

void TimelineView::follow_tracks(std::vector<TimelineTrack> tracks, std::shared_ptr<const Simulation> simulation) {
  constexpr std::size_t kMostSpansInAFrame = 2000;
  if (!has_trace() || simulation->trace.spans.size() <= kMostSpansInAFrame)
    return show_tracks(std::move(tracks), std::move(simulation), content_.memory_limit, content_.estimated);
  next_ = {
      std::move(tracks), {}, std::move(simulation), content_.memory_limit, content_.estimated, content_.critical_path,
      content_.by_stage};
  draw_ahead();
}

void TimelineView::draw_ahead() {
  if (!next_ || std::exchange(drawing_, true)) return;
  const auto content = std::make_shared<TimelineContent>(*std::exchange(next_, std::nullopt));
  const TimelinePicture::Window window{start_ * content->duration(), (start_ + length_) * content->duration(),
                                       shown_window().scroll};
  const auto draw = [content, window, folds = folds_, area = rect(), ratio = devicePixelRatio(), font = font(),
                     colors = palette(), marks = marks_](const std::stop_token&) {
    for (const TimelineTrack& track : content->tracks) content->rows.emplace_back(track, folds);
    QImage image(area.size() * ratio, QImage::Format_RGB32);
    image.setDevicePixelRatio(ratio);
    image.fill(colors.color(QPalette::Base));
    QPainter painter(&image);
    TimelinePicture(*content, area, font, window).paint(painter, colors, marks);
    return image;
  };
  const auto show = [this, content](const QImage& image) {
    content_ = std::move(*content);
    drawn_ = image;
    drawing_ = false;
    update();
    draw_ahead();
  };
  drawer_.ask(draw, show, [this](const QString&) { drawing_ = false; });
}

void TimelineView::set_folding(bool folds) {
  folds_ = folds;
  content_changed();
}

void TimelineView::color_by_stage(bool on) {
  content_.by_stage = on;
  update();
}

void TimelineView::content_changed() {
  drawer_.cancel();
  drawing_ = false;
  next_.reset();
  drawn_ = {};
  content_.rows.clear();
  for (const TimelineTrack& track : content_.tracks) content_.rows.emplace_back(track, folds_);
  marks_.ruler.reset();
  if (gesture_ == Gesture::measure || !has_trace()) gesture_ = Gesture::none;
  fit_scroll_bar();
  update();
}

void TimelineView::fit_scroll_bar() {
  if (!has_trace()) return scroll_->hide();
  const TimelinePicture shown = picture();
  const QRect rows = shown.plot().toRect();
  scroll_->setRange(0, qRound(shown.overflow()));
  scroll_->setPageStep(rows.height());
  scroll_->setSingleStep(fontMetrics().height());
  scroll_->setGeometry(rows.right() + 1, rows.top(), width() - rows.right() - 1, rows.height());
  scroll_->setVisible(scroll_->maximum() > 0);
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/) { fit_scroll_bar(); }

void TimelineView::show_critical_path(bool shown) {
  content_.critical_path = shown;
  update();
}

void TimelineView::set_cursor_time(std::optional<double> seconds) {
  marks_.cursor = seconds;
  const double share = seconds && has_trace() ? *seconds / content_.duration() : start_;
  set_window(share < start_ || share > start_ + length_ ? share - length_ / 8 : start_, length_);
}

void TimelineView::set_lit_stage(int stage) {
  if (std::exchange(marks_.stage, stage) != stage) update();
}

TimelinePicture::Window TimelineView::shown_window() const {
  return {start_ * content_.duration(), (start_ + length_) * content_.duration(),
          static_cast<double>(scroll_->value())};
}

TimelinePicture TimelineView::picture() const { return {content_, rect(), font(), shown_window()}; }

Figure TimelineView::figure() const {
  return {tr("Timeline"),
          [this] { return QSize(kFigureWidth, has_trace() ? qRound(picture().natural_height() * 1.5) : 100); },
          [this](QPainter& painter, const QRect& area) {
            painter.fillRect(area, palette().base());
            if (has_trace())
              TimelinePicture(content_, area, font(), {0, content_.duration()}).paint(painter, palette(), {});
          }};
}

void TimelineView::set_window(double start, double length) {
  length_ = std::clamp(length, kShortestWindow, 1.0);
  start_ = std::clamp(start, 0.0, 1 - length_);
  update();
}

void TimelineView::fit() { set_window(0, 1); }

void TimelineView::zoom(double factor) {
  if (has_trace()) zoom_at(factor, picture().plot().center().x());
}

void TimelineView::zoom_at(double factor, double x) {
  const double fixed = picture().time_at(x) / content_.duration();
  const double length = std::clamp(length_ / factor, kShortestWindow, 1.0);
  set_window(fixed - (fixed - start_) * length / length_, length);
}

void TimelineView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (const QImage drawn = std::exchange(drawn_, {}); drawn.size() == size() * devicePixelRatio())
    return painter.drawImage(0, 0, drawn);
  painter.fillRect(rect(), palette().base());
  if (has_trace()) picture().paint(painter, palette(), marks_);
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
  if (!has_trace() || gesture_ != Gesture::none) return;
  anchor_ = event->position();
  const bool pans = event->button() != Qt::LeftButton || event->modifiers().testFlag(Qt::ShiftModifier);
  gesture_ = pans ? Gesture::pan : anchor_.y() < picture().plot().top() ? Gesture::seek : Gesture::press;
  mouseMoveEvent(event);
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
  if (!has_trace()) return;
  const TimelinePicture shown = picture();
  const QPointF point = event->position();
  if (gesture_ == Gesture::press && std::abs(point.x() - anchor_.x()) >= QApplication::startDragDistance()) {
    gesture_ = Gesture::measure;
    marks_.ruler.emplace(shown.snapped_time(anchor_), 0);
    hover(nullptr);
  }
  if (gesture_ == Gesture::measure) {
    marks_.ruler->second = shown.snapped_time(point);
    update();
  } else if (gesture_ == Gesture::pan) {
    set_window(start_ - (point.x() - std::exchange(anchor_, point).x()) / shown.plot().width() * length_, length_);
  } else if (gesture_ == Gesture::seek) {
    emit sought(shown.time_at(point.x()));
  } else if (gesture_ == Gesture::none) {
    hover(shown.span_at(point));
  }
}

void TimelineView::hover(const Span* span) {
  const int micro_batch = span == nullptr ? -1 : span->micro_batch;
  if (std::exchange(marks_.micro_batch, micro_batch) != micro_batch) update();
  emit stage_hovered(span == nullptr ? -1 : span->stage);
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event) {
  if (std::exchange(gesture_, Gesture::none) != Gesture::press) return;
  marks_.ruler.reset();
  update();
  const Span* span = picture().span_at(event->position());
  emit stage_clicked(span == nullptr ? -1 : span->stage);
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* /*event*/) { fit(); }

void TimelineView::leaveEvent(QEvent* /*event*/) { hover(nullptr); }

void TimelineView::wheelEvent(QWheelEvent* event) {
  const QPoint delta =
      event->modifiers().testFlag(Qt::ShiftModifier) ? event->angleDelta().transposed() : event->angleDelta();
  if (has_trace() && event->modifiers().testFlag(Qt::ControlModifier)) {
    zoom_at(std::pow(1.3, event->angleDelta().y() / 120.0), event->position().x());
  } else if (std::abs(delta.x()) > std::abs(delta.y())) {
    set_window(start_ - length_ * delta.x() / 1200, length_);
  } else {
    scroll_->setValue(scroll_->value() - delta.y() / 3);
  }
}

void TimelineView::keyPressEvent(QKeyEvent* event) {
  switch (event->key()) {
    case Qt::Key_Left: return set_window(start_ - length_ / 8, length_);
    case Qt::Key_Right: return set_window(start_ + length_ / 8, length_);
    case Qt::Key_Up: return scroll_->triggerAction(QScrollBar::SliderSingleStepSub);
    case Qt::Key_Down: return scroll_->triggerAction(QScrollBar::SliderSingleStepAdd);
    case Qt::Key_Plus: return zoom(1.5);
    case Qt::Key_Minus: return zoom(1 / 1.5);
    case Qt::Key_F: return fit();
    case Qt::Key_Escape:
      gesture_ = Gesture::none;
      marks_.ruler.reset();
      update();
      [[fallthrough]];
    default: QWidget::keyPressEvent(event);
  }
}

bool TimelineView::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || !has_trace()) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QToolTip::showText(help->globalPos(), picture().tooltip_at(help->pos(), marks_.stage), this);
  return true;
}

}  // namespace stagecraft::gui

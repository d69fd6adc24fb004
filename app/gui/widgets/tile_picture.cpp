#include "app/gui/widgets/tile_picture.h"

#include <QPainter>

#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"

namespace stagecraft::gui {
namespace {

enum TileAxis { kTileRows, kTileColumns, kTileChannels };

constexpr double kFinestCell = 3;  // pixels; more tiles than that leaves room for are drawn at this size
constexpr double kLevelGap = 22;
constexpr int kMostCopies = 16;

}  // namespace

/// A box in oblique projection. Its points are shares of the rows, the columns and the channels.
struct TilePicture::Solid {
  using Shares = std::array<double, 3>;

  Solid(const QRectF& area, bool flat) {
    const double depth = flat ? 0 : std::round(area.height() * 0.27);
    corner = area.topLeft() + QPointF(0, depth);
    edges[kTileRows] = {0, area.height() - depth};
    edges[flat ? kTileChannels : kTileColumns] = {area.width() - depth, 0};
    if (!flat) edges[kTileChannels] = {depth, -depth};
  }

  QPointF at(const Shares& point) const {
    return corner + edges[0] * point[0] + edges[1] * point[1] + edges[2] * point[2];
  }
  double length(int axis) const { return std::hypot(edges[axis].x(), edges[axis].y()); }

  /// Of the part between two corners, the sides that lie in the front, the top or the right of the box.
  QList<QPolygonF> faces(const Shares& from, const Shares& to) const {
    QList<QPolygonF> found;
    for (const int normal : {kTileChannels, kTileRows, kTileColumns}) {
      const int a = (normal + 1) % 3, b = (normal + 2) % 3;
      const bool shows = normal == kTileColumns ? to[normal] >= 1 : from[normal] <= 0;
      if (!shows || length(a) == 0 || length(b) == 0) continue;
      QPolygonF& face = found.emplace_back();
      for (const auto& [along_a, along_b] :
           {std::pair(from[a], from[b]), {to[a], from[b]}, {to[a], to[b]}, {from[a], to[b]}}) {
        Shares point{};
        point[normal] = normal == kTileColumns ? 1 : 0;
        point[a] = along_a;
        point[b] = along_b;
        face << at(point);
      }
    }
    return found;
  }

  QPointF corner;
  std::array<QPointF, 3> edges{};
};

TilePicture::TilePicture(const KernelChoice& choice, const QPalette& palette, const QFont& font)
    : choice_(choice), palette_(palette), font_(font) {}

QSize TilePicture::size(const QFont& font) {
  const QFontMetrics metrics(font);
  return {22 * metrics.horizontalAdvance('n'), 5 * metrics.height()};
}

void TilePicture::paint_level(QPainter& painter, const QRectF& area, const Extent& whole, Extent tile, int pieces,
                              const QColor& fill, const QColor& mark) const {
  const Solid solid(area, std::max(choice_.whole[kTileColumns], choice_.block[kTileColumns]) <= 1);
  const auto draw = [&](const Solid::Shares& from, const Solid::Shares& to) {
    for (const QPolygonF& face : solid.faces(from, to)) painter.drawPolygon(face);
  };
  // Virtual threads halve the longest side of a thread's tile, and set the halves half the block apart.
  Extent copies{1, 1, 1};
  for (; pieces > 1 && std::ranges::max(tile) > 1; pieces /= 2) {
    const auto axis = std::ranges::max_element(tile) - tile.begin();
    tile[axis] /= 2;
    copies[axis] = std::min(2 * copies[axis], kMostCopies);
  }
  Solid::Shares cell{1, 1, 1};
  for (int axis = 0; axis < 3; ++axis) {
    if (solid.length(axis) == 0 || tile[axis] >= whole[axis]) continue;
    cell[axis] = std::max(1.0 * tile[axis] / std::max(whole[axis], 1), kFinestCell / solid.length(axis));
  }

  painter.setPen(Qt::NoPen);
  painter.setBrush(fill);
  draw({}, {1, 1, 1});
  painter.setBrush(mark);
  for (int piece = 0; piece < copies[0] * copies[1] * copies[2]; ++piece) {
    Solid::Shares from{}, to{};
    for (int axis = 0, rest = piece; axis < 3; rest /= copies[axis++]) {
      from[axis] = 1.0 * (rest % copies[axis]) / copies[axis];
      to[axis] = std::min(from[axis] + cell[axis], 1.0);
    }
    draw(from, to);
  }
  painter.setBrush(Qt::NoBrush);
  painter.setPen(QPen(tint(palette_, text_color(palette_), 0.55F), 0.5));
  for (int axis = 0; axis < 3; ++axis) {
    for (int slab = 1; slab * cell[axis] < 0.999; ++slab) {
      Solid::Shares to{1, 1, 1};
      to[axis] = slab * cell[axis];
      draw({}, to);
    }
  }
  painter.setPen(QPen(muted_color(palette_), 1));
  draw({}, {1, 1, 1});
}

QImage TilePicture::image(double pixel_ratio) const {
  const QSizeF room = size(font_);
  QImage image(size(font_) * pixel_ratio, QImage::Format_RGB32);
  image.setDevicePixelRatio(pixel_ratio);
  image.fill(palette_.color(QPalette::Base));
  QPainter painter(&image);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setFont(scaled(font_, 0.85));
  const double line = painter.fontMetrics().height();
  const QRectF result(0.5, 4.5, std::floor((room.width() - kLevelGap) / 2) - 1, room.height() - line - 7);
  const QRectF block = result.translated(result.width() + kLevelGap, 0);

  // The marked block tile is the second box, so they share a colour.
  const QColor block_color = tint(palette_, series_color(0), 0.4F);
  paint_level(painter, result, choice_.whole, choice_.block, 1, tint(palette_, text_color(palette_), 0.05F),
              block_color);
  paint_level(painter, block, choice_.block, choice_.thread, choice_.virtual_threads, block_color, series_color(1));

  painter.setPen(QPen(muted_color(palette_), 1.2, Qt::SolidLine, Qt::RoundCap));
  const QPointF tip(block.left() - 5, block.center().y());
  painter.drawLine(QPointF(result.right() + 5, tip.y()), tip);
  painter.drawPolyline(QPolygonF{tip + QPointF(-4, -3), tip, tip + QPointF(-4, 3)});
  for (const auto& [area, name] : {std::pair(result, tr("result")), {block, tr("block tile")}}) {
    painter.drawText(QRectF(area.left(), area.bottom() + 2, area.width(), line), Qt::AlignCenter | Qt::TextDontClip,
                     name);
  }
  return image;
}

}  // namespace stagecraft::gui

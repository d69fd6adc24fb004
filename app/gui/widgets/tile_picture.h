#pragma once

#include <QCoreApplication>
#include <QImage>
#include <QPalette>

#include "core/plan/profile.h"

class QPainter;

namespace stagecraft::gui {

/// A kernel's two levels of tiles. Rows run down, columns across and channels into the depth; a result without columns
/// lies flat, with its channels across.
///
///      +--+--+--+          +-+-+-+-+
///     +--+--+--+|         +-+-+-+-+|
///     |##|  |  |+   -->   |#| |#| |+     one thread's tile, in two virtual threads
///     +--+--+--+          +-+-+-+-+
///       result            block tile
class TilePicture {
  Q_DECLARE_TR_FUNCTIONS(TilePicture)

 public:
  TilePicture(const KernelChoice& choice, const QPalette& palette, const QFont& font);

  static QSize size(const QFont& font);
  QImage image(double pixel_ratio) const;

 private:
  using Extent = std::array<int, 3>;
  struct Solid;

  void paint_level(QPainter& painter, const QRectF& area, const Extent& whole, Extent tile, int pieces,
                   const QColor& fill, const QColor& mark) const;

  KernelChoice choice_;
  QPalette palette_;
  QFont font_;
};

}  // namespace stagecraft::gui

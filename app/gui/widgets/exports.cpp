#include "app/gui/widgets/exports.h"

#include <QApplication>
#include <QBuffer>
#include <QFileDialog>
#include <QPainter>
#include <QPdfWriter>
#include <QScreen>
#include <QSvgGenerator>
#include <cmath>

#include "core/api/output_file.h"
#include "core/base/files.h"

namespace stagecraft::gui {
namespace {

constexpr double kPngScale = 2;
constexpr double kMostPixels = 64e6;
constexpr double kLongestSide = 32'000;

QString suffix_of(const QString& filter) { return filter.section("*.", -1).chopped(1); }

}  // namespace

QString ask_where_to_save(QWidget* parent, const QString& title, const QString& proposal, const QStringList& filters) {
  QFileDialog dialog(parent, title);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setNameFilters(filters);
  dialog.setDefaultSuffix(suffix_of(filters.front()));
  dialog.selectFile(proposal);
  QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog,
                   [&dialog](const QString& filter) { dialog.setDefaultSuffix(suffix_of(filter)); });
  return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().front() : QString();
}

void write_figure(const Figure& figure, const QString& path, const QColor& background) {
  check_outputs({{path.toStdString(), OutputKind::picture}});
  const QRect box(QPoint(), figure.size().expandedTo({1, 1}));
  const auto paint_on = [&](QPaintDevice& device) {
    QPainter painter(&device);
    painter.fillRect(box, background);
    figure.paint(painter, box);
  };
  // At the screen's resolution, text has the size that the view laid out for.
  const int dots_per_inch = qRound(QApplication::primaryScreen()->logicalDotsPerInch());
  QBuffer bytes;
  bytes.open(QIODevice::WriteOnly);
  if (path.endsWith(".svg", Qt::CaseInsensitive)) {
    QSvgGenerator svg(QSvgGenerator::SvgVersion::Svg11);
    svg.setOutputDevice(&bytes);
    svg.setResolution(dots_per_inch);
    svg.setSize(box.size());
    svg.setViewBox(box);
    svg.setTitle(figure.name);
    svg.setDescription({});
    paint_on(svg);
  } else if (path.endsWith(".pdf", Qt::CaseInsensitive)) {
    QPdfWriter pdf(&bytes);
    pdf.setResolution(dots_per_inch);
    pdf.setPageSize(QPageSize(QSizeF(box.size()) / dots_per_inch, QPageSize::Inch, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({});
    pdf.setTitle(figure.name);
    paint_on(pdf);
  } else {
    const double scale = std::min({kPngScale, std::sqrt(kMostPixels / box.width() / box.height()),
                                   kLongestSide / std::max(box.width(), box.height())});
    QImage image(box.size() * scale, QImage::Format_RGB32);
    image.setDevicePixelRatio(scale);
    paint_on(image);
    image.save(&bytes, "PNG");
  }
  write_file(path.toStdString(), std::string_view(bytes.data().constData(), bytes.data().size()));
}

}  // namespace stagecraft::gui

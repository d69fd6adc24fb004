#include "app/gui/pages/results/gallery.h"

#include <QFileInfo>
#include <QImageReader>
#include <mutex>
#include "app/gui/common/sample_images.h"
#include "app/gui/common/text.h"
#include "app/gui/widgets/controls.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr int kMostListed = 500;
constexpr int kLongestText = 400;

}  // namespace

/// Opens the run's data when a sample is first needed.
class Gallery::Source {
 public:
  Source(Settings run, Split split) : run_(std::move(run)), split_(split) {}

  /// Null if it has none. A file that Qt cannot read may still be one of the data's.
  QImage picture(const Outcome& outcome, int side) {
    if (run_.run && run_.run->sequence_length) return {};
    QImageReader reader(outcome.input);
    reader.setAutoTransform(true);
    QImage image = QFileInfo(outcome.input).isAbsolute() ? reader.read() : QImage();
    if (image.isNull() && outcome.index >= 0) image = sample(outcome);
    if (image.isNull()) return {};
    return image.scaled(side, side, Qt::KeepAspectRatio,
                        image.width() > side ? Qt::SmoothTransformation : Qt::FastTransformation);
  }

 private:
  QImage sample(const Outcome& outcome) try {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(opened_, true)) {
      DataRequest request = data_request_of(run_.recipe);
      request.as_version_2 = run_.run && run_.run->began_in_version_2;
      if (run_.run) request.images = run_.run->images;
      data_ = open_dataset(run_.recipe.data, request);
    }
    if (!data_ || outcome.index >= data_->spec().samples(split_)) return {};
    const Batch batch = data_->load(split_, std::span(&outcome.index, 1), std::nullopt);
    // After an unreadable sample, an index means another.
    const bool is_other =
        !batch.names.empty() && !batch.names[0].empty() && batch.names[0] != outcome.input.toStdString();
    return batch.samples == 0 || is_other ? QImage() : images_of(batch.inputs.front(), 1).value(0);
  } catch (const InputError&) {
    return {};  // the data is elsewhere, or only its model can read it
  }

  Settings run_;
  Split split_;
  std::mutex mutex_;
  bool opened_ = false;
  std::shared_ptr<const Dataset> data_;
};

Gallery::Gallery(QWidget* parent) : QListWidget(parent) {
  setAccessibleName(tr("Samples"));
  setFrameShape(QFrame::NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollMode(ScrollPerPixel);
  setIconSize(QSize(6, 6) * fontMetrics().height());
}

void Gallery::set_source(const Settings& run, bool on_test) {
  source_ = std::make_shared<Source>(run, on_test ? Split::test : Split::train);
}

void Gallery::show_outcomes(std::vector<Outcome> outcomes) {
  outcomes_ = std::move(outcomes);
  loader_.cancel();
  clear();
  if (outcomes_.empty()) return;
  const auto load =
      [source = source_, side = iconSize().width(),
       first = std::vector(outcomes_.begin(), outcomes_.begin() + std::min(count_of(outcomes_), kMostListed))](
          const std::stop_token& stop) {
        QList<QImage> pictures;
        for (const Outcome& outcome : first)
          pictures << (stop.stop_requested() ? QImage() : source->picture(outcome, side));
        return pictures;
      };
  loader_.ask(
      load, [this](const QList<QImage>& pictures) { list(pictures); },
      [this](const QString&) { list(QList<QImage>(std::min(count_of(outcomes_), kMostListed))); });
}

void Gallery::list(const QList<QImage>& pictures) {
  const bool has_pictures = !std::ranges::all_of(pictures, &QImage::isNull);
  setViewMode(has_pictures ? IconMode : ListMode);
  setMovement(Static);
  setResizeMode(Adjust);
  setWordWrap(!has_pictures);
  setSpacing(has_pictures ? 0 : 5);
  setGridSize(has_pictures ? iconSize() + QSize(2, 3) * fontMetrics().height() : QSize());
  for (int index = 0; index < pictures.size(); ++index) {
    const Outcome& it = outcomes_[index];
    const QString verdict = it.score < 0 ? it.predicted : tr("%1, %2").arg(it.predicted, percent_text(it.score));
    const QString input = short_path(it.input).simplified().left(kLongestText);
    const QString truth = it.label.isEmpty() ? QFileInfo(it.input).fileName() : tr("is %1").arg(it.label);
    const QString heading = it.label.isEmpty() ? verdict : tr("%1 (%2)").arg(verdict, truth);
    auto* item = new QListWidgetItem(has_pictures ? verdict + '\n' + truth : input + "\n→ " + heading, this);
    if (!pictures[index].isNull()) item->setIcon(QPixmap::fromImage(pictures[index]));
    item->setToolTip(tooltip_text(heading.left(kLongestText), {input}));
  }
}

}  // namespace stagecraft::gui

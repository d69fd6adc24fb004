#include "app/gui/pages/recipe/sample_view.h"

#include <QPainter>
#include <algorithm>

#include "app/gui/common/sample_images.h"
#include "app/gui/common/text.h"
#include "app/gui/widgets/colors.h"
#include "core/base/hub_names.h"
#include "core/data/dataset.h"
#include "core/hub/hub_model.h"
#include "core/model/decoders/decoder_config.h"

namespace stagecraft::gui {
namespace {

constexpr std::int64_t kSamples = 15;
constexpr std::int64_t kNumbersShown = 16;

template <typename T>
QStringList first_numbers(const HostTensor& tensor, int samples) {
  const std::vector<T> values = values_of<T>(tensor);
  const std::int64_t each = std::ssize(values) / samples;
  QStringList lines(samples);
  for (int sample = 0; sample < samples; ++sample) {
    for (const T value : std::span(values).subspan(sample * each, std::min(each, kNumbersShown))) {
      lines[sample] += QString::number(static_cast<double>(value), 'g', std::is_integral_v<T> ? 15 : 3) + "  ";
    }
  }
  return lines;
}

QString summary_of(const DataSpec& spec) {
  QStringList sizes;
  for (const std::int64_t size : spec.inputs.front().type.shape) sizes << QString::number(size);
  QStringList parts{SampleView::tr("%L1 to train, %L2 to test").arg(spec.train_samples).arg(spec.test_samples)};
  const QString size = sizes.join("×");
  if (!size.isEmpty())
    parts << (spec.examples.empty() ? size
              : spec.ragged         ? SampleView::tr("up to %1 tokens").arg(size)
                                    : SampleView::tr("%1 tokens").arg(size));
  if (spec.classes > 0) parts << SampleView::tr("%Ln class(es)", nullptr, static_cast<int>(spec.classes));
  return parts.join(" · ");
}

SampleView::Samples load_samples(const std::string& hub_model, const Recipe& recipe, const std::stop_token& stop) {
  const bool has_data = recipe.data != Recipe{}.data;
  const HubModel hub = hub_model.empty() ? HubModel()
                                         : prepare_hub_model({.model = hub_model,
                                                              .recipe = recipe,
                                                              .has_data = has_data,
                                                              .needs_weights = false,
                                                              .stop = stop,
                                                              .builds = is_built_in});
  if (!hub_model.empty() && !has_data && !hub.images)
    return {.summary = SampleView::tr("Choose a text file, a table, or a folder of them.")};
  DataRequest request = data_request_of(recipe);
  hub.add_to(request);
  const bool has_named_tensors = !hub_model.empty() && !hub.images && hub.tokens.empty();
  if (has_named_tensors) return {.summary = SampleView::tr("The tensors go to the model as they are.")};
  const auto data = open_dataset(hub.data_source(recipe.data), request);
  const DataSpec& spec = data->spec();
  if (!spec.examples.empty()) {
    SampleView::Samples texts{spec.train_samples, summary_of(spec)};
    for (const std::string& text : spec.examples) texts.captions << QString::fromStdString(text).simplified();
    return texts;
  }

  // Spread out, since a folder's samples are sorted by class. The added `i` keeps a stride from meeting one class only.
  std::vector<std::int64_t> indices;
  const std::int64_t count = std::min(kSamples, spec.train_samples);
  for (std::int64_t i = 0; i < count; ++i) {
    indices.push_back(i * spec.train_samples / count + i % (spec.train_samples / count));
  }
  const Batch batch = data->load(Split::train, indices, recipe.augment ? std::optional(recipe.seed) : std::nullopt);
  SampleView::Samples samples{spec.train_samples, summary_of(spec)};
  if (batch.samples == 0 || spec.inputs.front().shared) return samples;

  const HostTensor& inputs = batch.inputs.front();
  samples.images = images_of(inputs, batch.samples);
  if (samples.images.isEmpty()) {
    if (inputs.type.dtype == DType::int64) samples.captions = first_numbers<std::int64_t>(inputs, batch.samples);
    if (inputs.type.dtype == DType::float32) samples.captions = first_numbers<float>(inputs, batch.samples);
  } else if (batch.targets && batch.targets->type.dtype == DType::int64 && batch.targets->type.shape.size() == 1) {
    for (const std::int64_t target : values_of<std::int64_t>(*batch.targets)) {
      const bool named = target >= 0 && target < std::ssize(spec.class_names);
      samples.captions << (named ? QString::fromStdString(spec.class_names[target]) : QString::number(target));
    }
  }
  return samples;
}

}  // namespace

SampleView::SampleView(QWidget* parent) : QWidget(parent) {
  setAccessibleName(tr("Samples"));
  setMinimumHeight(8 * fontMetrics().height());
}

void SampleView::show_data(const std::string& model, const Recipe& recipe) {
  wanted_ = {is_hub_model(model) ? model : "",
             {.data = recipe.data,
              .seed = recipe.seed,
              .augment = recipe.augment,
              .mean = recipe.mean,
              .deviation = recipe.deviation,
              .image_size = recipe.image_size,
              .test_share = recipe.test_share,
              .sequence_length = recipe.sequence_length,
              .task = recipe.task,
              .text_column = recipe.text_column,
              .label_column = recipe.label_column,
              .answer_column = recipe.answer_column}};
  if (isVisible()) load();
}

void SampleView::showEvent(QShowEvent* /*event*/) { load(); }

void SampleView::load() {
  if (asked_ == wanted_) return;
  asked_ = wanted_;
  take({.summary = tr("Loading samples…")});
  loader_.ask([asked = *asked_](const std::stop_token& stop) { return load_samples(asked.first, asked.second, stop); },
              [this](const Samples& samples) { take(samples); },
              [this](const QString& message) { take({.summary = message}); });
}

void SampleView::take(const Samples& samples) {
  samples_ = samples;
  setAccessibleDescription(samples.summary);
  update();
  emit loaded();
}

void SampleView::paint_images(QPainter& painter, const QRect& area) const {
  constexpr int kGap = 6;
  const int columns = std::clamp(area.width() / 68, 1, 8);
  const int side = (area.width() + kGap) / columns - kGap;
  const int caption = painter.fontMetrics().height();
  for (int index = 0; index < samples_.images.size(); ++index) {
    const QImage& image = samples_.images[index];
    const QPoint corner(index % columns * (side + kGap), index / columns * (side + caption + kGap));
    const QRect cell(area.topLeft() + corner, QSize(side, side));
    if (cell.bottom() + caption > area.bottom()) break;
    painter.setRenderHint(QPainter::SmoothPixmapTransform, image.width() > side);
    painter.drawImage(QRect(cell.topLeft(), image.size().scaled(cell.size(), Qt::KeepAspectRatio)), image);
    painter.drawText(QRect(cell.bottomLeft() + QPoint(0, 2), QSize(side, caption)), Qt::AlignHCenter,
                     painter.fontMetrics().elidedText(samples_.captions.value(index), Qt::ElideRight, side));
  }
}

void SampleView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(muted_color(palette()));
  painter.setFont(scaled(font(), 0.9));
  QRect summary;
  painter.drawText(rect(), Qt::TextWordWrap, samples_.summary, &summary);
  const QRect area = rect().adjusted(0, summary.height() + 8, 0, 0);
  if (!samples_.images.isEmpty()) return paint_images(painter, area);
  painter.setPen(text_color(palette()));
  const QFontMetrics metrics = painter.fontMetrics();
  for (int line = 0; line < samples_.captions.size() && (line + 1) * metrics.height() <= area.height(); ++line) {
    painter.drawText(0, area.top() + line * metrics.height() + metrics.ascent(),
                     metrics.elidedText(samples_.captions[line], Qt::ElideRight, width()));
  }
}

}  // namespace stagecraft::gui

#pragma once

#include <QImage>
#include <QWidget>
#include <optional>

#include "app/gui/common/background.h"
#include "core/settings/recipe.h"

namespace stagecraft::gui {

/// A few training samples as the model gets them, under the data's size. They are loaded on another thread.
class SampleView : public QWidget {
  Q_OBJECT

 public:
  struct Samples {
    std::int64_t train_samples = 0;
    QString summary;
    QList<QImage> images;  ///< empty for other data
    QStringList captions;  ///< an image's class, or a sample's first numbers
  };

  explicit SampleView(QWidget* parent = nullptr);

  /// Loads once the view is on the screen.
  void show_data(const std::string& model, const Recipe& recipe);
  const Samples& samples() const { return samples_; }

 signals:
  void loaded();

 protected:
  void showEvent(QShowEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  void load();
  void take(const Samples& samples);
  void paint_images(QPainter& painter, const QRect& area) const;

  /// A Hugging Face model, which prepares its data itself, or else nothing; and the recipe.
  using Question = std::pair<std::string, Recipe>;
  std::optional<Question> wanted_;  ///< with only what bears on the samples
  std::optional<Question> asked_;
  Samples samples_;
  Background loader_;
};

}  // namespace stagecraft::gui

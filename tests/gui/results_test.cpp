#include "app/gui/pages/results/confusion_matrix.h"
#include "app/gui/pages/results/gallery.h"
#include "tests/gui/stored_run.h"
#include "tests/gui/window.h"

namespace stagecraft::gui {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using ResultsTest = WindowFixture;

TEST_F(ResultsTest, ACellOpensItsPicturesAndAnImageIsTriedAndAllIsExported) {
  Settings settings = read_plan(write_tiny_plan(folder).toStdString());
  settings.recipe.data = folder / "photos";
  settings.recipe.image_size = 8;
  settings.recipe.steps = 2;
  settings.recipe.batch = 8;
  settings.options.micro_batches = 2;
  for (const char* split : {"train", "test"}) {
    for (int index = 0; index < 8; ++index) {
      const std::filesystem::path place = folder / "photos" / split / (index % 2 == 0 ? "=dark" : "light");
      std::filesystem::create_directories(place);
      QImage image(8, 8, QImage::Format_RGB32);
      image.fill(QColor(index % 2 * 200, index * 9, 30));
      ASSERT_TRUE(image.save(text_of(place / fmt::format("{}.png", index))));
    }
  }
  const gui::Run& run = window->runs().start(settings);
  ASSERT_TRUE(wait_for([&] { return !run.active(); }));
  ASSERT_EQ(run.error(), "");
  key(Qt::Key_5, Qt::ControlModifier);
  ASSERT_TRUE(wait_for([&] { return label("results_note") != "Evaluating…"; }));
  ASSERT_THAT(label("results_note"), StartsWith("Test samples: 8"));
  EXPECT_THAT(rows("class_scores"),
              ElementsAre("Class|Samples|Accuracy", StartsWith("=dark|4|"), StartsWith("light|4|")));

  auto& matrix = find<ConfusionMatrix>();
  auto& gallery = find<Gallery>();
  int seen = 0;
  lay_out();
  for (const int predicted : {0, 1}) {
    click_at(matrix, matrix.cell(1, predicted).center());
    ASSERT_TRUE(wait_for([&] { return gallery.count() == count_of(gallery.outcomes()); }));
    for (int row = 0; row < gallery.count(); ++row, ++seen) {
      EXPECT_THAT(gallery.outcomes()[row].input.toStdString(), HasSubstr("test/light/"));
      EXPECT_EQ(gallery.item(row)->icon().pixmap(8).toImage().pixelColor(2, 2).red(), 200);
    }
  }
  EXPECT_EQ(seen, 4);

  answer_file_dialog(folder / "photos/test/light/1.png");
  EXPECT_EQ(find<QAbstractButton>("predict_file").text(), "Try an Image…");
  click("predict_file");
  ASSERT_TRUE(wait_for([&] { return label("gallery_note") != "Predicting…"; }));
  EXPECT_EQ(label("gallery_note"), "Predictions: 1");

  const auto export_as = [&](const QString& entry, const std::filesystem::path& path) {
    QMenu& menu = *find<QPushButton>("export_results").menu();
    menu.popup({});
    const QList<QAction*> actions = menu.actions();
    menu.setActiveAction(*std::ranges::find(actions, entry, &QAction::text));
    answer_file_dialog(path);
    QTest::keyClick(&menu, Qt::Key_Return);
    return wait_for([&] { return !banner().starts_with("Copying"); }) ? banner() : "";
  };
  EXPECT_THAT(export_as("Scores as CSV…", folder / "scores.csv"), StartsWith("Wrote"));
  EXPECT_THAT(read_file(folder / "scores.csv"), StartsWith("class,samples,accuracy,as =dark,as light\n'=dark,4,"));
  EXPECT_THAT(export_as("Weights…", folder / "photos"), StartsWith("Wrote"));
  EXPECT_EQ(read_file(folder / "photos" / (run.name().toStdString() + "-weights.safetensors")),
            read_file(run.folder().toStdString() + "/weights.safetensors"));
  EXPECT_THAT(export_as("Weights…", folder / "photos"), HasSubstr("exists"));
}

}  // namespace
}  // namespace stagecraft::gui

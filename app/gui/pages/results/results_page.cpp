#include "app/gui/pages/results/results_page.h"

#include <QComboBox>
#include <QFileDialog>
#include <QJsonArray>
#include <QJsonDocument>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QScrollArea>
#include <QStyledItemDelegate>
#include "app/gui/pages/results/confusion_matrix.h"
#include "app/gui/pages/results/gallery.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/tables.h"
#include "core/base/indices.h"

namespace stagecraft::gui {
namespace {

constexpr int kAccuracyColumn = 2;

/// Lays a bar under a cell whose user data is a share.
class ShareBars : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QRectF bar = option.rect.adjusted(2, 3, -8, -3);
    bar.setWidth(bar.width() * index.data(Qt::UserRole).toDouble());
    painter->fillRect(bar, tint(option.palette, series_color(0), 0.35F));
    QStyledItemDelegate::paint(painter, option, index);
  }
};

}  // namespace

ResultsPage::ResultsPage(RunList& runs, QWidget* parent)
    : QWidget(parent),
      runs_(runs),
      choice_(new QComboBox),
      controls_(new QWidget),
      prompt_(new QLineEdit),
      note_(new QLabel),
      classes_(make_table(tr("Accuracy by class"))),
      matrix_(new ConfusionMatrix),
      gallery_(new Gallery),
      gallery_note_(make_note()) {
  classes_->setObjectName("class_scores");
  classes_->setSelectionMode(QAbstractItemView::NoSelection);
  classes_->setItemDelegateForColumn(kAccuracyColumn, new ShareBars(classes_));
  gallery_->setObjectName("gallery");
  gallery_note_->setObjectName("gallery_note");
  auto* scroll = new QScrollArea;
  scroll->setFrameShape(QFrame::NoFrame);
  scroll->setFocusPolicy(Qt::NoFocus);
  scroll->setWidgetResizable(true);
  scroll->setWidget(matrix_);
  class_cards_ = {make_card(tr("Accuracy by class"), make_note(), classes_),
                  make_card(tr("Confusion matrix"), make_note(tr("true classes down, predictions across")), scroll)};
  auto* cards = new QHBoxLayout;
  cards->addWidget(class_cards_[0], 5);
  cards->addWidget(class_cards_[1], 8);
  cards->addWidget(make_card(tr("Samples"), gallery_note_, gallery_), 7);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(4);
  column->addWidget(make_header());
  column->addLayout(cards, 1);

  connect(matrix_, &ConfusionMatrix::chosen, this, [this, scroll](int label, int predicted) {
    const QPoint center = matrix_->cell(label, predicted).center();
    if (label >= 0) scroll->ensureVisible(center.x(), center.y());
    show_cell(label, predicted);
  });
  connect(classes_, &QTableWidget::cellClicked, this, [this](int label) { matrix_->choose(label, label); });
  connect(choice_, &QComboBox::activated, this, [this](int index) { select(runs_.runs().value(index)); });
  connect(&runs, &RunList::listed, this, &ResultsPage::list_runs);
  connect(&runs, &RunList::changed, this, &ResultsPage::show_run);
  show_scores(nullptr);
  list_runs();
}

QWidget* ResultsPage::make_header() {
  choice_->setObjectName("results_run");
  choice_->setAccessibleName(tr("Run"));
  choice_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  choice_->setMinimumContentsLength(22);
  auto* row = new QHBoxLayout(controls_);
  row->setContentsMargins({});
  const auto add_button = [&](const char* name, const QString& text, const QString& help,
                              const std::function<void()>& act) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setToolTip(help);
    if (act) connect(button, &QPushButton::clicked, this, act);
    row->addWidget(button);
    return button;
  };
  add_button("evaluate", tr("Evaluate"),
             tr("Evaluate the run's newest weights on its test data, or else on its training data"),
             [this] { ask({"eval"}); });
  try_file_ = add_button("predict_file", tr("Try a File…"),
                         tr("An image, a table, a text with an input on each line, or tensors"),
                         [this] { predict(QFileDialog::getOpenFileName(this, tr("Inputs"))); });
  add_button("predict_folder", tr("Try a Folder…"), tr("All images or texts in it"),
             [this] { predict(QFileDialog::getExistingDirectory(this, tr("Inputs"))); });
  prompt_->setObjectName("prompt");
  prompt_->setAccessibleName(tr("Prompt"));
  prompt_->setPlaceholderText(tr("Try a prompt, and press Enter"));
  row->addWidget(prompt_, 1);
  row->addStretch();
  auto* exports = new QMenu(this);
  add_button("export_results", tr("Export"), tr("The model, the scores or the samples"), {})->setMenu(exports);
  connect(exports, &QMenu::aboutToShow, this, [this, exports] { fill_exports(*exports); });
  connect(prompt_, &QLineEdit::returnPressed, this, [this] {
    if (!prompt_->text().isEmpty()) ask({"predict", "--prompt=" + prompt_->text()});
  });
  note_->setObjectName("results_note");
  note_->setTextFormat(Qt::PlainText);
  note_->setWordWrap(true);
  note_->setMinimumWidth(1);
  note_->setFont(scaled(font(), 1.15));
  note_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  QWidget* header = on_card(new QWidget);
  auto* grid = new QGridLayout(header);
  grid->setContentsMargins(12, 8, 12, 8);
  grid->addWidget(choice_, 0, 0);
  grid->addWidget(controls_, 0, 1);
  grid->addWidget(note_, 1, 0, 1, 2);
  grid->setColumnStretch(1, 1);
  return header;
}

void ResultsPage::list_runs() {
  choice_->clear();
  for (const Run* run : runs_.runs()) choice_->addItem(run->name());
  select(runs_.runs().contains(run_) ? run_.data() : nullptr);
}

void ResultsPage::select(Run* run) {
  if (run == nullptr) run = runs_.runs().value(0);
  choice_->setCurrentIndex(static_cast<int>(runs_.runs().indexOf(run)));
  if (std::exchange(run_, run) != run || run == nullptr) {
    delete command_;
    evaluated_ = {};
    show_scores(nullptr);
    note_->setText(run == nullptr ? tr("No runs yet. What a run has learnt appears here.")
                                  : tr("Evaluate the run class by class, or try it on new inputs."));
  }
  show_run();
}

void ResultsPage::showEvent(QShowEvent* /*event*/) { list_runs(); }

void ResultsPage::show_run() {
  const bool has_weights = run_ && run_->steps_done() > 0 && run_->plan();
  const RunRecord record = has_weights ? run_->plan()->run.value_or(RunRecord()) : RunRecord();
  controls_->setEnabled(has_weights);
  prompt_->setVisible(record.sequence_length.has_value());
  try_file_->setText(record.images ? tr("Try an Image…") : tr("Try a File…"));
  // On a target it would queue a job, and beside a live run it would slow that.
  if (has_weights && isVisible() && !run_->active() && !run_->is_remote() &&
      evaluated_ != std::pair(run_->folder(), run_->steps_done()))
    ask({"eval"});
}

void ResultsPage::predict(const QString& path) {
  if (path.isEmpty() || !run_) return;
  QStringList words{"predict", "--data=" + path};
  ask(run_->is_remote() ? words << "--copy-data" : words);
}

void ResultsPage::ask(const QStringList& arguments) {
  const bool evaluates = arguments.front() == "eval";
  if (command_ && !scores_) note_->setText(tr("Evaluate the run class by class, or try it on new inputs."));
  delete command_;
  if (evaluates) {
    evaluated_ = {run_->folder(), run_->steps_done()};
    show_scores(nullptr);
  }
  QLabel* label = evaluates ? note_ : gallery_note_;
  label->setText(evaluates ? tr("Evaluating…") : tr("Predicting…"));
  command_ = new Command(arguments + QStringList{"--json", "--", run_->folder()}, this);
  connect(command_, &Command::ended, this,
          [this, evaluates, label, plan = *run_->plan()](const QString& error, const QByteArray& output) {
            std::exchange(command_, nullptr)->deleteLater();
            label->setText(evaluates ? error : QString());
            if (!error.isEmpty() && !evaluates) emit failed(error);
            if (!error.isEmpty()) return;
            const QJsonObject report = QJsonDocument::fromJson(output).object();
            if (evaluates || !scores_) gallery_->set_source(plan, report["split"] == "test");
            evaluates ? show_scores(std::make_shared<Scores>(Scores::of(report)))
                      : show_predictions(report["predictions"].toArray());
          });
}

void ResultsPage::show_scores(std::shared_ptr<const Scores> scores) {
  scores_ = std::move(scores);
  matrix_->show_scores(scores_);
  for (QWidget* card : std::as_const(class_cards_)) card->setVisible(scores_ && !scores_->classes.isEmpty());
  show_cell(-1, -1);
  if (!scores_) return;
  QStringList figures{(scores_->on_test ? tr("Test samples: %L1") : tr("Training samples: %L1")).arg(scores_->samples),
                      tr("Loss: %1").arg(number_text(scores_->loss))};
  if (scores_->perplexity) figures << tr("Perplexity: %1").arg(rate_text(*scores_->perplexity));
  if (scores_->accuracy) figures << tr("Accuracy: %1").arg(percent_text(*scores_->accuracy, 1));
  note_->setText(figures.join(" · "));
  QList<QStringList> rows;
  for (int label = 0; label < scores_->classes.size(); ++label) {
    const auto accuracy = scores_->accuracy_of(label);
    rows.append({scores_->classes[label], QLocale().toString(scores_->samples_of(label)),
                 accuracy ? percent_text(*accuracy, 1) : "–"});
  }
  fill_table(classes_, {tr("Class"), tr("Samples"), tr("Accuracy")}, rows);
  for (int label = 0; label < rows.size(); ++label)
    classes_->item(label, kAccuracyColumn)->setData(Qt::UserRole, scores_->accuracy_of(label).value_or(0));
}

void ResultsPage::show_cell(int label, int predicted) {
  if (!scores_ || label < 0) {
    gallery_->show_outcomes(scores_ ? scores_->mistakes : std::vector<Outcome>());
    gallery_note_->setText(!scores_                     ? QString()
                           : scores_->classes.isEmpty() ? tr("what you try appears here")
                           : scores_->mistakes.empty()  ? tr("no mistakes")
                                                        : tr("the worst mistakes"));
    return;
  }
  const auto cell = scores_->cells.find({label, predicted});
  gallery_->show_outcomes(cell != scores_->cells.end() ? cell->second : std::vector<Outcome>());
  gallery_note_->setText(tr("%1 taken for %2: %3 of %4")
                             .arg(scores_->classes[label], scores_->classes[predicted],
                                  QLocale().toString(count_of(gallery_->outcomes())),
                                  QLocale().toString(scores_->confusion[label][predicted])));
}

void ResultsPage::show_predictions(const QJsonArray& predictions) {
  std::vector<Outcome> outcomes;
  for (const auto& entry : predictions) outcomes.push_back(Outcome::of(entry.toObject(), /*is_prediction=*/true));
  matrix_->show_scores(scores_);
  gallery_note_->setText(tr("Predictions: %L1").arg(predictions.size()));
  gallery_->show_outcomes(std::move(outcomes));
}

QList<Figure> ResultsPage::figures() const {
  return scores_ && !scores_->classes.isEmpty() ? QList{matrix_->figure()} : QList<Figure>();
}

}  // namespace stagecraft::gui

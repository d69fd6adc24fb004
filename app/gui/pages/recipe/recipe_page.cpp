#include "app/gui/pages/recipe/recipe_page.h"

#include <QFileDialog>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>
#include <QToolButton>

#include "app/gui/common/preferences.h"
#include "app/gui/common/wording.h"
#include "app/gui/pages/recipe/data_picker.h"
#include "app/gui/pages/recipe/recipe_form.h"
#include "app/gui/pages/recipe/sample_view.h"
#include "app/gui/pages/recipe/target_rows.h"
#include "app/gui/runs/command_line.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/live_plot.h"
#include "app/gui/widgets/offer_row.h"
#include "core/base/error.h"

namespace stagecraft::gui {
namespace {

constexpr std::int64_t kCurvePoints = 200;

/// A card of the form, with `below` taking the rest of its height.
QWidget* form_card(const QString& title, QLayout* form, QWidget* below = nullptr) {
  auto* body = new QWidget;
  auto* column = new QVBoxLayout(body);
  column->setContentsMargins(12, 6, 12, 10);
  column->setSpacing(10);
  column->addLayout(form);
  if (below != nullptr) column->addWidget(below, 1);
  return make_card(title, make_note(), body);
}

}  // namespace

RecipePage::RecipePage(Document& document, RecipeDraft& draft, Training& training, QWidget* parent)
    : QWidget(parent),
      document_(document),
      draft_(draft),
      training_(training),
      cards_(new QWidget),
      samples_(new SampleView),
      rate_(new LivePlot(tr("Learning rate"), number_text)),
      rate_note_(make_note()),
      command_(new QPlainTextEdit) {
  rate_->setObjectName("rate_curve");
  rate_->setMinimumHeight(120);
  rate_->set_placeholder(tr("Drawn once the length of the run is known"));
  auto* row = new QHBoxLayout(cards_);
  row->setContentsMargins({});
  row->setSpacing(4);
  const auto add_column = [row](std::initializer_list<QWidget*> cards, int growing = -1) {
    auto* column = new QVBoxLayout;
    for (QWidget* card : cards) column->addWidget(card);
    column->setStretch(growing >= 0 ? growing : column->count() - 1, 1);
    row->addLayout(column, 1);
  };
  add_column({make_settings_card(tr("Data"), Group::data), make_settings_card(tr("Loss"), Group::loss)}, 0);
  add_column({make_settings_card(tr("What to train"), Group::parameters),
              make_settings_card(tr("Optimizer"), Group::optimizer),
              make_card(tr("Learning rate"), rate_note_, rate_)});
  add_column({make_settings_card(tr("Run"), Group::run), make_launch_card()});

  auto* scroll = new QScrollArea;
  scroll->setFrameShape(QFrame::NoFrame);
  scroll->setFocusPolicy(Qt::NoFocus);
  scroll->setWidgetResizable(true);
  scroll->setWidget(cards_);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins({});
  column->setSpacing(4);
  column->addWidget(scroll, 1);
  column->addWidget(make_problem_bar());

  connect(&document, &Document::changed, this, &RecipePage::show_document);
  connect(&draft, &RecipeDraft::changed, this, &RecipePage::show_rate);
  connect(samples_, &SampleView::loaded, this, &RecipePage::show_rate);
  connect(rate_, &LivePlot::pointed, this, [this](std::optional<double> step) {
    rate_->set_cursor(step);
    step ? rate_note_->setText(rate_->reading()) : show_rate();
  });
}

QWidget* RecipePage::make_problem_bar() {
  QWidget* bar = make_notice();
  auto* problem = new QLabel;
  problem->setObjectName("recipe_problem");
  problem->setTextFormat(Qt::PlainText);
  problem->setWordWrap(true);
  problem->setMinimumWidth(1);
  auto* revert = new QPushButton(tr("Revert"));
  revert->setObjectName("revert");
  auto* row = new QHBoxLayout(bar);
  row->setContentsMargins(12, 6, 12, 6);
  row->addWidget(make_heading(tr("Not in use yet")));
  row->addWidget(problem, 1);
  auto* offers = new OfferRow;
  row->addWidget(offers);
  row->addWidget(revert);
  bar->hide();
  connect(revert, &QPushButton::clicked, &draft_, &RecipeDraft::revert);
  connect(&draft_, &RecipeDraft::changed, bar, [this, bar, problem, offers] {
    offers->show_offers(draft_.offers());
    problem->setText(draft_.problem());
    bar->setVisible(!problem->text().isEmpty());
  });
  return bar;
}

QWidget* RecipePage::make_settings_card(const QString& title, Group group) {
  auto* form = new RecipeForm(document_, draft_);
  if (group == Group::data) form->addRow(new DataPicker(draft_));
  form->add_group(group);
  return form_card(title, form, group == Group::data ? samples_ : nullptr);
}

QWidget* RecipePage::make_launch_card() {
  auto* form = new RecipeForm(document_, draft_);
  const auto add_preference = [&](const char* name, const QString& label, const Preference<QString>& stored,
                                  const QString& blank, const QString& help) {
    auto* line = new QLineEdit(stored.get());
    line->setPlaceholderText(blank);
    form->add_control(name, label, line, help);
    connect(line, &QLineEdit::editingFinished, this, [this, line, &stored] {
      stored.set(line->text().trimmed());
      show_document();
    });
    return line;
  };
  target_rows_ = new TargetRows(*form, training_, this);
  connect(target_rows_, &TargetRows::changed, this, &RecipePage::show_document);
  launch_form_ = form;
  launcher_ =
      add_preference("launcher", tr("Launcher"), preference::launcher, tr("none, or: mpiexec -n 2"),
                     tr("What goes before the command, such as “mpiexec -n 2” or “srun -N 2 --gpus-per-node 4”"));
  QLineEdit* folder = add_preference("runs_folder", tr("Folder for runs"), preference::runs_folder,
                                     short_path(runs_folder()), tr("Under a launcher, one that all machines see"));
  form->add_browse_button(folder, tr("Choose a folder for runs"), [this, folder] {
    const QString path = QFileDialog::getExistingDirectory(this, tr("Folder for runs"), runs_folder());
    if (!path.isEmpty()) folder->setText(path);
    emit folder->editingFinished();
  });
  auto* stall = new QSpinBox;
  stall->setRange(0, 86'400);
  stall->setSuffix(tr(" s"));
  stall->setSpecialValueText(tr("automatic"));
  stall->setValue(preference::stall_seconds.get());
  form->add_control("stall_timeout", tr("Stall timeout"), stall, tr("The run fails after so long without progress"));
  connect(stall, &QSpinBox::valueChanged, this, [this](int seconds) {
    preference::stall_seconds.set(seconds);
    show_document();
  });

  command_->setObjectName("command");
  command_->setAccessibleName(tr("Command"));
  command_->setReadOnly(true);
  command_->setFrameShape(QFrame::NoFrame);
  command_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  command_->setMinimumHeight(3 * fontMetrics().height());
  command_->setFont(fixed_font(0.9 * font().pointSizeF()));
  QPalette colors = palette();
  colors.setColor(QPalette::Base, colors.color(QPalette::Window));
  command_->setPalette(colors);
  auto* buttons = new QHBoxLayout;
  buttons->addWidget(make_button(training_.copy));
  buttons->addWidget(make_button(training_.verify));
  buttons->addStretch();
  QPushButton* train = make_button(training_.train);
  train->setObjectName({});
  make_primary(train);
  buttons->addWidget(train);
  auto* below = new QWidget;
  auto* column = new QVBoxLayout(below);
  column->setContentsMargins({});
  column->addWidget(command_, 1);
  column->addLayout(buttons);
  return form_card(tr("Launch"), form, below);
}

// Later, when the cards have their sizes.
void RecipePage::showEvent(QShowEvent* /*event*/) { QTimer::singleShot(0, this, &RecipePage::show_document); }

void RecipePage::show_document() {
  if (!isVisible()) return;
  target_rows_->refresh();
  launch_form_->setRowVisible(launcher_, preference::target.get().isEmpty());
  cards_->setEnabled(document_.snapshot() && !document_.opening() && !document_.is_exercise());
  if (!document_.settled()) return;
  samples_->show_data(document_.snapshot()->request.model, document_.snapshot()->request.recipe);
  show_rate();
  try {
    const int columns = (command_->width() - 24) / command_->fontMetrics().horizontalAdvance('0');
    command_->setPlainText(shell_text(training_.command(false), columns));
  } catch (const InputError& error) {
    command_->setPlainText(message_of(error));
  }
}

void RecipePage::show_rate() {
  if (!document_.snapshot()) return;
  const Recipe& recipe = draft_.recipe();
  const int batch = document_.snapshot()->plan.batch;
  const std::int64_t steps =
      recipe.steps.value_or(recipe.epochs * ((samples_->samples().train_samples + batch - 1) / batch));
  auto rates = std::make_shared<Series>();
  // The end of the warm-up is the peak, so it is among the points.
  const std::int64_t stride = std::max<std::int64_t>(steps / kCurvePoints, 1);
  for (std::int64_t step = 1; step <= steps;) {
    rates->append(static_cast<double>(step), learning_rate(recipe, step - 1, steps));
    if (step == steps) break;
    step += std::min({stride, steps - step, step < recipe.warmup_steps ? recipe.warmup_steps - step : stride});
  }
  rate_->show_curves({{rates, {}, series_color(0)}});
  rate_note_->setText(steps > 0 ? tr("over %L1 steps").arg(steps) : QString());
}

}  // namespace stagecraft::gui

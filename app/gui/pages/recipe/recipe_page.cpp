#include "app/gui/pages/recipe/recipe_page.h"

#include <QFileDialog>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>
#include <QToolButton>

#include "app/gui/runs/command_line.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/pages/recipe/data_picker.h"
#include "app/gui/common/preferences.h"
#include "app/gui/pages/recipe/recipe_form.h"
#include "app/gui/pages/recipe/sample_view.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/live_plot.h"
#include "core/base/error.h"
#include "core/model/zoo/zoo.h"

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

QToolButton* browse_button(const QString& name, const std::function<void()>& browse) {
  QToolButton* button = make_more_button(name);
  QObject::connect(button, &QToolButton::clicked, button, browse);
  return button;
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
  const auto add_column = [row](std::initializer_list<QWidget*> cards) {
    auto* column = new QVBoxLayout;
    for (QWidget* card : cards) column->addWidget(card);
    column->setStretch(column->count() - 1, 1);
    row->addLayout(column, 1);
  };
  add_column({make_data_card()});
  add_column({make_loss_card(), make_optimizer_card(), make_card(tr("Learning rate"), rate_note_, rate_)});
  add_column({make_run_card(), make_launch_card()});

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
  row->addWidget(revert);
  bar->hide();
  connect(revert, &QPushButton::clicked, &draft_, &RecipeDraft::revert);
  connect(&draft_, &RecipeDraft::changed, bar, [this, bar, problem] {
    problem->setText(draft_.problem());
    bar->setVisible(!problem->text().isEmpty());
  });
  return bar;
}

QWidget* RecipePage::make_data_card() {
  auto* form = new RecipeForm(draft_);
  const QString automatic = tr("from the data");
  form->addRow(new DataPicker(draft_));
  form->add_text("image_size", tr("Image size"), &Recipe::image_size,
                 tr("The side of the square that images are brought to"), automatic);
  form->add_text("mean", tr("Mean"), &Recipe::mean, tr("Subtracted from each channel of pixels from 0 to 1"),
                 automatic);
  form->add_text("std", tr("Deviation"), &Recipe::deviation, tr("What each channel is then divided by"), automatic);
  form->add_text("sequence_length", tr("Sequence length"), &Recipe::sequence_length, tr("Tokens in a sample of text"),
                 automatic);
  form->add_text("test_share", tr("Test share"), &Recipe::test_share,
                 tr("The share held out of data that comes without a split"), automatic);
  form->add_switch("shuffle", tr("Shuffle"), &Recipe::shuffle, tr("Take the samples in a new order in each epoch"));
  form->add_switch("augment", tr("Augment"), &Recipe::augment, tr("Crop images at random, and mirror them if allowed"));
  QWidget* flip = form->add_choice("flip", tr("Mirror images"), &Recipe::flip, {std::nullopt, true, false},
                                   {tr("For CIFAR only"), tr("Yes"), tr("No")},
                                   tr("Mirroring changes what digits, letters and arrows mean"));
  form->show_when(flip, [](const Recipe& it) { return it.augment || it.flip == true; });
  show_for_exports(*form, form->add_switch("byte_tokens", tr("Bytes as tokens"), &Recipe::byte_tokens,
                                           tr("Take a text's bytes as the tokens, whatever the model's vocabulary")));
  form->add_switch("evaluate", tr("Evaluate"), &Recipe::evaluate, tr("Score the test data after each epoch"));
  return form_card(tr("Data"), form, samples_);
}

void RecipePage::show_for_exports(RecipeForm& form, QWidget* control) {
  connect(&document_, &Document::changed, &form, [this, &form, control] {
    form.setRowVisible(control, document_.snapshot() && !is_zoo_name(document_.request().model));
  });
}

QWidget* RecipePage::make_loss_card() {
  auto* form = new RecipeForm(draft_);
  form->add_choice("loss_function", tr("Loss"), &Recipe::loss,
                   {tr("Automatic"), tr("Cross-entropy"), tr("Binary cross-entropy"), tr("Mean squared error"),
                    tr("The model's own")});
  show_for_exports(*form, form->add_text("output", tr("Output"), &Recipe::output,
                                         tr("The model's output that the loss reads: its name, or its index from 0"),
                                         tr("automatic")));
  show_for_exports(*form, form->add_text("class_axis", tr("Class axis"), &Recipe::class_axis,
                                         tr("The axis of that output that holds the classes"), tr("automatic")));
  const auto classifies = [](const Recipe& it) { return it.loss != Loss::mse && it.loss != Loss::model; };
  form->show_when(
      form->add_text("ignore_index", tr("Ignore index"), &Recipe::ignore_index, tr("The target that the loss skips")),
      [=](const Recipe& it) { return classifies(it) || it.ignore_index != kIgnoredTarget; });
  form->show_when(form->add_text("label_smoothing", tr("Label smoothing"), &Recipe::label_smoothing, {}),
                  [=](const Recipe& it) {
                    return (classifies(it) && it.loss != Loss::binary_cross_entropy) || it.label_smoothing > 0;
                  });
  return form_card(tr("Loss"), form);
}

QWidget* RecipePage::make_optimizer_card() {
  auto* form = new RecipeForm(draft_);
  form->add_choice("optimizer", tr("Optimizer"), &Recipe::optimizer, {"SGD", "AdamW"});
  QLineEdit* rate = form->add_text("lr", tr("Learning rate"), &Recipe::lr, tr("At its highest"));
  QWidget* momentum = form->add_text("momentum", tr("Momentum"), &Recipe::momentum, {});
  QWidget* nesterov = form->add_switch("nesterov", tr("Nesterov's form"), &Recipe::nesterov, {});
  QLineEdit* decay = form->add_text("weight_decay", tr("Weight decay"), &Recipe::weight_decay, {});
  form->add_text("clip_norm", tr("Clip norm"), &Recipe::clip_norm, tr("The largest norm of the whole gradient"),
                 tr("off"));
  form->add_text("warmup_steps", tr("Warm-up steps"), &Recipe::warmup_steps,
                 tr("Steps over which the rate rises first"));
  form->add_choice("lr_schedule", tr("Rate schedule"), &Recipe::lr_schedule,
                   {tr("Constant"), tr("Cosine"), tr("Linear"), tr("Cosine, then linear")});
  QWidget* last = form->add_text("final_lr", tr("Final rate"), &Recipe::final_lr, tr("The rate that it falls to"));
  QWidget* turn =
      form->add_text("lr_switch", tr("Linear after"), &Recipe::lr_switch, tr("A share of the run, from 0 to 1"));
  form->show_when(momentum, [](const Recipe& it) { return it.optimizer == Optimizer::sgd; });
  form->show_when(nesterov, [](const Recipe& it) { return it.optimizer == Optimizer::sgd || it.nesterov; });
  form->show_when(last, [](const Recipe& it) { return it.lr_schedule != RateSchedule::constant; });
  form->show_when(turn, [](const Recipe& it) { return it.lr_schedule == RateSchedule::cosine_linear; });
  form->follow([rate, decay](const Recipe& it) {
    rate->setPlaceholderText(field_text(Recipe{.optimizer = it.optimizer}.base_rate()));
    decay->setPlaceholderText(field_text(Recipe{.optimizer = it.optimizer}.decay()));
  });
  return form_card(tr("Optimizer"), form);
}

QWidget* RecipePage::make_run_card() {
  auto* form = new RecipeForm(draft_);
  QWidget* epochs = form->add_text("epochs", tr("Epochs"), &Recipe::epochs, tr("Passes over the data"));
  form->add_text("steps", tr("Steps"), &Recipe::steps, tr("If given, they count in place of the epochs"),
                 tr("from the epochs"));
  form->follow([epochs](const Recipe& it) { epochs->setEnabled(!it.steps); });
  form->add_text("seed", tr("Seed"), &Recipe::seed, tr("For zoo weights, shuffling, augmentation and dropout"));
  QWidget* weights = form->add_text("weights", tr("Weights"), &Recipe::weights,
                                    tr("A .safetensors or .pth file, a folder, or an index of shards to start from"),
                                    tr("the model's own"));
  form->add_beside(weights, browse_button(tr("Choose weights"), [this] {
                     const QString path = QFileDialog::getOpenFileName(
                         this, tr("Weights"), {}, tr("Weights (*.safetensors *.pth *.pt *.bin *.index.json)"));
                     if (!path.isEmpty())
                       draft_.change(tr("Weights"), [&](Recipe& it) { it.weights = path.toStdString(); });
                   }));
  form->add_text("freeze", tr("Freeze"), &Recipe::freeze,
                 tr("Parameters to leave untrained, such as conv1.*, layer1.*"), tr("nothing"));
  form->add_text("checkpoint_every", tr("Checkpoint every"), &Recipe::checkpoint_every, tr("A number of steps"),
                 tr("5 minutes"));
  show_for_exports(*form,
                   form->add_switch("as_exported", tr("As exported"), &Recipe::as_exported,
                                    tr("Take the exported graph as it is, where it may differ from the model's code")));
  form->add_switch("kernels", tr("Tuned kernels"), &Recipe::kernels,
                   tr("Use Stagecraft's kernels where they are faster than LibTorch's. The model is profiled again."));
  form->add_switch("cuda_graphs", tr("CUDA graphs"), &Recipe::cuda_graphs,
                   tr("On GPUs, record each pass once and replay it, which saves launching its kernels one by one"));
  return form_card(tr("Run"), form);
}

QWidget* RecipePage::make_launch_card() {
  auto* form = new RecipeForm(draft_);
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
  add_preference("launcher", tr("Launcher"), preference::launcher, tr("none, or: mpiexec -n 2"),
                 tr("What goes before the command, such as “mpiexec -n 2” or “srun -N 2 --gpus-per-node 4”"));
  QLineEdit* folder = add_preference("runs_folder", tr("Folder for runs"), preference::runs_folder,
                                     short_path(runs_folder()), tr("On a cluster, one that all machines see"));
  form->add_beside(folder, browse_button(tr("Choose a folder for runs"), [this, folder] {
                     const QString path = QFileDialog::getExistingDirectory(this, tr("Folder for runs"), runs_folder());
                     if (!path.isEmpty()) folder->setText(path);
                     emit folder->editingFinished();
                   }));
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
  cards_->setEnabled(document_.snapshot() && !document_.opening() && !document_.is_exercise());
  if (!document_.settled()) return;
  samples_->show_data(document_.snapshot()->request.recipe);
  show_rate();
  try {
    const int columns = (command_->width() - 24) / command_->fontMetrics().horizontalAdvance('0');
    command_->setPlainText(shell_text(training_.command(false), columns));
  } catch (const InputError& error) {
    command_->setPlainText(QString::fromUtf8(error.what()));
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

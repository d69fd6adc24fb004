#include "app/gui/pages/welcome_page.h"

#include <QFileInfo>
#include <QPushButton>

#include <QDir>
#include <QStandardPaths>
#include "app/gui/common/preferences.h"
#include "app/gui/pages/help_window.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"
#include "app/gui/widgets/entry_list.h"
#include "core/api/open.h"
#include "core/api/snapshot.h"
#include "core/base/files.h"
#include "core/planner/edits.h"

namespace stagecraft::gui {
namespace {

constexpr std::size_t kMostDrafts = 3;

}  // namespace

WelcomePage::WelcomePage(const Recovery& recovery, const QList<QAction*>& ways_in, QWidget* parent)
    : QWidget(parent),
      recovery_(recovery),
      drafts_(new QWidget),
      cards_(new QHBoxLayout),
      recent_(new EntryList(tr("Recent"))) {
  auto* logo = new QLabel;
  logo->setPixmap(make_icon("stagecraft").pixmap({56, 56}, devicePixelRatio()));
  auto* name = new QLabel(QStringLiteral("Stagecraft"));
  name->setFont(scaled(font(), 2.1, QFont::Bold));
  auto* words = new QVBoxLayout;
  words->setSpacing(0);
  words->addWidget(name);
  words->addWidget(make_note(tr("Cut a model into stages, see the step predicted, and train it.")));
  auto* head = new QHBoxLayout;
  head->setSpacing(8);
  head->addWidget(logo);
  head->addSpacing(6);
  head->addLayout(words, 1);
  for (QAction* action : ways_in) {
    QPushButton* button = make_button(action);
    if (action == ways_in.front()) make_primary(button);
    head->addWidget(button);
  }

  (new QVBoxLayout(drafts_))->setContentsMargins({});
  recent_->setObjectName("recent");
  recent_->set_placeholder(
      tr("What you open appears here. You can also drop a model, a profile, a plan or a run's "
         "folder on the window."));
  cards_->setSpacing(12);
  cards_->addWidget(make_examples(), 6);
  cards_->addWidget(make_card(tr("Recent"), make_note(), recent_), 4);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(20, 22, 28, 16);
  column->setSpacing(20);
  column->addLayout(head);
  column->addWidget(drafts_);
  column->addLayout(cards_, 1);
}

QWidget* WelcomePage::make_examples() {
  auto* list = new EntryList(tr("Examples"));
  list->setObjectName("examples");
  const auto add = [&](const QString& title, const QString& detail, const Settings& example) {
    list->add(title, detail, [this, example] { emit example_requested(example); });
  };
  const Recipe images = example_recipe();
  const Recipe adamw{.optimizer = Optimizer::adamw, .lr_schedule = RateSchedule::cosine, .warmup_steps = 20};
  const auto in_batches = [](Recipe recipe, int batch) {
    recipe.batch = batch;
    return recipe;
  };
  Recipe tokens = adamw;
  tokens.data = "tokens";
  add(tr("ResNet-20 in two stages"), tr("The place to begin: a small network, trained in minutes"), example_settings());
  add(tr("ResNet-20 on two replicas"), tr("Data parallelism, to compare with the pipeline"),
      {kExampleModel, {.devices = 2, .stages = 1, .replicas = {2}}, images});
  add(tr("GPT with a zero-bubble schedule"), tr("A language model whose weight gradients fill the gaps"),
      {"gpt", {.devices = 2, .stages = 2, .schedule = "zb-h1"}, in_batches(tokens, 32)});
  add(tr("Vision transformer, interleaved"), tr("Four stages take turns on two devices"),
      {"vit", {.devices = 2, .stages = 4, .schedule = "interleaved"}, in_batches(adamw, 64)});
  add(tr("GoogLeNet, cut across branches"), tr("Each branch can be cut in a place of its own"),
      {"googlenet", {.devices = 2, .stages = 2}, in_batches(images, 64)});
  add(tr("DenseNet-121"), tr("A large graph, where many tensors cross each cut"),
      {"densenet121", {.devices = 2, .stages = 2}, in_batches(images, 32)});
  Settings large = open_source("llama3-70b").settings;
  large.options.devices = 64;
  large.recipe.batch = 512;
  add(tr("Llama 3 70B on 64 H100s"), tr("Planned from estimates, with no GPU or weights"), large);
  list->add(tr("Fine-tune DistilGPT-2 with LoRA"), tr("On this manual. Downloads the model, and needs Python"),
            [this] { open_fine_tuning(); });
  return make_card(tr("Examples"), make_note(), list);
}

void WelcomePage::open_fine_tuning() try {
  // Named by its content, so that an older run keeps its own.
  const QByteArray text = whole_manual();
  const QDir folder(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/stagecraft/examples");
  const std::string file =
      folder.filePath(QString("manual-%1.txt").arg(qChecksum(text), 4, 16, QChar('0'))).toStdString();
  folder.mkpath(".");
  if (!is_file(file)) write_file(file, text.toStdString());
  Settings example = open_source("distilbert/distilgpt2").settings;
  example.options = {.devices = 2, .stages = 2};
  Recipe& recipe = example.recipe;
  recipe.data = file;
  recipe.lora = 8;
  recipe.lr = 1e-3;
  recipe.batch = 8;
  recipe.sequence_length = 64;
  recipe.steps = 60;
  emit example_requested(example);
} catch (const InputError& error) {
  emit failed(message_of(error));
}

void WelcomePage::add_lessons(QWidget* card) { cards_->insertWidget(1, card, 5); }

void WelcomePage::show_drafts() {
  for (QWidget* row : drafts_->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
    row->hide();
    row->deleteLater();
  }
  std::vector<Draft> drafts = recovery_.abandoned();
  drafts.resize(std::min(drafts.size(), kMostDrafts));
  drafts_->setVisible(!drafts.empty());
  for (const Draft& draft : drafts) {
    QWidget* row = make_notice();
    auto* text = new QLabel(tr("Unsaved edits of %1 were left on %2.")
                                .arg(draft.title, QLocale().toString(draft.time, QLocale::ShortFormat)));
    text->setTextFormat(Qt::PlainText);
    auto* restore = new QPushButton(tr("Restore"));
    restore->setObjectName("restore");
    auto* discard = new QPushButton(tr("Discard"));
    auto* layout = new QHBoxLayout(row);
    layout->addWidget(text, 1);
    layout->addWidget(restore);
    layout->addWidget(discard);
    drafts_->layout()->addWidget(row);
    connect(restore, &QPushButton::clicked, this, [this, draft] { emit restore_requested(draft); });
    connect(discard, &QPushButton::clicked, this, [this, draft] {
      emit discard_requested(draft);
      show_drafts();
    });
  }
}

void WelcomePage::showEvent(QShowEvent* /*event*/) {
  show_drafts();
  recent_->clear();
  for (const QString& source : preference::recent.get()) {
    const QFileInfo file(source);
    if (file.isAbsolute() && !file.exists()) continue;
    recent_->add(file.fileName(),
                 file.isAbsolute()      ? short_path(file.path())
                 : source.contains('/') ? tr("From the Hub")
                                        : tr("From the zoo"),
                 [this, source] { emit open_requested(source); });
  }
}

}  // namespace stagecraft::gui

#include "app/gui/pages/recipe/launch_dialog.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QPointer>
#include <QTimer>
#include "app/gui/common/preferences.h"
#include "app/gui/widgets/card.h"
#include "app/gui/widgets/controls.h"
#include "core/api/plan_words.h"
#include "core/api/problems.h"
#include "core/api/sketch.h"
#include "core/base/resources.h"
#include "core/planner/edits.h"
#include "core/planner/totals.h"
#include "core/schedule/placement.h"

namespace stagecraft::gui {
namespace {

bool trains_here() { return preference::target.get().isEmpty() && preference::launcher.get().isEmpty(); }

QLabel* make_wrapped(const QString& text) {
  auto* label = new QLabel(text);
  label->setTextFormat(Qt::PlainText);
  label->setWordWrap(true);
  return label;
}

}  // namespace

LaunchDialog::LaunchDialog(Document& document, RunList& runs, QWidget* parent)
    : QDialog(parent),
      document_(document),
      runs_(runs),
      gpus_(Nvml().read_all()),
      facts_(new QFormLayout),
      problems_(new QVBoxLayout),
      state_(make_note()),
      start_(new QPushButton(tr("Start Training"))) {
  setWindowTitle(tr("Train"));
  start_->setObjectName("start_training");
  make_primary(start_);
  state_->setObjectName("launch_state");
  state_->setWordWrap(true);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  buttons->addButton(start_, QDialogButtonBox::AcceptRole);
  facts_->setHorizontalSpacing(16);
  auto* column = new QVBoxLayout(this);
  column->setContentsMargins(16, 16, 16, 12);
  column->setSpacing(10);
  column->addStrut(34 * fontMetrics().height());
  column->addLayout(facts_);
  column->addLayout(problems_);
  column->addWidget(state_);
  column->addStretch();
  column->addWidget(buttons);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  connect(&document, &Document::changed, this, &LaunchDialog::show_document, Qt::QueuedConnection);
  connect(&document, &Document::requested, this, [this] { start_->setEnabled(false); });
  connect(&document, &Document::progress, state_, &QLabel::setText);
  connect(&document, &Document::failed, this, &QDialog::reject);
  show_document();
}

void LaunchDialog::show_document() {
  if (document_.question()) return reject();
  if (document_.busy()) return;
  if (std::exchange(shown_, document_.committed()) != document_.committed()) {
    fixes_.cancel();
    while (facts_->rowCount() > 0) facts_->removeRow(0);
    qDeleteAll(findChildren<QWidget*>("launch_problem"));
    blocked_ = false;
    show_facts(*shown_);
    check_place(*shown_);
    check_plan(shown_);
    check_company();
  }
  state_->setText(blocked_                  ? tr("It cannot start as it is.")
                  : problems_->count() == 0 ? tr("Nothing stands in the way.")
                                            : QString());
  start_->setEnabled(!blocked_);
  start_->setDefault(true);
  if (!blocked_) start_->setFocus();
  QTimer::singleShot(0, this, [this] { resize(width(), heightForWidth(width())); });
}

QString LaunchDialog::place() const {
  if (const QString target = preference::target.get(); !target.isEmpty()) return tr("Target %1").arg(target);
  if (const QString launcher = preference::launcher.get(); !launcher.isEmpty())
    return tr("Wherever this starts it: %1").arg(launcher);
  return tr("This machine: %1, %2")
      .arg(tr("%n core(s)", nullptr, count_of(usable_cores())),
           gpus_.empty() ? tr("no GPU") : tr("%n GPU(s)", nullptr, count_of(gpus_)));
}

void LaunchDialog::show_facts(const Snapshot& snapshot) {
  const auto add = [this](const char* name, const QString& title, const QString& text) {
    QLabel* heading = make_note(title);
    heading->setMinimumWidth(heading->sizeHint().width());
    QLabel* value = make_wrapped(text);
    value->setObjectName(name);
    facts_->addRow(heading, value);
  };
  const Plan& plan = snapshot.plan;
  const Settings& request = snapshot.request;
  const double step = snapshot.simulation.step_seconds;
  Settings counted = request;
  // The trainer goes by the recipe and the data alone.
  counted.options.total_tokens.reset();
  counted.options.epoch_samples = snapshot.profile().train_samples;
  const auto totals = totals_of(snapshot.profile(), counted, plan, step);
  const QString pace = (snapshot.profile().machine.estimated ? tr("%1 a step, estimated") : tr("%1 a step, predicted"))
                           .arg(seconds_text(step));
  const auto name = [](const std::string& path) { return QFileInfo(QString::fromStdString(path)).fileName(); };
  const bool is_generated = request.recipe.data == Recipe().data || request.recipe.data == "tokens";
  add("launch_what", tr("What"),
      tr("%1 on %2, in batches of %3")
          .arg(name(request.model), is_generated ? tr("generated data") : name(request.recipe.data),
               QLocale().toString(plan.batch)));
  add("launch_where", tr("Where"), place());
  add("launch_devices", tr("Devices"),
      tr("%1 of %2 busy: %3")
          .arg(stagecraft::place(plan).used_devices)
          .arg(plan.devices)
          .arg(message_text(outline_of(plan))));
  add("launch_time", tr("How long"),
      totals ? tr("About %1 for %2 steps (%3)").arg(duration_text(totals->seconds), number_text(totals->steps), pace)
             : pace);
  add("launch_memory", tr("Memory"),
      snapshot.memory_limit() == kUnlimited
          ? tr("%1 on the fullest device").arg(bytes_text(snapshot.peak_memory()))
          : tr("%1 of %2 on the fullest device")
                .arg(bytes_text(snapshot.peak_memory()), bytes_text(snapshot.memory_limit())));
  add("launch_folder", tr("Saved in"), short_path(runs_folder()));
}

OfferRow* LaunchDialog::add_problem(bool blocks, const QString& text, const QList<Offer>& offers) {
  blocked_ |= blocks;
  QWidget* row = make_notice();
  row->setObjectName("launch_problem");
  QPalette colors = row->palette();
  if (blocks) colors.setColor(QPalette::Window, tint(colors, error_color(colors), 0.16F));
  row->setPalette(colors);
  auto* icon = new QLabel;
  icon->setPixmap(make_icon(blocks ? "blocked" : "error", blocks ? error_color(colors) : text_color(colors))
                      .pixmap({20, 20}, devicePixelRatio()));
  auto* buttons = new OfferRow;
  buttons->show_offers(offers);
  QLabel* label = make_wrapped(text);
  label->setObjectName("launch_problem_text");
  auto* grid = new QGridLayout(row);
  grid->addWidget(icon, 0, 0, Qt::AlignTop);
  grid->addWidget(label, 0, 1);
  grid->addWidget(buttons, 1, 1, Qt::AlignLeft);
  grid->setColumnStretch(1, 1);
  problems_->addWidget(row);
  return buttons;
}

void LaunchDialog::check_place(const Snapshot& snapshot) {
  const Machine& machine = snapshot.profile().machine;
  const Offer elsewhere{tr("Choose a Target…"), [this] {
                          reject();
                          emit target_wanted();
                        }};
  QList<Offer> offers{elsewhere};
  if (fits_here(snapshot.dag())) {
    offers.prepend({tr("Plan for This Machine"), [this] {
                      document_.ask();
                      PlanFor here = PlanFor::of(document_.request(), {}, shown_->dag().tokens > 0);
                      here.machine.clear();
                      here.devices = gpus_.empty() ? kFirstDevices : count_of(gpus_);
                      document_.answer(here);
                    }});
  }
  const bool for_gpus = machine.estimated || machine.backend == "cuda";
  const QString measured_on = QString::fromStdString(snapshot.measurement->target);
  if (trains_here() && for_gpus && count_of(gpus_) < snapshot.plan.devices) {
    add_problem(true,
                tr("This plan is for %1 × %2, which this machine does not have.")
                    .arg(snapshot.plan.devices)
                    .arg(QString::fromStdString(machine.device)),
                offers);
  } else if (!measured_on.isEmpty() && measured_on != preference::target.get()) {
    add_problem(false, tr("The plan was made for the target %1, so its times do not hold here.").arg(measured_on),
                {elsewhere});
  }
  if (snapshot.plan.framework != Framework::stagecraft) {
    add_problem(false, tr("The plan is for another framework, but this trains in Stagecraft."),
                {{tr("Plan for Stagecraft"), [this] {
                    document_.edit(tr("Plan for Stagecraft"), [](Settings& next) {
                      edit_setting(next, {find_setting("framework"), "stagecraft"});
                    });
                  }}});
  }
}

void LaunchDialog::check_company() {
  if (!trains_here()) return;
  bool has_company = false;
  for (Run* run : runs_.runs()) {
    const bool is_here = !run->is_remote() && (run->status().host.empty() || run->status().host == host_name());
    if (!is_here || (run->phase() != Run::Phase::training && run->phase() != Run::Phase::starting)) continue;
    has_company = true;
    const auto stop = [this, other = QPointer(run)] {
      try {
        if (other && other->active()) other->stop();
      } catch (const InputError& error) {
        return state_->setText(message_of(error));
      }
      shown_.reset();
      QTimer::singleShot(0, this, &LaunchDialog::show_document);
    };
    add_problem(false, tr("%1 is training on this machine. The two would slow each other.").arg(run->name()),
                {{tr("Stop It"), stop}});
  }
  const auto busy = std::ranges::count_if(gpus_, [](const GpuReading& it) {
    return it.utilization > 0.1 || (it.memory && it.memory->used_bytes > 0.1 * it.memory->total_bytes);
  });
  if (busy > 0 && !has_company)
    add_problem(false, tr("Other programs are using %1 of the %2 GPUs.").arg(busy).arg(gpus_.size()));
}

void LaunchDialog::check_plan(const SnapshotPtr& snapshot) {
  std::vector<std::pair<Problem, OfferRow*>> found;
  for (const Problem& problem : find_problems(*snapshot)) {
    if (problem.severity <= Problem::Severity::warning)
      found.emplace_back(problem,
                         add_problem(problem.severity == Problem::Severity::error, message_text(problem.text)));
  }
  fixes_.start([this, snapshot, found](const Background::Job& job) {
    for (const auto& [problem, row] : found) {
      const auto fix = best_fix(*snapshot, problem, job.stop());
      if (!fix) continue;
      job.post([this, buttons = row, text = message_text(fix->text), plan = fix->plan] {
        buttons->show_offers({{text, [this, text, plan] { document_.adopt(text, plan); }}});
        show_document();
      });
    }
  });
}

}  // namespace stagecraft::gui

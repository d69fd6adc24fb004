#pragma once

#include <QTextBrowser>
#include <span>

#include "app/gui/document/selection.h"

namespace stagecraft::gui {

/// The facts about what is selected, or else about the model. Names of nodes are links that select them.
class Inspector : public QTextBrowser {
  Q_OBJECT

 public:
  Inspector(Document& document, Selection& selection, QWidget* parent = nullptr);

 protected:
  QVariant loadResource(int type, const QUrl& name) override;

 private:
  class Sheet;

  void show_selection();
  void describe_model(Sheet& sheet) const;
  void describe_nodes(Sheet& sheet, const Subject& subject) const;
  void describe_stage(Sheet& sheet, int stage) const;
  void describe_cut(Sheet& sheet, const Cut& cut) const;
  void add_costs(Sheet& sheet, const std::function<bool(int)>& holds) const;
  /// What tensor parallelism leaves of these nodes to a device, and what they exchange in a forward pass.
  void add_split(Sheet& sheet, const std::function<bool(int)>& holds) const;
  void add_tensors(Sheet& sheet, const std::function<bool(int)>& holds) const;
  /// A line for each tuned layer, with its gain.
  void add_gains(Sheet& sheet, const std::function<bool(int)>& holds) const;
  void add_kernels(Sheet& sheet, int node) const;
  static QString product_name(const std::string& product);
  static QString algorithm_name(const std::string& algorithm);

  Document& document_;
  Selection& selection_;
  SnapshotPtr shown_;
  Costs costs_;
  std::span<const KernelChoice> kernels_;  ///< within `shown_`
  QString html_;
};

}  // namespace stagecraft::gui

#pragma once

#include <QSettings>
#include <QStringList>

namespace stagecraft::gui {

/// One remembered value, in $XDG_CONFIG_HOME/stagecraft/workbench.conf.
template <typename T>
class Preference {
 public:
  explicit Preference(QString key) : key_(std::move(key)) {}

  T get() const { return QSettings("stagecraft", "workbench").value(key_).template value<T>(); }
  void set(const T& value) const { QSettings("stagecraft", "workbench").setValue(key_, value); }

 private:
  QString key_;
};

namespace preference {

inline const Preference<QString> theme("theme");              ///< "light", "dark", or empty for the desktop's
inline const Preference<QString> language("language");        ///< "en", "zh_CN", or empty for the desktop's
inline const Preference<bool> projector("projector");         ///< larger text
inline const Preference<QStringList> recent("recent");        ///< the newest first
inline const Preference<QString> launcher("launcher");        ///< what goes before `stagecraft train`
inline const Preference<QString> target("target");            ///< empty for this machine
inline const Preference<int> stall_seconds("stall_seconds");  ///< 0 for the trainer's own limit
inline const Preference<QString> runs_folder("runs_folder");
inline const Preference<QStringList> other_runs("other_runs");  ///< folders that were opened from elsewhere
inline const Preference<QString> data_mirror("data_mirror");

inline Preference<QByteArray> layout(const QString& part) { return Preference<QByteArray>("layout/" + part); }

}  // namespace preference

inline void remember_recent(const QString& source) {
  constexpr int kMostRecent = 8;
  QStringList sources = preference::recent.get();
  sources.removeAll(source);
  sources.prepend(source);
  preference::recent.set(sources.mid(0, kMostRecent));
}

}  // namespace stagecraft::gui

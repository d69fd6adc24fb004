#include <QFile>
#include <QProcess>
#include <QRegularExpression>
#include <QXmlStreamReader>
#include <map>

#include "tests/gui/support.h"

namespace stagecraft::gui {
namespace {

namespace fs = std::filesystem;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

struct Message {
  bool plural = false;
  bool finished = true;
  QString source;
  QStringList forms;
};

/// By context, source and disambiguation.
std::map<QString, Message> read_messages(const fs::path& path) {
  QXmlStreamReader xml(QByteArray::fromStdString(read_file(path)));
  std::map<QString, Message> messages;
  QString context;
  QString comment;
  Message message;
  while (!xml.atEnd()) {
    xml.readNext();
    if (xml.isEndElement() && xml.name() == u"message") messages[context + ": " + message.source + comment] = message;
    if (!xml.isStartElement()) continue;
    if (xml.name() == u"name") {
      context = xml.readElementText();
    } else if (xml.name() == u"message") {
      message = {.plural = xml.attributes().hasAttribute("numerus")};
      comment.clear();
    } else if (xml.name() == u"source") {
      message.source = xml.readElementText();
    } else if (xml.name() == u"comment") {
      comment = " (" + xml.readElementText() + ')';
    } else if (xml.name() == u"translation" || xml.name() == u"numerusform") {
      message.finished &= !xml.attributes().hasAttribute("type");
      if (xml.name() == u"numerusform" || !message.plural) message.forms << xml.readElementText();
    }
  }
  EXPECT_FALSE(xml.hasError()) << path;
  return messages;
}

std::map<QString, Message> messages_in(const fs::path& sources) {
  const testing::Scratch folder;
  QProcess lupdate;
  lupdate.start(LUPDATE, {"-silent", "-I", SOURCE_FOLDER, text_of(sources), "-ts", text_of(folder / "found.ts")});
  EXPECT_TRUE(lupdate.waitForFinished(kPatience));
  EXPECT_EQ(lupdate.readAllStandardError().toStdString(), "");  // such as of a tr() without a context
  return read_messages(folder / "found.ts");
}

QStringList placeholders(const QString& text) {
  QStringList found;
  for (const auto& match : QRegularExpression(R"(%L?([1-9n])|\[\*\])").globalMatch(text)) found << match.captured(1);
  // The core's patterns: a translation may reorder the values, by their numbers.
  int next = 0;
  for (const auto& match : QRegularExpression(R"(\{\{|\{(\d*)\}|@[a-z-]+=?)").globalMatch(text)) {
    const QString number =
        match.hasCaptured(1) && match.captured(1).isEmpty() ? QString::number(next++) : match.captured(1);
    found << (match.hasCaptured(1) ? '{' + number : match.captured());
  }
  found.sort();
  found.removeDuplicates();
  return found;
}

std::vector<std::string> faults(const std::map<QString, Message>& wanted, const fs::path& file) {
  const std::map<QString, Message> given = read_messages(file);
  std::vector<std::string> faults;
  for (const auto& [key, message] : wanted) {
    if (!given.contains(key)) faults.push_back("missing " + key.toStdString());
  }
  for (const auto& [key, message] : given) {
    const auto fits = [&, &source = message.source](const QString& form) {
      return placeholders(form) == placeholders(source);
    };
    if (!wanted.contains(key)) {
      faults.push_back("stale " + key.toStdString());
    } else if (!message.finished || message.forms.isEmpty() || message.forms.contains("")) {
      faults.push_back("untranslated " + key.toStdString());
    } else if (!std::ranges::all_of(message.forms, fits)) {
      faults.push_back("other placeholders " + key.toStdString());
    }
  }
  return faults;
}

TEST(Translations, AreCompleteAndCurrent) {
  const char* remedy = "Run `./run build cpu update_translations`, and fill in translations/*.ts.";
  const fs::path root = SOURCE_FOLDER;
  auto messages = messages_in(root / "app/gui");
  for (const char* header : {"lesson_texts.h", "core_texts.h"})
    messages.merge(messages_in(fs::path(BUILD_FOLDER) / header));
  EXPECT_THAT(faults(messages, root / "translations/stagecraft_zh_CN.ts"), IsEmpty()) << remedy;
  std::erase_if(messages, [](const auto& entry) { return !entry.second.plural; });
  EXPECT_THAT(faults(messages, root / "translations/stagecraft_en.ts"), IsEmpty()) << remedy;
}

TEST(Translations, EachKindOfFaultIsFound) {
  const testing::Scratch folder;
  write_file(folder / "a.cpp", R"(void f() { A::tr("good %1"); A::tr("new"); A::tr("open"); A::tr("step %L1"); })");
  write_file(folder / "a.ts", R"(<TS><context><name>A</name>
      <message><source>good %1</source><translation>好 %1</translation></message>
      <message><source>gone</source><translation>无</translation></message>
      <message><source>open</source><translation type="unfinished">开</translation></message>
      <message><source>step %L1</source><translation>步</translation></message></context></TS>)");
  EXPECT_THAT(faults(messages_in(folder / "a.cpp"), folder / "a.ts"),
              UnorderedElementsAre("missing A: new", "stale A: gone", "untranslated A: open",
                                   "other placeholders A: step %L1"));
}

}  // namespace
}  // namespace stagecraft::gui

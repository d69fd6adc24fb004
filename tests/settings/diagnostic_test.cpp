#include <gmock/gmock.h>

#include <filesystem>
#include <regex>

#include "core/api/events.h"
#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/settings/values.h"

namespace stagecraft::testing {
namespace {

using ::testing::ElementsAre;

Diagnostic too_many(const std::string& file) {
  return diagnose("test", "{} has {} class(es) in {}. Give @loss=mse, @eval=off or a lower @batch.", file, 1,
                  diagnose("count", "{} folder(s)", 2));
}

TEST(Diagnostic, IsWordedByEachFrontEnd) {
  const Diagnostic diagnostic = too_many("a");
  EXPECT_EQ(diagnostic.text(), "a has 1 class in 2 folders. Give --loss mse, --no-eval or a lower --batch.");
  EXPECT_THAT(fixes_in(diagnostic), ElementsAre(Mention{"loss", "mse"}, Mention{"eval", "off"}));
  const Wording other{
      .translate = [](const std::string& it) { return it.ends_with("(s)") ? "<{}>" : "{2} {0} @batch"; },
      .mention = [](const Mention& it) { return std::string(find_setting(it.name)->label); }};
  EXPECT_EQ(worded(diagnostic, other), "<2> a Batch");
}

TEST(Diagnostic, AUsersTextStaysText) {
  const std::string name = "{0} @weights=x(s)\n\"";
  const Diagnostic diagnostic = parse_event(format_event({LogEvent::Kind::error, too_many(name)})).message;
  EXPECT_EQ(diagnostic, too_many(name));
  EXPECT_THAT(diagnostic.text(), ::testing::StartsWith(name));
  EXPECT_EQ(fixes_in(diagnostic).size(), 2U);
  EXPECT_EQ(parse_event("mpiexec: @batch {").message.text(), "mpiexec: @batch {");
}

TEST(Diagnostic, EverySettingThatAMessageNamesExistsAndTakesItsFix) {
  const std::regex mention(R"re([ "(]@([a-z][a-z-]*)\b(?:=([a-z0-9][a-z0-9.-]*[a-z0-9]|[0-9]))?)re");
  int found = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(SOURCE_FOLDER "/core")) {
    if (file.path().extension() != ".cpp") continue;
    const std::string source = read_file(file);
    for (std::sregex_iterator match(source.begin(), source.end(), mention), end; match != end; ++match, ++found) {
      SCOPED_TRACE(file.path().string() + ":" + match->str());
      if (contains(Words{"out", "resume", "accept-changed-data", "no-augment"}, match->str(1))) continue;
      const Setting* setting = find_setting(match->str(1));
      ASSERT_NE(setting, nullptr);
      if ((*match)[2].matched) {
        EXPECT_FALSE(read_texts(*setting, {match->str(2)}).is_null());
      }
    }
  }
  EXPECT_GT(found, 100);
}

}  // namespace
}  // namespace stagecraft::testing

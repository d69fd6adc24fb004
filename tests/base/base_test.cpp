#include <gtest/gtest.h>

#include <ostream>

#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/units.h"
#include "core/base/words.h"
#include "tests/support/rejects.h"
#include "tests/support/scratch.h"

namespace stagecraft::testing {
namespace {

TEST(Units, ReadsBytesAsUsersTypeThem) {
  EXPECT_EQ(parse_bytes("10000000000", {}), 1e10);
  EXPECT_EQ(parse_bytes("1e9", {}), 1e9);
  EXPECT_EQ(parse_bytes("16GiB", {}), 16.0 * (1 << 30));
  for (const char* text : {"1.5 gb", "1.5Gb", "1.5G"}) EXPECT_EQ(parse_bytes(text, {}), 1.5e9) << text;
  EXPECT_EQ(parse_bytes("512M", {}), 512e6);
  EXPECT_EQ(parse_bytes("7B", {}), 7);
  for (const char* text : {"", "fast", "1,5GB", "10Gbit", "nan", "3 X", "1GB/s", "1 000"}) {
    EXPECT_THAT([&] { parse_bytes(text, mention_of("memory")); }, Rejects("--memory")) << text;
  }
}

TEST(Units, TellsBitsFromBytesInARate) {
  for (const char* text : {"200Gb", "200Gb/s", "200 Gbit/s", "200gbps", "200GbE", "25GB", "25 GB/s", "25GBps", "25e9"})
    EXPECT_EQ(parse_rate(text, {}), 25e9) << text;
  EXPECT_EQ(parse_rate("1.00 GiB", {}), 1 << 30);
  for (const char* text : {"25G", "25gb", "25 gb/s", "25GBPS"})
    EXPECT_THAT([&] { parse_rate(text, {}); }, Rejects("bits or bytes")) << text;
  EXPECT_THAT([&] { parse_rate("2,5GB", mention_of("bandwidth")); }, Rejects("--bandwidth is '2,5GB'"));
}

TEST(Numbers, MeanWhatTheySay) {
  for (const char* text : {"50", "050", "+50", "5e1", "50.0", "5_0", "0x32", " 50\r"})
    EXPECT_EQ(read_number<int>(text), 50) << text;
  for (const char* text :
       {"", " ", "-", "1,000", "1.000", "2.5", "1e-1", "5k", "--5", "+-5", "_5", "3e9", "true", "nan"})
    EXPECT_EQ(read_number<int>(text), std::nullopt) << text;
  EXPECT_EQ(read_number<int>("-1e2"), -100);
  EXPECT_EQ(read_number<std::uint64_t>("18446744073709551615"), ~std::uint64_t{0});
  EXPECT_EQ(read_number<std::uint64_t>("18446744073709551616"), std::nullopt);
  EXPECT_EQ(read_number<std::uint64_t>("-1"), std::nullopt);
  for (const char* text : {"0.001", ".001", "1e-3", "1E-03"}) EXPECT_EQ(read_number<double>(text), 0.001) << text;
  for (const char* text : {"", "0,001", "1e-3x", "10%", "1/2", "inf", "nan", "1e-999", "0.1 0.2"})
    EXPECT_EQ(read_number<double>(text), std::nullopt) << text;
}

TEST(Words, AreSafeInAShellAndOnATerminal) {
  EXPECT_EQ(shell_word("runs/猫-1.0"), "runs/猫-1.0");
  EXPECT_EQ(shell_word("it's $HOME"), R"('it'\''s $HOME')");
  EXPECT_EQ(shell_word("-run"), "./-run");
  EXPECT_EQ(shell_word("a\033'"), R"($'a\033\047')");
  EXPECT_EQ(printable("\033[2J\r\xC2\x9B µs 猫\n"), "\\u001b[2J\\u000d\\u009b µs 猫\n");
  EXPECT_TRUE(same_word("RTX 4090", "rtx-4090"));
  EXPECT_FALSE(same_word("Adam", "adamw"));
}

TEST(Files, AreWrittenThroughLinksAndKeepTheirPermissions) {
  namespace fs = std::filesystem;
  const Scratch folder;
  fs::create_symlink("real", folder / "link");
  write_file(folder / "link", "first");
  fs::permissions(folder / "real", fs::perms::owner_all);
  write_file(folder / "link", "second");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_file(folder / "real"), "second");
  EXPECT_EQ(fs::status(folder / "real").permissions(), fs::perms::owner_all);
}

TEST(Units, WritesThreeDigits) {
  EXPECT_EQ(format_bytes(1536 << 10), "1.50 MiB");
  EXPECT_EQ(format_seconds(0.01234), "12.3 ms");
  EXPECT_EQ(format_seconds(61.27), "61.3 s");
  EXPECT_EQ(format_duration(185), "3 min 05 s");
  EXPECT_EQ(format_seconds(0), "0 s");
}

TEST(Files, AFailedWriteLeavesTheOldFileAndNoOther) {
  const Scratch folder;
  write_file(folder / "plan", "old");
  const auto half = [](std::ostream& file) {
    file << "ne";
    throw std::runtime_error("interrupted");
  };
  EXPECT_THROW(write_file(folder / "plan", half), std::runtime_error);
  EXPECT_EQ(read_file(folder / "plan"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, NamesWhatCannotBeReadOrWritten) {
  const Scratch folder;
  EXPECT_THAT([&] { read_file(folder / "absent"); }, Rejects("absent: cannot be read"));
  EXPECT_THAT([&] { write_file(folder / "no/such", ""); }, Rejects("no/such: cannot be written"));
  write_file(folder / "huge", "");
  std::filesystem::resize_file(folder / "huge", kMaxTextFileBytes + 1);
  EXPECT_THAT([&] { read_file(folder / "huge"); }, Rejects("over the limit"));
}

}  // namespace
}  // namespace stagecraft::testing

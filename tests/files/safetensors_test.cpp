#include "core/io/safetensors.h"

#include <gtest/gtest.h>

#include "core/base/files.h"
#include "tests/support/rejects.h"
#include "tests/support/scratch.h"

namespace stagecraft {
namespace {

using testing::Rejects;

std::string length_of(std::uint64_t length) { return {reinterpret_cast<const char*>(&length), sizeof length}; }

std::string entry(const std::string& name, const std::string& shape, int begin, int end) {
  return fmt::format(R"("{}":{{"dtype":"U8","shape":[{}],"data_offsets":[{},{}]}})", name, shape, begin, end);
}

std::string file_of(const std::string& entries, const std::string& data) {
  return length_of(entries.size() + 2) + "{" + entries + "}" + data;
}

std::string read_text(const SafetensorsFile& file, std::string_view name, std::int64_t offset, std::size_t size) {
  std::string text(size, ' ');
  file.read(name, offset, std::as_writable_bytes(std::span(text)));
  return text;
}

class Safetensors : public ::testing::Test {
 protected:
  void write(const std::vector<NamedType>& tensors, const std::vector<std::string>& data) const {
    write_safetensors(path_, tensors, [&](std::size_t i) { return std::as_bytes(std::span(data[i])); });
  }
  auto opening(const std::string& content) const {
    write_file(path_, content);
    return [this] { return SafetensorsFile(path_); };
  }

  testing::Scratch scratch_;
  std::filesystem::path path_ = scratch_ / "x.safetensors";
};

TEST_F(Safetensors, WritesTheBytesThatTheFormatPrescribes) {
  write({{"w", {DType::int16, {2}}}}, {"abcd"});
  const std::string header =
      R"({"__metadata__":{"format":"pt"},"w":{"data_offsets":[0,4],"dtype":"I16","shape":[2]}}   )";
  EXPECT_EQ(read_file(path_), length_of(88) + header + "abcd");
}

TEST_F(Safetensors, ReadsBackScalarsEmptyTensorsAndOddNames) {
  const std::vector<NamedType> tensors{
      {"z\"[[[{é", {DType::bfloat16, {1, 3}}}, {"empty", {DType::float32, {0, 5}}}, {"count", {DType::int64, {}}}};
  write(tensors, {"aabbcc", "", "12345678"});
  const SafetensorsFile file(path_);
  ASSERT_EQ(file.tensors().size(), 3U);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    EXPECT_EQ(file.tensors()[i].name, tensors[i].name);
    EXPECT_EQ(*file.find(tensors[i].name), tensors[i].type);
  }
  EXPECT_EQ(read_text(file, tensors[0].name, 2, 4), "bbcc");
  EXPECT_EQ(read_text(file, "count", 0, 8), "12345678");
  EXPECT_EQ(file.find("other"), nullptr);
  EXPECT_THROW(read_text(file, tensors[0].name, 3, 4), std::out_of_range);
  EXPECT_THAT([&] { read_text(file, "other", 0, 1); }, Rejects("no tensor 'other'"));
}

TEST_F(Safetensors, AFailedWriteLeavesTheOldFile) {
  write_file(path_, "old");
  EXPECT_THROW(write({{"w", {DType::uint8, {2}}}}, {"abc"}), std::invalid_argument);
  EXPECT_THROW(write({{"w", {DType::uint8, {1}}}, {"w", {DType::uint8, {1}}}}, {"a", "b"}), std::invalid_argument);
  EXPECT_THAT([&] { write({{"w", {DType::complex128, {0}}}}, {""}); }, Rejects("no complex128"));
  EXPECT_EQ(read_file(path_), "old");
}

TEST_F(Safetensors, RefusesEveryTruncation) {
  const std::string whole = file_of(entry("a", "4", 0, 4), "abcd");
  EXPECT_EQ(read_text(opening(whole)(), "a", 0, 4), "abcd");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(opening(whole.substr(0, size)), Rejects("x.safetensors: is truncated")) << size;
  }
}

TEST_F(Safetensors, NoticesTruncationAfterOpening) {
  const SafetensorsFile file = opening(file_of(entry("a", "4", 0, 4), "abcd"))();
  std::filesystem::resize_file(path_, std::filesystem::file_size(path_) - 1);
  EXPECT_THAT([&] { read_text(file, "a", 0, 4); }, Rejects("is truncated"));
}

TEST_F(Safetensors, RefusesMissingAndForeignFiles) {
  EXPECT_THAT([&] { return SafetensorsFile(path_); }, Rejects("x.safetensors: cannot be read"));
  EXPECT_THAT([&] { return SafetensorsFile(scratch_.path()); }, Rejects("cannot be read"));
  EXPECT_THAT(opening("PK\3\4 a zip file, as torch.save writes"), Rejects("not a safetensors file"));
  EXPECT_THAT(opening(file_of("nonsense", "")), Rejects("not valid JSON"));
  EXPECT_THAT(opening(file_of(R"("a":1)", "")), Rejects("'a' has no type"));
  EXPECT_THAT(opening(file_of(R"("a":{"dtype":"F4","shape":[],"data_offsets":[0,1]})", "a")), Rejects("type F4"));
}

TEST_F(Safetensors, RefusesDataThatDoesNotTile) {
  EXPECT_THAT(opening(file_of(entry("a", "2", 0, 2) + "," + entry("b", "2", 1, 3), "abc")), Rejects("'b' overlaps"));
  EXPECT_THAT(opening(file_of(entry("a", "2", 1, 3), "abc")), Rejects("'a' follows a hole"));
  EXPECT_THAT(opening(file_of(entry("a", "2", 0, 2), "abcd")), Rejects("last 2 bytes belong to no tensor"));
  EXPECT_THAT(opening(file_of(entry("a", "3", 0, 2), "ab")), Rejects("has 2 bytes, but its shape needs 3"));
}

TEST_F(Safetensors, RefusesAbsurdHeaders) {
  EXPECT_THAT(opening(length_of(~std::uint64_t{0}) + "{}"), Rejects("over the limit"));
  EXPECT_THAT(opening(file_of("\"a\":" + std::string(1'000'000, '['), "")), Rejects("nests"));
  for (const char* shape : {"4294967296,4294967296", "0,4294967296,4294967296"}) {
    EXPECT_THAT(opening(file_of(entry("a", shape, 0, 0), "")), Rejects("impossible shape"));
  }
  for (const char* shape : {"-1", "1.5", "\"1\"", "18446744073709551615"}) {
    EXPECT_THAT(opening(file_of(entry("a", shape, 0, 0), "")), Rejects("no valid shape"));
  }
  EXPECT_THAT(opening(file_of(entry("a", "1", -1, 0), "")), Rejects("no valid offsets"));
}

}  // namespace
}  // namespace stagecraft

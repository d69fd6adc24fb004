#include "core/io/safetensors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <ostream>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/units.h"
#include "core/io/json_size.h"
#include "core/io/stored_array.h"

namespace stagecraft {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little, "the format's numbers are used without conversion");

// File: | header length (u64) | JSON header | tensor bytes, without holes or overlaps |
constexpr std::int64_t kLengthBytes = 8;
constexpr std::uint64_t kMaxHeaderBytes = std::uint64_t{16} << 20;
constexpr int kMaxNesting = 3;  // {name: {"shape": [
constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

struct DTypeCode {
  DType dtype;
  std::string_view code;
};

constexpr std::array<DTypeCode, 11> kCodes{{{DType::boolean, "BOOL"},
                                            {DType::uint8, "U8"},
                                            {DType::int8, "I8"},
                                            {DType::int16, "I16"},
                                            {DType::int32, "I32"},
                                            {DType::int64, "I64"},
                                            {DType::float16, "F16"},
                                            {DType::bfloat16, "BF16"},
                                            {DType::float32, "F32"},
                                            {DType::float64, "F64"},
                                            {DType::complex64, "C64"}}};

struct Entry {
  NamedType tensor;
  std::int64_t begin = 0;  ///< in bytes from the end of the header
  std::int64_t end = 0;
};

[[noreturn]] void reject_tensor(const std::string& path, const std::string& name, std::string_view fault) {
  reject("{}: is damaged: tensor '{:.200}' {}. Copy or save it again.", path, name, fault);
}

bool has_sizes(const json& object, const char* key) {
  const auto is_size = [](const json& n) { return n.is_number_unsigned() && n.get<std::uint64_t>() <= kLargest; };
  return object.contains(key) && object[key].is_array() && std::all_of(object[key].begin(), object[key].end(), is_size);
}

Entry parse_entry(const std::string& path, const std::string& name, const json& item) {
  if (!item.contains("dtype") || !item["dtype"].is_string()) reject_tensor(path, name, "has no type");
  if (!has_sizes(item, "shape") || item["shape"].size() > kMaxAxes) reject_tensor(path, name, "has no valid shape");
  if (!has_sizes(item, "data_offsets") || item["data_offsets"].size() != 2) {
    reject_tensor(path, name, "has no valid offsets");
  }
  const auto code = item["dtype"].get<std::string>();
  const auto known = std::ranges::find(kCodes, code, &DTypeCode::code);
  if (known == kCodes.end()) {
    reject("{}: tensor '{:.200}' has the unsupported type {:.20}. Convert it to float32 or int64.", path, name, code);
  }
  Entry entry{{name, {known->dtype, item["shape"].get<Shape>()}},
              item["data_offsets"][0].get<std::int64_t>(),
              item["data_offsets"][1].get<std::int64_t>()};
  const TensorType& type = entry.tensor.type;
  if (!is_possible_shape(type.shape, type.dtype))
    reject_tensor(path, name, fmt::format("has the impossible shape {}", format_shape(type.shape)));
  if (entry.end - entry.begin != type.bytes()) {
    reject_tensor(path, name,
                  fmt::format("has {} bytes, but its shape needs {}", entry.end - entry.begin, type.bytes()));
  }
  return entry;
}

std::string read_header(const ByteSource& file) {
  if (file.text(kLengthBytes, 1) != "{") {
    reject("{}: is not a safetensors file. Write one with safetensors.torch.save_file.", file.name());
  }
  std::uint64_t length = 0;
  file.read(0, std::as_writable_bytes(std::span(&length, 1)));
  if (length > kMaxHeaderBytes) {
    reject("{}: declares a header of {}, over the limit of {}. Check that it is a safetensors file.", file.name(),
           format_bytes(static_cast<double>(length)), format_bytes(kMaxHeaderBytes));
  }
  return file.text(kLengthBytes, static_cast<std::int64_t>(length));
}

/// In the order of their bytes.
std::vector<Entry> parse_header(const std::string& path, const std::string& text) {
  if (measure_json(text).depth > kMaxNesting) {
    reject("{}: is damaged: its header nests more than {} deep. Copy or save it again.", path, kMaxNesting);
  }
  const json header = json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!header.is_object()) reject("{}: is damaged: its header is not valid JSON. Copy or save it again.", path);
  std::vector<Entry> entries;
  for (const auto& [name, item] : header.items()) {
    if (name != "__metadata__") entries.push_back(parse_entry(path, name, item));
  }
  std::ranges::sort(entries, {}, [](const Entry& e) { return std::tie(e.begin, e.end, e.tensor.name); });
  return entries;
}

}  // namespace

struct SafetensorsFile::Content {
  struct Place {
    std::size_t tensor;
    std::int64_t start;  ///< in bytes from the start of the file
    std::size_t file = 0;
  };

  std::vector<ByteSource> files;
  std::vector<NamedType> tensors;
  std::map<std::string, Place, std::less<>> places;
};

SafetensorsFile::SafetensorsFile(const std::filesystem::path& path) : SafetensorsFile(ByteSource::of_file(path)) {}

SafetensorsFile::SafetensorsFile(const ByteSource& file) {
  auto content = std::make_shared<Content>(Content{{file}});
  const std::string& name = file.name();
  const std::string header = read_header(file);
  const std::int64_t data_start = kLengthBytes + std::ssize(header);
  const ByteSource data = file.from(data_start);
  std::int64_t covered = 0;
  for (Entry& entry : parse_header(name, header)) {
    if (entry.begin < covered) reject_tensor(name, entry.tensor.name, "overlaps another");
    if (entry.begin > covered) reject_tensor(name, entry.tensor.name, "follows a hole");
    data.require(0, entry.end);
    covered = entry.end;
    content->places[entry.tensor.name] = {content->tensors.size(), data_start + entry.begin};
    content->tensors.push_back(std::move(entry.tensor));
  }
  if (const std::int64_t extra = data.size() - covered; extra > 0) {
    reject("{}: is damaged: its last {} bytes belong to no tensor. Copy or save it again.", name, extra);
  }
  content_ = std::move(content);
}

SafetensorsFile SafetensorsFile::joined_with(const SafetensorsFile& other) const {
  auto all = std::make_shared<Content>(*content_);
  for (const auto& [name, place] : other.content_->places) {
    if (all->places.try_emplace(name, Content::Place{all->tensors.size(), place.start, all->files.size() + place.file})
            .second)
      all->tensors.push_back(other.tensors()[place.tensor]);
  }
  all->files.insert(all->files.end(), other.content_->files.begin(), other.content_->files.end());
  SafetensorsFile joined = *this;
  joined.content_ = std::move(all);
  return joined;
}

const std::vector<NamedType>& SafetensorsFile::tensors() const { return content_->tensors; }

const TensorType* SafetensorsFile::find(std::string_view name) const {
  const auto place = content_->places.find(name);
  return place == content_->places.end() ? nullptr : &content_->tensors[place->second.tensor].type;
}

void SafetensorsFile::read(std::string_view name, std::int64_t offset, std::span<std::byte> out) const {
  const auto place = content_->places.find(name);
  if (place == content_->places.end())
    reject("{}: has no tensor '{}'. Check the path.", content_->files.front().name(), name);
  if (offset < 0 || offset > content_->tensors[place->second.tensor].type.bytes() - std::ssize(out)) {
    throw std::out_of_range(fmt::format("{} bytes at {} are outside tensor '{}'", out.size(), offset, name));
  }
  content_->files[place->second.file].read(place->second.start + offset, out);
}

void write_safetensors(const std::filesystem::path& path, const std::vector<NamedType>& tensors,
                       const std::function<std::span<const std::byte>(std::size_t)>& bytes_of) {
  json header;
  header["__metadata__"]["format"] = "pt";  // Transformers refuses a file without it
  std::int64_t offset = 0;
  for (const auto& [name, type] : tensors) {
    const auto known = std::ranges::find(kCodes, type.dtype, &DTypeCode::dtype);
    if (known == kCodes.end()) {
      reject("{}: cannot hold '{}', because the format has no {}. Use a narrower type in the model.", path.string(),
             name, name_of(type.dtype));
    }
    if (header.contains(name)) throw std::invalid_argument(fmt::format("the tensor name '{}' is taken", name));
    header[name] = {{"dtype", known->code}, {"shape", type.shape}, {"data_offsets", {offset, offset + type.bytes()}}};
    offset += type.bytes();
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');  // readers that map the file want the data aligned

  write_file(path, [&](std::ostream& file) {
    const std::uint64_t length = text.size();
    file.write(reinterpret_cast<const char*>(&length), kLengthBytes) << text;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const std::span<const std::byte> bytes = bytes_of(i);
      if (std::ssize(bytes) != tensors[i].type.bytes()) {
        throw std::invalid_argument(fmt::format("tensor '{}' was given {} bytes, but its shape needs {}",
                                                tensors[i].name, bytes.size(), tensors[i].type.bytes()));
      }
      file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    }
  });
}

}  // namespace stagecraft

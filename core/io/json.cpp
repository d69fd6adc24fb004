#include "core/io/json.h"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "core/base/indices.h"
#include "core/io/json_size.h"

namespace stagecraft {
namespace {

/// The library keeps the last of two equal keys without a word.
class RepeatedKeyFinder : public nlohmann::json_sax<Json> {
 public:
  explicit RepeatedKeyFinder(std::string source) : source_(std::move(source)) {}

  bool start_object(std::size_t /*size*/) override {
    keys_.emplace_back();
    return true;
  }
  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) reject("{}: has the key {:?} twice. Keep one.", source_, name);
    return true;
  }
  bool end_object() override {
    keys_.pop_back();
    return true;
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_array(std::size_t /*size*/) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }

 private:
  std::string source_;
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

JsonSize measure_json(std::string_view text) {
  JsonSize size;
  std::int64_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (c == '/') {
      const bool block = text.substr(at).starts_with("/*");
      at = std::min(block ? text.find("*/", at + 2) : text.find_first_of("\r\n", at), text.size()) + (block ? 1 : 0);
    }
    if (c == '[' || c == '{') size.depth = std::max(size.depth, ++depth);
    if (c == ']' || c == '}') --depth;
    if (c == '[' || c == '{' || c == ',') ++size.values;
  }
  return size;
}

Json parse_json(std::string_view text, const std::string& source) {
  const JsonSize size = measure_json(text);
  if (size.depth > kMaxJsonDepth) {
    reject("{}: is nested over the limit of {} levels. Check the file.", source, kMaxJsonDepth);
  }
  if (size.values > kMaxJsonValues) {
    reject("{}: has over the limit of {} million values. Check the file.", source, kMaxJsonValues / 1'000'000);
  }
  try {
    return Json::parse(text, nullptr, true, true);
  } catch (const Json::exception& error) {
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    reject("{}: is not valid JSON in UTF-8: {}. Fix it, or save it again.", source, cause.substr(0, 200));
  }
}

Json parse_edited_json(std::string_view text, const std::string& source) {
  Json json = parse_json(text, source);
  RepeatedKeyFinder finder(source);
  Json::sax_parse(text, &finder, Json::input_format_t::json, true, true);
  return json;
}

std::string dump_json(const OrderedJson& json, int indent) {
  return json.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
}

OrderedJson format_header(std::string_view kind, int version) {
  return {{"format", fmt::format("stagecraft-{}", kind)}, {"version", version}};
}

void check_header(const Json& json, std::string_view kind, int version, const std::string& source) {
  if (!json.is_object() || json.value("format", Json()) != fmt::format("stagecraft-{}", kind)) {
    reject("{}: is not a Stagecraft {}. Check the path.", source, kind);
  }
  if (const int found = Members(json, source).required<int>("version"); found > version) {
    reject("{}: has format version {}, but this Stagecraft reads up to {}. Use a newer Stagecraft.", source, found,
           version);
  }
}

Members::Members(const Json& object, std::string where) : object_(&object), where_(std::move(where)) {
  if (!object.is_object()) reject("{}: is a JSON {}, but must be an object. Fix it.", where_, object.type_name());
}

void Members::allow_only(const std::vector<std::string>& keys) const {
  for (const auto& [key, value] : object_->items()) {
    if (!contains(keys, key)) reject("{}: {:?} is not a key here. Use one of: {}.", where_, key, fmt::join(keys, ", "));
  }
}

const Json* Members::find(const char* key) const {
  const auto found = object_->find(key);
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

std::vector<Members> Members::objects(const char* key) const {
  const Json* list = find(key);
  if (list == nullptr) return {};
  if (!list->is_array()) reject_value(key, *list);
  std::vector<Members> objects;
  for (const Json& element : *list)
    objects.emplace_back(element, fmt::format("{}: {}[{}]", where_, key, objects.size()));
  return objects;
}

Members Members::object(const char* key) const {
  static const Json kEmpty = Json::object();
  const Json* value = find(key);
  return {value != nullptr ? *value : kEmpty, fmt::format("{}: {}", where_, key)};
}

bool Members::is_whole(const Json& value) {
  if (!value.is_number_float()) return false;
  const auto number = value.get<double>();
  return number == std::floor(number) && std::abs(number) < 0x1p53;
}

void Members::reject_value(const char* key, const Json& value) const {
  reject("{}: \"{}\" is {}, which is of the wrong type or out of range. Fix it.", where_, key,
         value.dump(-1, ' ', true).substr(0, 60));
}

}  // namespace stagecraft

#include "core/io/pickle_values.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/indices.h"

namespace stagecraft {
namespace {

constexpr int kMaxInstructions = 2'000'000;
constexpr std::int64_t kMaxNameBytes = 256;
constexpr std::int64_t kWindowBytes = 1 << 16;

}  // namespace

/// Python's stack machine, for the instructions that protocols 2 to 5 use for plain data.
class PickleValues::Reader {
 public:
  Reader(PickleValues& pickle, const std::function<void(const std::string&)>& on_global)
      : pickle_(pickle), on_global_(on_global), file_(pickle.file_), values_(pickle.values_) {}

  void run() {
    for (int done = 0; done < kMaxInstructions; ++done) {
      const unsigned char code = byte();
      if (code == '.') {
        pickle_.root_ = pop();
        pickle_.end_ = position_;
        return;
      }
      if (!read_literal(code) && !read_container(code)) read_reference(code);
    }
    reject("{}: has over the limit of {} pickle instructions. Save it as .npz or .safetensors.", file_.name(),
           kMaxInstructions);
  }

 private:
  bool read_literal(unsigned char code) {
    switch (code) {
      case 0x80: byte(); break;     // PROTO
      case 0x95: number(8); break;  // FRAME
      case 'N': push({}); break;
      case 'G': push({.number = number(8)}); break;  // a float, which nothing asks for
      case 0x88:
      case 0x89: push({Kind::integer, code == 0x88 ? 1 : 0}); break;
      case 'K': push({Kind::integer, number(1)}); break;
      case 'M': push({Kind::integer, number(2)}); break;
      case 'J': push({Kind::integer, signed_number(4)}); break;
      case 0x8a: push_integer(byte()); break;
      case 0x8b: push_integer(number(4)); break;
      case 'U':
      case 'C':
      case 0x8c: push_text(number(1)); break;
      case 'T':
      case 'B':
      case 'X': push_text(number(4)); break;
      case 0x8d:
      case 0x8e:
      case 0x96: push_text(number(8)); break;
      default: return false;
    }
    return true;
  }

  bool read_container(unsigned char code) {
    switch (code) {
      case '(': marks_.push_back(stack_.size()); break;
      case '}': push({Kind::dict}); break;
      case ']':
      case 0x8f:
      case ')': push({Kind::list}); break;
      case 0x85:
      case 0x86:
      case 0x87: push({.kind = Kind::list, .items = take(code - 0x84)}); break;
      case 0x91:
      case 't': push({.kind = Kind::list, .items = take_marked()}); break;
      case 'a': extend(Kind::list, take(1)); break;
      case 0x90:
      case 'e': extend(Kind::list, take_marked()); break;
      case 's': extend(Kind::dict, take(2)); break;
      case 'u': extend(Kind::dict, take_marked()); break;
      case 0x81:
      case 'R': push({.kind = Kind::call, .items = take(2)}); break;
      case 0x92: push({.kind = Kind::call, .items = take(3)}); break;
      case 'Q': push({.kind = Kind::outside, .items = take(1)}); break;
      case '0': pop(); break;
      case '1': take_marked(); break;
      case 'b': extend(Kind::call, take(1)); break;
      default: return false;
    }
    return true;
  }

  void read_reference(unsigned char code) {
    switch (code) {
      case 'q':
      case 'r': return remember(number(code == 'q' ? 1 : 4));
      case 0x94: return remember(std::ssize(memo_));
      case 'h':
      case 'j': {
        const auto known = memo_.find(number(code == 'h' ? 1 : 4));
        if (known == memo_.end()) pickle_.reject_as_damaged("it refers to a value that it has not made");
        return stack_.push_back(known->second);
      }
      case 'c': {
        const std::string module = line();
        return push_global(module, line());
      }
      case 0x93: {
        const std::vector<int> names = take(2);
        return push_global(pickle_.name_in(values_[names[0]]), pickle_.name_in(values_[names[1]]));
      }
      default: pickle_.reject_as_damaged(fmt::format("it has the instruction {:#04x} at byte {}", code, position_ - 1));
    }
  }

  void push_global(const std::string& module, const std::string& name) {
    const auto [known, added] = globals_.emplace(module + "." + name, count_of(pickle_.globals_));
    if (added) pickle_.globals_.push_back(known->first);
    if (added && on_global_) on_global_(known->first);
    push({Kind::global, known->second});
  }

  void push_integer(std::int64_t bytes) {
    if (bytes >= 0 && bytes <= 8) return push({Kind::integer, signed_number(static_cast<int>(bytes))});
    push_text(bytes);
    values_.back() = {};  // too large for any size
  }

  void push_text(std::int64_t size) {
    file_.require(position_, size);
    push({Kind::text, position_, size});
    position_ += size;
  }

  void push(Value value) {
    stack_.push_back(count_of(values_));
    values_.push_back(std::move(value));
  }

  std::vector<int> take(std::size_t count) {
    if (count > stack_.size()) pickle_.reject_as_damaged("it takes more values than it has made");
    std::vector<int> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::vector<int> take_marked() {
    if (marks_.empty()) pickle_.reject_as_damaged("it ends a list that it has not begun");
    const std::size_t mark = marks_.back();
    marks_.pop_back();
    return take(stack_.size() - std::min(mark, stack_.size()));
  }

  int pop() { return take(1)[0]; }
  int top() { return stack_.emplace_back(pop()); }
  void remember(std::int64_t key) { memo_[key] = top(); }

  /// To a list or dict, or to what a call has made, which may be either. A call's items stay its own.
  void extend(Kind kind, const std::vector<int>& more) {
    Value& whole = values_[top()];
    if (whole.kind != Kind::call) pickle_.as(kind, whole);
    if (whole.kind == Kind::call && kind == Kind::list) return;
    std::vector<int>& parts = kind == Kind::dict ? whole.entries : whole.items;
    parts.insert(parts.end(), more.begin(), more.end());
  }

  unsigned char byte() {
    if (position_ >= window_start_ + std::ssize(window_)) {
      window_start_ = position_;
      window_ = file_.text(position_, std::clamp<std::int64_t>(file_.size() - position_, 1, kWindowBytes));
    }
    return window_[position_++ - window_start_];
  }

  /// Little-endian.
  std::int64_t number(int bytes) {
    std::uint64_t value = 0;
    for (int i = 0; i < bytes; ++i) value |= std::uint64_t{byte()} << (8 * i);
    return static_cast<std::int64_t>(value);
  }

  std::int64_t signed_number(int bytes) {
    const std::int64_t value = number(bytes);
    return bytes == 0 ? 0 : value << (64 - 8 * bytes) >> (64 - 8 * bytes);
  }

  std::string line() {
    std::string text;
    for (unsigned char c = byte(); c != '\n' && std::ssize(text) < kMaxNameBytes; c = byte())
      text += static_cast<char>(c);
    return text;
  }

  PickleValues& pickle_;
  const std::function<void(const std::string&)>& on_global_;
  const ByteSource& file_;
  std::vector<Value>& values_;
  std::int64_t position_ = 0;
  std::int64_t window_start_ = 0;
  std::string window_;
  std::vector<int> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::int64_t, int> memo_;
  std::map<std::string, int> globals_;
};

PickleValues::PickleValues(ByteSource file, const std::function<void(const std::string&)>& on_global)
    : file_(std::move(file)) {
  Reader(*this, on_global).run();
}

const PickleValues::Value& PickleValues::as(Kind kind, const Value& value) const {
  if (value.kind != kind) reject_as_damaged("a value is not of the kind that belongs there");
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): every value lives in `values_`
}

const PickleValues::Value& PickleValues::item(const Value& value, std::initializer_list<std::size_t> path) const {
  const Value* reached = &value;
  for (const std::size_t position : path) {
    if (position >= reached->items.size()) reject_as_damaged("an array lacks a part");
    reached = &values_[reached->items[position]];
  }
  return *reached;
}

std::vector<std::int64_t> PickleValues::integers_in(const Value& list) const {
  std::vector<std::int64_t> numbers;
  for (const int position : list.items) numbers.push_back(as(Kind::integer, values_[position]).number);
  return numbers;
}

std::string PickleValues::name_in(const Value& value) const {
  if (value.kind == Kind::global) return globals_[value.number];
  return file_.text(value.number, std::min(as(Kind::text, value).size, kMaxNameBytes));
}

void PickleValues::reject_as_damaged(std::string_view fault) const {
  reject("{}: is damaged, or no pickle of arrays: {}. Download or save it again.", file_.name(), fault);
}

}  // namespace stagecraft

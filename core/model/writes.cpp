#include "core/model/writes.h"

#include <limits>
#include <map>
#include <numeric>

#include "core/base/error.h"
#include "core/base/indices.h"

namespace stagecraft {
namespace {

constexpr int kReadAtEnd = std::numeric_limits<int>::max();

/// The schemas of `reshape`, `to` and the like say only that they may return a view.
bool really_views(const Operation& operation, const Value& from, const Value& to) {
  const std::string_view name = short_name(operation);
  if (name != "reshape" && name != "reshape_as" && name != "flatten" && name != "ravel" && name != "contiguous" &&
      name != "to") {
    return true;
  }
  const Argument* copy = operation.find("copy");
  if (copy != nullptr && copy->as<bool>() != nullptr && *copy->as<bool>()) return false;
  return from.type.dtype == to.type.dtype && from.strides.empty() == to.strides.empty();
}

Argument axis_order(const Value& value) {
  Shape order(value.type.shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (!value.strides.empty())
    std::ranges::stable_sort(order, std::greater<>(), [&](auto axis) { return value.strides[axis]; });
  return integers(order);
}

class Resolver {
 public:
  Resolver(Graph& graph, const AliasingOf& aliasing_of)
      : graph_(graph),
        aliasing_of_(aliasing_of),
        original_(std::exchange(graph.operations, {})),
        links_(graph.values.size()),
        state_of_(graph.state_indices()) {
    for (ValueId id = 0; id < count_of(links_); ++id) links_[id].base = id;
    for (int index = 0; index < count_of(original_); ++index) {
      for (const ValueId id : reads_of(original_[index])) links_[id].last_read = index;
    }
    for (const Port& output : graph.outputs) links_[output.value].last_read = kReadAtEnd;
    for (const State& state : graph.state) links_[state.value].last_read = kReadAtEnd;
  }

  void run() {
    for (int index = 0; index < count_of(original_); ++index) {
      const Operation& operation = original_[index];
      const Aliasing aliasing = aliasing_of_(operation);
      std::vector<ValueId> written;
      for (const std::string& name : aliasing.written) {
        // Running statistics are gathered by the trainer, not written by their operator.
        if (name.starts_with("running_") && (tracks_statistics(operation) || training_flag(operation) == nullptr))
          continue;
        const Argument* argument = operation.find(name);
        if (argument == nullptr) continue;
        for (const ValueId id : reads_of({.arguments = {{name, *argument}}})) written.push_back(id);
      }
      if (written.empty()) {
        keep(index, aliasing);
      } else if (written.size() == 1 && links_[links_[written[0]].base].last_read <= index) {
        keep_write(operation, written[0]);
      } else {
        write_into_copy(operation, written);
      }
    }
    for (Port& output : graph_.outputs) output.value = current(output.value);
    store_buffers();
  }

 private:
  /// How a value derives from the base tensor whose memory it shares.
  struct Link {
    ValueId base = kNoValue;
    ValueId parent = kNoValue;
    int view = -1;       ///< the operation that made it from its parent; -1 if it is its parent under a new name
    int last_read = -1;  ///< for a base: of any value that shares its memory so far
  };
  /// What the values of one base stand for since its last write.
  using Version = std::map<ValueId, ValueId>;

  void link(ValueId id, ValueId parent, int view) {
    const ValueId base = links_[parent].base;
    links_[base].last_read = std::max(links_[base].last_read, links_[id].last_read);
    // Or each write in `x += a; x += b; ...` would walk back through all before it.
    const bool renames_again = view < 0 && parent != base && links_[parent].view < 0;
    links_[id] = {base, renames_again ? links_[parent].parent : parent, view};
  }

  ValueId renamed(ValueId id) {
    Value value = graph_.values[id];
    value.name += fmt::format("_v{}", ++copies_[id]);
    return graph_.add(std::move(value));
  }

  /// Takes the views that lead to `id` again, from the version's base.
  ValueId replay(ValueId id, Version& version, std::vector<Operation>& into) {
    if (const auto known = version.find(id); known != version.end()) return known->second;
    const Link link = links_[id];
    const ValueId parent = replay(link.parent, version, into);
    if (link.view < 0) return version[id] = parent;
    Operation view = original_[link.view];
    for_each_ref(view, [&](ValueId& ref) { ref = ref == link.parent ? parent : current(ref); });
    for (ValueId& result : view.results) {
      if (result == kNoValue) continue;
      const ValueId copy = renamed(result);
      result = version[result] = copy;
    }
    view.name = graph_.values[view.results.front() != kNoValue ? view.results.front() : version[id]].name;
    view.aliased = parent;
    into.push_back(std::move(view));
    return version[id];
  }

  ValueId current(ValueId id) {
    if (id >= count_of(links_)) return id;
    const auto version = versions_.find(links_[id].base);
    return version == versions_.end() ? id : replay(id, version->second, graph_.operations);
  }

  Operation up_to_date(Operation operation) {
    for_each_ref(operation, [&](ValueId& id) { id = current(id); });
    return operation;
  }

  void keep(int index, const Aliasing& aliasing) {
    const ValueId viewed = original_[index].value_of(aliasing.viewed);
    Operation operation = up_to_date(original_[index]);
    if (viewed != kNoValue) operation.aliased = current(viewed);
    for (const ValueId result : operation.results) {
      if (viewed == kNoValue || result == kNoValue) continue;
      if (aliasing.incidental || !really_views(operation, graph_.values[viewed], graph_.values[result])) {
        // What stands for a copy may share memory in another layout or mode, so neither side is written in place.
        links_[result].last_read = links_[links_[viewed].base].last_read = kReadAtEnd;
        continue;
      }
      link(result, viewed, index);
      if (const auto version = versions_.find(links_[result].base); version != versions_.end())
        version->second[result] = result;
    }
    graph_.operations.push_back(std::move(operation));
  }

  void keep_write(const Operation& original, ValueId written) {
    Operation operation = up_to_date(original);
    operation.aliased = current(written);
    operation.writes = true;
    graph_.operations.push_back(std::move(operation));
  }

  void write_into_copy(const Operation& original, const std::vector<ValueId>& written) {
    Operation outer{.name = original.name, .target = kRunBlock, .module = original.module, .blocks = {Block{}}};
    outer.doubt = original.doubt;
    outer.code = original.code;
    Block& block = outer.blocks.front();
    std::map<ValueId, Version> drafts;
    for (const ValueId id : written) {
      const ValueId base = links_[id].base;
      if (drafts.contains(base)) continue;
      if (state_of_[base] >= 0 && graph_.state[state_of_[base]].parameter) {
        refuse("parameter-changes",
               "{} changes the parameter '{}' in the forward pass, which pipelined training cannot follow. Make it a "
               "buffer.",
               describe(original), graph_.state[state_of_[base]].names.front());
      }
      const ValueId copy = drafts[base][base] = renamed(base);
      block.operations.push_back(
          {.name = graph_.values[copy].name,
           .target = kCopy,
           .arguments = {{"self", {Ref{current(base)}}}, {"order", axis_order(graph_.values[base])}},
           .results = {copy}});
    }
    Operation write = original;
    for_each_ref(write, [&](ValueId& id) {
      const auto draft = drafts.find(links_[id].base);
      id = draft == drafts.end() ? current(id) : replay(id, draft->second, block.operations);
    });
    block.operations.push_back(std::move(write));
    for (auto& [base, draft] : drafts) {
      block.results.push_back(draft[base]);
      outer.results.push_back(renamed(base));
      versions_[base] = {{base, outer.results.back()}};
    }
    // An in-place operator returns what it wrote to. One that returns something else hands that out of the block.
    const bool returns_written =
        original.results.size() == written.size() &&
        (original.target.ends_with('_') || original.find("out") != nullptr || written.size() > 1);
    for (std::size_t i = 0; i < original.results.size(); ++i) {
      const ValueId result = original.results[i];
      if (result == kNoValue) continue;
      if (returns_written) {
        link(result, written[i], -1);
      } else {
        block.results.push_back(block.operations.back().results[i] = renamed(result));
        outer.results.push_back(result);
      }
    }
    graph_.operations.push_back(std::move(outer));
  }

  void store_buffers() {
    for (const State& state : graph_.state) {
      if (!versions_.contains(state.value)) continue;
      const ValueId last = current(state.value);
      graph_.operations.push_back({.name = "store_" + graph_.values[state.value].name,
                                   .target = kStore,
                                   .arguments = {{"self", {Ref{state.value}}}, {"value", {Ref{last}}}}});
    }
  }

  Graph& graph_;
  const AliasingOf& aliasing_of_;
  std::vector<Operation> original_;
  std::vector<Link> links_;  ///< per value of the original graph
  std::vector<int> state_of_;
  std::map<ValueId, Version> versions_;  ///< by base
  std::map<ValueId, int> copies_;
};

}  // namespace

void resolve_writes(Graph& graph, const AliasingOf& aliasing_of) { Resolver(graph, aliasing_of).run(); }

}  // namespace stagecraft

#include "app/gui/widgets/diagrams/timeline_rows.h"

#include <cmath>
#include <map>
#include <numeric>
#include "core/base/indices.h"
#include "core/schedule/placement.h"

namespace stagecraft::gui {
namespace {

constexpr int kMostUnfolded = 4;  // devices
// Shares of the step: by which alike passes may differ, and for which a lane must be busy to keep its row.
constexpr double kAlike = 0.01;
constexpr double kWorthARow = 0.01;

using Spans = std::vector<const Span*>;

bool alike(const Spans& a, const Spans& b, double seconds) {
  return std::ranges::equal(a, b, [&](const Span* one, const Span* other) {
    return one->action == other->action && one->stage == other->stage &&
           std::abs(one->end - other->end) <= kAlike * seconds;
  });
}

double busy_in(const Spans& spans) {
  return std::accumulate(spans.begin(), spans.end(), 0.0,
                         [](double sum, const Span* it) { return sum + it->end - it->start; });
}

/// Per lane.
std::vector<Spans> sorted_spans(const Trace& trace) {
  std::vector<Spans> lanes(trace.lanes.size());
  for (const Span& span : trace.spans) {
    if (span.layer_stream == 0) lanes[span.lane].push_back(&span);
  }
  for (Spans& spans : lanes) {
    if (!std::ranges::is_sorted(spans, {}, &Span::start)) std::ranges::stable_sort(spans, {}, &Span::start);
  }
  return lanes;
}

/// A device of the trace, and those that it stands for.
struct Group {
  std::vector<int> lanes;
  std::vector<int> devices;
};

/// `hosts` gets, for each lane, the one that is drawn for it.
std::vector<Group> groups_of(const TimelineTrack& track, const std::vector<Spans>& spans, bool folds,
                             std::vector<int>& hosts) {
  const std::vector<LaneId>& ids = track.trace->lanes;
  std::map<int, std::vector<int>> lanes_of;
  std::ranges::sort(hosts, {}, [&](int lane) { return ids[lane]; });
  for (const int lane : hosts) lanes_of[ids[lane].device].push_back(lane);
  std::iota(hosts.begin(), hosts.end(), 0);
  std::vector<Group> groups;
  for (const auto& [device, lanes] : lanes_of) {
    if (std::ranges::all_of(lanes, [&](int lane) { return spans[lane].empty(); })) continue;
    const auto does_the_same = [&](const Group& other) {
      return folds && std::ranges::equal(lanes, other.lanes, [&](int own, int others) {
               return ids[own].role == ids[others].role &&
                      (ids[own].role != LaneRole::compute || alike(spans[own], spans[others], track.seconds));
             });
    };
    const auto same = std::ranges::find_if(groups, does_the_same);
    if (same == groups.end()) {
      groups.push_back({lanes, {device}});
      continue;
    }
    same->devices.push_back(device);
    for (std::size_t i = 0; i < lanes.size(); ++i) hosts[lanes[i]] = same->lanes[i];
  }
  // The simulator leaves out the other ranks of a group, and further copies of a pipeline.
  for (int device = 0; device < count_of(track.stages_on); ++device) {
    const auto has_its_stages = [&](const Group& it) {
      return track.stages_on[it.devices.front()] == track.stages_on[device];
    };
    const auto same = std::ranges::find_if(groups, has_its_stages);
    if (!lanes_of.contains(device) && same != groups.end()) same->devices.push_back(device);
  }
  for (Group& group : groups) std::ranges::sort(group.devices);
  return groups;
}

}  // namespace

std::vector<std::vector<int>> stages_on_devices(const Plan& plan) {
  std::vector<std::vector<int>> stages(plan.devices);
  const Placement placement = place(plan);
  for (int stage = 0; stage < count_of(plan.stages); ++stage) {
    for (const LaneId& lane : placement.lanes[stage]) {
      for (int rank = 0; rank < plan.tensor_parallel; ++rank) stages[lane.device + rank].push_back(stage);
    }
  }
  return stages;
}

TimelineTrack TimelineTrack::of(std::shared_ptr<const Trace> trace, double seconds, const Plan& plan) {
  TimelineTrack track{.trace = std::move(trace), .seconds = seconds, .stages_on = stages_on_devices(plan)};
  for (const StageSettings& stage : plan.stages) track.layer_streams.push_back(stage.layer_streams);
  return track;
}

TimelineRows::TimelineRows(const TimelineTrack& track, bool folds) : row_of_(track.trace->lanes.size(), -1) {
  const std::vector<LaneId>& ids = track.trace->lanes;
  std::vector<Spans> spans = sorted_spans(*track.trace);
  std::vector<int> hosts(ids.size());
  std::iota(hosts.begin(), hosts.end(), 0);
  const int traced = ids.empty() ? 0 : std::ranges::max(ids, {}, &LaneId::device).device + 1;
  folds &= std::max(traced, count_of(track.stages_on)) > kMostUnfolded;
  std::vector<int> drawn;
  for (const Group& group : groups_of(track, spans, folds, hosts)) {
    for (const int lane : group.lanes) {
      Row row{.role = ids[lane].role, .spans = std::move(spans[lane])};
      if (!row.computes() && (row.spans.empty() || (folds && busy_in(row.spans) < kWorthARow * track.seconds)))
        continue;
      for (const Span* span : row.spans) {
        actions_ |= 1U << static_cast<unsigned>(span->action);
        if (!is_pass(span->action)) continue;
        if (row.stage < 0) row.stage = span->stage;
        shares_lanes_ |= row.stage != span->stage;
        if (span->stage < count_of(track.layer_streams))
          row.streams = std::max(row.streams, track.layer_streams[span->stage]);
      }
      if (row.computes()) row.devices = group.devices;
      const auto is_sibling = [&](const LaneId& other) { return other.role == row.role && other.stream > 0; };
      row.name = name_of(row, ids[lane], std::ranges::any_of(ids, is_sibling));
      row_of_[lane] = count_of(rows_);
      rows_.push_back(std::move(row));
      drawn.insert(drawn.end(), group.devices.begin(), group.devices.end());
    }
  }
  for (std::size_t lane = 0; lane < ids.size(); ++lane) row_of_[lane] = row_of_[hosts[lane]];
  sort_unique(drawn);
  Row idle;
  for (int device = 0; device < count_of(track.stages_on); ++device) {
    if (!std::ranges::binary_search(drawn, device)) idle.devices.push_back(device);
  }
  idle.name = tr("%1 idle").arg(idle.devices.size());
  if (!idle.devices.empty()) rows_.push_back(idle);
}

QString TimelineRows::name_of(const Row& row, const LaneId& lane, bool numbered) {
  switch (lane.role) {
    case LaneRole::transfer: return tr("transfers");
    case LaneRole::group: return tr("collectives");
    case LaneRole::sync: return numbered ? tr("sync %1").arg(lane.stream) : tr("sync");
    case LaneRole::compute: break;
  }
  QString name = tr("Device %1").arg(lane.device);
  if (row.devices.size() > 1) name += QString(" ×%1").arg(row.devices.size());
  if (numbered) name = tr("%1, stream %2").arg(name).arg(lane.stream);
  return row.streams > 1 ? tr("%1, %2 layer streams").arg(name).arg(row.streams) : name;
}

}  // namespace stagecraft::gui

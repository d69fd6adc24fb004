#include "core/simulate/chrome_trace.h"

#include <cmath>
#include <map>
#include <set>
#include <sstream>

#include "core/base/files.h"
#include "core/base/indices.h"
#include "core/io/json.h"
#include "core/plan/plan.h"
#include "core/schedule/program.h"

namespace stagecraft {
namespace {

constexpr int kTraceVersion = 1;

OrderedJson label(const char* kind, int device, int track, const std::string& name) {
  return {{"ph", "M"}, {"name", kind}, {"pid", device}, {"tid", track}, {"args", {{"name", name}}}};
}

// Times are whole microseconds, so that slices that touch do not come to overlap by rounding.
OrderedJson slice(const Span& span, int device, int track) {
  const auto start = std::llround(span.start * 1e6), end = std::llround(span.end * 1e6);
  std::string name(name_of(span.action));
  OrderedJson args{{"step", span.step}};
  if (span.stage >= 0) args["stage"] = span.stage;
  if (span.micro_batch >= 0) args["micro_batch"] = span.micro_batch;
  if (span.bucket >= 0) args["bucket"] = span.bucket;
  if (span.micro_batch >= 0) name += fmt::format(" {}:{}", span.stage, span.micro_batch);
  return {{"ph", "X"},    {"name", name}, {"cat", name_of(span.action)}, {"pid", device},
          {"tid", track}, {"ts", start},  {"dur", end - start},          {"args", std::move(args)}};
}

struct TrackPlace {
  LaneId lane;
  int layer_stream = 0;
};

/// From a track's name, such as "device 1 stream 2 layer stream 1".
TrackPlace place_of(const std::string& name, const std::string& where) {
  TrackPlace place;
  std::istringstream words(name);
  for (std::string word; words >> word;) {
    if (word == "device") words >> place.lane.device;
    if (word == "transfers") place.lane.role = LaneRole::transfer;
    if (word == "sync") place.lane.role = LaneRole::sync;
    if (word == "collectives") place.lane.role = LaneRole::group;
    if (word == "sync" || word == "collectives" || word == "stream") words >> place.lane.stream;
    if (word == "layer") words >> word >> place.layer_stream;
  }
  const auto below = [](int number, int limit) { return number >= 0 && number < limit; };
  if (!below(place.lane.device, kMaxDevices) || !below(place.lane.stream, kMaxStreams) ||
      !below(place.layer_stream, kMaxStreams + 1)) {
    reject("{}: {:?} names no lane. Check the file.", where, name.substr(0, 80));
  }
  return place;
}

Span span_of(const Members& event) {
  Span span;
  const auto category = event.required<std::string>("cat");
  while (name_of(span.action) != category) {
    if (span.action == Action::step)
      reject("{}: {:?} is no action. Check the file.", event.where(), category.substr(0, 80));
    span.action = static_cast<Action>(static_cast<int>(span.action) + 1);
  }
  const Members args = event.object("args");
  args.read("step", span.step);
  args.read("stage", span.stage);
  args.read("micro_batch", span.micro_batch);
  args.read("bucket", span.bucket);
  span.start = event.required<double>("ts") / 1e6;
  span.end = span.start + event.required<double>("dur") / 1e6;
  return span;
}

}  // namespace

void write_chrome_trace(const std::filesystem::path& path, const Trace& trace) {
  // Sends and receives get a track each: within a process they need not take turns.
  using Track = std::tuple<LaneId, int, bool>;
  const auto track_of = [&](const Span& span) {
    return Track(trace.lanes[span.lane], span.layer_stream, span.action == Action::receive);
  };
  std::map<Track, int> tracks;
  for (const Span& span : trace.spans) tracks[track_of(span)];

  write_file(path, [&](std::ostream& file) {
    OrderedJson header = format_header("trace", kTraceVersion);
    header["simulated"] = trace.simulated;
    file << R"({"displayTimeUnit":"ms","otherData":)" << dump_json(header) << R"(,"traceEvents":[)";
    const char* separator = "\n";
    const auto put = [&](const OrderedJson& event) { file << std::exchange(separator, ",\n") << dump_json(event); };
    std::set<int> devices;
    int next = 0;
    for (auto& [track, number] : tracks) {
      const auto& [lane, layer_stream, receives] = track;
      number = ++next;
      if (devices.insert(lane.device).second) {
        put(label("process_name", lane.device, 0,
                  fmt::format("device {}{}", lane.device, trace.simulated ? " (simulated)" : "")));
      }
      std::string name = describe(lane);
      if (lane.role == LaneRole::transfer) name += receives ? " in" : " out";
      if (layer_stream > 0) name += fmt::format(" layer stream {}", layer_stream);
      put(label("thread_name", lane.device, number, name));
    }
    for (const Span& span : trace.spans) put(slice(span, trace.lanes[span.lane].device, tracks[track_of(span)]));
    file << "\n]}\n";
  });
}

Trace read_chrome_trace(const std::filesystem::path& path) {
  const Json json = parse_json(read_file(path), path.string());
  const Members members(json, path.string());
  const Json* header = members.find("otherData");
  check_header(header != nullptr ? *header : json, "trace", kTraceVersion, path.string());
  Trace trace;
  members.object("otherData").read("simulated", trace.simulated);
  std::map<int, std::pair<int, int>> tracks;  // each one's lane and layer stream
  for (const Members& event : members.objects("traceEvents")) {
    if (event.required<std::string>("ph") == "X") {
      const auto track = tracks.find(event.required<int>("tid"));
      if (track == tracks.end()) reject("{}: is on a track without a name. Check the file.", event.where());
      Span& span = trace.spans.emplace_back(span_of(event));
      std::tie(span.lane, span.layer_stream) = track->second;
    } else if (event.required<std::string>("name") == "thread_name") {
      const TrackPlace place = place_of(event.object("args").required<std::string>("name"), event.where());
      // A lane's tracks are written together.
      if (trace.lanes.empty() || trace.lanes.back() != place.lane) trace.lanes.push_back(place.lane);
      tracks[event.required<int>("tid")] = {count_of(trace.lanes) - 1, place.layer_stream};
    }
  }
  return trace;
}

}  // namespace stagecraft

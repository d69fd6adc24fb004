#include "core/schedule/ranks.h"

#include "core/base/indices.h"

namespace stagecraft {
namespace {

/// The team that a rank has in place of the first rank's.
Team team_of_rank(const Team& first, int rank, int degree) {
  Team team{.stream = first.stream};
  for (const int device : first.devices) {
    for (int other = 0; other < degree; ++other) {
      if (first.across_ranks || other == rank) team.devices.push_back(device + other);
    }
  }
  return team;
}

}  // namespace

// Instruction, lane and message `i` become those with the numbers from `i * degree`.
Program with_all_ranks(const Program& first, int degree) {
  Program all;
  all.devices = first.devices;
  all.boundaries = first.boundaries;
  all.buckets = first.buckets;
  all.scripts = first.scripts;
  std::vector<int> teams;
  for (const Team& team : first.teams) {
    for (int rank = 0; rank < degree; ++rank) teams.push_back(all.team_for(team_of_rank(team, rank, degree)));
  }
  const auto own = [degree](int index, int rank) { return index < 0 ? index : index * degree + rank; };
  const auto team = [&](int index, int rank) { return index < 0 ? index : teams[own(index, rank)]; };
  const auto for_each_rank = [degree](const auto& items, const auto& add) {
    for (const auto& item : items) {
      for (int rank = 0; rank < degree; ++rank) add(item, rank);
    }
  };
  all.norm_team = team(first.norm_team, 0);
  for (Bucket& bucket : all.buckets) bucket.team = team(bucket.team, 0);
  for_each_rank(first.lanes,
                [&](const Lane& it, int rank) { all.lane_for({it.id.device + rank, it.id.role, it.id.stream}); });
  for_each_rank(first.workers, [&](const Worker& it, int rank) {
    all.workers.push_back({it.stage, it.replica, own(it.lane, rank), it.device + rank, rank, team(it.team, rank)});
  });
  for_each_rank(first.instructions, [&](const Instruction& it, int rank) {
    const int turn = own(it.turn, it.team >= 0 && first.teams[it.team].across_ranks ? 0 : rank);
    all.append({it.action, own(it.lane, rank), it.stage, it.micro_batch, it.bucket, own(it.message, rank), turn,
                team(it.team, rank), it.step});
  });
  for_each_rank(first.messages, [&](const Message& it, int rank) {
    all.messages.push_back({it.boundary, it.micro_batch, it.gradient, own(it.from, rank), own(it.to, rank)});
  });
  for_each_rank(first.waits,
                [&](const Wait& it, int rank) { all.waits.push_back({own(it.before, rank), own(it.after, rank)}); });
  return all;
}

}  // namespace stagecraft

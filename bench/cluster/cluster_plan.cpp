#include "bench/cluster/cluster_plan.h"

#include <algorithm>
#include <numeric>

namespace bench {

int rounds_for(int members) { return members % 2 == 0 ? members - 1 : members; }

std::optional<int> partner_in_round(int member, int members, int round) {
  // The circle method: two members meet when their numbers add up to twice the round. That leaves one over, who
  // meets the last member if the count is even.
  const int circle = rounds_for(members);
  if (member == circle) return round;
  if (member != round) return (2 * round - member + circle) % circle;
  if (circle < members) return circle;
  return std::nullopt;
}

std::vector<int64_t> proportional_split(int64_t total, std::span<const double> speeds) {
  const double sum = std::accumulate(speeds.begin(), speeds.end(), 0.0);
  std::vector<int64_t> shares;
  shares.reserve(speeds.size());
  for (const double speed : speeds) shares.push_back(static_cast<int64_t>(static_cast<double>(total) * speed / sum));
  const auto finish_with_one_more = [&](size_t rank) { return static_cast<double>(shares[rank] + 1) / speeds[rank]; };
  for (int64_t left = total - std::accumulate(shares.begin(), shares.end(), int64_t{0}); left > 0; --left) {
    size_t earliest = 0;
    for (size_t rank = 1; rank < shares.size(); ++rank) {
      if (finish_with_one_more(rank) < finish_with_one_more(earliest)) earliest = rank;
    }
    ++shares[earliest];
  }
  return shares;
}

double starting_deadline(const Job& job) { return by_mode(job.settings.mode, 20, 120, 300); }

double running_deadline(const Job& job) { return job.cluster.timeout.value_or(by_mode(job.settings.mode, 8, 60, 120)); }

}  // namespace bench

#include "training/dealing.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace cropmap::training {
namespace {

class Table {
 public:
  Table(const std::vector<ClassCounts>& lots, const std::vector<double>& shares)
      : shares_(shares), hands_(shares.size(), ClassCounts(lots.front().size())) {
    for (const ClassCounts& lot : lots) add_to(totals_, lot);
  }

  void give(const ClassCounts& lot, int part, int times) {
    for (std::size_t index = 0; index < lot.size(); ++index) hands_[part][index] += times * lot[index];
  }

  int best_part_for(const ClassCounts& lot) {
    std::vector<double> changes;
    for (int part = 0; part < std::ssize(shares_); ++part) {
      const double before = fault(part);
      give(lot, part, 1);
      changes.push_back(fault(part) - before);
      give(lot, part, -1);
    }
    return static_cast<int>(std::ranges::min_element(changes) - changes.begin());
  }

  double fault(int part) const {
    const auto missed = [&](std::int64_t held, std::int64_t total) {
      const double excess = (static_cast<double>(held) / static_cast<double>(total)) - shares_[part];
      return excess * excess;
    };
    // The whole counts as much as all the classes together.
    double fault = static_cast<double>(totals_.size()) * missed(sum(hands_[part]), sum(totals_));
    for (std::size_t index = 0; index < totals_.size(); ++index) {
      if (totals_[index] == 0) continue;
      fault += missed(hands_[part][index], totals_[index]);
      if (hands_[part][index] == 0) fault += part == 0 ? 2 : 1;
    }
    return fault;
  }

 private:
  const std::vector<double>& shares_;
  std::vector<ClassCounts> hands_;
  ClassCounts totals_;
};

}  // namespace

std::vector<int> deal(const std::vector<ClassCounts>& lots, const std::vector<double>& shares, std::uint64_t seed) {
  constexpr int kTries = 16;
  constexpr int kSweeps = 4;
  std::mt19937_64 random(seed);
  std::discrete_distribution<int> by_share(shares.begin(), shares.end());
  std::vector<std::size_t> order(lots.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<int> best;
  double least_fault = kInfinity;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    Table table(lots, shares);
    std::vector<int> parts(lots.size());
    for (const std::size_t lot : order) table.give(lots[lot], parts[lot] = by_share(random), 1);
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      std::ranges::shuffle(order, random);
      for (const std::size_t lot : order) {
        table.give(lots[lot], parts[lot], -1);
        parts[lot] = table.best_part_for(lots[lot]);
        table.give(lots[lot], parts[lot], 1);
      }
    }
    double fault = 0;
    for (int part = 0; part < std::ssize(shares); ++part) fault += table.fault(part);
    if (fault < least_fault) std::tie(least_fault, best) = std::pair(fault, std::move(parts));
  }
  return best;
}

}  // namespace cropmap::training

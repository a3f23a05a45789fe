#include "training/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cropmap::training {

Schedule::Schedule(int cycles) {
  constexpr double kGrowth = 1.5;
  for (int cycle = 0; cycle <= cycles; ++cycle) {
    restarts_.push_back((std::pow(kGrowth, cycle) - 1) / (std::pow(kGrowth, cycles) - 1));
  }
}

double Schedule::rate(double done) const {
  const auto end = std::upper_bound(restarts_.begin(), restarts_.end() - 1, done);
  const double within = std::min(1.0, (done - *(end - 1)) / (*end - *(end - 1)));
  // Adam's first steps are erratic, and at full rate they would wipe out pretrained weights.
  const double warm_up = std::min(1.0, 0.01 + (10 * done / restarts_[1]));
  return warm_up * (1 + std::cos(std::numbers::pi * within)) / 2;
}

std::vector<Schedule::Check> Schedule::checks() const {
  // Until the first check, a run that fails has nothing to show.
  std::vector<Check> checks{{0.1 * restarts_[1], false}, {0.3 * restarts_[1], false}};
  for (std::size_t end = 1; end < restarts_.size(); ++end) {
    for (const double within : {0.6, 0.85, 1.0}) {
      checks.push_back({std::lerp(restarts_[end - 1], restarts_[end], within), within == 1});
    }
  }
  return checks;
}

std::vector<Schedule::Check> Schedule::even_checks(int rounds) {
  std::vector<Check> checks;
  for (int round = 1; round <= rounds; ++round) checks.push_back({1.0 * round / rounds, true});
  return checks;
}

bool EarlyStopping::record(double score, bool ends_round) {
  const bool keeps = score >= best;
  improved = improved || score > best;
  best = std::max(best, score);
  if (ends_round) {
    idle_rounds = improved ? 0 : idle_rounds + 1;
    improved = false;
  }
  return keeps;
}

}  // namespace cropmap::training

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
  std::vector<Check> checks;
  for (std::size_t end = 1; end < restarts_.size(); ++end) {
    for (const double within : {0.6, 0.85, 1.0}) {
      checks.push_back({std::lerp(restarts_[end - 1], restarts_[end], within), within == 1});
    }
  }
  return checks;
}

bool EarlyStopping::record(double score, bool ends_cycle) {
  const bool better = score > best_;
  best_ = std::max(best_, score);
  improved_ = improved_ || better;
  if (ends_cycle) {
    idle_cycles_ = improved_ ? 0 : idle_cycles_ + 1;
    improved_ = false;
  }
  return better;
}

}  // namespace cropmap::training

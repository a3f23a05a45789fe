#pragma once

#include <cstdint>
#include <vector>

namespace cropmap::training {

/// How a run has gone so far.
struct History {
  struct Reading {
    std::int64_t step = 0;
    double value = 0;
  };

  std::int64_t steps = 0;
  double seconds = 0;
  /// Each is the mean since the one before.
  std::vector<Reading> losses;
  /// The validation's mean IoU, or for photos the mean probability of the true class.
  std::vector<Reading> scores;
  /// How many of the schedule's checks lie behind it.
  std::size_t checks = 0;
  bool stopped_early = false;
};

}  // namespace cropmap::training

#pragma once

#include <vector>

namespace cropmap::training {

/// Cosine annealing with warm restarts, each cycle 1.5 times as long as the one before. It is laid out over the
/// fraction of the run that is done, which may be counted in steps or in seconds.
class Schedule {
 public:
  explicit Schedule(int cycles);

  /// The share of the peak learning rate.
  double rate(double done) const;

  struct Check {
    double done;
    bool ends_cycle;
  };
  /// When to validate: late in each cycle, where the weights settle.
  std::vector<Check> checks() const;

 private:
  /// From 0 to 1.
  std::vector<double> restarts_;
};

/// Stops a run once two cycles in a row have ended without a better score.
class EarlyStopping {
 public:
  /// Returns whether `score` is the best so far.
  bool record(double score, bool ends_cycle);
  bool should_stop() const { return idle_cycles_ >= 2; }

 private:
  double best_ = -1;
  bool improved_ = false;
  int idle_cycles_ = 0;
};

}  // namespace cropmap::training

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
    bool ends_round;
  };
  /// When to validate: twice early on, and then late in each cycle, where the weights settle. A cycle is a round.
  std::vector<Check> checks() const;
  /// Or after each of so many equal rounds.
  static std::vector<Check> even_checks(int rounds);

 private:
  /// From 0 to 1.
  std::vector<double> restarts_;
};

/// Stops a run once `patience` rounds in a row have ended without a better score.
struct EarlyStopping {
  int patience = 2;
  double best = -1;
  bool improved = false;
  int idle_rounds = 0;

  /// Returns whether `score` is the best so far. A tie goes to the later weights, which have learnt more of what
  /// validation does not show, but it does not count as progress.
  bool record(double score, bool ends_round);
  bool should_stop() const { return idle_rounds >= patience; }
};

}  // namespace cropmap::training

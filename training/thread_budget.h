#pragma once

namespace cropmap::training {

/// Decides how many threads a training step may use. A step's threads spin while they wait for each other, so with
/// one more of them than there are free cores, it takes over ten times as long. This follows the processor time
/// that the steps really get, and now and then tries for all the threads again.
class ThreadBudget {
 public:
  explicit ThreadBudget(int most) : most_(most), threads_(most) {}

  int threads() const { return threads_; }
  void record_step(double seconds, double processor_seconds);

 private:
  int most_;
  int threads_;
  double seconds_ = 0;
  double processor_seconds_ = 0;
  int steps_ = 0;
  int spells_held_back_ = 0;
};

}  // namespace cropmap::training

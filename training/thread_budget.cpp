#include "training/thread_budget.h"

#include <algorithm>

namespace cropmap::training {

void ThreadBudget::record_step(double seconds, double processor_seconds) {
  constexpr double kSpellSeconds = 1;
  constexpr int kSpellsBetweenTries = 20;
  // The first step compiles kernels on one thread, which says nothing about the machine.
  if (steps_++ == 0) return;
  seconds_ += seconds;
  processor_seconds_ += processor_seconds;
  if (seconds_ < kSpellSeconds) return;

  const double cores = processor_seconds_ / seconds_;
  int threads = threads_;
  if (cores < 0.75 * threads_ && threads_ > 1) {
    threads = std::max(1, static_cast<int>(cores + 0.25));
  } else if (threads_ < most_ && ++spells_held_back_ >= kSpellsBetweenTries) {
    threads = most_;
  }
  if (threads != threads_) steps_ = spells_held_back_ = 0;
  threads_ = threads;
  seconds_ = processor_seconds_ = 0;
}

}  // namespace cropmap::training

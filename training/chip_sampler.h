#pragma once

#include <cstdint>
#include <random>

#include "training/labelled_ground.h"
#include "training/learner.h"

namespace cropmap::training {

/// Draws augmented square chips from wherever there are labels. Nothing is held but the ground's index.
class ChipSampler {
 public:
  ChipSampler(LabelledGround ground, int size, std::uint64_t seed);

  /// The same number always gives the same chip, on any thread.
  Chip draw(std::uint64_t number) const;

 private:
  Window place(std::mt19937_64& random) const;

  LabelledGround ground_;
  int size_;
  std::uint64_t seed_;
  /// The running total of the cells' chances.
  std::vector<double> chances_;
};

}  // namespace cropmap::training

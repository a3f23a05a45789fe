#pragma once

#include <cstdint>
#include <random>

#include "training/augmentation.h"
#include "training/labelled_ground.h"

namespace cropmap::training {

/// For each class, how likely each of its pixels is to be drawn. At a `balance` of 0 all pixels are, and at 1 all
/// classes; but no class gets under `least_share` of the draws.
std::vector<double> pixel_chances(const ClassCounts& totals, double balance, double least_share);

/// Draws labelled pixels at random. Nothing is held but the ground's index.
class PixelSampler {
 public:
  PixelSampler(LabelledGround ground, std::vector<double> chances);

  const LabelledGround& ground() const { return ground_; }
  /// A cell of one pixel, without counts.
  Cell draw(std::mt19937_64& random) const;

 private:
  LabelledGround ground_;
  std::vector<double> pixel_chances_;
  /// The running total of the cells' chances.
  std::vector<double> cell_chances_;
};

struct Sampling {
  static constexpr double kLeastShare = 0.02;

  int chip_size = 0;
  double balance = 0;
  Augmentation augmentation{};
  std::uint64_t seed = 0;
};

/// Draws augmented chips around such pixels. Those for a classifier of patches have only their centre's label.
class ChipSampler {
 public:
  ChipSampler(const LabelledGround& ground, inference::Contract contract, const Sampling& sampling);

  /// The same number always gives the same chip, on any thread.
  Chip draw(std::uint64_t number) const;

 private:
  PixelSampler pixels_;
  inference::Contract contract_;
  Sampling sampling_;
};

}  // namespace cropmap::training

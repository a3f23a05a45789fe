#pragma once

#include <cstdint>

#include "training/labelled_ground.h"

namespace cropmap::training {

struct Split {
  LabelledGround training;
  LabelledGround validation;
};

/// Holds out about a fifth of the labelled ground in square regions, the largest that let every class appear on both
/// sides. Neither side can see the other's labels. Throws an InputError if the labels are too few to split.
Split split_by_region(const LabelledGround& ground, std::uint64_t seed);

}  // namespace cropmap::training

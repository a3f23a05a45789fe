#pragma once

#include <cstdint>
#include <vector>

#include "training/labelled_ground.h"

namespace cropmap::training {

/// Gives each lot to one of several parts, so that every part gets about its share of every class, and if at all
/// possible some of each. The first part has the first claim.
std::vector<int> deal(const std::vector<ClassCounts>& lots, const std::vector<double>& shares, std::uint64_t seed);

}  // namespace cropmap::training

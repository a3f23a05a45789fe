#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "training/labelled_ground.h"

namespace cropmap::training {

/// In the order in which a group with photos in several keeps its place: the last has the first claim.
enum class Part : std::uint8_t { training, validation, test };

struct PhotoLot {
  ClassCounts counts;
  /// Photos of one group never lie in two parts.
  int group = 0;
  /// Where the user has put it.
  std::optional<Part> part{};
};

/// For each fold, each photo's part, with each class shared out as a whole. A photo has none if the user has put
/// another of its group in a later part. `shares` go by Part. With several folds, the user's parts do not count, each
/// photo is tested once, and the rest are shared out as the first two shares say.
std::vector<std::vector<std::optional<Part>>> split_photos(const std::vector<PhotoLot>& photos,
                                                           const std::array<double, 3>& shares, int folds,
                                                           std::uint64_t seed);

}  // namespace cropmap::training

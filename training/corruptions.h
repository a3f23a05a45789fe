#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/source.h"

namespace cropmap::training {

/// A fixed way to spoil a scene, of the kinds that the MAF-RecNet paper tests with.
struct Corruption {
  std::string kind;
  std::string strength;
  /// How many pixels around a window it needs.
  int reach = 0;
  std::function<void(Block&, const std::vector<Band>&, const std::vector<BandStatistics>&)> spoil;

  /// `image` is not normalised. The same pixel is always spoilt in the same way.
  SourcePtr applied_to(SourcePtr image, std::vector<BandStatistics> statistics) const;
};

/// A mild and a strong one of each kind.
std::vector<Corruption> corruptions();

}  // namespace cropmap::training

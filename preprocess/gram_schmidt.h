#pragma once

#include <vector>

#include "core/source.h"

namespace cropmap::preprocess {

/// With M the multispectral bands and P the panchromatic one, the intensity is I = weights . M + offset, and band k
/// sharpens to M[k] + gains[k] (P - I). That is what the Gram-Schmidt transform, a swap of its first component for
/// P and the inverse transform come to.
struct Sharpening {
  std::vector<double> weights;
  double offset = 0;
  std::vector<double> gains;
  /// The share of P's variance, at the multispectral resolution, that the bands can explain; none, and no gain, if P is
  /// featureless.
  std::optional<double> r_squared = std::nullopt;
};

/// Below this, the two images have too little to do with each other.
constexpr double kLeastRSquared = 0.25;

enum class GramSchmidt : std::uint8_t {
  /// I is fitted to P by least squares.
  adaptive,
  /// I is the mean of the bands, matched to P in mean and deviation.
  classic,
};

/// A patch of the multispectral image, and the panchromatic one as that sensor would have seen it.
struct PairSample {
  Block colours;
  Block pan;
};

/// From the pixels that are valid in both; no value if there are none.
std::optional<Sharpening> fit_sharpening(std::span<const PairSample> samples, GramSchmidt variant);

/// The multispectral bands with the panchromatic image's detail. Both lie on one grid.
SourcePtr sharpened(SourcePtr colours, SourcePtr pan, Sharpening sharpening);

}  // namespace cropmap::preprocess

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
  /// The share of P's variance, at the multispectral resolution, that I explains.
  double r_squared = 0;
};

/// Fits I to P by least squares on a sample of the pixels that are valid in both.
Sharpening fit_sharpening(const SourcePtr& multispectral, const SourcePtr& panchromatic);

/// The multispectral bands on the panchromatic grid, with its detail.
SourcePtr sharpened(const SourcePtr& multispectral, SourcePtr panchromatic, Sharpening sharpening);

}  // namespace cropmap::preprocess

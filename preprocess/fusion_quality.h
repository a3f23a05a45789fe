#pragma once

#include "preprocess/gram_schmidt.h"
#include "preprocess/matching.h"

namespace cropmap::preprocess {

struct FusionQuality {
  /// Under Wald's protocol: both images are reduced, sharpened, and compared with the multispectral one.
  double ergas = 0;
  double sam_degrees = 0;
  double q2n = 0;
  /// At full resolution: (1 - spectral distortion) (1 - spatial distortion).
  double hqnr = 0;
};

/// On those `sites` that have no gap and sides of at least 52 pixels; no value if there are none. `ratio` is how many
/// of the pixels of `pan` span one of theirs.
std::optional<FusionQuality> assess_fusion(const std::vector<Site>& sites, const SourcePtr& pan, int ratio,
                                           GramSchmidt variant);

/// Wang and Bovik's quality index, taken over all bands at once as hypercomplex numbers, of the pixels in `window`.
double q2n(const Block& reference, const Block& image, const Window& window);

}  // namespace cropmap::preprocess

#pragma once

#include <vector>

#include "core/source.h"

namespace cropmap::preprocess {

/// The bands of `source` at `indices`, in that order.
SourcePtr picked(SourcePtr source, std::vector<int> indices);

/// Each band less its mean, over its deviation. Invalid pixels are zero as ever, which now stands for the mean.
SourcePtr normalised(SourcePtr source, std::vector<BandStatistics> statistics);

/// Statistics of about `enough_pixels` valid pixels from all over `source`. Throws an InputError if it has none.
std::vector<BandStatistics> sample_statistics(const Source& source, std::size_t enough_pixels);

}  // namespace cropmap::preprocess

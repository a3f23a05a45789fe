#pragma once

#include <vector>

#include "core/source.h"

namespace cropmap::preprocess {

/// The bands of `source` at `indices`, in that order.
SourcePtr picked(SourcePtr source, std::vector<int> indices);

/// The bands of several sources on one grid, valid where all are. The first one's description stands for the rest.
SourcePtr stacked(std::vector<SourcePtr> sources);

/// The same pixels under a changed description.
SourcePtr described(SourcePtr source, const std::function<void(SourceInfo&)>& change);

/// `source` with further bands: any of "ndvi", "ndre" and "gndvi" that it lacks. Throws an InputError if it has no
/// bands to make them from.
SourcePtr with_indices(SourcePtr source, const std::vector<std::string>& names);

/// Each band less its mean, over its deviation. Invalid pixels are zero as ever, which now stands for the mean.
SourcePtr normalised(SourcePtr source, std::vector<BandStatistics> statistics);

/// Statistics of about `enough_pixels` valid pixels from all over `source`. Throws an InputError if it has none.
std::vector<BandStatistics> sample_statistics(const Source& source, std::size_t enough_pixels);

}  // namespace cropmap::preprocess

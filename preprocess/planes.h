#pragma once

#include <opencv2/core.hpp>

#include "core/source.h"

// Blocks as OpenCV sees them, for the passes that look at a whole overview or patch.
namespace cropmap::preprocess {

/// A copy of one band.
cv::Mat1f plane_of(const Block& block, int band);
/// 255 where the block is valid.
cv::Mat1b mask_of(const Block& block);

/// Reads all of a small source, on all workers.
Block read_whole(const Source& source);

/// The value below which `share` of the pixels under `mask` lie; NaN if there are none.
float quantile(const cv::Mat1f& plane, const cv::Mat1b& mask, double share);

}  // namespace cropmap::preprocess

#pragma once

#include <opencv2/core.hpp>
#include <string>
#include <vector>

// Made-up photos. Their channels are red, green, blue and alpha, and GDAL writes them.
namespace cropmap::testing {

/// Random blotches around `colour`, unlike those of any other seed.
cv::Mat3b blotches(int seed, cv::Size size, const cv::Scalar& colour = {90, 140, 70});

/// The extension picks the format. `tags` are KEY=VALUE, and `options` are GDAL's creation options.
void write_photo(const std::string& path, const cv::Mat& pixels, const std::vector<std::string>& tags = {},
                 const std::vector<std::string>& options = {});

}  // namespace cropmap::testing

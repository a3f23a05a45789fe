#include "preprocess/planes.h"

#include <oneapi/tbb/parallel_for_each.h>

#include <cmath>

#include "core/progress.h"

namespace cropmap::preprocess {
namespace {

void set_up_opencv() {
  // TBB owns the cores.
  [[maybe_unused]] static const bool done = (cv::setNumThreads(0), true);
  // IPP asks the processor's make in every call, which is slow in a virtual machine. The setting is per thread.
  cv::ipp::setUseIPP(false);
}

}  // namespace

cv::Mat1f plane_of(const Block& block, int band) {
  set_up_opencv();
  cv::Mat1f plane(block.window.height, block.window.width);
  std::ranges::copy(block.plane(band), plane.ptr<float>());
  return plane;
}

cv::Mat1b mask_of(const Block& block) {
  set_up_opencv();
  return cv::Mat(block.valid).reshape(1, block.window.height) != 0;
}

Block read_whole(const Source& source) {
  Block whole(source.grid().window(), source.band_count());
  tbb::parallel_for_each(split(whole.window, 128), [&](const Window& piece) {
    throw_if_stop_requested();
    whole.paste(source.read(piece));
  });
  return whole;
}

float quantile(const cv::Mat1f& plane, const cv::Mat1b& mask, double share) {
  const int step = 1 + static_cast<int>(plane.total() / 400'000);
  std::vector<float> values;
  for (int row = 0; row < plane.rows; ++row) {
    for (int column = row % step; column < plane.cols; column += step) {
      if (mask(row, column) != 0) values.push_back(plane(row, column));
    }
  }
  if (values.empty()) return NAN;
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace cropmap::preprocess

#include "preprocess/terrain.h"

#include <opencv2/imgproc.hpp>

#include "core/held_source.h"
#include "preprocess/planes.h"
#include "preprocess/warp.h"

namespace cropmap::preprocess {
namespace {

/// Heights in metres less a base. Voids take the values of `filling` if there is one.
class Heights final : public Source {
 public:
  Heights(SourcePtr dem, double metres_per_unit, double base, SourcePtr filling)
      : Source(dem->info()),
        dem_(std::move(dem)),
        filling_(std::move(filling)),
        factor_(static_cast<float>(metres_per_unit)),
        base_(static_cast<float>(base)) {}

 private:
  Block read_inside(const Window& window) const override {
    Block block = dem_->read(window);
    for (std::size_t i = 0; i < block.values.size(); ++i) {
      block.values[i] *= factor_;
      // No land lies beyond these, so such a number marks a void that the file does not declare.
      if (block.values[i] < -500 || block.values[i] > 9000) block.valid[i] = 0;
    }
    if (filling_ && !block.all_valid()) {
      const Block filling = filling_->read(window);
      for (std::size_t i = 0; i < block.values.size(); ++i) {
        if (std::exchange(block.valid[i], 1) == 0) block.values[i] = filling.values[i];
      }
    }
    for (float& value : block.values) value -= base_;
    block.clear_invalid();
    return block;
  }

  SourcePtr dem_;
  SourcePtr filling_;
  float factor_;
  float base_;
};

/// Fills each gap from the mean of ever wider surroundings.
cv::Mat1f without_gaps(const cv::Mat1f& heights, const cv::Mat1b& known) {
  std::vector<cv::Mat1f> sums{heights};
  std::vector<cv::Mat1f> weights(1);
  known.convertTo(weights[0], CV_32F, 1.0 / 255);
  while (sums.back().total() > 1) {
    for (std::vector<cv::Mat1f>* levels : {&sums, &weights}) {
      cv::Mat1f half;
      cv::pyrDown(levels->back(), half);
      levels->push_back(half);
    }
  }
  cv::Mat1f filled(sums.back() / weights.back());
  for (std::size_t level = sums.size() - 1; level-- > 0;) {
    cv::pyrUp(filled.clone(), filled, sums[level].size());
    const cv::Mat1f trust(cv::min(cv::Mat1f(weights[level] * 4), 1));
    const cv::Mat1f own(sums[level] / cv::max(weights[level], 1e-20));
    filled = own.mul(trust) + filled.mul(1 - trust);
  }
  return filled;
}

/// A bounded copy of the part of an elevation model that an image may see.
struct Overview {
  Window window;
  int factor = 1;
  Grid grid;
  cv::Mat1f heights;
  cv::Mat1b known;

  Overview(const PlacedImage& image, const PlacedImage& dem, double metres_per_unit, double lowest, double highest) {
    Box box;
    for (const Point pixel : lattice_over(image.source->grid().window(), 5)) {
      for (const double height : {lowest, highest})
        box.add(dem.placement.pixel_of(image.placement.place(pixel, height)));
    }
    // The output is the image's bounding box, and correcting the RPC may move it further.
    window = box.window().grown((std::max(box.window().width, box.window().height) / 8) + 8);
    factor = divide_up(std::max(window.width, window.height), 1536);
    const SourcePtr part = std::make_shared<Heights>(cropped(dem.source, window), metres_per_unit, 0, nullptr);
    grid = part->grid().coarser(factor);
    const Block block = read_whole(factor == 1 ? *part : *resampled(part, grid));
    heights = plane_of(block, 0);
    known = mask_of(block);
  }

  Point position_of(Point dem_pixel) const {
    if (!dem_pixel.finite()) return {};
    return {std::clamp(((dem_pixel.x - window.x) / factor) - 0.5, 0.0, heights.cols - 1.0),
            std::clamp(((dem_pixel.y - window.y) / factor) - 0.5, 0.0, heights.rows - 1.0)};
  }

  double height_at(Point dem_pixel) const {
    // Not cv::getRectSubPix, whose last bit depends on whether the thread has turned IPP off yet.
    const Point position = position_of(dem_pixel);
    const int left = cvFloor(position.x);
    const int top = cvFloor(position.y);
    const auto along = [&](int row) {
      return std::lerp(heights(row, left), heights(row, std::min(left + 1, heights.cols - 1)), position.x - left);
    };
    return std::lerp(along(top), along(std::min(top + 1, heights.rows - 1)), position.y - top);
  }

  bool knows(Point dem_pixel) const {
    const Point position = position_of(dem_pixel);
    return known(cvRound(position.y), cvRound(position.x)) != 0;
  }
};

}  // namespace

std::optional<Terrain> terrain_under(const PlacedImage& image, double likely_height, const PlacedImage& dem,
                                     double metres_per_unit) {
  const Overview first(image, dem, metres_per_unit, likely_height, likely_height);
  if (cv::countNonZero(first.known) == 0) return std::nullopt;
  double lowest = 0;
  double highest = 0;
  cv::minMaxLoc(first.heights, &lowest, &highest, nullptr, nullptr, first.known);
  const auto overview = std::make_shared<Overview>(image, dem, metres_per_unit, lowest - 200, highest + 200);
  if (cv::countNonZero(overview->known) == 0) return std::nullopt;
  overview->heights = without_gaps(overview->heights, overview->known);

  const auto height_at = [overview, in_dem = dem.placement](Point place) {
    return overview->height_at(in_dem.pixel_of(place));
  };
  Placement draped = image.placement;
  draped.relief = {height_at, nullptr};
  Terrain terrain;
  const std::vector<Point> pixels = lattice_over(image.source->grid().window(), 17);
  std::size_t filled = 0;
  for (const Point pixel : pixels) {
    const Point ground = draped.ground_of(pixel);
    terrain.mean_height += height_at(ground) / static_cast<double>(pixels.size());
    filled += overview->knows(dem.placement.pixel_of(ground)) ? 0 : 1;
  }
  if (filled == pixels.size()) return std::nullopt;
  terrain.filled_share = static_cast<double>(filled) / static_cast<double>(pixels.size());

  const SourcePtr part = cropped(dem.source, overview->window);
  SourceInfo coarse;
  coarse.grid = overview->grid;
  Block filling(coarse.grid.window(), 1);
  std::ranges::copy(overview->heights, filling.values.begin());
  std::ranges::fill(filling.valid, 1);
  SourcePtr rises =
      std::make_shared<Heights>(part, metres_per_unit, terrain.mean_height,
                                resampled(held(coarse, std::move(filling)), part->grid(), Kernel::linear));
  if (overview->factor == 1) rises = held(rises->info(), read_whole(*rises));
  const Point corner{1.0 * overview->window.x, 1.0 * overview->window.y};
  const PlacedImage placed{rises, corrected_in_image(dem.placement, [corner](Point) { return corner; })};
  terrain.relief = {[height_at, base = terrain.mean_height](Point place) { return height_at(place) - base; },
                    [placed](const Grid& grid) { return warped(placed, grid, Kernel::linear); }};
  return terrain;
}

}  // namespace cropmap::preprocess

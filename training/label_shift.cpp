#include "training/label_shift.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <map>
#include <opencv2/imgproc.hpp>
#include <random>

#include "preprocess/planes.h"

namespace cropmap::training {
namespace {

/// The pixels of each of the commonest labels. Those that a shift could take onto nodata are left out.
std::vector<cv::Mat1f> masks_of(const Block& codes, const Block& image, int radius) {
  constexpr std::size_t kMostLabels = 5;
  cv::Mat1b safe;
  cv::erode(preprocess::mask_of(image), safe, cv::Mat1b::ones((2 * radius) + 1, (2 * radius) + 1));
  safe = safe(cv::Rect(radius, radius, codes.window.width, codes.window.height)) & preprocess::mask_of(codes);
  std::map<float, int> counts;
  for (int pixel = 0; const float code : codes.values) counts[code] += safe(pixel++) != 0 ? 1 : 0;
  std::vector<std::pair<float, int>> commonest(counts.begin(), counts.end());
  std::ranges::stable_sort(commonest, std::greater{}, &std::pair<float, int>::second);
  std::vector<cv::Mat1f> masks;
  for (const auto& [code, count] : commonest) {
    if (count > 1 && masks.size() < kMostLabels)
      cv::Mat((preprocess::plane_of(codes, 0) == code) & safe).convertTo(masks.emplace_back(), CV_32F, 1.0 / 255);
  }
  return masks;
}

/// For each shift, the squared error that is left when each label's pixels are replaced by their mean.
cv::Mat1f spread_within_labels(const Block& image, const Block& codes, int radius) {
  constexpr int kMostBands = 4;
  cv::Mat1f spread((2 * radius) + 1, (2 * radius) + 1, 0.0F);
  const std::vector<cv::Mat1f> masks = masks_of(codes, image, radius);
  const auto sums_under = [](const cv::Mat1f& plane, const cv::Mat1f& mask) {
    cv::Mat1f sums;
    cv::matchTemplate(plane, mask, sums, cv::TM_CCORR);
    return sums;
  };
  cv::Mat1f squares(image.window.height, image.window.width, 0.0F);
  for (int band = image.bands - 1; band >= 0; band -= divide_up(image.bands, kMostBands)) {
    const cv::Mat1f plane = preprocess::plane_of(image, band);
    squares += plane.mul(plane);
    for (const cv::Mat1f& mask : masks) {
      const cv::Mat1f sums = sums_under(plane, mask);
      spread -= sums.mul(sums, 1 / cv::sum(mask)[0]);
    }
  }
  cv::Mat1f all(codes.window.height, codes.window.width, 0.0F);
  for (const cv::Mat1f& mask : masks) all += mask;
  return spread + sums_under(squares, all);
}

/// Scattered blocks of codes that hold an edge.
std::vector<Block> edges_in(const Source& codes, const std::vector<Window>& windows, int size, std::size_t most) {
  constexpr std::size_t kMostLooks = 4000;
  std::vector<Window> places;
  for (std::size_t index = 0; index < windows.size(); index += 1 + (windows.size() / kMostLooks))
    std::ranges::copy(split(windows[index], size), std::back_inserter(places));
  std::ranges::shuffle(places, std::mt19937_64(places.size()));
  std::vector<Block> blocks;
  for (auto place = places.begin(); place != places.end() && blocks.size() < most; ++place) {
    Block block = codes.read(*place);
    if (std::ranges::min(block.values) != std::ranges::max(block.values)) blocks.push_back(std::move(block));
  }
  return blocks;
}

cv::Point lowest_in(const cv::Mat1f& spread) {
  cv::Point place;
  cv::minMaxLoc(spread, nullptr, nullptr, &place);
  return place;
}

}  // namespace

std::optional<Corner> find_label_shift(const Source& image, const Source& codes, const std::vector<Window>& windows,
                                       bool unlabelled_is_a_class) {
  constexpr double kReachMetres = 50;
  constexpr float kLeastGain = 0.05F;
  constexpr std::size_t kFewestBlocks = 6;
  const Grid& grid = image.grid();
  const int radius = std::min(static_cast<int>(std::clamp(kReachMetres / grid.resolution().value_or(1), 8.0, 64.0)),
                              std::min(grid.width, grid.height) / 8);
  std::vector<Block> blocks = radius > 16 ? edges_in(codes, windows, 128, 24) : edges_in(codes, windows, 64, 64);
  if (radius < 2 || blocks.size() < kFewestBlocks) return std::nullopt;
  std::vector<cv::Mat1f> spreads(blocks.size());
  tbb::parallel_for(0UL, blocks.size(), [&](std::size_t index) {
    if (unlabelled_is_a_class) std::ranges::fill(blocks[index].valid, 1);
    spreads[index] = spread_within_labels(image.read(blocks[index].window.grown(radius)), blocks[index], radius);
  });
  // Rounding would otherwise pass for a gain where the labels cover flat ground.
  std::array halves{cv::Mat1f(spreads[0].size(), 1.0F), cv::Mat1f(spreads[0].size(), 1.0F)};
  for (std::size_t index = 0; index < spreads.size(); ++index) halves.at(index % 2) += spreads[index];

  const cv::Point none(radius, radius);
  const cv::Point best = lowest_in(halves[0] + halves[1]);
  const auto gains = [&](const cv::Mat1f& half, const cv::Mat1f& other) {
    return half(lowest_in(other)) < (1 - kLeastGain) * half(none);
  };
  const bool agree = cv::norm(lowest_in(halves[0]) - lowest_in(halves[1])) <= std::max(1.5, cv::norm(best - none) / 4);
  const Corner shift{best.x - radius, best.y - radius};
  const bool within_reach = std::max(std::abs(shift.x), std::abs(shift.y)) < radius;
  return agree && within_reach && gains(halves[0], halves[1]) && gains(halves[1], halves[0]) ? std::optional(shift)
                                                                                             : std::nullopt;
}

SourcePtr moved(SourcePtr codes, Corner shift) {
  const SourceInfo info = codes->info();
  return make_source(info, [codes = std::move(codes), shift](const Window& window) {
    Block block = codes->read(window.moved(-shift.x, -shift.y));
    block.window = window;
    return block;
  });
}

}  // namespace cropmap::training

#include "pipeline/report/preview.h"

#include <oneapi/tbb/parallel_invoke.h>

#include <algorithm>

#include "core/error.h"
#include "io/pictures.h"

namespace cropmap::pipeline {
namespace {

constexpr std::int16_t kUnseen = INT16_MIN;
constexpr double kStepsADeviation = 256;

/// True colour, or else false colour, or else the first three backwards, since files mostly start with blue.
}  // namespace

std::array<int, 3> bands_to_show(const std::vector<Band>& bands) {
  const auto count = static_cast<int>(bands.size());
  for (const auto& names : {std::array{"red", "green", "blue"}, std::array{"nir", "red", "green"}}) {
    std::array<int, 3> found{};
    std::ranges::transform(names, found.begin(), [&](const char* name) {
      return static_cast<int>(std::ranges::find(bands, name, &Band::name) - bands.begin());
    });
    if (std::ranges::max(found) < count) return found;
  }
  return count >= 3 ? std::array{2, 1, 0} : std::array{0, 0, 0};
}

int picture_step(const Grid& grid) {
  constexpr double kMostPixels = 4.2e6;
  constexpr int kLongestSide = 8192;
  const auto for_area = static_cast<int>(std::ceil(std::sqrt(static_cast<double>(grid.window().area()) / kMostPixels)));
  return std::max(for_area, divide_up(std::max(grid.width, grid.height), kLongestSide));
}

int count_doubtful(std::span<const std::uint8_t> confidence) {
  int doubtful = 0;
  for (const std::uint8_t percent : confidence) doubtful += percent < kLowConfidence ? 1 : 0;
  return doubtful;
}

void Pictures::draw_map(int width, int height, std::span<const std::uint8_t> values,
                        std::span<const std::uint8_t> doubtful, const Legend& legend) {
  using Paint = std::array<std::uint8_t, 4>;
  std::vector<Paint> palette(kNoClass + 1);
  for (const auto& [value, name, colour, labels] : legend) palette[value] = {colour[0], colour[1], colour[2], 255};
  tbb::parallel_invoke(
      [&] { classes = io::png_url(width, height, values, palette); },
      [&] { doubts = io::png_url(width, height, doubtful, std::array{Paint{}, Paint{255, 0, 200, 230}}); });
}

Preview::Preview(const SourceInfo& map, std::vector<BandStatistics> statistics)
    : map_(map),
      statistics_(std::move(statistics)),
      step_(picture_step(map.grid)),
      width_(divide_up(map.grid.width, step_)),
      height_(divide_up(map.grid.height, step_)),
      bands_(bands_to_show(map.bands)),
      imagery_(static_cast<std::size_t>(width_) * height_, {kUnseen, kUnseen, kUnseen}),
      classes_(imagery_.size(), kNoClass),
      doubts_(imagery_.size()) {}

std::size_t Preview::start_of(int row) const {
  const bool south_up = map_.grid.georeferenced() && map_.grid.transform.determinant() > 0;
  return static_cast<std::size_t>(south_up ? height_ - 1 - (row / step_) : row / step_) * width_;
}

void Preview::add_imagery(const Block& block) {
  const Window part = block.window.intersection(map_.grid.window());
  if (part.empty()) return;
  std::array<const float*, 3> planes{};
  std::array<float, 3> means{};
  std::array<float, 3> factors{};
  for (std::size_t i = 0; i < planes.size(); ++i) {
    planes[i] = block.plane(bands_[i]).data();
    means[i] = static_cast<float>(statistics_[bands_[i]].mean);
    factors[i] = static_cast<float>(kStepsADeviation / statistics_[bands_[i]].deviation);
  }
  const std::scoped_lock lock(mutex_);
  for (int row = round_up(part.y, step_); row < part.bottom(); row += step_) {
    auto* target = &imagery_[start_of(row)] + divide_up(part.x, step_);
    for (int column = round_up(part.x, step_); column < part.right(); column += step_, ++target) {
      const std::size_t offset = block.window.offset(column, row);
      if (block.valid[offset] == 0) continue;
      for (std::size_t i = 0; i < planes.size(); ++i) {
        (*target)[i] = static_cast<std::int16_t>(
            std::clamp<float>((planes[i][offset] - means[i]) * factors[i], -INT16_MAX, INT16_MAX));
      }
    }
  }
}

void Preview::add_classes(int row, const RunRow& runs) {
  if (row % step_ != 0) return;
  std::uint8_t* target = &classes_[start_of(row)];
  for (const Run& run : runs) {
    if (run.value != kUnobserved)
      std::fill(target + divide_up(run.begin, step_), target + divide_up(run.end, step_), run.value);
  }
}

void Preview::add_confidence(int row, std::span<const std::uint8_t> confidence) {
  if (row % step_ != 0) return;
  std::uint8_t* target = &doubts_[start_of(row)];
  for (std::size_t column = 0; column < confidence.size(); column += step_)
    *target++ = confidence[column] < kLowConfidence ? 1 : 0;
}

std::vector<std::uint8_t> Preview::stretched() const {
  constexpr std::uint8_t kBackground = 232;
  constexpr std::uint8_t kDarkest = 20;
  constexpr std::size_t kSampleStep = 151;
  std::vector<std::uint8_t> colours(3 * imagery_.size());
  for (std::size_t channel = 0; channel < 3; ++channel) {
    std::vector<std::int16_t> sample{0};
    for (std::size_t i = 0; i < imagery_.size(); i += kSampleStep) {
      if (imagery_[i][channel] != kUnseen) sample.push_back(imagery_[i][channel]);
    }
    std::ranges::sort(sample);
    const int low = sample[sample.size() / 200];
    const int range = std::max(1, sample[sample.size() * 99 / 100] - low);
    std::vector<std::uint8_t> levels(1U << 16U, 255);
    std::fill_n(levels.begin(), low - kUnseen, kDarkest);
    for (int step = 0; step < range; ++step) {
      levels[low + step - kUnseen] =
          static_cast<std::uint8_t>(kDarkest + ((255 - kDarkest) * std::pow(1.0 * step / range, 0.75)));
    }
    levels.front() = kBackground;
    for (std::size_t i = 0; i < imagery_.size(); ++i)
      colours[(3 * i) + channel] = levels[imagery_[i][channel] - kUnseen];
  }
  return colours;
}

std::string Preview::imagery_so_far() {
  const std::scoped_lock lock(mutex_);
  return {reinterpret_cast<const char*>(imagery_.data()), std::span(imagery_).size_bytes()};
}

bool Preview::restore_imagery(const std::string& bytes) {
  if (bytes.size() != std::span(imagery_).size_bytes()) return false;
  std::ranges::copy(bytes, reinterpret_cast<char*>(imagery_.data()));
  return true;
}

Pictures Preview::encode(const Legend& legend) const {
  Pictures pictures;
  pictures.step = step_;
  pictures.label = "Imagery";
  pictures.caption =
      std::format("Imagery in {}.", describe({map_.bands[bands_[0]], map_.bands[bands_[1]], map_.bands[bands_[2]]}));
  tbb::parallel_invoke([&] { pictures.imagery = io::jpeg_url(width_, height_, stretched()); },
                       [&] { pictures.draw_map(width_, height_, classes_, doubts_, legend); });
  return pictures;
}

}  // namespace cropmap::pipeline

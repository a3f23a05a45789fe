#include "postprocess/sampling.h"

#include <algorithm>
#include <random>
#include <set>

#include "postprocess/map_scan.h"

namespace cropmap::postprocess {
namespace {

/// Places along the area of one class, laid end to end in the order of its pixels.
class Draws {
 public:
  Draws(const Cover& cover, int wanted, std::mt19937_64& random) : wanted_(wanted) {
    // Some fall on a pixel twice, and many do where most of the pixels are wanted.
    const double count = cover.pixels > 4.0 * wanted ? (2.0 * wanted) + 30 : 30 * cover.pixels;
    for (int order = 0; order < count; ++order)
      places_.emplace_back(std::uniform_real_distribution(0.0, cover.area)(random), order);
    std::ranges::sort(places_, std::greater{});
    pixels_.resize(places_.size(), {-1, -1});
  }

  void pass(int row, const Run& run, double area) {
    for (; !places_.empty() && places_.back().first < passed_ + area; places_.pop_back()) {
      const auto offset = static_cast<int>((places_.back().first - passed_) / area * run.pixels());
      pixels_[places_.back().second] = {std::min(run.begin + offset, run.end - 1), row};
    }
    passed_ += area;
  }

  void add_to(std::vector<SamplePixel>& sample, int value) const {
    std::set<std::pair<int, int>> taken;
    for (const Corner pixel : pixels_) {
      if (std::ssize(taken) < wanted_ && pixel.x >= 0 && taken.emplace(pixel.x, pixel.y).second)
        sample.push_back({pixel, value});
    }
  }

 private:
  int wanted_;
  double passed_ = 0;
  /// With the order in which they were drawn. The next one is last.
  std::vector<std::pair<double, int>> places_;
  std::vector<Corner> pixels_;
};

}  // namespace

Allocation allocate(const ClassCovers& classes, int total, int least) {
  Allocation allocation;
  for (const auto& [value, cover] : classes) {
    allocation[value] = static_cast<int>(std::min<double>(least, cover.pixels));
    total -= allocation[value];
  }
  for (; total > 0; --total) {
    const auto need = [&](const ClassCovers::value_type& entry) {
      const int points = allocation[entry.first];
      return points < entry.second.pixels ? entry.second.area / (points + 0.5) : 0;
    };
    const auto& neediest = *std::ranges::max_element(classes, {}, need);
    if (need(neediest) == 0) break;
    ++allocation[neediest.first];
  }
  return allocation;
}

std::vector<SamplePixel> draw_sample(const io::ClassRaster& map, const PixelAreas& areas, const ClassCovers& classes,
                                     const Allocation& allocation, std::uint64_t seed, Progress& progress) {
  std::mt19937_64 random(seed);
  std::map<int, Draws> draws;
  for (const auto& [value, cover] : classes) draws.try_emplace(value, cover, allocation.at(value), random);
  scan(
      map, "Drawing", progress, [](io::ClassRows strip) { return strip; },
      [&](const io::ClassRows& strip) {
        for (int row = strip.window.y; row < strip.window.bottom(); ++row) {
          for (const Run& run : strip.rows[row - strip.window.y]) {
            if (run.value != kUnobserved) draws.at(run.value).pass(row, run, areas.of_run(row, run.begin, run.end));
          }
        }
      });
  std::vector<SamplePixel> sample;
  for (const auto& [value, own] : draws) own.add_to(sample, value);
  std::ranges::shuffle(sample, random);
  return sample;
}

}  // namespace cropmap::postprocess

#include "postprocess/objects/segmentation.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "postprocess/disjoint_sets.h"

namespace cropmap::postprocess {
namespace {

class Merger {
 public:
  Merger(const Block& image, const Block* parcels)
      : bands_(image.bands),
        regions_(image.valid.size()),
        count_(image.valid_count()),
        sizes_(image.valid.size(), 1),
        means_(image.values.size()) {
    const int width = image.window.width;
    const auto pixels = static_cast<int>(image.valid.size());
    const auto connect = [&](int first, int second) {
      if (image.valid[second] != 0 && (parcels == nullptr || parcels->values[first] == parcels->values[second]))
        borders_.emplace_back(first, second);
    };
    for (int pixel = 0; pixel < pixels; ++pixel) {
      if (image.valid[pixel] == 0) continue;
      for (int band = 0; band < image.bands; ++band) mean_of(pixel)[band] = image.plane(band)[pixel];
      if ((pixel + 1) % width != 0) connect(pixel, pixel + 1);
      if (pixel + width < pixels) connect(pixel, pixel + width);
    }
  }

  std::size_t count() const { return count_; }
  /// The first pixel of the region.
  int region_of(int pixel) { return regions_.root(pixel); }

  /// One sweep over the borders that cost less than `scale` when it starts, the cheapest first.
  void merge(double scale) {
    const auto limit = static_cast<float>(scale * static_cast<double>(bands_));
    // Costs are not negative, so their bits sort as they do. A few bits of them order the borders well enough.
    constexpr unsigned kDroppedBits = 20;
    std::array<std::vector<std::pair<int, int>>, 48> by_cost;
    const auto rank_of = [](float value) {
      return static_cast<int>(std::bit_cast<std::uint32_t>(value) >> kDroppedBits);
    };
    const int lowest_rank = rank_of(limit) + 1 - static_cast<int>(by_cost.size());
    for (const auto& [first, second] : borders_) {
      if (const float own = cost(first, second); own < limit)
        by_cost.at(std::max(0, rank_of(own) - lowest_rank)).emplace_back(first, second);
    }
    for (const auto& borders : by_cost) {
      for (const auto& [one, other] : borders) {
        const auto [first, second] = std::minmax({region_of(one), region_of(other)});
        if (first != second && cost(first, second) < limit) join(first, second);
      }
    }
    drop_spent_borders();
  }

 private:
  float* mean_of(int region) { return &means_[region * bands_]; }

  float cost(int first, int second) {
    const float* one = mean_of(first);
    const float* other = mean_of(second);
    float distance = 0;
    for (std::size_t band = 0; band < bands_; ++band) distance += (one[band] - other[band]) * (one[band] - other[band]);
    return distance * sizes_[first] * sizes_[second] / (sizes_[first] + sizes_[second]);
  }

  void join(int first, int second) {
    sizes_[first] += sizes_[second];
    const float share = sizes_[second] / sizes_[first];
    for (std::size_t band = 0; band < bands_; ++band)
      mean_of(first)[band] += share * (mean_of(second)[band] - mean_of(first)[band]);
    regions_.join(first, second);
    --count_;
  }

  /// Those inside a region, and most repeats.
  void drop_spent_borders() {
    std::vector<int> last_neighbour(sizes_.size(), -1);
    auto kept = borders_.begin();
    for (const auto& [one, other] : borders_) {
      const auto [first, second] = std::minmax({region_of(one), region_of(other)});
      if (first != second && std::exchange(last_neighbour[second], first) != first) *kept++ = {first, second};
    }
    borders_.erase(kept, borders_.end());
  }

  std::size_t bands_;
  DisjointSets regions_;
  std::size_t count_;
  std::vector<float> sizes_;
  std::vector<float> means_;
  std::vector<std::pair<int, int>> borders_;
};

}  // namespace

Objects segment(const Block& image, std::span<const double> scales, const Block* parcels) {
  Merger merger(image, parcels);
  // Creeping up on each scale lets the most alike merge first.
  double reached = scales.front() / 32;
  const auto raise_to = [&](double scale) {
    while (reached < scale) merger.merge(reached = std::min(scale, 2 * reached));
  };
  raise_to(scales.front());
  Objects objects{std::vector(image.valid.size(), -1), 0, {}};
  std::vector<int> first_pixels;
  for (int pixel = 0; pixel < std::ssize(image.valid); ++pixel) {
    if (image.valid[pixel] == 0) continue;
    const int first = merger.region_of(pixel);
    objects.of_pixel[pixel] = first == pixel ? objects.count++ : objects.of_pixel[first];
    if (first == pixel) first_pixels.push_back(pixel);
  }
  for (const double scale : scales.subspan(1)) {
    raise_to(scale);
    std::vector<int>& groups = objects.groups.emplace_back();
    for (const int pixel : first_pixels) groups.push_back(objects.of_pixel[merger.region_of(pixel)]);
  }
  return objects;
}

std::vector<double> scales_for(std::span<const Block> images, double pixels) {
  constexpr int kRungs = 26;
  const auto scale_at = [](double rung) { return std::exp2(rung - 14); };
  std::vector<std::array<double, kRungs>> counts(images.size());
  tbb::parallel_for(0UL, images.size(), [&](std::size_t index) {
    Merger merger(images[index], nullptr);
    for (int rung = 0; rung < kRungs; ++rung) {
      merger.merge(scale_at(rung));
      counts[index].at(rung) = static_cast<double>(merger.count());
    }
  });
  double valid = 0;
  std::array<double, kRungs> totals{};
  for (std::size_t index = 0; index < images.size(); ++index) {
    valid += static_cast<double>(images[index].valid_count());
    std::ranges::transform(totals, counts[index], totals.begin(), std::plus{});
  }
  std::vector<double> scales;
  for (const double factor : {1, 4, 16}) {
    // Islands never merge, so their number may be the least there can be.
    const double wanted = std::max(totals.back(), valid / (factor * pixels));
    const auto rung = std::ranges::find_if(totals, [&](double count) { return count <= wanted; }) - totals.begin();
    const double overshoot =
        rung == 0 ? 0 : std::log(wanted / totals.at(rung)) / std::log(totals.at(rung - 1) / totals.at(rung));
    scales.push_back(scale_at(static_cast<double>(rung) - overshoot));
  }
  return scales;
}

}  // namespace cropmap::postprocess

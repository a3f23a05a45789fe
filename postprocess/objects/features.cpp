#include "postprocess/objects/features.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace cropmap::postprocess {
namespace {

/// What the features follow from. The sums of a coarse object are those of its parts.
struct Sums {
  std::vector<double> values;
  std::vector<double> squares;
  double pixels = 0;
  // Over pairs of neighbouring pixels, of their brightness: the moments of a grey-level co-occurrence matrix.
  double pairs = 0;
  double contrast = 0;
  double dissimilarity = 0;
  double homogeneity = 0;

  explicit Sums(int bands) : values(bands), squares(bands) {}

  void add_pair(double difference) {
    constexpr double kLevelsPerDeviation = 8;
    const double levels = kLevelsPerDeviation * std::abs(difference);
    ++pairs;
    contrast += levels * levels;
    dissimilarity += levels;
    homogeneity += 1 / (1 + (levels * levels));
  }

  void add(const Sums& part) {
    std::ranges::transform(values, part.values, values.begin(), std::plus{});
    std::ranges::transform(squares, part.squares, squares.begin(), std::plus{});
    pixels += part.pixels;
    pairs += part.pairs;
    contrast += part.contrast;
    dissimilarity += part.dissimilarity;
    homogeneity += part.homogeneity;
  }

  void append_features(std::vector<float>& row) const {
    const auto append = [&](double value) { row.push_back(static_cast<float>(value)); };
    for (std::size_t band = 0; band < values.size(); ++band) {
      const double mean = values[band] / pixels;
      append(mean);
      append(std::sqrt(std::max(0.0, (squares[band] / pixels) - (mean * mean))));
    }
    const double count = std::max(1.0, pairs);
    for (const double value :
         {std::log1p(contrast / count), dissimilarity / count, homogeneity / count, std::log(pixels)})
      append(value);
  }
};

/// Every two bands of light if there are few. Otherwise neighbours, and each band with the near-infrared.
std::vector<std::pair<std::size_t, std::size_t>> band_pairs(const std::vector<Band>& bands) {
  constexpr std::size_t kFewBands = 6;
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t second = 0; second < bands.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      const auto pair = bands[first].name == "nir" ? std::pair(first, second) : std::pair(second, first);
      const bool wanted = bands.size() <= kFewBands || second == first + 1 || bands[pair.first].name == "nir";
      if (wanted && !is_index(bands[first]) && !is_index(bands[second])) pairs.push_back(pair);
    }
  }
  return pairs;
}

std::vector<Sums> sums_of(const Block& image, const Objects& objects) {
  std::vector<Sums> sums(objects.count, Sums(image.bands));
  std::vector<float> brightness(image.valid.size());
  for (int band = 0; band < image.bands; ++band) {
    for (std::size_t pixel = 0; const float value : image.plane(band)) {
      brightness[pixel] += value / static_cast<float>(image.bands);
      if (const int object = objects.of_pixel[pixel++]; object >= 0) {
        sums[object].values[band] += value;
        sums[object].squares[band] += value * value;
      }
    }
  }
  const auto coarsest = [&](int object) {
    return object < 0 || objects.groups.empty() ? object : objects.groups.back()[object];
  };
  const auto width = static_cast<std::size_t>(image.window.width);
  for (std::size_t pixel = 0; pixel < brightness.size(); ++pixel) {
    const int object = objects.of_pixel[pixel];
    if (object < 0) continue;
    ++sums[object].pixels;
    // A step across a field's edge is no texture.
    const auto add_pair = [&](std::size_t other) {
      if (coarsest(objects.of_pixel[other]) == coarsest(object))
        sums[object].add_pair(brightness[pixel] - brightness[other]);
    };
    if ((pixel + 1) % width != 0) add_pair(pixel + 1);
    if (pixel + width < brightness.size()) add_pair(pixel + width);
  }
  return sums;
}

}  // namespace

std::vector<std::string> feature_names(const inference::Contract& contract) {
  const auto name_of = [&](std::size_t band) {
    return contract.bands[band].name.empty() ? std::format("band {}", band + 1) : contract.bands[band].name;
  };
  std::vector<std::string> names;
  for (const auto& [first, second] : band_pairs(contract.bands))
    names.push_back(std::format("normalised difference of {} and {}", name_of(first), name_of(second)));
  for (std::size_t scale = 1; scale <= contract.object_scales.size(); ++scale) {
    const std::string where = scale == 1 ? "" : std::format(" at scale {}", scale);
    for (std::size_t band = 0; band < contract.bands.size(); ++band) {
      for (const char* measure : {"mean", "deviation"})
        names.push_back(std::format("{} of {}{}", measure, name_of(band), where));
    }
    for (const char* measure : {"contrast", "dissimilarity", "homogeneity", "size"}) names.push_back(measure + where);
  }
  return names;
}

std::vector<std::vector<float>> measure_objects(const Block& image, const Objects& objects,
                                                const inference::Contract& contract) {
  const std::vector<Sums> finest = sums_of(image, objects);
  const auto pairs = band_pairs(contract.bands);
  std::vector<std::vector<float>> rows(objects.count);
  for (auto row = rows.begin(); const Sums& sums : finest) {
    const auto light = [&](std::size_t band) {
      return contract.statistics[band].mean + (contract.statistics[band].deviation * sums.values[band] / sums.pixels);
    };
    for (const auto& [first, second] : pairs) {
      row->push_back(static_cast<float>((light(first) - light(second)) /
                                        (std::abs(light(first)) + std::abs(light(second)) + 1e-12)));
    }
    sums.append_features(*row++);
  }
  for (const std::vector<int>& groups : objects.groups) {
    std::vector<Sums> coarse = finest;
    for (int object = 0; object < objects.count; ++object) {
      if (groups[object] != object) coarse[groups[object]].add(finest[object]);
    }
    for (int object = 0; object < objects.count; ++object) coarse[groups[object]].append_features(rows[object]);
  }
  return rows;
}

}  // namespace cropmap::postprocess

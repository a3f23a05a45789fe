#include "training/photometry.h"

#include <cmath>
#include <numbers>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "preprocess/planes.h"

namespace cropmap::training {
namespace {

void transform_band(Block& image, int band, double factor, double offset) {
  const std::uint8_t* valid = image.valid.data();
  for (float& value : image.plane(band))
    value = *valid++ != 0 ? (value * static_cast<float>(factor)) + static_cast<float>(offset) : 0;
}

float range_of(const BandStatistics& band) {
  return static_cast<float>(std::max(band.high - band.low, band.deviation));
}

/// `smooth` takes what lies beyond the block for zero, as invalid pixels are.
void smooth_valid(Block& image, const std::function<void(cv::Mat1f&)>& smooth) {
  cv::Mat1f weights;
  preprocess::mask_of(image).convertTo(weights, CV_32F, 1.0 / 255);
  smooth(weights);
  weights = cv::max(weights, 1e-9F);
  for (int band = 0; band < image.bands; ++band) {
    cv::Mat1f plane(image.window.height, image.window.width, image.plane(band).data());
    smooth(plane);
    plane /= weights;
  }
  image.clear_invalid();
}

}  // namespace

void denormalise(Block& image, const inference::Contract& contract) {
  for (int band = 0; const BandStatistics& own : contract.statistics)
    transform_band(image, band++, own.deviation, own.mean);
}

void normalise(Block& image, const inference::Contract& contract) {
  for (int band = 0; const BandStatistics& own : contract.statistics)
    transform_band(image, band++, 1 / own.deviation, -own.mean / own.deviation);
}

void brighten(Block& image, const std::vector<Band>& bands, const std::function<float(int band)>& factor) {
  for (int band = 0; band < image.bands; ++band) {
    if (!is_index(bands[band])) transform_band(image, band, factor(band), 0);
  }
}

void change_contrast(Block& image, float factor) {
  const auto count = static_cast<double>(std::max(1UL, image.valid_count()));
  for (int band = 0; band < image.bands; ++band) {
    const double mean = std::reduce(image.plane(band).begin(), image.plane(band).end(), 0.0) / count;
    transform_band(image, band, factor, mean * (1 - factor));
  }
}

void saturate(Block& image, const std::vector<Band>& bands, float factor) {
  std::vector<float> totals(image.valid.size());
  std::vector<std::span<float>> planes;
  for (int band = 0; band < image.bands; ++band) {
    if (is_index(bands[band])) continue;
    planes.push_back(image.plane(band));
    std::ranges::transform(totals, planes.back(), totals.begin(), std::plus{});
  }
  const float grey_share = (1 - factor) / static_cast<float>(planes.size());
  for (const std::span<float> plane : planes)
    std::ranges::transform(plane, totals, plane.begin(),
                           [&](float value, float total) { return (factor * value) + (grey_share * total); });
}

void turn_hue(Block& image, float radians) {
  const float kept = std::cos(radians);
  const float across = std::sin(radians) * std::numbers::inv_sqrt3_v<float>;
  const std::array planes{image.plane(0), image.plane(1), image.plane(2)};
  for (std::size_t pixel = 0; pixel < image.valid.size(); ++pixel) {
    const std::array colour{planes[0][pixel], planes[1][pixel], planes[2][pixel]};
    const float grey = (1 - kept) * (colour[0] + colour[1] + colour[2]) / 3;
    for (std::size_t band = 0; band < 3; ++band)
      planes[band][pixel] = grey + (kept * colour[band]) + (across * (colour[(band + 2) % 3] - colour[(band + 1) % 3]));
  }
}

void equalise_locally(Block& image, float clip_limit) {
  const auto plane = [&](int band) {
    return cv::Mat1f(image.window.height, image.window.width, image.plane(band).data());
  };
  cv::Mat1b grey;
  cv::Mat1f((plane(0) + plane(1) + plane(2)) / 3).convertTo(grey, CV_8U);
  cv::Mat1b equalised;
  cv::createCLAHE(clip_limit, {4, 4})->apply(grey, equalised);
  cv::Mat1f change;
  cv::subtract(equalised, grey, change, cv::noArray(), CV_32F);
  for (int band = 0; band < 3; ++band) cv::add(plane(band), change, plane(band));
  image.clear_invalid();
}

int blur_reach(float sigma) { return static_cast<int>(std::ceil(3 * sigma)); }

void blur(Block& image, float sigma) {
  const int side = (2 * blur_reach(sigma)) + 1;
  smooth_valid(image, [&](cv::Mat1f& plane) {
    cv::GaussianBlur(plane, plane, {side, side}, sigma, sigma, cv::BORDER_CONSTANT);
  });
}

void box_blur(Block& image, int side) {
  const cv::Mat1f taps(side, 1, 1.0F);
  smooth_valid(image, [&](cv::Mat1f& plane) {
    cv::sepFilter2D(plane, plane, -1, taps, taps, {-1, -1}, 0, cv::BORDER_CONSTANT);
  });
}

void sharpen(Block& image, float factor) {
  Block soft = image;
  blur(soft, 1);
  std::ranges::transform(image.values, soft.values, image.values.begin(),
                         [&](float value, float base) { return base + (factor * (value - base)); });
}

void add_noise(Block& image, const std::vector<BandStatistics>& statistics,
               const std::function<float(int, int, int)>& noise) {
  const Window& window = image.window;
  auto value = image.values.begin();
  for (int band = 0; band < image.bands; ++band) {
    const float range = range_of(statistics[band]);
    for (int y = window.y; y < window.bottom(); ++y) {
      for (int x = window.x; x < window.right(); ++x) *value++ += range * noise(band, x, y);
    }
  }
  image.clear_invalid();
}

void posterise(Block& image, const std::vector<BandStatistics>& statistics, int steps) {
  for (int band = 0; band < image.bands; ++band) {
    const float step = range_of(statistics[band]) / static_cast<float>(steps);
    const auto low = static_cast<float>(statistics[band].low);
    for (float& value : image.plane(band)) value = low + (step * std::round((value - low) / step));
  }
  image.clear_invalid();
}

}  // namespace cropmap::training

#include "preprocess/clouds.h"

#include <opencv2/imgproc.hpp>

#include "core/pixel_areas.h"
#include "preprocess/planes.h"

namespace cropmap::preprocess {
namespace {

class WithRoughness final : public Source {
 public:
  WithRoughness(SourcePtr source, double pixel_metres)
      : Source(source->info()),
        source_(std::move(source)),
        crisp_(static_cast<float>(0.011 * std::max(pixel_metres, 3.2))) {
    mutable_info().bands.push_back({"roughness"});
  }

 private:
  Block read_inside(const Window& window) const override {
    const Block around = source_->read(window.grown(1));
    Block block(window, around.bands);
    block.paste(around);
    block.values.resize(window.area() * ++block.bands);
    const float crisp = crisp_;
    const std::ptrdiff_t width = around.window.width;
    for (int row = window.y; row < window.bottom(); ++row) {
      const float* green = &around.plane(1)[around.window.offset(window.x, row)];
      const std::uint8_t* valid = &around.valid[around.window.offset(window.x, row)];
      float* roughness = &block.plane(around.bands)[window.offset(window.x, row)];
      for (std::ptrdiff_t i = 0; i < window.width; ++i) {
        const int whole = valid[i] & valid[i - 1] & valid[i + 1] & valid[i - width] & valid[i + width];
        // The top of an edge is no guide, since a cloud has a sharp one too where it saturates the sensor.
        const float hollow = green[i - 1] + green[i + 1] + green[i - width] + green[i + width] - (4 * green[i]);
        roughness[i] = static_cast<float>(whole) * std::min(std::max((hollow - crisp) * 50, 0.0F), 1.0F);
      }
    }
    return block;
  }

  SourcePtr source_;
  /// The least curvature that counts. In larger pixels, a cloud's edge is sharper too.
  float crisp_;
};

cv::Mat1b dilated(const cv::Mat1b& mask, int cells) {
  cv::Mat1b result;
  cv::dilate(mask, result, cv::getStructuringElement(cv::MORPH_ELLIPSE, {(2 * cells) + 1, (2 * cells) + 1}));
  return result;
}

/// The overview with its haze roughly taken out, so that one set of thresholds serves clear and hazy scenes.
struct Ground {
  cv::Mat1b valid;
  cv::Mat1f blue;
  cv::Mat1f green;
  cv::Mat1f red;
  cv::Mat1f nir;
  cv::Mat1b saturated;
  /// In green too, so that its colour tells nothing.
  cv::Mat1b burnt_out;
  cv::Mat1b rough;

  Ground(const Block& overview, const CloudSettings& settings) : valid(mask_of(overview)) {
    constexpr double kTransmittance = 0.75;
    // The limit keeps a scene that is all cloud or snow from passing for haze.
    const auto dehazed = [&](int band, float most_haze) {
      const cv::Mat1f plane = plane_of(overview, band);
      return cv::Mat1f((plane - std::min(most_haze, quantile(plane, valid, 0.005))) / kTransmittance);
    };
    blue = dehazed(0, 0.20F);
    green = dehazed(1, 0.17F);
    red = dehazed(2, 0.13F);
    nir = dehazed(3, 0.04F);
    saturated = plane_of(overview, 0) > 0.95 * settings.blue_ceiling;
    burnt_out = saturated & (plane_of(overview, 1) > 0.95 * settings.green_ceiling);
    rough = plane_of(overview, overview.bands - 1) > 0.06;
  }
};

/// The smooth white patches that are too large for a building, or that fade out rather than end at a wall.
cv::Mat1b cloud_cores(const Ground& ground, double cell_metres) {
  const cv::Mat1b white = (ground.saturated | ((ground.blue > 0.15) & (ground.blue > 0.7 * ground.red))) &
                          (ground.burnt_out | (ground.green > 0.75 * ground.red)) & (ground.green > 0.7 * ground.blue) &
                          (ground.nir > 0.6 * ground.red) & ground.valid & ~ground.rough;
  cv::Mat1i labels;
  struct Patch {
    int cells = 0;
    int sides = 0;
    int walls = 0;
  };
  std::vector<Patch> patches(cv::connectedComponents(white, labels, 4));
  const cv::Rect extent({}, labels.size());
  for (int row = 0; row < labels.rows; ++row) {
    for (int column = 0; column < labels.cols; ++column) {
      if (labels(row, column) == 0) continue;
      Patch& patch = patches[labels(row, column)];
      ++patch.cells;
      for (const cv::Point step : {cv::Point(1, 0), cv::Point(-1, 0), cv::Point(0, 1), cv::Point(0, -1)}) {
        const cv::Point next = cv::Point(column, row) + step;
        if (!extent.contains(next) || labels(next) != 0 || ground.valid(next) == 0) continue;
        ++patch.sides;
        patch.walls += static_cast<int>(ground.rough(next) != 0);
      }
    }
  }
  cv::Mat1b cores(labels.size());
  std::transform(labels.ptr<int>(), labels.ptr<int>() + labels.total(), cores.data, [&](int label) {
    const Patch& patch = patches[label];
    const double hectares = patch.cells * cell_metres * cell_metres / kSquareMetresPerHectare;
    return hectares >= 25 || (hectares >= 0.2 && patch.cells >= 2 && patch.walls <= 0.7 * patch.sides) ? 255 : 0;
  });
  return cores;
}

/// The cells that `mask` crosses as it moves by up to `path`.
cv::Mat1b swept(cv::Mat1b mask, Point path) {
  const cv::Rect extent({}, mask.size());
  const double distance = std::min(length(path), 2.0 * (mask.cols + mask.rows));
  for (int covered = 0; covered < distance;) {
    const int step = std::min(std::max(covered, 1), cvCeil(distance) - covered);
    const cv::Point move(cvRound(path.x / length(path) * step), cvRound(path.y / length(path) * step));
    if (const cv::Rect target = (extent + move) & extent; !target.empty()) {
      cv::Mat1b part = mask(target);
      part |= mask(target - move).clone();
    }
    covered += step;
  }
  return mask;
}

/// Dark land where a cloud at any likely height would shade it.
cv::Mat1b shadows(const Ground& ground, const cv::Mat1b& cloud, Point shadow_per_metre) {
  constexpr double kHighestCloudMetres = 6000;
  const cv::Mat1b clear = ground.valid & ~cloud;
  // In a cloudy scene there are clouds beyond its edge too.
  const bool cloudy = cv::countNonZero(cloud) > 0.02 * cv::countNonZero(ground.valid);
  cv::Mat1b casters;
  cv::copyMakeBorder(cloudy ? cv::Mat(cloud | ~ground.valid) : cv::Mat(cloud), casters, 1, 1, 1, 1, cv::BORDER_CONSTANT,
                     cloudy ? 255 : 0);
  const cv::Mat1b reach = swept(casters, shadow_per_metre * kHighestCloudMetres)(cv::Rect({1, 1}, cloud.size()));
  const cv::Mat1b land = clear & (ground.nir > ground.green);
  cv::Mat1b dark = reach & land & (ground.nir < 0.5 * quantile(ground.nir, land, 0.6));
  // Shores and ditches are as dark, but thin.
  cv::morphologyEx(dark, dark, cv::MORPH_OPEN, cv::Mat());
  return dark;
}

Block as_mask(const cv::Mat1b& mask, const Window& window) {
  Block block(window, 0);
  std::transform(mask.data, mask.data + mask.total(), block.valid.begin(), [](std::uint8_t mark) { return mark != 0; });
  return block;
}

}  // namespace

SourcePtr with_roughness(SourcePtr source, double pixel_metres) {
  return std::make_shared<WithRoughness>(std::move(source), pixel_metres);
}

Clouds detect_clouds(const Block& overview, const CloudSettings& settings) {
  const Ground ground(overview, settings);
  const auto cells = [&](double metres) { return std::max(1, cvRound(metres / settings.cell_metres)); };
  cv::Mat1b cloud = cloud_cores(ground, settings.cell_metres);
  if (cv::countNonZero(cloud) == 0) return {{overview.window, 0}, {overview.window, 0}};

  // Soil and plants of any brightness lie near one line in blue and red, and a veil of cloud lifts them off it.
  const cv::Mat1b veiled = ((ground.blue - (0.5 * ground.red)) > 0.03) | ground.saturated;
  // Far from the core it must be smooth too, or the cloud would spread through a town.
  const cv::Mat1b smoothly_veiled = veiled & ~ground.rough;
  for (int step = 0; step < cells(300); ++step)
    cloud |= dilated(cloud, 1) & (step < cells(50) ? veiled : smoothly_veiled);
  const Block unpadded = as_mask(cloud & ground.valid, overview.window);
  cloud = dilated(cloud, cells(26)) & ground.valid;
  const cv::Mat1b shadow = dilated(shadows(ground, cloud, settings.shadow_per_metre), cells(52));
  // The scene's rim is finer than the overview, so the mask reaches a cell past it.
  const cv::Mat1b hidden = cloud | shadow | (dilated(cloud, 2) & ~ground.valid);
  return {unpadded, as_mask(hidden, overview.window)};
}

}  // namespace cropmap::preprocess

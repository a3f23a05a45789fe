#include <gdal_alg.h>

#include <cmath>
#include <mutex>
#include <set>

#include "core/error.h"
#include "io/label_readers.h"
#include "io/raster_source.h"
#include "tiling/stream.h"

namespace cropmap::io {
namespace {

/// Maps pixel coordinates between the scene and the label raster.
class PixelMapping {
 public:
  PixelMapping(const Grid& scene, const Grid& labels, bool reproject) {
    void* exact =
        GDALCreateGenImgProjTransformer3(reproject ? scene.crs.c_str() : nullptr, scene.transform.terms.data(),
                                         reproject ? labels.crs.c_str() : nullptr, labels.transform.terms.data());
    if (exact == nullptr) throw InputError("The labels cannot be brought to the scene's CRS: {}", gdal_message());
    constexpr double kTolerancePixels = 0.01;
    transformer_.reset(GDALCreateApproxTransformer(GDALGenImgProjTransform, exact, kTolerancePixels));
    GDALApproxTransformerOwnsSubtransformer(transformer_.get(), 1);
  }

  /// Appends the images of `count` points a `step` apart along a row, and widens `box` to hold them. Points that
  /// have no image land outside any raster.
  void map_row(Point first, double step, int count, bool to_scene, std::vector<Point>& mapped, OGREnvelope& box) const {
    std::vector<double> x(count);
    std::vector<double> y(count, first.y);
    std::vector<double> z(count);
    std::vector<int> succeeded(count);
    for (int i = 0; i < count; ++i) x[i] = first.x + (i * step);
    {
      const std::scoped_lock lock(mutex_);
      GDALApproxTransform(transformer_.get(), to_scene ? 1 : 0, count, x.data(), y.data(), z.data(), succeeded.data());
    }
    for (int i = 0; i < count; ++i) {
      if (succeeded[i] != 0) box.Merge(x[i], y[i]);
      mapped.push_back(succeeded[i] != 0 ? Point{x[i], y[i]} : Point{-1, -1});
    }
  }

 private:
  mutable std::mutex mutex_;
  std::unique_ptr<void, decltype(&GDALDestroyApproxTransformer)> transformer_{nullptr, GDALDestroyApproxTransformer};
};

class NearestLabels final : public Source {
 public:
  NearestLabels(SourceInfo info, SourcePtr raster, bool reproject)
      : Source(std::move(info)), raster_(std::move(raster)), mapping_(grid(), raster_->grid(), reproject) {}

  Window bounds() const {
    constexpr int kSteps = 32;
    std::vector<Point> ignored;
    OGREnvelope box;
    const Grid& own = raster_->grid();
    for (int row = 0; row <= kSteps; ++row) {
      mapping_.map_row({0, 1.0 * own.height * row / kSteps}, 1.0 * own.width / kSteps, kSteps + 1, true, ignored, box);
    }
    // A continent's outline means little in one scene's projection, so labels that hold the scene's centre may be
    // anywhere on it.
    OGREnvelope centre;
    mapping_.map_row({grid().width / 2.0, grid().height / 2.0}, 0, 1, false, ignored, centre);
    return touched_pixels(centre, own).empty() ? touched_pixels(box, grid()) : grid().window();
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): halves the window until the labels under it are few enough to hold
  Block read_inside(const Window& window) const override {
    std::vector<Point> places;
    OGREnvelope box;
    for (int row = window.y; row < window.bottom(); ++row) {
      mapping_.map_row({window.x + 0.5, row + 0.5}, 1, window.width, false, places, box);
    }
    const Window needed = touched_pixels(box, raster_->grid());
    Block block(window, 1);
    if (needed.area() > (1U << 22U)) {
      for (const Window& part : split(window, std::max(window.width, window.height) / 2))
        block.paste(read_inside(part));
      return block;
    }
    const Block found = raster_->read(needed);
    for (std::size_t i = 0; i < places.size(); ++i) {
      const auto [x, y] = places[i];
      if (x < needed.x || y < needed.y || x >= needed.right() || y >= needed.bottom()) continue;
      const std::size_t offset = needed.offset(static_cast<int>(x), static_cast<int>(y));
      block.values[i] = found.values[offset];
      block.valid[i] = found.valid[offset];
    }
    return block;
  }

  SourcePtr raster_;
  PixelMapping mapping_;
};

bool is_colour_mask(const SourceInfo& mask) {
  return mask.bands.size() == 3 && mask.kind == ValueKind::colour8 && !mask.grid.georeferenced();
}

/// A grey keeps its level, so that a mask means the same when it is saved in colour. Any other colour is packed into a
/// negative number.
SourcePtr packed_colours(const SourcePtr& mask) {
  SourceInfo info = mask->info();
  info.bands = {{"label"}};
  return make_source(info, [mask](const Window& window) {
    const Block colours = mask->read(window);
    Block codes(window, 1);
    codes.valid = colours.valid;
    for (std::size_t i = 0; i < codes.values.size(); ++i) {
      const std::array own{colours.plane(0)[i], colours.plane(1)[i], colours.plane(2)[i]};
      codes.values[i] = own[0] == own[1] && own[0] == own[2] ? own[0] : -((65536 * own[0]) + (256 * own[1]) + own[2]);
    }
    return codes;
  });
}

std::set<int> distinct_codes(const Source& codes, const Window& bounds) {
  constexpr std::size_t kMostCodes = 65536;
  constexpr float kLargestExact = 1U << 24U;
  const std::vector<Window> windows = split(bounds, 512);
  std::set<int> all;
  tiling::stream(
      windows.size(),
      [&](std::size_t index) {
        const Block block = codes.read(windows[index]);
        std::set<int> found;
        float previous = NAN;
        for (std::size_t i = 0; i < block.values.size(); ++i) {
          if (block.valid[i] == 0 || block.values[i] == previous) continue;
          previous = block.values[i];
          if (previous != std::trunc(previous) || std::abs(previous) >= kLargestExact) {
            throw InputError(
                "{} holds the value {}. Labels must be whole numbers below 16,777,216; declare any other as nodata.",
                codes.info().name, previous);
          }
          found.insert(static_cast<int>(previous));
        }
        return found;
      },
      [&](std::set<int> found) {
        all.merge(found);
        if (all.size() > kMostCodes)
          throw InputError("{} has over {} different labels.", codes.info().name, kMostCodes);
      });
  return all;
}

}  // namespace

Labels place_label_raster(GDALDataset& dataset, const SourceInfo& scene, Progress& progress) {
  const std::string path = dataset.GetDescription();
  Labels labels{open_raster(path, {}, progress), {}, scene.grid.window()};
  if (is_colour_mask(labels.codes->info())) labels.codes = packed_colours(labels.codes);
  if (labels.codes->band_count() != 1) {
    throw InputError("{} has {} bands, and a raster of labels or a mask has one. Pick it with gdal_translate -b.", path,
                     labels.codes->band_count());
  }
  const Grid own = labels.codes->grid();
  const bool same_size = own.window() == scene.grid.window();
  if (own.georeferenced() && scene.grid.georeferenced()) {
    const bool reproject = needs_reprojection(path, own.crs, scene, progress);
    if (reproject || !same_size || own.transform != scene.grid.transform) {
      const auto placed = std::make_shared<NearestLabels>(label_source_info(dataset, scene), labels.codes, reproject);
      labels = {placed, {}, placed->bounds()};
    }
  } else if (!same_size) {
    throw InputError("{} is {} x {} pixels and {} is {} x {}. Without georeferencing on both, they must match.", path,
                     own.width, own.height, scene.name, scene.grid.width, scene.grid.height);
  }
  return labels;
}

Labels read_label_raster(GDALDataset& dataset, const SourceInfo& scene, Progress& progress) {
  Labels labels = place_label_raster(dataset, scene, progress);
  const CPLStringList names(dataset.GetRasterBand(1)->GetCategoryNames(), 0);
  const std::set<int> codes = distinct_codes(*labels.codes, labels.bounds);
  const bool in_colour = dataset.GetRasterCount() >= 3;
  if (in_colour && codes.size() >= kNoClass) {
    throw InputError("{} has {} colours, and a mask has one for each class. Save it as PNG, without smoothed edges.",
                     dataset.GetDescription(), codes.size());
  }
  for (const int code : codes) {
    labels.meanings[code] = {in_colour && code < 0 ? std::format("#{:06x}", -code) : std::to_string(code),
                             code >= 0 && code < names.size() ? names[code] : ""};
  }
  return labels;
}

}  // namespace cropmap::io

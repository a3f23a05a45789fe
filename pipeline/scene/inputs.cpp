#include "pipeline/scene/inputs.h"

#include <cmath>

#include "core/error.h"
#include "io/band_files.h"
#include "io/crs.h"
#include "io/delivery.h"
#include "pipeline/scene/camera_bands.h"
#include "preprocess/bands.h"

namespace cropmap::pipeline {
namespace {

using preprocess::described;

/// Some products are roughly map-projected and still carry the RPC that corrects them for terrain. An RPC that was
/// left beside a finished orthoimage does not fit it.
bool rpc_fits_grid(const Rpc& rpc, const Grid& grid) {
  if (grid.crs.empty()) return true;
  const io::Reprojection to_degrees(grid.crs, io::geographic_crs());
  return std::ranges::all_of(lattice_over(grid.window(), 2), [&](Point pixel) {
    const Point error = rpc.project(to_degrees.forward(grid.transform(pixel)), rpc.height_offset) - pixel;
    return length(error) < 0.03 * std::max(grid.width, grid.height);
  });
}

/// Leaves an image either its RPC or its geotransform.
SourcePtr with_one_geometry(const SourcePtr& image, const GeometryOptions& options) {
  return described(image, [&](SourceInfo& info) {
    if (!info.rpc || !info.grid.georeferenced()) return;
    if (options.needs_rpc() && rpc_fits_grid(*info.rpc, info.grid)) {
      info.grid = {info.grid.width, info.grid.height, {}, {}, {}};
    } else {
      info.rpc.reset();
    }
  });
}

SceneInputs from_delivery(const io::Delivery& delivery, const SceneOptions& options, Progress& progress) {
  SceneInputs inputs{{delivery.colours}, delivery.pan, true, delivery.acquisition};
  if (!inputs.acquisition) {
    if (options.radiometry.reflectance == ValueKind::dn) return inputs;
    throw InputError(
        "{} is missing, so the scene cannot be calibrated. Restore it from the delivery, or add --reflectance dn.",
        delivery.xml_name);
  }
  inputs.camera = io::look_up_camera(*inputs.acquisition, delivery.colours->band_count(),
                                     options.radiometry.calibration_table, progress);
  inputs.colours[0] = described(delivery.colours, [&, time = inputs.acquisition->time](SourceInfo& info) {
    if (!inputs.camera.bands.empty()) info.bands = inputs.camera.bands;
    if (options.raster.date.empty()) set_time(info, std::format("{:%F %T}", time));
  });
  return inputs;
}

std::vector<SourcePtr> open_mosaic(const SceneOptions& options, Progress& progress) {
  if (!std::filesystem::is_directory(options.path) || io::is_raster_folder(options.path)) {
    return {io::open_raster(options.path, options.raster, progress)};
  }
  const std::vector<io::BandFile> files = io::find_mosaic(options.path, options.raster.band_names);
  if (files.size() == 1) return {io::open_raster(files[0].path, options.raster, progress)};
  std::vector<SourcePtr> images;
  for (const auto& [path, band] : files) {
    io::RasterOptions raster = options.raster;
    raster.band_names =
        io::band_count_of(path) == 2 ? std::vector<std::string>{"", "alpha"} : std::vector<std::string>{};
    images.push_back(
        described(io::open_raster(path, raster, progress), [&](SourceInfo& info) { info.bands = {band}; }));
    const Grid& grid = images.back()->grid();
    if (!(grid.georeferenced() && images[0]->grid().georeferenced()) && grid.window() != images[0]->grid().window()) {
      throw InputError("{} and {} differ in size and are not both georeferenced, so they cannot be lined up.",
                       files[0].path, path);
    }
  }
  return images;
}

/// Without coordinates, all that can be meant is that the two cover the same ground.
SourcePtr spread_over(const SourcePtr& colours, const SourceInfo& pan) {
  const Point ratio{1.0 * pan.grid.width / colours->grid().width, 1.0 * pan.grid.height / colours->grid().height};
  if (std::abs((ratio.x / ratio.y) - 1) > 0.02) {
    throw InputError("{} and {} have neither coordinates nor the same shape, so they cannot be lined up.",
                     colours->info().name, pan.name);
  }
  return described(colours, [&](SourceInfo& info) { info.grid.transform = {{0, ratio.x, 0, 0, 0, ratio.y}}; });
}

void check_pair(SceneInputs& inputs) {
  const SourceInfo& pan = inputs.pan->info();
  if (pan.bands.size() != 1) {
    throw InputError("{} has {} bands, and --pan takes one. Are the two files swapped?", pan.name, pan.bands.size());
  }
  // How much is known of where an image lies.
  const auto anchoring = [](const SourceInfo& info) {
    return info.rpc || !info.grid.crs.empty() ? 2 : static_cast<int>(info.grid.georeferenced());
  };
  for (SourcePtr& colours : inputs.colours) {
    if (anchoring(colours->info()) != anchoring(pan)) {
      throw InputError("Only one of {} and {} has a CRS, a geotransform or an RPC, so they cannot be lined up.",
                       colours->info().name, pan.name);
    }
    if (anchoring(pan) == 0) colours = spread_over(colours, pan);
  }
}

}  // namespace

SceneInputs open_inputs(const SceneOptions& options, Progress& progress) {
  const std::string pan = options.fusion.sharpen ? options.fusion.pan : "";
  io::DeliveryOptions wanted{options.fusion.sharpen, pan, options.scratch, options.raster};
  wanted.raster.scale.reset();
  SceneInputs inputs;
  if (const auto delivery = io::open_delivery(options.path, wanted, progress)) {
    inputs = from_delivery(*delivery, options, progress);
  } else {
    inputs.colours = with_camera_bands(open_mosaic(options, progress), options.camera, progress);
    for (SourcePtr& image : inputs.colours) image = with_one_geometry(image, options.geometry);
  }
  if (!inputs.pan && !pan.empty()) inputs.pan = with_one_geometry(io::open_raster(pan, {}, progress), options.geometry);
  if (inputs.pan) check_pair(inputs);
  return inputs;
}

}  // namespace cropmap::pipeline

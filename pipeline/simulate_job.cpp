#include "pipeline/simulate_job.h"

#include "io/archive.h"
#include "io/crs.h"
#include "io/image_writer.h"
#include "io/legend_file.h"
#include "io/staging.h"
#include "preprocess/masks.h"
#include "preprocess/warp.h"

namespace cropmap::pipeline {
namespace {

struct Image {
  std::string name;
  SourcePtr source;
  Encoding encoding{.scale = 1e-4};
};

constexpr Encoding kBytes{.type = Encoding::Type::byte};

Grid grid_of(int width, int height, double metres) {
  return {width, height, {{480000, metres, 0, 4150000, 0, -metres}}, io::crs_from_epsg(32650), Point{metres, metres}};
}

/// As the MS600 Pro sees it, within the rounded outline of a flight.
SourcePtr as_mosaic(const SourcePtr& reflectance) {
  const SourcePtr bands = mixtures_of(
      reflectance, {{"blue", 450}, {"green", 555}, {"red", 660}, {"rededge", 720}, {"rededge2", 750}, {"nir", 840}},
      {{0.9F, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0.15F, 0.45F, 0.4F}, {0, 0, 0.13F, 0.87F}, {0, 0, 0, 1.01F}});
  SourceInfo outline;
  outline.grid = bands->grid();
  return preprocess::only_within(bands, make_source(outline, [extent = outline.grid.window()](const Window& window) {
                                   Block block(window, 0);
                                   for (int row = window.y; row < window.bottom(); ++row) {
                                     for (int column = window.x; column < window.right(); ++column) {
                                       const double x = (2 * (column + 0.5) / extent.width) - 1;
                                       const double y = (2 * (row + 0.5) / extent.height) - 1;
                                       block.valid[window.offset(column, row)] =
                                           static_cast<std::uint8_t>((x * x * x * x) + (y * y * y * y) < 1);
                                     }
                                   }
                                   return block;
                                 }));
}

std::vector<std::string> delivery_names(const SimulatedGaofen& delivery) {
  std::vector<std::string> names;
  for (const char* camera : {"-MSS1", "-PAN1"}) {
    for (const char* suffix : {".tiff", ".xml", ".rpb"}) names.push_back(delivery.product + camera + suffix);
  }
  return names;
}

std::vector<std::filesystem::path> write_delivery(const SimulatedGaofen& product, const io::Staging& staging,
                                                  Progress& progress) {
  std::vector<std::filesystem::path> paths;
  for (const std::string& name : delivery_names(product)) paths.push_back(staging.path(name));
  for (auto path = paths.begin(); const SourcePtr& image : {product.colours, product.pan}) {
    io::write_image(*image, *path++, {},
                    {"TILED=NO", "BLOCKYSIZE=1", "COMPRESS=NONE", "INTERLEAVE=PIXEL", "BIGTIFF=IF_NEEDED"}, progress);
    io::write_file(*path++, io::as_gaofen_xml(product.acquisition, image->grid().window()));
    io::write_file(*path++, io::as_rpb(image->info().rpc.value_or(Rpc{})));
  }
  return paths;
}

}  // namespace

Report simulate(const SimulateOptions& options, Progress& progress) {
  using Sensor = SimulateOptions::Sensor;
  const int width = round_up(options.width, 4);
  const int height = round_up(options.height, 4);
  const Chance chance{options.seed};
  std::optional<SimulatedGaofen> product;
  if (options.sensor == Sensor::gf2) product.emplace(width, height, chance, options.bare, options.gaofen);
  const Farmland farmland =
      product ? product->farmland
              : Farmland(grid_of(width, height, options.sensor == Sensor::uav ? 0.1 : 0.8), chance, options.bare);

  std::vector<std::string> files;
  std::vector<Image> images;
  const std::string archive = product ? product->product + ".tar.gz" : "";
  if (product) {
    files = options.unpacked ? delivery_names(*product) : std::vector{archive};
    images = {{"dem.tif", product->dem, {.type = Encoding::Type::float32}}};
    if (options.with_truth) images.push_back({"clouds.tif", product->cloud_marks, kBytes});
  } else if (options.sensor == Sensor::uav) {
    images = {{"mosaic.tif", as_mosaic(farmland.reflectance)}};
  } else {
    images = {{"ms.tif", preprocess::resampled(farmland.reflectance, farmland.reflectance->grid().coarser(4),
                                               preprocess::Kernel::sensor)},
              {"pan.tif", mixtures_of(farmland.reflectance, {{"pan", 675}}, {{0.15F, 0.22F, 0.25F, 0.38F}})}};
  }
  if (options.with_truth) {
    if (options.sensor != Sensor::uav) images.push_back({"truth.tif", farmland.reflectance});
    images.push_back({"labels.tif", farmland.labels, kBytes});
  }
  for (const Image& image : images) files.push_back(image.name);
  files.emplace_back("classes.csv");

  const io::Staging staging(options.output.path, files, options.output.overwrite, {});
  if (product) {
    const auto members = write_delivery(*product, staging, progress);
    if (!options.unpacked) io::write_tar_gz(staging.path(archive), members);
  }
  for (const auto& [name, source, encoding] : images) {
    io::write_image(*source, staging.path(name), encoding, options.output.creation_options, progress);
  }
  io::write_legend(staging.path("classes.csv"), farmland.legend);
  staging.commit();
  return {{"output", options.output.path}, {"files", files},   {"width", width}, {"height", height},
          {"seed", options.seed},          {"simulated", true}};
}

}  // namespace cropmap::pipeline

#include "io/image_writer.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "io/raster_metadata.h"
#include "tiling/stream.h"

namespace cropmap::io {
namespace {

constexpr int kTileSize = 512;

struct Storage {
  GDALDataType type;
  float nodata;
  float lowest;
  float highest;
};

Storage storage_of(Encoding::Type type) {
  if (type == Encoding::Type::uint16) return {GDT_UInt16, 0, 1, 65535};
  if (type == Encoding::Type::byte) return {GDT_Byte, 255, 0, 254};
  return {GDT_Float32, NAN, -INFINITY, INFINITY};
}

struct Piece {
  Window window;
  std::vector<std::byte> stored;
  std::int64_t clamped = 0;
};

Piece encode(Block block, const Storage storage, double scale) {
  Piece piece{block.window, {}};
  const auto factor = static_cast<float>(1 / scale);
  const std::span valid(block.valid);
  for (int band = 0; band < block.bands; ++band) {
    const std::span values = block.plane(band);
    int clamped = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const float wanted = values[i] * factor;
      const float held = std::min(std::max(wanted, storage.lowest), storage.highest);
      clamped += static_cast<int>(std::abs(wanted - held) > 1);
      values[i] = valid[i] != 0 ? held : storage.nodata;
    }
    piece.clamped += clamped;
  }
  const int bytes = GDALGetDataTypeSizeBytes(storage.type);
  piece.stored.resize(block.values.size() * bytes);
  GDALCopyWords64(block.values.data(), GDT_Float32, sizeof(float), piece.stored.data(), storage.type, bytes,
                  std::ssize(block.values));
  return piece;
}

}  // namespace

std::int64_t write_image(const Source& source, const std::filesystem::path& path, const Encoding& encoding,
                         const std::vector<std::string>& creation_overrides, Progress& progress) {
  check_creation_options("GTiff", creation_overrides);
  const Storage storage = storage_of(encoding.type);
  CPLStringList options =
      creation_options({"TILED=YES", std::format("BLOCKXSIZE={}", kTileSize), std::format("BLOCKYSIZE={}", kTileSize),
                        "COMPRESS=DEFLATE", "ZLEVEL=1", "INTERLEAVE=BAND", "PHOTOMETRIC=MINISBLACK", "BIGTIFF=IF_SAFER",
                        std::format("NUM_THREADS={}", tbb::this_task_arena::max_concurrency())},
                       creation_overrides);
  if (EQUAL(options["COMPRESS"], "DEFLATE") && options["PREDICTOR"] == nullptr) {
    options.SetNameValue("PREDICTOR", storage.type == GDT_Float32 ? "3" : "2");
  }
  Dataset dataset = create_geotiff(path, source.grid(), source.band_count(), storage.type, options);
  write_source_info(source.info(), *dataset);
  for (GDALRasterBand* band : dataset->GetBands()) {
    band->SetNoDataValue(storage.nodata);
    if (encoding.scale != 1) band->SetScale(encoding.scale);
  }
  int block_width = 0;
  int block_height = 0;
  dataset->GetRasterBand(1)->GetBlockSize(&block_width, &block_height);
  const bool pieces_fill_blocks = kTileSize % block_width == 0 && kTileSize % block_height == 0;

  const std::vector<Window> windows = split(source.grid().window(), kTileSize);
  std::int64_t clamped = 0;
  double written = 0;
  tiling::stream(
      windows.size(), [&](std::size_t index) { return encode(source.read(windows[index]), storage, encoding.scale); },
      [&](Piece piece) {
        const auto [x, y, width, height] = piece.window;
        check_written(dataset->RasterIO(GF_Write, x, y, width, height, piece.stored.data(), width, height, storage.type,
                                        source.band_count(), nullptr, 0, 0, 0) == CE_None,
                      path);
        if (pieces_fill_blocks || piece.window.right() == source.grid().width) {
          for (GDALRasterBand* band : dataset->GetBands()) check_written(band->FlushCache(false) == CE_None, path);
        }
        clamped += piece.clamped;
        progress.advance("Writing", ++written / static_cast<double>(windows.size()));
      });
  close_written(dataset);
  return clamped;
}

}  // namespace cropmap::io

#include "io/image_writer.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "io/raster_metadata.h"
#include "tiling/stream.h"

namespace cropmap::io {
namespace {

constexpr int kTileSize = 512;

/// One tile of the file, a plane for each band. It holds nothing if no pixel is valid.
template <typename Number>
struct Piece {
  Window window;
  std::vector<Number> stored;
  std::int64_t clamped = 0;
};

template <typename Number>
constexpr Number kNodata = sizeof(Number) == 1 ? 255 : 0;
template <>
constexpr float kNodata<float> = NAN;

/// Returns how many values lay more than one step outside what `Number` holds.
template <typename Number>
int encode_row(const float* values, const std::uint8_t* valid, int count, Encoding::Step step, Number* out) {
  int clamped = 0;  // NOLINT(misc-const-correctness): it changes for one type of number
  for (int i = 0; i < count; ++i) {
    const float wanted = step.encode(values[i]);
    Number held{};
    if constexpr (std::is_same_v<Number, std::uint16_t>) {
      held = static_cast<Number>(Encoding::nearest_uint16(wanted));
      clamped += static_cast<int>(std::abs(wanted - 32768) > 32768);
    } else {
      held = static_cast<Number>(wanted);
    }
    out[i] = valid[i] != 0 ? held : kNodata<Number>;
  }
  return clamped;
}

template <typename Number>
Piece<Number> encode(const Source& source, const Window& window, const Encoding& encoding) {
  Piece<Number> piece{window, {}};
  // In parts that stay in the processor's cache on their way through the stages.
  for (const Window& part : split(window, kTileSize / 2)) {
    const Block block = source.read(part);
    if (!block.any_valid()) continue;
    piece.stored.resize(window.area() * block.bands, kNodata<Number>);
    for (int band = 0; band < block.bands; ++band) {
      const Encoding::Step step = encoding.step_of(source.info().bands[band]);
      for (int row = part.y; row < part.bottom(); ++row) {
        const std::size_t start = part.offset(part.x, row);
        piece.clamped += encode_row(&block.plane(band)[start], &block.valid[start], part.width, step,
                                    &piece.stored[(band * window.area()) + window.offset(part.x, row)]);
      }
    }
  }
  return piece;
}

Dataset create_image(const Source& source, const std::filesystem::path& path, GDALDataType type,
                     const std::vector<std::string>& creation_overrides) {
  check_image_options(creation_overrides);
  CPLStringList options =
      creation_options({"TILED=YES", std::format("BLOCKXSIZE={}", kTileSize), std::format("BLOCKYSIZE={}", kTileSize),
                        "COMPRESS=DEFLATE", "ZLEVEL=1", "INTERLEAVE=BAND", "PHOTOMETRIC=MINISBLACK", "BIGTIFF=IF_SAFER",
                        std::format("NUM_THREADS={}", tbb::this_task_arena::max_concurrency())},
                       creation_overrides);
  if (EQUAL(options["COMPRESS"], "DEFLATE") && options["PREDICTOR"] == nullptr) {
    options.SetNameValue("PREDICTOR", type == GDT_Float32 ? "3" : "2");
  }
  Dataset dataset = create_geotiff(path, source.grid(), source.band_count(), type, options);
  write_source_info(source.info(), *dataset);
  return dataset;
}

template <typename Number>
std::int64_t write_as(GDALDataType type, const Source& source, const std::filesystem::path& path,
                      const Encoding& encoding, const std::vector<std::string>& creation_overrides,
                      Progress& progress) {
  Dataset dataset = create_image(source, path, type, creation_overrides);
  for (GDALRasterBand* band : dataset->GetBands()) {
    const Encoding::Step step = encoding.step_of(source.info().bands[band->GetBand() - 1]);
    band->SetNoDataValue(kNodata<Number>);
    if (step.scale != 1) band->SetScale(step.scale);
    if (step.offset != 0) band->SetOffset(step.offset);
  }
  Window block;
  dataset->GetRasterBand(1)->GetBlockSize(&block.width, &block.height);
  const bool pieces_fill_blocks = kTileSize % block.width == 0 && kTileSize % block.height == 0;
  const bool separate_bands =
      source.band_count() == 1 || EQUAL(dataset->GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE"), "BAND");

  const auto write = [&](Piece<Number>& piece) {
    const auto [x, y, width, height] = piece.window;
    if (!separate_bands || width != block.width || height != block.height || width != kTileSize ||
        height != kTileSize) {
      return dataset->RasterIO(GF_Write, x, y, width, height, piece.stored.data(), width, height, type,
                               source.band_count(), nullptr, 0, 0, 0) == CE_None;
    }
    // This spares a copy through GDAL's cache.
    for (int band = 0; band < source.band_count(); ++band) {
      Number* plane = &piece.stored[band * piece.window.area()];
      if (dataset->GetRasterBand(band + 1)->WriteBlock(x / width, y / height, plane) != CE_None) return false;
    }
    return true;
  };
  const std::vector<Window> windows = split(source.grid().window(), kTileSize);
  std::int64_t clamped = 0;
  double written = 0;
  tiling::stream(
      windows.size(), [&](std::size_t index) { return encode<Number>(source, windows[index], encoding); },
      [&](Piece<Number> piece) {
        // GDAL fills what was left out with nodata when it closes the file.
        check_written(piece.stored.empty() || write(piece), path);
        if (pieces_fill_blocks || piece.window.right() == source.grid().width) {
          for (GDALRasterBand* band : dataset->GetBands()) check_written(band->FlushCache(false) == CE_None, path);
        }
        clamped += piece.clamped;
        progress.advance("Writing", ++written / static_cast<double>(windows.size()));
      });
  close_written(dataset);
  return clamped;
}

}  // namespace

void check_image_options(const std::vector<std::string>& creation_overrides) {
  check_creation_options("GTiff", creation_overrides);
}

std::int64_t write_image(const Source& source, const std::filesystem::path& path, const Encoding& encoding,
                         const std::vector<std::string>& creation_overrides, Progress& progress) {
  if (encoding.type == Encoding::Type::uint16) {
    return write_as<std::uint16_t>(GDT_UInt16, source, path, encoding, creation_overrides, progress);
  }
  if (encoding.type == Encoding::Type::byte) {
    return write_as<std::uint8_t>(GDT_Byte, source, path, encoding, creation_overrides, progress);
  }
  return write_as<float>(GDT_Float32, source, path, encoding, creation_overrides, progress);
}

}  // namespace cropmap::io

#include "io/cog_writer.h"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <format>

#include "core/legend.h"
#include "core/progress.h"
#include "io/watched_files.h"

namespace cropmap::io {
namespace {

constexpr int kTileSize = 512;
constexpr const char* kStagedSuffix = ".staged";

Window extent_of(GDALRasterBand& band) { return {0, 0, band.GetXSize(), band.GetYSize()}; }

/// Any value that occurs twice, or else the first; nodata only if there is nothing else.
std::uint8_t mode_of(std::uint8_t a, std::uint8_t b, std::uint8_t c, std::uint8_t d) {
  std::uint8_t mode = c != kNoClass ? c : d;
  mode = b != kNoClass ? b : mode;
  mode = a != kNoClass ? a : mode;
  mode = c != kNoClass && c == d ? c : mode;
  mode = b != kNoClass && (b == c || b == d) ? b : mode;
  return a != kNoClass && (a == b || a == c || a == d) ? a : mode;
}

std::uint8_t mean_of(std::uint8_t a, std::uint8_t b, std::uint8_t c, std::uint8_t d) {
  const int gaps = static_cast<int>(a == kNoClass) + static_cast<int>(b == kNoClass) + static_cast<int>(c == kNoClass) +
                   static_cast<int>(d == kNoClass);
  const int count = 4 - gaps;
  const int sum = a + b + c + d - (gaps * kNoClass) + (count / 2);
  const auto mean = static_cast<int>(static_cast<float>(sum) / static_cast<float>(std::max(count, 1)));
  return count == 0 ? kNoClass : static_cast<std::uint8_t>(mean);
}

template <auto Reduce>
std::vector<std::uint8_t> halved(std::span<const std::uint8_t> tile) {
  constexpr std::size_t kHalf = kTileSize / 2;
  std::vector<std::uint8_t> half(kHalf * kHalf);
  for (std::size_t row = 0; row < kHalf; ++row) {
    const std::uint8_t* upper = &tile[2 * row * kTileSize];
    const std::uint8_t* lower = upper + kTileSize;
    std::uint8_t* target = &half[row * kHalf];
    for (std::size_t i = 0; i < kHalf; ++i)
      target[i] = Reduce(upper[2 * i], upper[(2 * i) + 1], lower[2 * i], lower[(2 * i) + 1]);
  }
  return half;
}

}  // namespace

CogWriter::CogWriter(std::filesystem::path path, const Grid& grid, Overviews overviews,
                     std::vector<std::string> creation_overrides)
    : path_(std::move(path)), overviews_(overviews), creation_overrides_(std::move(creation_overrides)) {
  check_creation_options("COG", creation_overrides_);
  // Only classes come in runs that are worth packing.
  staged_ = create_geotiff(
      path_.string() + kStagedSuffix, grid, 1, GDT_Byte,
      creation_options({"TILED=YES", std::format("BLOCKXSIZE={}", kTileSize), std::format("BLOCKYSIZE={}", kTileSize),
                        overviews == Overviews::mode ? "COMPRESS=PACKBITS" : "COMPRESS=NONE", "SPARSE_OK=YES",
                        "BIGTIFF=YES"}));
  staged_->GetRasterBand(1)->SetNoDataValue(kNoClass);
}

// NOLINTNEXTLINE(misc-no-recursion): once for each overview
void CogWriter::write_to_level(std::size_t level, const Window& window, std::span<const std::uint8_t> pixels) {
  if (levels_.empty()) add_levels();
  const Window extent = extent_of(*levels_[level].band);
  auto& partial = levels_[level].partial;
  for (const Window& part : split(window.intersection(extent), kTileSize)) {
    const Window tile{part.x / kTileSize * kTileSize, part.y / kTileSize * kTileSize, kTileSize, kTileSize};
    PartialTile& held = partial[{tile.x, tile.y}];
    held.pixels.resize(tile.area(), kNoClass);
    copy_overlap(pixels.data(), window, held.pixels.data(), tile);
    held.filled += part.area();
    if (held.filled < tile.intersection(extent).area()) continue;

    check_written(
        levels_[level].band->WriteBlock(tile.x / kTileSize, tile.y / kTileSize, held.pixels.data()) == CE_None, path_);
    if (level + 1 < levels_.size()) {
      write_to_level(level + 1, {tile.x / 2, tile.y / 2, kTileSize / 2, kTileSize / 2},
                     overviews_ == Overviews::mode ? halved<mode_of>(held.pixels) : halved<mean_of>(held.pixels));
    }
    partial.erase({tile.x, tile.y});
  }
}

void CogWriter::add_levels() {
  GDALRasterBand& full = *staged_->GetRasterBand(1);
  std::vector<int> factors;
  for (int factor = 1; divide_up(std::max(full.GetXSize(), full.GetYSize()), factor) > kTileSize; factor *= 2) {
    factors.push_back(2 * factor);
  }
  const CPLConfigOptionSetter block_size("GDAL_TIFF_OVR_BLOCKSIZE", std::to_string(kTileSize).c_str(), false);
  check_written(factors.empty() || staged_->BuildOverviews("NONE", static_cast<int>(factors.size()), factors.data(), 0,
                                                           nullptr, nullptr, nullptr) == CE_None,
                path_);
  levels_.push_back({&full, {}});
  for (int i = 0; i < full.GetOverviewCount(); ++i) levels_.push_back({full.GetOverview(i), {}});
}

void CogWriter::finish() {
  const std::filesystem::path staged_path = path_.string() + kStagedSuffix;
  close_written(staged_);
  const CPLStringList options =
      creation_options({"COMPRESS=DEFLATE", "LEVEL=1", "BIGTIFF=IF_SAFER", "RESAMPLING=NEAREST",
                        std::format("NUM_THREADS={}", tbb::this_task_arena::max_concurrency())},
                       creation_overrides_);
  const auto keep_going = [](double /*done*/, const char* /*message*/, void* /*data*/) {
    return stop_requested() ? 0 : 1;
  };
  Dataset cog(driver("COG").CreateCopy(watched(path_).c_str(), open_dataset(staged_path, GDAL_OF_RASTER).get(), 0,
                                       options, keep_going, nullptr));
  throw_if_stop_requested();
  check_written(cog != nullptr, path_);
  close_written(cog);
  std::filesystem::remove(staged_path);
}

}  // namespace cropmap::io

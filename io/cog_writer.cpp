#include "io/cog_writer.h"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <format>

#include "core/progress.h"
#include "io/watched_files.h"

namespace cropmap::io {
namespace {

constexpr int kTileSize = 512;
template <typename Pixel>
constexpr Pixel kNodata = std::numeric_limits<Pixel>::max();
constexpr const char* kStagedSuffix = ".staged";

Window extent_of(GDALRasterBand& band) { return {0, 0, band.GetXSize(), band.GetYSize()}; }

/// Any value that occurs twice, or else the first; nodata only if there is nothing else.
template <typename Pixel>
Pixel mode_of(Pixel a, Pixel b, Pixel c, Pixel d) {
  Pixel mode = c != kNodata<Pixel> ? c : d;
  mode = b != kNodata<Pixel> ? b : mode;
  mode = a != kNodata<Pixel> ? a : mode;
  mode = c != kNodata<Pixel> && c == d ? c : mode;
  mode = b != kNodata<Pixel> && (b == c || b == d) ? b : mode;
  return a != kNodata<Pixel> && (a == b || a == c || a == d) ? a : mode;
}

template <typename Pixel>
Pixel mean_of(Pixel a, Pixel b, Pixel c, Pixel d) {
  const int gaps = static_cast<int>(a == kNodata<Pixel>) + static_cast<int>(b == kNodata<Pixel>) +
                   static_cast<int>(c == kNodata<Pixel>) + static_cast<int>(d == kNodata<Pixel>);
  const int count = 4 - gaps;
  const int sum = a + b + c + d - (gaps * kNodata<Pixel>)+(count / 2);
  const auto mean = static_cast<int>(static_cast<float>(sum) / static_cast<float>(std::max(count, 1)));
  return count == 0 ? kNodata<Pixel> : static_cast<Pixel>(mean);
}

template <typename Pixel, auto Reduce>
std::vector<Pixel> halved(std::span<const Pixel> tile) {
  constexpr std::size_t kHalf = kTileSize / 2;
  std::vector<Pixel> half(kHalf * kHalf);
  for (std::size_t row = 0; row < kHalf; ++row) {
    const Pixel* upper = &tile[2 * row * kTileSize];
    const Pixel* lower = upper + kTileSize;
    Pixel* target = &half[row * kHalf];
    for (std::size_t i = 0; i < kHalf; ++i)
      target[i] = Reduce(upper[2 * i], upper[(2 * i) + 1], lower[2 * i], lower[(2 * i) + 1]);
  }
  return half;
}

}  // namespace

template <typename Pixel>
CogWriter<Pixel>::CogWriter(std::filesystem::path path, const Grid& grid, Overviews overviews,
                            std::vector<std::string> creation_overrides)
    : path_(std::move(path)), overviews_(overviews), creation_overrides_(std::move(creation_overrides)) {
  check_creation_options("COG", creation_overrides_);
  // Only classes come in runs that are worth packing.
  staged_ = create_geotiff(
      path_.string() + kStagedSuffix, grid, 1, kGdalType<Pixel>,
      creation_options({"TILED=YES", std::format("BLOCKXSIZE={}", kTileSize), std::format("BLOCKYSIZE={}", kTileSize),
                        overviews == Overviews::mode ? "COMPRESS=ZSTD" : "COMPRESS=NONE", "ZSTD_LEVEL=1",
                        "SPARSE_OK=YES", "BIGTIFF=YES"}));
  staged_->GetRasterBand(1)->SetNoDataValue(kNodata<Pixel>);
}

template <typename Pixel>
// NOLINTNEXTLINE(misc-no-recursion): once for each overview
void CogWriter<Pixel>::write_to_level(std::size_t level, const Window& window, std::span<const Pixel> pixels) {
  if (levels_.empty()) add_levels();
  const Window extent = extent_of(*levels_[level].band);
  auto& partial = levels_[level].partial;
  for (const Window& part : split(window.intersection(extent), kTileSize)) {
    const Window tile{part.x / kTileSize * kTileSize, part.y / kTileSize * kTileSize, kTileSize, kTileSize};
    PartialTile& held = partial[{tile.x, tile.y}];
    held.pixels.resize(tile.area(), kNodata<Pixel>);
    copy_overlap(pixels.data(), window, held.pixels.data(), tile);
    held.filled += part.area();
    if (held.filled < tile.intersection(extent).area()) continue;

    check_written(
        levels_[level].band->WriteBlock(tile.x / kTileSize, tile.y / kTileSize, held.pixels.data()) == CE_None, path_);
    if (level + 1 < levels_.size()) {
      write_to_level(level + 1, {tile.x / 2, tile.y / 2, kTileSize / 2, kTileSize / 2},
                     overviews_ == Overviews::mode ? halved<Pixel, mode_of<Pixel>>(held.pixels)
                                                   : halved<Pixel, mean_of<Pixel>>(held.pixels));
    }
    partial.erase({tile.x, tile.y});
  }
}

template <typename Pixel>
void CogWriter<Pixel>::add_levels() {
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

template <typename Pixel>
void CogWriter<Pixel>::finish() {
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

template class CogWriter<std::uint8_t>;
template class CogWriter<std::uint16_t>;

}  // namespace cropmap::io

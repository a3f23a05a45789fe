#include "io/class_raster.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "io/layer_files.h"
#include "io/legend_file.h"
#include "io/raster_legend.h"
#include "io/raster_metadata.h"
#include "io/raster_reader.h"

namespace cropmap::io {
namespace {

std::string run_of(const RasterReader& reader) {
  const char* tag = reader.dataset().GetMetadataItem(kRunKey);
  return tag != nullptr ? tag : "";
}

}  // namespace

ClassRaster::ClassRaster(const ClassRasterOptions& options)
    : classes_(std::make_unique<RasterReader>(options.path, options.path)),
      info_(read_source_info(classes_->dataset(), options.path)),
      cleaned_(!run_of(*classes_).empty()) {
  if (const int bands = classes_->dataset().GetRasterCount(); bands != 1)
    throw InputError("{} has {} bands, so it is not a class map. Pick one with gdal_translate -b.", options.path,
                     bands);
  GDALRasterBand& band = *classes_->dataset().GetRasterBand(1);
  int has_nodata = 0;
  const double nodata = band.GetNoDataValue(&has_nodata);
  if (has_nodata != 0) nodata_ = band.GetRasterDataType() == GDT_Float32 ? static_cast<float>(nodata) : nodata;
  holds_bytes_ = band.GetRasterDataType() == GDT_Byte && band.GetMaskFlags() != GMF_PER_DATASET;

  described_ = read_class_descriptions(band);
  legend_ = options.classes.empty() ? read_stored_legend(band) : read_legend(options.classes);
  if (!options.classes.empty()) info_.files.emplace_back(options.classes);
  for (const MapClass& entry : legend_) described_[entry.value] = entry;
  open_confidence(options);
}

ClassRaster::~ClassRaster() = default;

void ClassRaster::open_confidence(const ClassRasterOptions& options) {
  const bool named = !options.confidence.empty();
  const char* beside = options.path.ends_with(".vrt") ? "confidence.vrt" : "confidence.tif";
  const std::string path =
      named ? options.confidence : std::filesystem::path(options.path).replace_filename(beside).string();
  if (!named && (!cleaned_ || !std::filesystem::exists(path))) return;
  auto reader = std::make_unique<RasterReader>(path, path);
  const SourceInfo own = read_source_info(reader->dataset(), path);
  const bool fits = own.grid.window() == grid().window() && own.grid.transform == grid().transform &&
                    reader->dataset().GetRasterCount() == 1 &&
                    reader->dataset().GetRasterBand(1)->GetRasterDataType() == GDT_Byte;
  if (named && !fits)
    throw InputError("--confidence takes one Byte band on the grid of {}, which {} is not.", info_.name, path);
  if (!fits || (!named && run_of(*reader) != run_of(*classes_))) return;
  confidence_ = std::move(reader);
  std::ranges::copy(own.files, std::back_inserter(info_.files));
}

MapClass ClassRaster::describe(int value) const {
  MapClass entry = described_.contains(value) ? described_.at(value) : MapClass{value, "", default_colour(value), {}};
  if (entry.name.empty()) entry.name = std::to_string(value);
  return entry;
}

Legend ClassRaster::named_classes() const {
  if (!legend_.empty()) return legend_;
  Legend named;
  for (const auto& [value, entry] : described_) {
    if (!entry.name.empty()) named.push_back(entry);
  }
  return named;
}

std::vector<Window> ClassRaster::strips() const {
  constexpr unsigned kStripPixels = 1U << 20U;
  const auto height = static_cast<int>(std::bit_floor(std::clamp(kStripPixels / grid().width, 1U, 256U)));
  std::vector<Window> windows;
  for (int top = 0; top < grid().height; top += height)
    windows.push_back({0, top, grid().width, std::min(height, grid().height - top)});
  return windows;
}

std::vector<RunRow> ClassRaster::read_runs(const Window& window) const {
  std::vector<RunRow> rows;
  const std::size_t width = window.width;
  if (holds_bytes_) {
    std::vector<std::uint8_t> bytes(window.area());
    classes_->read_into(window, {1}, GDT_Byte, bytes.data(), nullptr);
    const int nodata = nodata_ >= 0 && nodata_ <= 255 ? static_cast<int>(nodata_) : -1;
    for (std::size_t start = 0; start < bytes.size(); start += width)
      rows.push_back(find_runs(std::span(bytes).subspan(start, width), window.x, nodata));
    return rows;
  }
  std::vector<double> numbers(window.area());
  std::vector<std::uint8_t> valid(window.area(), 1);
  classes_->read_into(window, {1}, GDT_Float64, numbers.data(), valid.data());
  std::vector<int> values(width);
  for (std::size_t start = 0; start < numbers.size(); start += width) {
    for (std::size_t i = 0; i < width; ++i) {
      const double number = numbers[start + i];
      const bool observed = valid[start + i] != 0 && number != nodata_ && !std::isnan(number);
      values[i] = observed && std::abs(number) < -1.0 * kUnobserved ? static_cast<int>(number) : kUnobserved;
      if (observed && values[i] != number) {
        throw InputError(
            "{} holds the value {}. Classes are whole numbers within ±2,147,483,647; declare any other as nodata.",
            info_.name, number);
      }
    }
    rows.push_back(find_runs(values, window.x));
  }
  return rows;
}

ClassRows ClassRaster::read(const Window& window) const {
  ClassRows found{window, read_runs(window), {}};
  if (!confidence_) return found;
  found.confidence.resize(window.area());
  confidence_->read_into(window, {1}, GDT_Byte, found.confidence.data(), nullptr);
  for (std::size_t row = 0; row < found.rows.size(); ++row) {
    add_confidence(found.rows[row], std::span(found.confidence).subspan(row * window.width, window.width));
    if (std::ranges::any_of(found.rows[row],
                            [](const Run& run) { return run.confidence_sum > 100.0 * run.pixels(); })) {
      throw InputError("{} is not from 0 to 100 in row {}, where {} has a class.", confidence_->name(), window.y + row,
                       info_.name);
    }
  }
  return found;
}

}  // namespace cropmap::io

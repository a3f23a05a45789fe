#include "io/raster_source.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/encoding.h"
#include "core/error.h"
#include "io/raster_metadata.h"
#include "io/raster_reader.h"

namespace cropmap::io {
namespace {

/// Beyond this a number is some program's nodata, declared or not.
constexpr float kLargestValue = 1e30F;

/// The share of a band's non-zero pixels that are fully opaque, if it is taken for alpha. No value if all are zero.
std::optional<double> opaque_share(const RasterReader& reader, int band_number, const Window& extent) {
  double shown = 0;
  double opaque = 0;
  const bool is_float = GDALDataTypeIsFloating(reader.dataset().GetRasterBand(band_number)->GetRasterDataType()) != 0;
  visit_scattered(extent, 256, [&](const Window& patch) {
    for (const float value : reader.read(patch, {band_number}).values) {
      shown += value > 0 ? 1 : 0;
      opaque += value == 255 || value == 65535 || (is_float && value == 1) ? 1 : 0;
    }
    // A band of imagery gives itself away at once; one bright cloud must not pass for alpha.
    return shown < (opaque > shown / 10 ? 200'000 : 1000);
  });
  if (shown == 0) return std::nullopt;
  return opaque / shown;
}

/// Tags are not to be trusted: GDAL marks the fourth band of any Byte file as alpha, and photogrammetry programs
/// append alpha without marking it. So the last band's content decides.
bool last_band_is_alpha(const RasterReader& reader, const SourceInfo& info, Progress& progress) {
  const int count = reader.dataset().GetRasterCount();
  GDALRasterBand& band = *reader.dataset().GetRasterBand(count);
  const bool tagged = band.GetColorInterpretation() == GCI_AlphaBand;
  if (count == 1 || !read_band(band).name.empty() || (!tagged && count < 4)) return false;
  const std::optional<double> share = opaque_share(reader, count, info.grid.window());
  const bool alpha = share ? *share >= (tagged ? 0.5 : 0.95) : tagged;
  if (alpha != tagged) {
    progress.note(std::format("Band {} of {} is {}. Name the bands with --bands to say otherwise.", count, info.name,
                              alpha ? "read as alpha, since it is opaque or empty throughout"
                                    : "tagged as alpha but holds imagery, so it is read as a band"));
  }
  return alpha;
}

/// Every band of the file, with alpha named so.
std::vector<Band> identify_bands(const RasterReader& reader, const SourceInfo& info,
                                 const std::vector<std::string>& given_names, Progress& progress) {
  std::vector<Band> bands;
  for (GDALRasterBand* band : reader.dataset().GetBands()) bands.push_back(read_band(*band));
  if (given_names.size() != bands.size() && last_band_is_alpha(reader, info, progress)) bands.back().name = "alpha";
  if (given_names.empty()) return bands;

  const std::size_t nameable = bands.size() - (bands.back().name == "alpha" ? 1 : 0);
  if (given_names.size() != bands.size() && given_names.size() != nameable) {
    throw InputError("--bands gives {} names, but {} has {} bands. Name each, in the file's order.", given_names.size(),
                     info.name, nameable);
  }
  std::set<std::string> seen;
  for (std::size_t i = 0; i < given_names.size(); ++i) {
    const std::string name = band_name(given_names[i]);
    if (!name.empty() && !seen.insert(name).second) throw InputError("--bands names '{}' twice.", name);
    if (!bands[i].name.empty() && name != bands[i].name) bands[i].wavelength_nm.reset();
    bands[i].name = name;
  }
  return bands;
}

/// In place of the band's scale tag, if anything is.
std::optional<double> scale_of(GDALRasterBand& band, const RasterOptions& options) {
  if (options.scale) return options.scale;
  const char* software = band.GetDataset()->GetMetadataItem("TIFFTAG_SOFTWARE");
  const bool metashape = software != nullptr && std::string_view(software).starts_with("Agisoft");
  if (metashape && band.GetRasterDataType() == GDT_UInt16 && band.GetScale() == 1 &&
      band.GetDataset()->GetRasterCount() > 3) {
    return 1.0 / 32768;
  }
  return std::nullopt;
}

class RasterSource final : public Source {
 public:
  RasterSource(const std::string& path, const RasterOptions& options, Progress& progress)
      : reader_(path, options.name.empty() ? path : options.name) {
    SourceInfo& info = mutable_info();
    info = read_source_info(reader_.dataset(), reader_.name());
    int number = 0;
    std::vector<int> alpha_numbers;
    for (const Band& band : identify_bands(reader_, info, options.band_names, progress)) {
      ++number;
      if (band.name == "alpha") {
        alpha_numbers.push_back(number);
      } else {
        info.bands.push_back(band);
        numbers_.push_back(number);
        decodings_.push_back(decoding_of(*reader_.dataset().GetRasterBand(number), options));
      }
    }
    if (numbers_.empty()) throw InputError("{} has no band but alpha.", path);
    describe_values(options);
    if (!options.scale && scale_of(*reader_.dataset().GetRasterBand(1), options)) {
      progress.note(
          std::format("{} comes from Metashape, so 32768 is read as 100%. --scale overrides this.", info.name));
    }
    numbers_.insert(numbers_.end(), alpha_numbers.begin(), alpha_numbers.end());
  }

 private:
  struct Decoding {
    Encoding::Step step;
    /// Not a number if there is none, so that nothing equals it.
    float nodata;
  };

  static Decoding decoding_of(GDALRasterBand& band, const RasterOptions& options) {
    // Pix4D's fill, whose tag many programs drop.
    const double usual_fill = band.GetRasterDataType() == GDT_Float32 ? -10000 : NAN;
    int has_nodata = 0;
    const double declared = band.GetNoDataValue(&has_nodata);
    const double nodata = has_nodata != 0 ? declared : options.fill.value_or(usual_fill);
    const double tagged_scale = band.GetScale() != 0 ? band.GetScale() : 1;
    const double scale = scale_of(band, options).value_or(tagged_scale);
    return {{scale, band.GetOffset() * scale / tagged_scale},
            std::abs(nodata) < kLargestValue ? static_cast<float>(nodata) : NAN};
  }

  void describe_values(const RasterOptions& options) {
    SourceInfo& info = mutable_info();
    const auto band = [&](std::size_t index) { return reader_.dataset().GetRasterBand(numbers_[index]); };
    const GDALDataType type = band(0)->GetRasterDataType();
    info.scale = decodings_[0].step.scale;
    info.stored_as_integers = GDALDataTypeIsInteger(type) != 0 && GDALGetDataTypeSizeBits(type) <= 16;
    is_8_bit_ = type == GDT_Byte;
    if (info.kind == ValueKind::unknown && is_8_bit_ && info.scale == 1) info.kind = ValueKind::colour8;
    set_time(info, options.date);

    // Writers put red, green and blue on the first three bands of anything. Only a plain photo can be believed.
    const bool unnamed = std::ranges::all_of(info.bands, [](const Band& own) { return own.name.empty(); });
    if (unnamed && is_8_bit_ && info.bands.size() == 3 && band(0)->GetColorInterpretation() == GCI_RedBand &&
        band(2)->GetColorInterpretation() == GCI_BlueBand) {
      info.bands = {{"red"}, {"green"}, {"blue"}};
    }
  }

  Block read_inside(const Window& window) const override {
    Block block = reader_.read(window, numbers_);
    const std::span valid(block.valid);
    for (int alpha = band_count(); alpha < block.bands; ++alpha) {
      keep_where(valid, block.plane(alpha), [](float value) { return value > 0; });
    }
    block.bands = band_count();
    block.values.resize(window.area() * block.bands);

    std::vector<std::uint8_t> all_nodata(is_8_bit_ ? valid.size() : 0, 1);
    for (int band = 0; band < block.bands; ++band) {
      const Decoding decoding = decodings_[band];
      const float nodata = decoding.nodata;
      if (is_8_bit_) {
        keep_where(all_nodata, block.plane(band), [=](float value) { return value == nodata; });
      } else {
        keep_where(valid, block.plane(band), [=](float value) {
          return static_cast<int>(value != nodata) & static_cast<int>(std::abs(value) < kLargestValue);
        });
      }
      if (decoding.step.scale == 1 && decoding.step.offset == 0) continue;
      for (float& value : block.plane(band)) value = decoding.step.decode(value);
    }
    if (is_8_bit_) std::ranges::transform(valid, all_nodata, valid.begin(), std::greater{});
    block.clear_invalid();
    return block;
  }

  static void keep_where(std::span<std::uint8_t> mask, std::span<const float> values, auto condition) {
    for (std::size_t i = 0; i < mask.size(); ++i) mask[i] &= static_cast<std::uint8_t>(condition(values[i]));
  }

  RasterReader reader_;
  /// The file's numbers for this source's bands, and then for any alpha.
  std::vector<int> numbers_;
  std::vector<Decoding> decodings_;
  bool is_8_bit_ = false;
};

}  // namespace

SourcePtr open_raster(const std::string& path, const RasterOptions& options, Progress& progress) {
  return std::make_shared<RasterSource>(path, options, progress);
}

bool is_raster_folder(const std::string& path) {
  start_gdal();
  return Dataset(GDALDataset::Open(path.c_str(), GDAL_OF_RASTER)) != nullptr;
}

int band_count_of(const std::string& path) { return open_dataset(path, GDAL_OF_RASTER)->GetRasterCount(); }

}  // namespace cropmap::io

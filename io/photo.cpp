#include "io/photo.h"

#include <cmath>
#include <fstream>
#include <opencv2/imgproc.hpp>

#include "core/error.h"
#include "core/text.h"
#include "io/exif.h"
#include "io/gdal.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;

/// libjpeg makes up what it cannot read, and says so only in a warning. Some cameras' sound files draw warnings too.
class Complaints {
 public:
  void check(bool succeeded) const {
    if (!succeeded || !first_.empty())
      throw InputError("It is truncated or damaged: {}", first_.empty() ? gdal_message() : first_);
  }

 private:
  static void CPL_STDCALL hear(CPLErr level, CPLErrorNum /*number*/, const char* message) {
    const std::string_view text = message;
    const auto says = [&](const char* words) { return text.find(words) != std::string_view::npos; };
    const bool loses_pixels = (says("Corrupt JPEG") && !says("extraneous bytes")) || says("Premature end");
    std::string& first = *static_cast<std::string*>(CPLGetErrorHandlerUserData());
    if (first.empty() && ((level >= CE_Failure && !says("EXIF")) || loses_pixels)) first = text;
  }

  std::string first_;
  CPLConfigOptionSetter lenient_{"GDAL_ERROR_ON_LIBJPEG_WARNING", "FALSE", false};
  CPLErrorHandlerPusher listener_{hear, &first_};
};

Dataset open_photo(const fs::path& path, const Complaints& complaints) {
  constexpr std::array<const char*, 7> kDrivers{"JPEG", "PNG", "GTiff", "WEBP", "BMP", "BIGGIF", nullptr};
  // Given a list of the files beside it, GDAL does not read the whole folder for each photo.
  const std::string name = path.filename();
  const std::array<const char*, 2> alone{name.c_str(), nullptr};
  if (!fs::is_regular_file(path) || !std::ifstream(path)) throw InputError("It cannot be opened for reading.");
  if (fs::is_empty(path)) throw InputError("It is empty.");
  const fs::path whole = fs::absolute(path);
  if (GDALIdentifyDriverEx(whole.c_str(), GDAL_OF_RASTER, kDrivers.data(), alone.data()) == nullptr)
    throw InputError("Its format is not supported. Save it as JPEG, PNG, TIFF, WebP, BMP or GIF.");
  Dataset dataset(GDALDataset::Open(whole.c_str(), GDAL_OF_RASTER, kDrivers.data(), nullptr, alone.data()));
  complaints.check(dataset != nullptr && dataset->GetRasterCount() > 0);
  const Window size{0, 0, dataset->GetRasterXSize(), dataset->GetRasterYSize()};
  if (size.area() > Photo::kMostPixels || std::max(size.width, size.height) > Photo::kLongestSide) {
    throw InputError("It has {} x {} pixels, and the limit is {} million, with {} on a side.", size.width, size.height,
                     Photo::kMostPixels / 1'000'000, Photo::kLongestSide);
  }
  return dataset;
}

/// A JPEG's overviews are decoded straight from its coefficients. One of another size is the camera's thumbnail.
GDALDataset& smallest_decoding(GDALDataset& dataset, int most_factor) {
  GDALDataset* best = &dataset;
  GDALRasterBand& band = *dataset.GetRasterBand(1);
  if (std::string_view(dataset.GetDriverName()) != "JPEG") return dataset;
  for (int level = 0, factor = 2; factor <= most_factor && level < band.GetOverviewCount(); ++level, factor *= 2) {
    GDALDataset* smaller = band.GetOverview(level)->GetDataset();
    if (smaller->GetRasterXSize() == divide_up(band.GetXSize(), factor)) best = smaller;
  }
  return *best;
}

/// Reads rows of any kind of photo as red, green and blue bytes.
class ColourRows {
 public:
  explicit ColourRows(GDALDataset& dataset) : dataset_(dataset), first_(*dataset.GetRasterBand(1)) {
    const GDALDataType type = first_.GetRasterDataType();
    if ((type != GDT_Byte && type != GDT_UInt16) || bands_ > 4 ||
        (bands_ % 2 == 0 && dataset.GetRasterBand(bands_)->GetColorInterpretation() != GCI_AlphaBand)) {
      throw InputError("It has {} bands of {}, so it is no ordinary photo. cropmap map takes such imagery.", bands_,
                       GDALGetDataTypeName(type));
    }
    const char* bits = first_.GetMetadataItem("NBITS", "IMAGE_STRUCTURE");
    white_ = std::exp2(parse_number<int>(bits == nullptr ? "" : bits).value_or(GDALGetDataTypeSizeBits(type))) - 1;
  }

  cv::Mat read(int top, int count, const Complaints& complaints) const {
    const bool is_deep = first_.GetRasterDataType() == GDT_UInt16;
    cv::Mat rows(count, dataset_.GetRasterXSize(), CV_MAKETYPE(is_deep ? CV_16U : CV_8U, bands_));
    const auto spacing = [](std::size_t bytes) { return static_cast<GSpacing>(bytes); };
    complaints.check(dataset_.RasterIO(GF_Read, 0, top, rows.cols, count, rows.data, rows.cols, count,
                                       first_.GetRasterDataType(), bands_, nullptr, spacing(rows.elemSize()),
                                       spacing(rows.step), spacing(rows.elemSize1())) == CE_None);
    const GDALColorTable* palette = bands_ == 1 ? first_.GetColorTable() : nullptr;
    if (palette != nullptr) return over_white(looked_up(rows, *palette));
    if (white_ != 255) rows.convertTo(rows, CV_8U, 255 / white_);
    return rows.channels() == 3 ? rows : over_white(rows);
  }

 private:
  static cv::Mat looked_up(const cv::Mat1w& indices, const GDALColorTable& palette) {
    cv::Mat4b colours(indices.size());
    // NOLINTNEXTLINE(modernize-use-ranges): OpenCV's iterators do not make a range
    std::transform(indices.begin(), indices.end(), colours.begin(), [&](int index) {
      const GDALColorEntry* entry = palette.GetColorEntry(index);
      return entry == nullptr ? cv::Vec4b(0, 0, 0, 255)
                              : cv::Vec4b(cv::Vec4s(entry->c1, entry->c2, entry->c3, entry->c4));
    });
    return colours;
  }

  /// From grey, grey and alpha, or colour and alpha.
  static cv::Mat over_white(const cv::Mat& rows) {
    const int bands = rows.channels();
    cv::Mat3b colours(rows.size());
    const std::uint8_t* pixel = rows.data;
    for (cv::Vec3b& colour : colours) {
      const int opacity = bands == 1 ? 255 : pixel[bands - 1];
      for (int band = 0; band < 3; ++band)
        colour[band] =
            static_cast<std::uint8_t>(255 - ((((255 - pixel[bands == 4 ? band : 0]) * opacity) + 127) / 255));
      pixel += bands;
    }
    return colours;
  }

  GDALDataset& dataset_;
  GDALRasterBand& first_;
  int bands_ = dataset_.GetRasterCount();
  double white_ = 0;
};

/// In strips, so that a large photo is never held whole.
cv::Mat decode(GDALDataset& dataset, int factor, const Complaints& complaints) {
  const ColourRows rows(dataset);
  const int width = dataset.GetRasterXSize();
  const int height = dataset.GetRasterYSize();
  const int strip = round_up(divide_up(1'000'000, width), factor);
  cv::Mat3b whole(divide_up(height, factor), divide_up(width, factor));
  for (int top = 0; top < height; top += strip) {
    const int count = std::min(strip, height - top);
    cv::Mat3b part = whole.rowRange(top / factor, divide_up(top + count, factor));
    cv::resize(rows.read(top, count, complaints), part, part.size(), 0, 0, cv::INTER_AREA);
    dataset.DropCache();
  }
  return whole;
}

bool is_on_its_side(const Exif& exif) { return exif.orientation > 4; }

cv::Mat upright(const cv::Mat& stored, const Exif& exif) {
  const cv::Mat turned = is_on_its_side(exif) ? cv::Mat(stored.t()) : stored;
  const int mirror = (exif.orientation - 1) % 4;
  if (mirror > 0) cv::flip(turned, turned, std::array{1, -1, 0}.at(mirror - 1));
  return turned;
}

Window upright_extent(GDALDataset& dataset, const Exif& exif) {
  Window extent{0, 0, dataset.GetRasterXSize(), dataset.GetRasterYSize()};
  if (is_on_its_side(exif)) std::swap(extent.width, extent.height);
  return extent;
}

Picture resized(const cv::Mat& from, int width, int height) {
  Picture picture(width, height);
  const bool shrinks = width <= from.cols && height <= from.rows;
  cv::resize(from, cv::Mat(height, width, CV_8UC3, picture.values.data()), {width, height}, 0, 0,
             shrinks ? cv::INTER_AREA : cv::INTER_LINEAR);
  return picture;
}

cv::Mat view_of(const Picture& picture) { return cv::Mat(picture.values).reshape(3, picture.height); }

}  // namespace

Picture Photo::squared(int side) const { return resized(view_of(picture), side, side); }

Picture Photo::within(int side) const {
  const double scale = std::min(1.0, 1.0 * side / std::max(extent.width, extent.height));
  const auto scaled = [&](int length) { return std::max(1, static_cast<int>(std::lround(scale * length))); };
  return resized(view_of(picture), scaled(extent.width), scaled(extent.height));
}

Photo read_photo(const fs::path& path, Fit fit, int side) {
  start_gdal();
  // The callers' workers have the cores.
  [[maybe_unused]] static const bool on_one_thread = (cv::setNumThreads(0), true);
  const Complaints complaints;
  const Dataset dataset = open_photo(path, complaints);
  const auto most_factor = [&](GDALDataset& of) {
    const std::array sides{of.GetRasterXSize(), of.GetRasterYSize()};
    return std::max(1, (fit == Fit::squared ? std::ranges::min(sides) : std::ranges::max(sides)) / side);
  };
  GDALDataset& smaller = smallest_decoding(*dataset, most_factor(*dataset));
  const Exif exif = read_exif(path);
  // Half of what could be taken away is left for the final resizing, which a small photo then has to itself.
  const cv::Mat pixels = upright(decode(smaller, std::max(1, most_factor(smaller) / 2), complaints), exif);
  return {resized(pixels, pixels.cols, pixels.rows), upright_extent(*dataset, exif), exif.position};
}

Window photo_extent(const fs::path& path) {
  start_gdal();
  const Complaints complaints;
  return upright_extent(*open_photo(path, complaints), read_exif(path));
}

bool is_plain_photo(const fs::path& path) {
  start_gdal();
  const std::string extension = lower_case(path.extension().string());
  if (std::ranges::count(std::array{".jpg", ".jpeg", ".png", ".webp", ".bmp"}, extension) == 0) return false;
  const Dataset dataset(GDALDataset::Open(path.c_str(), GDAL_OF_RASTER));
  std::array<double, 6> transform{};
  return dataset && dataset->GetRasterCount() >= 3 && GDALGetGeoTransform(dataset.get(), transform.data()) != CE_None &&
         (dataset->GetRasterCount() == 3 || dataset->GetRasterBand(4)->GetColorInterpretation() == GCI_AlphaBand);
}

}  // namespace cropmap::io

#include "io/byte_raster.h"

#include "core/error.h"
#include "core/legend.h"
#include "io/gdal.h"

namespace cropmap::io {
namespace {

void check_read(bool succeeded, const std::string& path) {
  // A VRT reports success even when one of its files is missing.
  if (!succeeded || CPLGetLastErrorType() == CE_Failure) throw Error("{} is damaged: {}", path, gdal_message());
}

}  // namespace

ByteRaster::ByteRaster(const std::filesystem::path& path) {
  start_gdal();
  CPLErrorReset();
  dataset_ = Dataset(GDALDataset::Open(path.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR));
  check_read(dataset_ != nullptr, path);
}

std::vector<std::uint8_t> ByteRaster::read(const Window& window) const {
  std::vector<std::uint8_t> pixels(window.area(), kNoClass);
  const Window part = window.intersection({0, 0, dataset_->GetRasterXSize(), dataset_->GetRasterYSize()});
  if (part.empty()) return pixels;
  CPLErrorReset();
  check_read(dataset_->GetRasterBand(1)->RasterIO(GF_Read, part.x, part.y, part.width, part.height,
                                                  &pixels[window.offset(part.x, part.y)], part.width, part.height,
                                                  GDT_Byte, 1, window.width) == CE_None,
             dataset_->GetDescription());
  return pixels;
}

template <typename Pixel>
std::vector<Pixel> ByteRaster::thumbnail(int step) const {
  const int width = dataset_->GetRasterXSize();
  const int height = dataset_->GetRasterYSize();
  const Window small{0, 0, divide_up(width, step), divide_up(height, step)};
  std::vector<Pixel> pixels(small.area());
  CPLErrorReset();
  check_read(dataset_->GetRasterBand(1)->RasterIO(GF_Read, 0, 0, width, height, pixels.data(), small.width,
                                                  small.height, kGdalType<Pixel>, 0, 0) == CE_None,
             dataset_->GetDescription());
  return pixels;
}

template std::vector<std::uint8_t> ByteRaster::thumbnail(int) const;
template std::vector<std::uint16_t> ByteRaster::thumbnail(int) const;

}  // namespace cropmap::io

#include "io/raster_reader.h"

#include "core/error.h"

namespace cropmap::io {

RasterReader::RasterReader(const std::string& path, std::string name) : path_(path), name_(std::move(name)) {
  Dataset first = open_dataset(path, GDAL_OF_RASTER);
  if (first->GetRasterCount() == 0) {
    const char* example = first->GetMetadataItem("SUBDATASET_1_NAME", "SUBDATASETS");
    if (example == nullptr) throw InputError("{} has no raster band.", path);
    throw InputError("{} holds several rasters. Name one, as in {}", path, example);
  }
  GDALRasterBand& band = *first->GetRasterBand(1);
  if (GDALDataTypeIsComplex(band.GetRasterDataType()) != 0) throw InputError("{} holds complex numbers.", path);
  has_mask_ = band.GetMaskFlags() == GMF_PER_DATASET;

  int block_width = 0;
  int block_height = 0;
  band.GetBlockSize(&block_width, &block_height);
  // Other drivers may share state between handles, or, like a VRT, hide how the data is really stored.
  const bool independent_handles = std::string_view(first->GetDriverName()) == "GTiff";
  lane_width_ = independent_handles ? round_up(256, block_width) : first->GetRasterXSize();
  constexpr int kMostHandles = 16;
  handles_ = std::vector<Handle>(std::min(kMostHandles, divide_up(first->GetRasterXSize(), lane_width_)));
  handles_.front().dataset = std::move(first);
  refuse_if_truncated();
  if (!has_mask_) plain_rows_ = PlainRows::open(dataset());
}

void RasterReader::refuse_if_truncated() const {
  GDALDataset& file = dataset();
  // The ENVI driver reads zeros past the end of a file.
  GDALDataset::RawBinaryLayout layout;
  VSIStatBufL status;
  if (std::string_view(file.GetDriverName()) == "ENVI" && file.GetRawBinaryLayout(layout) &&
      VSIStatL(layout.osRawFilename.c_str(), &status) == 0) {
    const auto needed = static_cast<std::int64_t>(layout.nImageOffset) +
                        (std::int64_t{file.GetRasterXSize()} * file.GetRasterYSize() * file.GetRasterCount() *
                         GDALGetDataTypeSizeBytes(layout.eDataType));
    if (status.st_size < needed)
      throw InputError("{} is truncated: it has {} of {} bytes.", name_, status.st_size, needed);
  }
  // The last block is the first to be lost, and finding out now spares the user a long run.
  if (std::string_view(file.GetDriverName()) == "GTiff") {
    read({file.GetRasterXSize() - 1, file.GetRasterYSize() - 1, 1, 1}, {file.GetRasterCount()});
  }
}

Block RasterReader::read(const Window& window, const std::vector<int>& band_numbers) const {
  Block block(window, static_cast<int>(band_numbers.size()));
  if (!has_mask_) std::ranges::fill(block.valid, 1);
  if (plain_rows_) {
    if (!plain_rows_->read(band_numbers, block))
      throw InputError("{} is truncated or damaged near row {}.", name_, window.y);
    return block;
  }
  read_into(window, band_numbers, GDT_Float32, block.values.data(), block.valid.data());
  if (has_mask_) {
    for (std::uint8_t& valid : block.valid) valid = valid != 0 ? 1 : 0;
  }
  return block;
}

void RasterReader::read_into(const Window& window, const std::vector<int>& band_numbers, GDALDataType type,
                             void* values, std::uint8_t* valid) const {
  const GSpacing size = GDALGetDataTypeSizeBytes(type);
  for (int lane = window.x / lane_width_; lane <= (window.right() - 1) / lane_width_; ++lane) {
    const Window part = window.intersection({lane * lane_width_, window.y, lane_width_, window.height});
    const std::size_t start = window.offset(part.x, part.y);
    Handle& handle = handles_[lane % handles_.size()];
    const std::scoped_lock lock(handle.mutex);
    if (!handle.dataset) handle.dataset = open_dataset(path_, GDAL_OF_RASTER);
    CPLErrorReset();
    CPLErr status = handle.dataset->RasterIO(GF_Read, part.x, part.y, part.width, part.height,
                                             static_cast<std::byte*>(values) + (start * size), part.width, part.height,
                                             type, static_cast<int>(band_numbers.size()), band_numbers.data(), size,
                                             size * window.width, size * static_cast<GSpacing>(window.area()));
    if (status == CE_None && has_mask_ && valid != nullptr) {
      status = handle.dataset->GetRasterBand(1)->GetMaskBand()->RasterIO(GF_Read, part.x, part.y, part.width,
                                                                         part.height, valid + start, part.width,
                                                                         part.height, GDT_Byte, 1, window.width);
    }
    // A VRT reports success even when one of its files is missing.
    if (status != CE_None || CPLGetLastErrorType() == CE_Failure) {
      throw InputError("{} is truncated or damaged near row {}: {}", name_, part.y, gdal_message());
    }
  }
}

}  // namespace cropmap::io

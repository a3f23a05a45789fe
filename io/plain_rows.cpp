#include "io/plain_rows.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

namespace cropmap::io {
namespace {

/// A fixed step lets the compiler vectorise the usual cases.
template <std::size_t Step>
void widen(const std::uint16_t* stored, int count, float* out) {
  for (int i = 0; i < count; ++i) out[i] = stored[i * Step];
}

}  // namespace

std::unique_ptr<PlainRows> PlainRows::open(GDALDataset& dataset) {
  int block_width = 0;
  int block_height = 0;
  dataset.GetRasterBand(1)->GetBlockSize(&block_width, &block_height);
  GDALDataset::RawBinaryLayout layout;
  if (std::string_view(dataset.GetDriverName()) != "GTiff" || block_width != dataset.GetRasterXSize() ||
      !dataset.GetRawBinaryLayout(layout) || GDALGetDataTypeSizeBytes(layout.eDataType) == 1 ||
      layout.bLittleEndianOrder != (std::endian::native == std::endian::little) ||
      layout.nLineOffset != layout.nPixelOffset * block_width) {
    return nullptr;
  }
  const int descriptor = ::open(layout.osRawFilename.c_str(), O_RDONLY | O_CLOEXEC);
  return descriptor < 0 ? nullptr : std::make_unique<PlainRows>(layout, descriptor);
}

PlainRows::~PlainRows() { ::close(descriptor_); }

bool PlainRows::read(const std::vector<int>& band_numbers, Block& block) const {
  const Window& window = block.window;
  const auto step = static_cast<int>(layout_.nPixelOffset);
  const bool interleaved = layout_.nBandOffset < step;
  const auto size = static_cast<std::size_t>(window.width) * step;
  std::vector<std::uint16_t> stored(size / 2);
  for (int row = window.y; row < window.bottom(); ++row) {
    const auto start =
        static_cast<off_t>(layout_.nImageOffset) + (row * layout_.nLineOffset) + (off_t{window.x} * step);
    for (int band = 0; band < block.bands; ++band) {
      const off_t band_offset = (band_numbers[band] - 1) * layout_.nBandOffset;
      if ((band == 0 || !interleaved) &&
          std::cmp_not_equal(::pread(descriptor_, stored.data(), size, start + (interleaved ? 0 : band_offset)),
                             size)) {
        return false;
      }
      const std::uint16_t* first = stored.data() + (interleaved ? band_offset / 2 : 0);
      float* out = &block.plane(band)[window.offset(window.x, row)];
      if (layout_.eDataType == GDT_UInt16 && (step == 2 || step == 8)) {
        (step == 2 ? widen<1> : widen<4>)(first, window.width, out);
      } else {
        GDALCopyWords(first, layout_.eDataType, step, out, GDT_Float32, sizeof(float), window.width);
      }
    }
  }
  return true;
}

}  // namespace cropmap::io

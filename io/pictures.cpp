#include "io/pictures.h"

#include "core/error.h"
#include "io/gdal.h"

namespace cropmap::io {
namespace {

Dataset in_memory(int width, int height, int bands, std::span<const std::uint8_t> pixels) {
  Dataset dataset(driver("MEM").Create("", width, height, bands, GDT_Byte, nullptr));
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): GDAL has one function for reading and writing
  void* bytes = const_cast<std::uint8_t*>(pixels.data());
  if (!dataset || dataset->RasterIO(GF_Write, 0, 0, width, height, bytes, width, height, GDT_Byte, bands, nullptr,
                                    bands, GSpacing{bands} * width, 1) != CE_None) {
    throw Error("Could not make a picture: {}", gdal_message());
  }
  return dataset;
}

Bytes encoded(GDALDataset& picture, const char* format, const char* option) {
  const std::string path = VSIMemGenerateHiddenFilename(nullptr);
  const CPLConfigOptionSetter no_side_file("GDAL_PAM_ENABLED", "NO", false);
  if (!Dataset(driver(format).CreateCopy(path.c_str(), &picture, 0, creation_options({option}), nullptr, nullptr)))
    throw Error("Could not encode a picture: {}", gdal_message());
  vsi_l_offset size = 0;
  const std::unique_ptr<GByte, decltype(&VSIFree)> bytes(VSIGetMemFileBuffer(path.c_str(), &size, 1), VSIFree);
  return {bytes.get(), bytes.get() + size};
}

}  // namespace

std::string data_url(const std::string& format, std::span<const std::uint8_t> bytes) {
  const std::unique_ptr<char, decltype(&VSIFree)> text(CPLBase64Encode(static_cast<int>(bytes.size()), bytes.data()),
                                                       VSIFree);
  return std::format("data:image/{};base64,{}", format, text.get());
}

Bytes jpeg_bytes(int width, int height, std::span<const std::uint8_t> pixels) {
  return encoded(*in_memory(width, height, 3, pixels), "JPEG", "QUALITY=85");
}

Bytes png_bytes(int width, int height, std::span<const std::uint8_t> pixels, Palette palette) {
  const Dataset picture = in_memory(width, height, 1, pixels);
  GDALColorTable table;
  for (int index = 0; const auto& [red, green, blue, opacity] : palette) {
    const GDALColorEntry entry{red, green, blue, opacity};
    table.SetColorEntry(index++, &entry);
  }
  picture->GetRasterBand(1)->SetColorTable(&table);
  return encoded(*picture, "PNG", "ZLEVEL=1");
}

}  // namespace cropmap::io

#include "io/layer_files.h"

#include "core/error.h"
#include "io/cog_writer.h"
#include "io/raster_legend.h"
#include "io/raster_metadata.h"

namespace cropmap::io {
namespace {

void describe(Layer layer, const LayerHeader& header, GDALDataset& dataset) {
  SourceInfo info;
  info.bands = {{layer == Layer::classes ? "class" : name_of(layer)}};
  info.simulated = header.simulated;
  write_source_info(info, dataset);
  dataset.SetMetadataItem(kRunKey, header.run.c_str());
  if (layer == Layer::classes) store_legend(header.legend, *dataset.GetRasterBand(1));
  if (layer == Layer::confidence) dataset.GetRasterBand(1)->SetUnitType("%");
}

std::string file_element(const std::string& path) {
  return std::format(R"(<SourceFilename relativeToVRT="1">{}</SourceFilename><SourceBand>1</SourceBand>)",
                     escaped(path, CPLES_XML));
}

}  // namespace

LayerHeader LayerHeader::for_speed() const {
  LayerHeader header = *this;
  header.creation_overrides.insert(header.creation_overrides.begin(), "COMPRESS=ZSTD");
  return header;
}

std::string name_of(Layer layer) {
  return std::array{"classes", "confidence", "source"}.at(static_cast<std::size_t>(layer));
}

template <typename Pixel>
LayerWriter<Pixel>::LayerWriter(const std::filesystem::path& path, Layer layer, const LayerHeader& header)
    : writer_(std::make_unique<CogWriter<Pixel>>(path, header.grid,
                                                 layer == Layer::confidence ? Overviews::mean : Overviews::mode,
                                                 header.creation_overrides)) {
  describe(layer, header, writer_->dataset());
}

template <typename Pixel>
LayerWriter<Pixel>::~LayerWriter() = default;

template <typename Pixel>
void LayerWriter<Pixel>::write(const Window& window, std::span<const Pixel> pixels) {
  writer_->write(window, pixels);
}

template <typename Pixel>
void LayerWriter<Pixel>::finish() {
  writer_->finish();
}

template class LayerWriter<std::uint8_t>;
template class LayerWriter<std::uint16_t>;

void check_layer_options(const std::vector<std::string>& creation_overrides) {
  check_creation_options("COG", creation_overrides);
}

std::string virtual_layer(Layer layer, const LayerHeader& header, const std::vector<LayerPart>& parts,
                          const std::string& overview) {
  const Grid& grid = header.grid;
  const GDALDataType type = layer == Layer::source ? GDT_UInt16 : GDT_Byte;
  const Dataset empty(driver("VRT").Create("", grid.width, grid.height, 1, type, nullptr));
  empty->SetGeoTransform(GDALGeoTransform(grid.transform.terms.data()));
  empty->SetProjection(grid.crs.c_str());
  empty->GetRasterBand(1)->SetNoDataValue(layer == Layer::source ? kNoSource : kNoClass);
  describe(layer, header, *empty);

  // GDAL would open each file to add it.
  std::string sources;
  for (const auto& [path, window] : parts) {
    sources += std::format(
        R"(  <SimpleSource>{0}<SourceProperties RasterXSize="{1}" RasterYSize="{2}" DataType="{5}" BlockXSize="512" BlockYSize="512"/>)"
        R"(<SrcRect xOff="0" yOff="0" xSize="{1}" ySize="{2}"/><DstRect xOff="{3}" yOff="{4}" xSize="{1}" ySize="{2}"/></SimpleSource>)"
        "\n  ",
        file_element(path), window.width, window.height, window.x, window.y, GDALGetDataTypeName(type));
  }
  if (!overview.empty()) sources += std::format("  <Overview>{}</Overview>\n  ", file_element(overview));
  std::string text = *empty->GetMetadata("xml:VRT");
  return text.insert(text.rfind("</VRTRasterBand>"), sources);
}

}  // namespace cropmap::io

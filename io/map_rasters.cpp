#include "io/map_rasters.h"

#include <format>

#include "core/text.h"
#include "io/cog_writer.h"
#include "io/raster_metadata.h"

namespace cropmap::io {
namespace {

std::string legend_key(int value, const char* part) { return std::format("CLASS_{}_{}", value, part); }

std::unique_ptr<CogWriter> create(const std::filesystem::path& path, const SourceInfo& scene, const char* band,
                                  CogWriter::Overviews overviews, const std::vector<std::string>& creation_overrides) {
  auto writer = std::make_unique<CogWriter>(path, scene.grid, overviews, creation_overrides);
  SourceInfo info;
  info.bands = {{band}};
  info.simulated = scene.simulated;
  write_source_info(info, writer->dataset());
  return writer;
}

void store_legend(const Legend& legend, GDALRasterBand& band) {
  GDALColorTable palette;
  std::vector<std::string> names;
  for (const MapClass& entry : legend) {
    const GDALColorEntry colour{entry.colour[0], entry.colour[1], entry.colour[2], 255};
    palette.SetColorEntry(entry.value, &colour);
    names.resize(std::max<std::size_t>(names.size(), entry.value + 1));
    names[entry.value] = entry.name;
    // Category names go to a side file, which gets lost. These items stay in the TIFF.
    band.SetMetadataItem(legend_key(entry.value, "NAME").c_str(), entry.name.c_str());
    const std::string labels = joined(entry.labels, "|");
    if (!labels.empty()) band.SetMetadataItem(legend_key(entry.value, "LABELS").c_str(), labels.c_str());
  }
  band.SetColorTable(&palette);
  band.SetCategoryNames(CPLStringList(names).List());
}

}  // namespace

MapRasterWriter::MapRasterWriter(const Paths& paths, const SourceInfo& scene, const Legend& legend,
                                 const std::vector<std::string>& creation_overrides) {
  if (paths.classes) {
    classes_ = create(*paths.classes, scene, "class", CogWriter::Overviews::mode, creation_overrides);
    store_legend(legend, *classes_->dataset().GetRasterBand(1));
  }
  if (paths.confidence) {
    confidence_ = create(*paths.confidence, scene, "confidence", CogWriter::Overviews::mean, creation_overrides);
    confidence_->dataset().GetRasterBand(1)->SetUnitType("%");
  }
}

MapRasterWriter::~MapRasterWriter() = default;

void MapRasterWriter::write(const ClassBlock& block) {
  if (classes_) classes_->write(block.window, block.classes);
  if (confidence_) confidence_->write(block.window, block.confidence);
}

void MapRasterWriter::finish() {
  if (classes_) classes_->finish();
  if (confidence_) confidence_->finish();
}

Legend read_map_legend(const std::string& path) {
  const Dataset dataset = open_dataset(path, GDAL_OF_RASTER);
  Legend legend;
  if (dataset->GetRasterCount() != 1) return legend;
  GDALRasterBand& band = *dataset->GetRasterBand(1);
  for (int value = 0; value < int{kNoClass}; ++value) {
    const char* name = band.GetMetadataItem(legend_key(value, "NAME").c_str());
    if (name == nullptr) continue;
    MapClass& entry = legend.emplace_back(value, name, default_colour(value));
    if (const char* labels = band.GetMetadataItem(legend_key(value, "LABELS").c_str()))
      entry.labels = split_list(labels, '|');
    const GDALColorTable* palette = band.GetColorTable();
    if (const GDALColorEntry* colour = palette != nullptr ? palette->GetColorEntry(value) : nullptr) {
      entry.colour = {static_cast<std::uint8_t>(colour->c1), static_cast<std::uint8_t>(colour->c2),
                      static_cast<std::uint8_t>(colour->c3)};
    }
  }
  return legend;
}

}  // namespace cropmap::io

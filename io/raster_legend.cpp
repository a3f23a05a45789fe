#include "io/raster_legend.h"

#include <gdal_rat.h>

#include <format>

#include "core/text.h"

namespace cropmap::io {
namespace {

constexpr std::array kColourUsages{GFU_Red, GFU_Green, GFU_Blue};

std::string legend_key(int value, const char* part) { return std::format("CLASS_{}_{}", value, part); }

Colour colour_of(GDALRasterBand& band, int value) {
  const GDALColorTable* palette = band.GetColorTable();
  const GDALColorEntry* colour = palette != nullptr ? palette->GetColorEntry(value) : nullptr;
  if (colour == nullptr) return default_colour(value);
  return {static_cast<std::uint8_t>(colour->c1), static_cast<std::uint8_t>(colour->c2),
          static_cast<std::uint8_t>(colour->c3)};
}

void store_attribute_table(const Legend& legend, GDALRasterBand& band) {
  GDALDefaultRasterAttributeTable table;
  table.SetTableType(GRTT_THEMATIC);
  table.CreateColumn("Value", GFT_Integer, GFU_MinMax);
  table.CreateColumn("Class", GFT_String, GFU_Name);
  for (const auto* usage = kColourUsages.begin(); const char* name : {"Red", "Green", "Blue"})
    table.CreateColumn(name, GFT_Integer, *usage++);
  table.CreateColumn("Alpha", GFT_Integer, GFU_Alpha);
  table.SetRowCount(static_cast<int>(legend.size()));
  for (int row = 0; const auto& [value, name, colour, labels] : legend) {
    table.SetValue(row, 0, value);
    table.SetValue(row, 1, name.c_str());
    for (int column = 2; const int channel : {int{colour[0]}, int{colour[1]}, int{colour[2]}, 255})
      table.SetValue(row, column++, channel);
    ++row;
  }
  band.SetDefaultRAT(&table);
}

}  // namespace

void store_legend(const Legend& legend, GDALRasterBand& band) {
  GDALColorTable palette;
  std::vector<std::string> names;
  for (const MapClass& entry : legend) {
    const GDALColorEntry colour{entry.colour[0], entry.colour[1], entry.colour[2], 255};
    palette.SetColorEntry(entry.value, &colour);
    names.resize(std::max<std::size_t>(names.size(), entry.value + 1));
    names[entry.value] = entry.name;
    // The other names go to a side file, which gets lost. These items stay in the TIFF.
    band.SetMetadataItem(legend_key(entry.value, "NAME").c_str(), entry.name.c_str());
    const std::string labels = joined(entry.labels, "|");
    if (!labels.empty()) band.SetMetadataItem(legend_key(entry.value, "LABELS").c_str(), labels.c_str());
  }
  band.SetColorTable(&palette);
  band.SetCategoryNames(CPLStringList(names).List());
  store_attribute_table(legend, band);
}

Legend read_stored_legend(GDALRasterBand& band) {
  Legend legend;
  for (int value = 0; value < int{kNoClass}; ++value) {
    const char* name = band.GetMetadataItem(legend_key(value, "NAME").c_str());
    if (name == nullptr) continue;
    MapClass& entry = legend.emplace_back(value, name, colour_of(band, value));
    if (const char* labels = band.GetMetadataItem(legend_key(value, "LABELS").c_str()))
      entry.labels = split_list(labels, '|');
  }
  return legend;
}

std::map<int, MapClass> read_class_descriptions(GDALRasterBand& band) {
  std::map<int, MapClass> classes;
  const auto describe = [&](int value, const char* name) -> MapClass& {
    MapClass& entry = classes.try_emplace(value, MapClass{value, "", colour_of(band, value), {}}).first->second;
    if (*name != '\0' && CPLIsUTF8(name, -1) != 0) entry.name = trimmed(name);
    return entry;
  };
  const GDALColorTable* palette = band.GetColorTable();
  for (int value = 0; palette != nullptr && value < palette->GetColorEntryCount(); ++value) describe(value, "");
  for (int value = 0; const char* name : CPLStringList(band.GetCategoryNames(), 0)) describe(value++, name);

  const GDALRasterAttributeTable* table = band.GetDefaultRAT();
  for (int row = 0; table != nullptr && row < table->GetRowCount(); ++row) {
    const int values = table->GetColOfUsage(GFU_MinMax);
    const int names = table->GetColOfUsage(GFU_Name);
    MapClass& entry = describe(values < 0 ? row : table->GetValueAsInt(row, values),
                               names < 0 ? "" : table->GetValueAsString(row, names));
    for (auto* channel = entry.colour.begin(); const GDALRATFieldUsage usage : kColourUsages) {
      const int column = table->GetColOfUsage(usage);
      if (column >= 0 && table->GetTypeOfCol(column) == GFT_Integer)
        *channel = static_cast<std::uint8_t>(table->GetValueAsInt(row, column));
      ++channel;
    }
  }
  return classes;
}

}  // namespace cropmap::io

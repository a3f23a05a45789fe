#include "io/qgis_style.h"

#include <format>

#include "io/gdal.h"

namespace cropmap::io {
namespace {

std::string xml_text(const std::string& text) { return escaped(text, CPLES_XML); }

std::string document(const std::string& body) {
  return std::format("<!DOCTYPE qgis>\n<qgis version=\"3.22\" styleCategories=\"Symbology\">\n{}</qgis>\n", body);
}

}  // namespace

std::string raster_style(const Legend& legend) {
  std::string entries;
  for (const MapClass& entry : legend) {
    entries += std::format(R"(<paletteEntry value="{}" color="{}" alpha="255" label="{}"/>)", entry.value,
                           to_hex(entry.colour), xml_text(entry.name)) +
               '\n';
  }
  return document(std::format(R"(<pipe><rasterrenderer type="paletted" band="1" opacity="1" alphaBand="-1">
<colorPalette>
{}</colorPalette>
</rasterrenderer></pipe>
)",
                              entries));
}

std::string field_style(const Legend& legend) {
  std::string categories;
  std::string symbols;
  for (const MapClass& entry : legend) {
    categories += std::format(R"(<category value="{0}" symbol="{0}" label="{1}" render="true"/>)", entry.value,
                              xml_text(entry.name)) +
                  '\n';
    symbols += std::format(R"(<symbol type="fill" name="{}" alpha="1"><layer class="SimpleFill" enabled="1">
<Option type="Map">
<Option name="color" type="QString" value="{},{},{},255"/>
<Option name="outline_color" type="QString" value="40,40,40,110"/>
<Option name="outline_width" type="QString" value="0.1"/>
</Option></layer></symbol>
)",
                           entry.value, entry.colour[0], entry.colour[1], entry.colour[2]);
  }
  return document(std::format(R"(<renderer-v2 type="categorizedSymbol" attr="class_value">
<categories>
{}</categories>
<symbols>
{}</symbols>
</renderer-v2>
)",
                              categories, symbols));
}

}  // namespace cropmap::io

#include "io/qgis_style.h"

#include <format>

#include "io/gdal.h"

namespace cropmap::io {
namespace {

std::string document(const char* categories, const std::string& body) {
  return std::format("<!DOCTYPE qgis>\n<qgis version=\"3.22\" styleCategories=\"{}\">\n{}</qgis>\n", categories, body);
}

std::string option(const std::string& name, const std::string& value) {
  return std::format(R"(<Option name="{}" type="QString" value="{}"/>)", markup_text(name), markup_text(value));
}

std::string symbol(const char* type, const char* layer, const std::string& name, const std::string& options) {
  return std::format(
      R"(<symbol type="{}" name="{}" alpha="1"><layer class="{}" enabled="1"><Option type="Map">{}</Option></layer></symbol>)"
      "\n",
      type, name, layer, options);
}

}  // namespace

std::string markup_text(const std::string& text) { return escaped(text, CPLES_XML); }

std::string raster_style(const Legend& legend) {
  std::string entries;
  for (const MapClass& entry : legend) {
    entries += std::format(R"(<paletteEntry value="{}" color="{}" alpha="255" label="{}"/>)", entry.value,
                           to_hex(entry.colour), markup_text(entry.name)) +
               '\n';
  }
  return document("Symbology", std::format(R"(<pipe><rasterrenderer type="paletted" band="1" opacity="1" alphaBand="-1">
<colorPalette>
{}</colorPalette>
</rasterrenderer></pipe>
)",
                                           entries));
}

std::string polygon_style(const Legend& legend, const std::string& attribute, const std::string& rest) {
  std::string categories;
  std::string symbols;
  const auto add = [&](const std::string& value, const std::string& label, const std::string& colour) {
    categories +=
        std::format(R"(<category value="{0}" symbol="s{0}" label="{1}" render="true"/>)", value, markup_text(label)) +
        '\n';
    symbols +=
        symbol("fill", "SimpleFill", "s" + value,
               option("color", colour) + option("outline_color", "40,40,40,110") + option("outline_width", "0.1"));
  };
  for (const auto& [value, name, colour, labels] : legend)
    add(std::to_string(value), name, std::format("{},{},{},255", colour[0], colour[1], colour[2]));
  if (!rest.empty()) add("", rest, "255,255,255,0");
  return document("Symbology", std::format(R"(<renderer-v2 type="categorizedSymbol" attr="{}">
<categories>
{}</categories>
<symbols>
{}</symbols>
</renderer-v2>
)",
                                           markup_text(attribute), categories, symbols));
}

std::string photo_style(const Legend& legend) {
  std::string categories;
  std::string symbols;
  for (const auto& [value, name, colour, labels] : legend) {
    categories +=
        std::format(R"(<category value="{0}" symbol="s{1}" label="{0}" render="true"/>)", markup_text(name), value) +
        '\n';
    symbols +=
        symbol("marker", "SimpleMarker", std::format("s{}", value),
               option("color", std::format("{},{},{},255", colour[0], colour[1], colour[2])) +
                   option("outline_color", "255,255,255,255") + option("outline_width", "0.5") + option("size", "4"));
  }
  return document("Symbology|Fields|Forms",
                  std::format(R"(<renderer-v2 type="categorizedSymbol" attr="class">
<categories>
{}</categories>
<symbols>
{}</symbols>
</renderer-v2>
<fieldConfiguration><field name="picture"><editWidget type="ExternalResource"><config><Option type="Map">
{}{}{}
</Option></config></editWidget></field></fieldConfiguration>
)",
                              categories, symbols, option("DocumentViewer", "1"), option("FileWidget", "true"),
                              option("DocumentViewerHeight", "240")));
}

std::string sample_style(const Legend& legend, const std::string& attribute, const std::vector<std::string>& hidden) {
  std::string choices;
  for (const MapClass& entry : legend)
    choices += std::format(R"(<Option type="Map">{}</Option>)", option(entry.name, entry.name)) + '\n';
  std::string widgets;
  for (const std::string& name : hidden)
    widgets += std::format(R"(<field name="{}"><editWidget type="Hidden"><config/></editWidget></field>)", name) + '\n';
  const auto marker = [](const char* name, const char* colour) {
    return symbol("marker", "SimpleMarker", name, option("color", colour) + option("size", "3"));
  };
  return document("Symbology|Fields|Forms", std::format(R"qml(<renderer-v2 type="RuleRenderer"><rules key="points">
<rule key="done" symbol="done" label="checked" filter="length(&quot;{0}&quot;) &gt; 0"/>
<rule key="open" symbol="open" label="to check" filter="ELSE"/>
</rules><symbols>
{1}{2}</symbols></renderer-v2>
<fieldConfiguration>
<field name="{0}"><editWidget type="ValueMap"><config><Option type="Map"><Option name="map" type="List">
{3}</Option></Option></config></editWidget></field>
{4}</fieldConfiguration>
)qml",
                                                        attribute, marker("done", "0,114,178,255"),
                                                        marker("open", "255,221,0,255"), choices, widgets));
}

}  // namespace cropmap::io

#include "io/gaofen_metadata.h"

#include <cpl_minixml.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <sstream>

#include "core/error.h"
#include "core/text.h"
#include "io/gdal.h"

namespace cropmap::io {
namespace {

using std::chrono::days;
using std::chrono::sys_days;

/// The files give Beijing time, wherever the scene is, and do not say so.
constexpr std::chrono::hours kBeijingOffset{8};

}  // namespace

int Acquisition::year() const { return static_cast<int>(std::chrono::year_month_day(floor<days>(time)).year()); }

int Acquisition::day_of_year() const { return cropmap::day_of_year(std::format("{:%F}", time)).value_or(1); }

Acquisition read_acquisition(const std::filesystem::path& path, const std::string& name) {
  start_gdal();
  const CPLXMLTreeCloser tree(CPLParseXMLFile(path.c_str()));
  const CPLXMLNode* root = tree ? CPLGetXMLNode(tree.get(), "=ProductMetaData") : nullptr;
  if (root == nullptr) throw InputError("{} is truncated, damaged or not a Gaofen product's XML.", name);
  const auto text = [&](const char* field) { return trimmed(CPLGetXMLValue(root, field, "")); };
  const auto number = [&](const char* field) { return parse_number<double>(text(field)); };
  const auto code = [&](const char* field) {
    std::string value = boost::to_upper_copy(text(field));
    if (value.empty()) throw InputError("{} has no {}.", name, field);
    std::erase(value, '-');
    return value;
  };

  Acquisition acquisition{code("SatelliteID"), code("SensorID"), {}, number("SolarZenith")};
  std::string time = text("CenterTime");
  std::ranges::replace(time, 'T', ' ');
  if (!(std::istringstream(time) >> std::chrono::parse("%F %T", acquisition.time))) {
    throw InputError("{} has the CenterTime '{}', and not one such as 2020-05-11 01:03:20.", name, time);
  }
  acquisition.time -= kBeijingOffset;
  // Despite its name, this is an elevation in the files seen. No Gaofen looks 45 degrees aside, so either will do.
  const double view = number("SatelliteZenith").value_or(90);
  acquisition.view_zenith = std::abs(std::min(view, 90 - view));
  acquisition.view_azimuth = number("SatelliteAzimuth").value_or(0);
  acquisition.gains = parse_numbers(text("AbsCeof")).value_or(std::vector<double>{});
  acquisition.settings = joined(split_list(text("GainMode") + "," + text("IntegrationLevel"), ','), " ");
  return acquisition;
}

std::string as_gaofen_xml(const Acquisition& acquisition, const Window& extent) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\" ?>\n<ProductMetaData>\n";
  const auto add = [&](const char* field, const auto& value) {
    xml += std::format("    <{0}>{1}</{0}>\n", field, value);
  };
  add("SatelliteID", acquisition.satellite);
  add("SensorID", acquisition.camera);
  add("ProduceType", "SIMULATED");
  add("ProductLevel", "LEVEL1A");
  add("CenterTime", std::format("{:%F %T}", acquisition.time + kBeijingOffset));
  add("WidthInPixels", extent.width);
  add("HeightInPixels", extent.height);
  add("SolarZenith", std::format("{:.4f}", acquisition.stated_sun_zenith.value_or(0)));
  add("SatelliteAzimuth", acquisition.view_azimuth);
  add("SatelliteZenith", 90 - acquisition.view_zenith);
  return xml + "</ProductMetaData>\n";
}

std::string as_rpb(const Rpc& rpc) {
  std::string text = "satId = \"XXX\";\nbandId = \"XXX\";\nSpecId = \"XXX\";\nBEGIN_GROUP = IMAGE\n";
  const auto add = [&](const char* key, double value) { text += std::format("\t{} = {:.15f};\n", key, value); };
  add("errBias", 1);
  add("errRand", 0);
  add("lineOffset", rpc.pixel_offset.y);
  add("sampOffset", rpc.pixel_offset.x);
  add("latOffset", rpc.place_offset.y);
  add("longOffset", rpc.place_offset.x);
  add("heightOffset", rpc.height_offset);
  add("lineScale", rpc.pixel_scale.y);
  add("sampScale", rpc.pixel_scale.x);
  add("latScale", rpc.place_scale.y);
  add("longScale", rpc.place_scale.x);
  add("heightScale", rpc.height_scale);
  for (const auto& [key, factors] :
       {std::pair("lineNumCoef", rpc.row_numerator), std::pair("lineDenCoef", rpc.row_denominator),
        std::pair("sampNumCoef", rpc.column_numerator), std::pair("sampDenCoef", rpc.column_denominator)}) {
    text += std::format("\t{} = (", key);
    for (const double& factor : factors)
      text += std::format("\n\t\t\t{:+.15E}{}", factor, &factor == &factors.back() ? ");\n" : ",");
  }
  return text + "END_GROUP = IMAGE\nEND;\n";
}

}  // namespace cropmap::io

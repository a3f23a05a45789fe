#include "io/crs.h"

#include <oneapi/tbb/enumerable_thread_specific.h>

#include <array>

#include "core/error.h"
#include "io/gdal.h"

namespace cropmap::io {
namespace {

OGRSpatialReference horizontal(const std::string& wkt) {
  OGRSpatialReference crs = spatial_reference(wkt);
  crs.DemoteTo2D(nullptr);
  crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return crs;
}

}  // namespace

std::string crs_name(const std::string& wkt) {
  if (wkt.empty()) return "no CRS";
  const OGRSpatialReference crs = spatial_reference(wkt);
  const std::string name = crs.GetName() != nullptr ? crs.GetName() : "unnamed";
  const std::string code = crs_code(wkt);
  return code.empty() ? name : std::format("{} ({})", code, name);
}

std::string crs_code(const std::string& wkt) {
  const OGRSpatialReference crs = spatial_reference(wkt);
  const char* authority = crs.GetAuthorityName(nullptr);
  const char* code = crs.GetAuthorityCode(nullptr);
  return authority != nullptr && code != nullptr ? std::format("{}:{}", authority, code) : "";
}

std::string crs_from_epsg(int code) {
  start_gdal();
  OGRSpatialReference crs;
  if (crs.importFromEPSG(code) != OGRERR_NONE) throw Error("EPSG:{}: {}", code, gdal_message());
  return crs.exportToWkt();
}

bool same_crs(const std::string& first, const std::string& second) {
  if (first == second || first.empty() || second.empty()) return first == second;
  const OGRSpatialReference other = spatial_reference(second);
  const std::array<const char*, 2> options{"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", nullptr};
  return spatial_reference(first).IsSame(&other, options.data()) != 0;
}

std::string parse_crs(const std::string& text) {
  start_gdal();
  OGRSpatialReference crs;
  const std::string named = text.find_first_not_of("0123456789") == std::string::npos ? "EPSG:" + text : text;
  const std::array<const char*, 2> options{"ALLOW_NETWORK_ACCESS=NO", nullptr};
  if (crs.SetFromUserInput(named.c_str(), options.data()) != OGRERR_NONE ||
      (crs.IsProjected() == 0 && crs.IsGeographic() == 0)) {
    throw InputError("--crs takes a projected or geographic CRS, such as EPSG:32650, not '{}'.", text);
  }
  crs.DemoteTo2D(nullptr);
  return wkt_of(crs);
}

std::string geographic_crs() {
  static const std::string wkt = crs_from_epsg(4326);
  return wkt;
}

bool is_on_earth(const std::string& wkt) {
  const OGRSpatialReference crs = spatial_reference(wkt);
  return crs.IsProjected() != 0 || crs.IsGeographic() != 0;
}

std::string utm_crs_at(Point longitude_latitude) {
  const int zone = static_cast<int>((std::remainder(longitude_latitude.x, 360) + 180) / 6) % 60;
  return crs_from_epsg((longitude_latitude.y < 0 ? 32701 : 32601) + zone);
}

VerticalAxis vertical_axis(const std::string& wkt) {
  const OGRSpatialReference crs = spatial_reference(wkt);
  if (crs.IsCompound() != 0) return {true, false, crs.GetTargetLinearUnits("VERT_CS")};
  return crs.GetAxesCount() == 3 ? VerticalAxis{true, true} : VerticalAxis{};
}

/// PROJ's objects serve one thread each.
class Reprojection::Direction {
 public:
  Direction(std::string from, std::string to) : from_(std::move(from)), to_(std::move(to)) {}

  OGRCoordinateTransformation& of_this_thread() {
    std::unique_ptr<OGRCoordinateTransformation>& own = transformations_.local();
    if (own) return *own;
    const OGRSpatialReference from = horizontal(from_);
    const OGRSpatialReference to = horizontal(to_);
    own.reset(OGRCreateCoordinateTransformation(&from, &to));
    if (!own) throw InputError("PROJ cannot convert {} to {}: {}", crs_name(from_), crs_name(to_), gdal_message());
    own->SetEmitErrors(false);
    return *own;
  }

 private:
  std::string from_;
  std::string to_;
  tbb::enumerable_thread_specific<std::unique_ptr<OGRCoordinateTransformation>> transformations_;
};

Reprojection::Reprojection(const std::string& from, const std::string& to) {
  if (same_crs(from, to)) return;
  forward_ = std::make_shared<Direction>(from, to);
  backward_ = std::make_shared<Direction>(to, from);
}

Point Reprojection::transform(Direction* direction, Point point) {
  if (direction == nullptr || !point.finite()) return point;
  return direction->of_this_thread().Transform(1, &point.x, &point.y) != 0 ? point : Point{NAN, NAN};
}

}  // namespace cropmap::io

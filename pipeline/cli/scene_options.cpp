#include "core/error.h"
#include "core/text.h"
#include "io/crs.h"
#include "io/uav_camera.h"
#include "pipeline/cli/shared_options.h"
#include "preprocess/atmosphere.h"

namespace cropmap::pipeline::cli {
namespace {

/// No value if the option was not given.
std::optional<bool> is_first(const Arguments& arguments, const char* name, const char* first, const char* second) {
  const std::string chosen = arguments.choice(name, {first, second});
  return chosen.empty() ? std::nullopt : std::optional(chosen == first);
}

void refuse_both(const Arguments& arguments, const char* first, const char* second) {
  if (arguments.has(first) && arguments.has(second)) throw InputError("Give --{} or --{}, not both.", first, second);
}

GeometryOptions read_geometry(const Arguments& arguments) {
  refuse_both(arguments, "dem", "height");
  refuse_both(arguments, "gcps", "reference-image");
  if (arguments.has("crs")) io::parse_crs(arguments.text("crs"));
  return {arguments.text("dem"),
          arguments.number("height", -500, 9000),
          is_first(arguments, "heights", "ellipsoid", "geoid"),
          arguments.text("gcps"),
          arguments.text("reference-image"),
          arguments.text("crs")};
}

RadiometryOptions read_radiometry(const Arguments& arguments) {
  const auto gains = parse_numbers(arguments.text("gains"));
  if (!gains || std::ranges::any_of(*gains, [](double gain) { return gain <= 0; })) {
    throw InputError("--gains takes a number above 0 for each band, such as 0.14,0.18,0.17,0.19, not '{}'.",
                     arguments.text("gains"));
  }
  return {parse_value_kind(arguments.choice("reflectance", {"dn", "toa", "surface"})), *gains,
          arguments.text("calibration"), arguments.number("aot", 0, preprocess::Atmosphere::kHighestDepth),
          arguments.text("panels")};
}

FusionOptions read_fusion(const Arguments& arguments) {
  const std::string method = arguments.choice("sharpen", {"adaptive", "classic", "none"});
  FusionOptions options{arguments.text("pan"), method != "none", std::nullopt,
                        is_first(arguments, "coregister", "auto", "none").value_or(true), arguments.has("quality")};
  if (method == "adaptive") options.variant = preprocess::GramSchmidt::adaptive;
  if (method == "classic") options.variant = preprocess::GramSchmidt::classic;
  return options;
}

std::vector<std::string> read_indices(const Arguments& arguments) {
  std::vector<std::string> names = split_list(lower_case(arguments.text("indices")), ',');
  for (const std::string& name : names) {
    if (!is_index({name}) || name.find('@') != std::string::npos)
      throw InputError("--indices takes ndvi, ndre and gndvi, not '{}'.", name);
  }
  return names;
}

}  // namespace

std::vector<Options> with_scene_options(std::vector<Options> own) {
  own.push_back(
      {"Scene",
       {{"bands", "NAMES", "the file's bands in order, such as blue,green,red,nir"},
        {"camera", "NAME", "a CSV of a UAV camera's bands, or one of: " + listed(io::uav_camera_names())},
        {"scale", "FACTOR", "multiply the stored numbers by this, such as 1/32768, in place of the file's scale"},
        {"indices", "NAMES", "add any of ndvi,ndre,gndvi as bands"},
        {"stack", "SCENE", "add the bands of a further date; may be repeated", true},
        {"date", "YYYY-MM-DD", "when the scene was taken, if the file does not say"},
        {"scratch", "DIR",
         "where to unpack an archive (default: TMPDIR or /tmp), and to keep labelled ground (default: beside the "
         "output)"}}});
  own.push_back(
      {"Geometry",
       {{"crs", "CRS", "project to this, such as EPSG:4490 (default: the scene's own, or its UTM zone)"},
        {"resolution", "METRES", "resample to this ground resolution"},
        {"clip", "FILE", "keep only the ground within these polygons, in any CRS"},
        {"dem", "FILE", "orthorectify over this elevation model, in any CRS"},
        {"height", "METRES", "or over flat ground at this height"},
        {"heights", "DATUM", "geoid or ellipsoid (default: the DEM's own or else geoid; ellipsoid for --height)"},
        {"gcps", "FILE", "remove the RPC's bias by these control points"},
        {"reference-image", "FILE", "or by matching to this map-projected image"}}});
  own.push_back(
      {"Reflectance",
       {{"reflectance", "KIND", "what to make of a raw delivery: dn, toa or surface (default, or the model's)"},
        {"aot", "DEPTH", "aerosol optical depth at 550 nm (default: from dark targets)"},
        {"gains", "NUMBERS", "the multispectral bands' gains, in place of any table's"},
        {"calibration", "CSV", "rows that extend or override the table of gains"},
        {"panels", "FILE", "calibrate a UAV mosaic by panel polygons, or a CSV of band,reading,reflectance"}}});
  own.push_back({"Clouds",
                 {{"clouds", "USE", "detect or keep (default: detect in a raw delivery, unless there is a --mask)"},
                  {"mask", "FILE", "leave out these polygons, or a raster's non-zero pixels"},
                  {"max-cloud", "PERCENT", "refuse a scene that is cloudier"}}});
  own.push_back({"Sharpening",
                 {{"pan", "FILE", "sharpen with this panchromatic image (default: a delivery's own)"},
                  {"sharpen", "METHOD", "adaptive (default) or classic Gram-Schmidt, or none"},
                  {"coregister", "USE", "auto (default) or none: line the bands up with the panchromatic image first"},
                  {"quality", "", "report ERGAS, SAM, Q2n and HQNR"}}});
  return own;
}

SceneOptions read_scene(const Arguments& arguments, const std::string& path) {
  const std::string date = arguments.text("date");
  if (!date.empty() && !day_of_year(date)) throw InputError("--date takes YYYY-MM-DD, not '{}'.", date);
  return {.path = path,
          .later_dates = arguments.all("stack"),
          .raster = {split_list(arguments.text("bands"), ','), arguments.positive("scale"), date},
          .camera = arguments.text("camera"),
          .indices = read_indices(arguments),
          .geometry = read_geometry(arguments),
          .radiometry = read_radiometry(arguments),
          .clouds = {is_first(arguments, "clouds", "detect", "keep"), arguments.text("mask"),
                     arguments.number("max-cloud", 0, 100)},
          .fusion = read_fusion(arguments),
          .clip = arguments.text("clip"),
          .resolution = arguments.positive("resolution"),
          .scratch = arguments.text("scratch")};
}

}  // namespace cropmap::pipeline::cli

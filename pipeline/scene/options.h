#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "io/raster_source.h"
#include "preprocess/gram_schmidt.h"

// What users can say about a scene. An empty path stands for none.
namespace cropmap::pipeline {

struct GeometryOptions {
  std::string dem{};
  std::optional<double> height{};
  /// Of the DEM or the height, in place of the usual: the DEM's own datum or else the geoid; the ellipsoid.
  std::optional<bool> above_ellipsoid{};
  std::string control_points{};
  std::string reference_image{};
  /// As the user typed it.
  std::string crs{};

  bool needs_rpc() const { return !dem.empty() || height || !control_points.empty() || !reference_image.empty(); }
};

struct RadiometryOptions {
  /// The result wanted from a raw delivery; surface reflectance by default.
  std::optional<ValueKind> reflectance{};
  std::vector<double> gains{};
  std::string calibration_table{};
  std::optional<double> aerosol_depth{};
  std::string panels{};
};

/// Nothing is wrong with the scene but the weather.
class TooCloudy : public InputError {
 public:
  using InputError::InputError;
};

struct CloudOptions {
  /// By default clouds are detected in a raw delivery, unless there is a mask.
  std::optional<bool> detect{};
  std::string mask{};
  std::optional<double> most_percent{};
};

struct FusionOptions {
  std::string pan{};
  bool sharpen = true;
  /// Adaptive by default.
  std::optional<preprocess::GramSchmidt> variant{};
  bool coregister = true;
  bool assess = false;
};

struct SceneOptions {
  std::string path;
  /// Further dates, whose bands follow those of `path`.
  std::vector<std::string> later_dates{};
  io::RasterOptions raster{};
  std::string camera{};
  std::vector<std::string> indices{};
  GeometryOptions geometry{};
  RadiometryOptions radiometry{};
  CloudOptions clouds{};
  FusionOptions fusion{};
  std::string clip{};
  /// In ground metres.
  std::optional<double> resolution{};
  /// The scene is brought to this unless it is within 5% of it.
  std::optional<Point> model_pixel_size{};
  std::string scratch{};
  /// If this is not 0, the scene is read as a photo, and shrunk until no side is longer.
  int photo_size = 0;

  /// The same settings for another scene, less what holds for this one alone.
  SceneOptions for_another(std::string other_path) const;
  /// The files and folders that the options name.
  std::vector<std::filesystem::path> named_files() const;
};

}  // namespace cropmap::pipeline

#pragma once

#include "tests/support/maps.h"
#include "tests/support/program.h"

// Scenes for `threshold_model` that are cut from one made-up landscape.
namespace cropmap::testing {

using Land = std::function<bool(int x, int y)>;

/// Pixels of 10 m in UTM zone 32N. Four cells meet at the corner of pixel (100, 80).
Grid land_grid();
/// Fields of about 9 by 7 pixels, of which half are crop.
bool patchwork(int x, int y);

struct SceneFile {
  Window window;
  Land is_crop = patchwork;
  /// How far right and down of the truth its georeferencing puts it, in pixels.
  Point error{};
  std::string date{};
  Land is_cloud = nullptr;
  /// How far nir lies from the model's threshold, which sets the confidence.
  double contrast = 1000;
};

/// It is dated an hour back, so that it has arrived.
void write_scene(const std::string& path, const SceneFile& scene);
void backdate(const std::string& path);

/// The pixels of a raster on the land's grid, at `window` of the land; -1 beyond the raster.
std::vector<double> read_land(const std::string& path, const Window& window);
/// 7 or 0 within the `scenes`, and 255 elsewhere.
std::vector<double> true_classes(const Window& window, const std::vector<Window>& scenes,
                                 const Land& is_crop = patchwork);

/// The published pixels, areas and shapes, for comparing folders.
std::string contents_of_region(const std::string& folder);

/// The first picture of a report.
std::string imagery_in(const std::string& page);

class InBatchFolder : public InTemporaryFolder {
 protected:
  void SetUp() override;

  /// For the scenes in the folder `in`, with the model m.safetensors.
  static std::string batch_words(const std::string& more = "", const std::string& out = "out");
  static nlohmann::json batch(const std::string& more = "", int exit_code = 0);
  /// The row of the one scene whose id starts so.
  static nlohmann::json scene_in(const nlohmann::json& report, const std::string& start);
};

}  // namespace cropmap::testing

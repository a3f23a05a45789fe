#pragma once

#include "tests/support/program.h"

namespace cropmap::testing {

/// Slanted fields of the classes 0, 1 and 2, about 30 pixels wide, as scene.tif and truth.tif.
class Farm : public InTemporaryFolder {
 protected:
  static int crop_at(int x, int y) { return static_cast<int>(3 * noise(7, (x + 500 + (y / 3)) / 29, (y + 500) / 33)); }
  static double light_at(int band, int x, int y) {
    return 1000 + (band == crop_at(x, y) + 1 ? 900 : 0) + (400 * noise(band, x, y));
  }

  /// `window` of the farm, which may reach beyond the grid.
  void write_part(const std::string& image, const std::string& labels, const Window& window) const {
    write_raster(image, {grid.part(window), 4, GDT_UInt16, 0, four_bands()},
                 [&](int band, int x, int y) { return light_at(band, x + window.x, y + window.y); });
    write_raster(labels, {grid.part(window), 1, GDT_Byte},
                 [&](int, int x, int y) { return crop_at(x + window.x, y + window.y); });
  }

  void SetUp() override {
    InTemporaryFolder::SetUp();
    write_part("scene.tif", "truth.tif", grid.window());
  }

  static double mean_iou(const std::string& model = "m.safetensors") {
    return run_json("evaluate scene.tif --labels truth.tif --model " + model)["mean_iou"];
  }

  Grid grid = utm_grid(300, 200);
  std::string quick = " --network lite --steps 120 --batch 8 --threads 1 -o m.safetensors";
};

}  // namespace cropmap::testing

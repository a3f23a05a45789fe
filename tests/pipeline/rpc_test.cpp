#include <gdal_alg.h>

#include <format>

#include "io/crs.h"
#include "io/gaofen_metadata.h"
#include "tests/support/delivery.h"

namespace cropmap::testing {
namespace {

constexpr int kSize = 400;
constexpr Point kPlace{24.4, -33.65};
/// EGM96 there, from PROJ.
constexpr double kGeoid = 28.3;

/// Pixels of about 2 m, turned, bent, and seen from 25 degrees aside.
Rpc off_nadir(double reduction = 1) {
  const double half = kSize / 2.0 / reduction;
  Rpc rpc{{half - 0.5, half - 0.5}, {5 * half, 5 * half}, kPlace, {0.0216, 0.018}, 100, 2000};
  rpc.column_numerator = {0, 0.97, -0.2, 0.45, 0.01, 0.02, 0, 0.03, 0, 0.004};
  rpc.row_numerator = {0, -0.2, -0.97, -0.1, 0, 0, 0.01, 0.002, -0.02};
  rpc.column_denominator = {1, 0.01, 0, 0.005};
  rpc.row_denominator = {1, 0, -0.02};
  return rpc;
}

void write_with_rpc(const std::string& stem, const Rpc& rpc, int size, int bands, const Painter& paint) {
  write_raster(stem + ".tif", {{size, size, {}, {}, {}}, bands}, paint);
  write_text(stem + ".rpb", io::as_rpb(rpc));
}

class Orthorectification : public InTemporaryFolder {
 protected:
  void SetUp() override {
    InTemporaryFolder::SetUp();
    write_with_rpc("ramp", off_nadir(), kSize, 2, [](int band, int x, int y) { return (band == 0 ? x : y) + 0.5; });
  }

  static void write_dem(const std::string& crs, const Painter& height) {
    Grid grid{240, 200, {{kPlace.x - 0.036, 3e-4, 0, kPlace.y + 0.03, 0, -3e-4}}, crs, {}};
    if (io::spatial_reference(crs).IsProjected() != 0) grid.transform = {{255300, 30, 0, 6276800, 0, -30}};
    write_raster("dem.tif", {grid}, height);
  }
  static double hills(int /*band*/, int x, int y) {
    return 1500 + (2 * x) + (40 * std::sin(x / 3.0) * std::cos(y / 4.0));
  }

  /// The largest distance, in the image's pixels, between what the output shows and what GDAL says it should.
  static double distance_from_gdal(const std::string& options, const std::vector<std::string>& gdal_options,
                                   const std::string& image = "ramp.tif") {
    run_json(std::format("prepare {} -o out.tif --overwrite {}", image, options));
    const SourcePtr out = open_image("out.tif");
    const Block block = read_all(*out);
    CPLStringList settings(gdal_options);
    settings.SetNameValue("RPC_DEM_APPLY_VDATUM_SHIFT", "FALSE");
    void* transformer =
        GDALCreateGenImgProjTransformer2(open_with_gdal("ramp.tif").get(), open_with_gdal("out.tif").get(), settings);
    double worst = 0;
    int compared = 0;
    for (int y = 0; y < block.window.height; y += 3) {
      for (int x = 0; x < block.window.width; x += 3) {
        Point pixel{x + 0.5, y + 0.5};
        double height = 0;
        int succeeded = 0;
        GDALGenImgProjTransform(transformer, 1, 1, &pixel.x, &pixel.y, &height, &succeeded);
        if (succeeded == 0 || std::min(pixel.x, pixel.y) < 6 || std::max(pixel.x, pixel.y) > kSize - 6) continue;
        worst = std::max(worst, length(Point{value_at(block, 0, x, y), value_at(block, 1, x, y)} - pixel));
        ++compared;
      }
    }
    GDALDestroyTransformer(transformer);
    return compared > 500 ? worst : INFINITY;
  }
};

TEST_F(Orthorectification, FlatGroundLiesWhereGdalPutsIt) {
  EXPECT_LT(distance_from_gdal("--height 1500", {"RPC_HEIGHT=1500"}), 0.06);
  EXPECT_LT(distance_from_gdal("--height 1500 --crs EPSG:4326", {"RPC_HEIGHT=1500"}), 0.06);
  EXPECT_LT(distance_from_gdal("--height 1500 --heights geoid", {std::format("RPC_HEIGHT={}", 1500 + kGeoid)}), 0.1);
  EXPECT_LT(distance_from_gdal("", {"RPC_HEIGHT=100"}), 0.06);
}

TEST_F(Orthorectification, WithoutAHeightItSaysHowFarOffThatMayBe) {
  const nlohmann::json report = run_json("info ramp.tif");
  EXPECT_NEAR(report["details"]["geometry"]["metres_off_per_100_m_of_height"],
              100 * std::hypot(0.45, 0.1) / std::hypot(0.97, 0.2), 0.5);
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("--dem or --height"));
}

TEST_F(Orthorectification, SteepGroundLiesWhereGdalPutsItWithNoHolesInAnyCrsAndDatum) {
  const std::vector<std::string> above_sea{"RPC_DEM=dem.tif", std::format("RPC_HEIGHT={}", kGeoid)};
  write_dem(io::geographic_crs(), hills);
  EXPECT_LT(distance_from_gdal("--dem dem.tif --heights ellipsoid", {"RPC_DEM=dem.tif"}), 0.06);
  EXPECT_LT(distance_from_gdal("--dem dem.tif", above_sea), 0.1);
  write_dem(io::crs_from_epsg(32735), hills);
  EXPECT_LT(distance_from_gdal("--dem dem.tif", above_sea), 0.1);
  write_dem(io::crs_from_epsg(9707), hills);
  EXPECT_LT(distance_from_gdal("--dem dem.tif", above_sea), 0.1);
  write_dem(io::crs_from_epsg(4979), hills);
  EXPECT_LT(distance_from_gdal("--dem dem.tif", {"RPC_DEM=dem.tif"}), 0.06);
}

TEST_F(Orthorectification, VoidsAreFilledAndADemElsewhereIsRefused) {
  write_dem(io::geographic_crs(), [](int, int x, int y) { return noise(1, x / 4, y / 4) < 0.3 ? -32768 : 900; });
  EXPECT_LT(distance_from_gdal("--dem dem.tif --heights ellipsoid", {"RPC_HEIGHT=900"}), 0.06);
  EXPECT_THAT(run("info ramp.tif --dem dem.tif").errors, HasSubstr("lies on voids"));
  write_raster("far.tif", {utm_grid(50, 50)}, hills);
  expect_refusal("prepare ramp.tif --dem far.tif -o new.tif", "misses the scene");
}

TEST_F(Orthorectification, APointStaysPutAtAQuarterOfTheResolution) {
  const auto centroid = [](int reduction) {
    write_with_rpc("point", off_nadir(reduction), kSize / reduction, 1, [&](int, int x, int y) {
      return 1e3 * std::exp(-std::pow(length((Point{x + 0.5, y + 0.5} * reduction) - Point{151, 233}) / 8, 2));
    });
    run_json("prepare point.tif --height 0 --resolution 2 -o out.tif --overwrite");
    const SourcePtr out = open_image("out.tif");
    const Block block = read_all(*out);
    Point sum;
    double total = 0;
    for (int y = 0; y < block.window.height; ++y) {
      for (int x = 0; x < block.window.width; ++x) {
        sum = sum + (out->grid().transform({x + 0.5, y + 0.5}) * value_at(block, 0, x, y));
        total += value_at(block, 0, x, y);
      }
    }
    return sum * (1 / total);
  };
  EXPECT_LT(length(centroid(1) - centroid(4)), 0.05);
}

TEST_F(Orthorectification, FourControlPointsRemoveABiasOfTenPixels) {
  Rpc biased = off_nadir();
  biased.pixel_offset = biased.pixel_offset + Point{8, -6};
  write_with_rpc("biased", biased, kSize, 2, [](int band, int x, int y) { return (band == 0 ? x : y) + 0.5; });
  std::string table = "Column;Row;Longitude;Latitude;Height\n";
  for (const Point step : {Point{-0.003, -0.002}, Point{0.002, -0.003}, Point{0.003, 0.002}, Point{-0.002, 0.003}}) {
    const Point pixel = off_nadir().project(kPlace + step, 130);
    table += std::format("{};{};{};{};130\n", pixel.x, pixel.y, kPlace.x + step.x, kPlace.y + step.y);
  }
  write_text("points.csv", table);
  EXPECT_GT(distance_from_gdal("--height 100", {"RPC_HEIGHT=100"}, "biased.tif"), 9.9);
  EXPECT_LT(distance_from_gdal("--height 100 --gcps points.csv", {"RPC_HEIGHT=100"}, "biased.tif"), 0.05);
  write_text("swapped.csv", "column,row,longitude,latitude\n1,1,-33.65,24.4\n");
  expect_refusal("prepare biased.tif --gcps swapped.csv -o new.tif", "not swapped");
}

TEST_F(Orthorectification, AReferenceImageOrAnEarlierDateRemovesTheBiasOfADelivery) {
  run_json("simulate -o sim --unpacked --size 1024 --cloud 0");
  std::filesystem::copy("sim", "biased");
  for (const char* file : {"-MSS1.rpb", "-PAN1.rpb"})
    replace_in(member("biased", file), "latOffset = 37.5000", "latOffset = 37.5005");
  run_json("prepare sim/truth.tif --resolution 4 -o coarse.tif");
  for (const std::string reference : {"sim/truth.tif", "coarse.tif"}) {
    EXPECT_NEAR(
        run_json("info biased --dem sim/dem.tif --reference-image " + reference)["details"]["geometry"]["bias_m"], 55.5,
        0.4);
  }
  const nlohmann::json stack = run_json("info sim --stack biased --dem sim/dem.tif");
  EXPECT_NEAR(stack["details"]["later_dates"][0]["geometry"]["bias_m"], 55.5, 0.2);
  EXPECT_NEAR(stack["bands"][7]["mean"], stack["bands"][3]["mean"], 1e-3);

  run_json("simulate -o other --size 1024 --seed 5");
  expect_refusal("prepare biased --dem sim/dem.tif --reference-image other/truth.tif -o new.tif",
                 "could not be matched");
}

}  // namespace
}  // namespace cropmap::testing

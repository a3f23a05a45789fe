#include <format>

#include "io/band_files.h"
#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::FloatNear;
using ::testing::Pointwise;

class Uav : public InTemporaryFolder {
 protected:
  /// Blue, green, red, red edge and near-infrared.
  static constexpr std::array kCanopy{0.03F, 0.08F, 0.05F, 0.25F, 0.45F};

  static std::string prepared_bands(const std::string& words) {
    run_json("prepare -o out.tif --overwrite " + words);
    return describe(open_image("out.tif")->info().bands);
  }
  static std::vector<float> pixel(int x, int y) { return open_image("out.tif")->read({x, y, 1, 1}).values; }

  Grid grid = utm_grid(80, 60, 0.05);
};

TEST_F(Uav, FileNamesTellTheirBands) {
  for (const auto& [name, expected] :
       std::vector<std::pair<std::string, std::string>>{{"Red Farm_transparent_reflectance_red edge", "rededge"},
                                                        {"green_acres_transparent_reflectance_NIR", "nir"},
                                                        {"result_RedEdge", "rededge"},
                                                        {"result_Red", "red"},
                                                        {"plot-12-Blue", "blue"},
                                                        {"field_555nm", "unnamed (555 nm)"},
                                                        {"rededge_750nm", "rededge (750 nm)"},
                                                        {"RedEdge2", "rededge2"},
                                                        {"site_RE", "rededge"},
                                                        {"plot_450_green", "green"},
                                                        {"red_farm_mosaic_group1", "unnamed"},
                                                        {"acre", "unnamed"},
                                                        {"b2", "unnamed"}}) {
    EXPECT_EQ(describe({io::band_in_file_name(name + ".tif")}), expected) << name;
  }
}

TEST_F(Uav, APix4dFolderOnSlightlyDifferentGridsIsLinedUp) {
  fs::create_directory("job");
  for (int band = 0; const char* name : {"blue", "green", "red", "red edge", "nir"}) {
    Grid own = utm_grid(80 + band, 60, 0.05 + (band * 1e-4));
    own.transform.terms[0] -= 0.075 * band;
    // The fill value is not declared.
    write_raster(std::format("job/farm_transparent_reflectance_{}.tif", name), {own}, [&](int, int x, int y) {
      return y < 10 ? -10000 : kCanopy.at(band) + ((own.transform({x + 0.5, 0}).x - 500000) / 10);
    });
    ++band;
  }
  write_raster("job/farm_transparent_mosaic_red.tif", {grid}, noise);
  write_raster("job/farm_dsm.tif", {grid}, noise);
  EXPECT_EQ(prepared_bands("job --camera rededge"),
            "blue (475 nm), green (560 nm), red (668 nm), rededge (717 nm), nir (840 nm)");
  for (int band = 0; band < 5; ++band) EXPECT_NEAR(pixel(40, 30)[band], kCanopy.at(band) + 0.2025, 1e-4);
  EXPECT_FALSE(open_image("out.tif")->read({40, 9, 1, 1}).any_valid());
}

TEST_F(Uav, ADjiTerraFolderAndOneNamedByWavelength) {
  fs::create_directories("terra/map");
  for (const char* name : {"result_NIR", "result_Green", "result_RedEdge", "result_Red", "dsm"}) {
    write_raster(std::format("terra/map/{}.tif", name), {grid, 2},
                 [](int band, int x, int) { return band == 0 ? 0.3 : 255.0 * std::floor(x / 40.0); });
  }
  write_raster("terra/map/result.tif", {grid, 4, GDT_Byte}, noise);
  EXPECT_EQ(prepared_bands("terra"), "green, red, rededge, nir");
  EXPECT_EQ(read_all(*open_image("out.tif")).valid_count(), 40U * 60U);

  fs::create_directory("yusense");
  for (const int wavelength : {840, 450, 555, 660, 720, 750})
    write_raster(std::format("yusense/a_{}nm.tif", wavelength), {grid}, noise);
  EXPECT_EQ(prepared_bands("yusense --camera MS600"),
            "blue (450 nm), green (555 nm), red (660 nm), rededge (720 nm), rededge2 (750 nm), nir (840 nm)");
}

TEST_F(Uav, AMetashapeStackHasUntaggedAlphaAnd32768AsOne) {
  const auto stored = [](int band, int x, int) {
    return band < 5 ? 32768.0 * kCanopy.at(band) : 65535.0 * std::floor(x / 40.0);
  };
  write_raster("plain.tif", {grid, 6, GDT_UInt16}, stored);
  write_raster("tagged.tif", {grid, 6, GDT_UInt16}, stored)->SetMetadataItem("TIFFTAG_SOFTWARE", "Agisoft Metashape");
  for (const std::string words : {"plain.tif --scale 1/32768", "tagged.tif"}) {
    EXPECT_THAT(prepared_bands(words + " --camera micasense-altum"), HasSubstr("rededge (717 nm), nir (842 nm)"));
    EXPECT_THAT(pixel(50, 30), Pointwise(FloatNear(1e-4), kCanopy));
    EXPECT_FALSE(open_image("out.tif")->read({10, 30, 1, 1}).any_valid());
  }
}

TEST_F(Uav, BandsAreNeverGuessed) {
  write_raster("raw_order.tif", {grid, 5}, [](int band, int, int) { return kCanopy.at(band < 3 ? band : 7 - band); });
  EXPECT_EQ(prepared_bands("raw_order.tif"), "unnamed, unnamed, unnamed, unnamed, unnamed");
  expect_refusal("prepare raw_order.tif -o new.tif --camera micasense-rededge", "not in order of wavelength");
  expect_refusal("prepare raw_order.tif -o new.tif --camera ms600-pro", "--bands");
  expect_refusal("prepare raw_order.tif -o new.tif --camera dji", "--camera takes one of");
  expect_refusal("prepare raw_order.tif -o new.tif --indices ndvi", "--bands or --camera");
  // OpenDroneMap names its bands, and has an order of its own.
  write_raster("odm.tif", {grid, 4, GDT_Float32, {}, {"Red", "Green", "NIR", "RedEdge"}}, noise);
  EXPECT_EQ(prepared_bands("odm.tif --camera mavic-3m"),
            "red (650 nm), green (560 nm), nir (860 nm), rededge (730 nm)");

  fs::create_directory("numbered");
  for (const char* name : {"numbered/1.tif", "numbered/2.tif"}) write_raster(name, {grid}, noise);
  expect_refusal("prepare numbered -o new.tif", "--bands");
  EXPECT_EQ(prepared_bands("numbered --bands nir,red"), "red, nir");
}

TEST_F(Uav, UnstitchedFramesAreRefused) {
  fs::create_directories("flight/000");
  for (const char* name : {"IMG_0001_1", "IMG_0001_2", "IMG_0002_1"})
    write_raster(std::format("flight/000/{}.tif", name), {{8, 8, {}, {}, {}}}, noise);
  expect_refusal("prepare flight -o new.tif", "First stitch them");
  expect_refusal("prepare flight/000 -o new.tif", "First stitch them");
}

TEST_F(Uav, PanelsTurnCountsIntoReflectance) {
  const Window white{10, 10, 10, 10};
  const Window grey{30, 10, 10, 10};
  const auto write_counts = [&](double gain, double offset) {
    write_raster("counts.tif", {grid, 2, GDT_UInt16, {}, {"red", "nir"}}, [&](int band, int x, int y) {
      const auto on = [&](const Window& panel) { return !panel.intersection({x, y, 1, 1}).empty(); };
      return offset + (gain * (band + 1) * (on(white) ? 0.8 : 0.2 + (on(grey) ? 0 : 0.1)));
    });
  };
  const auto write_panels = [&](const std::vector<Feature>& panels) {
    fs::remove("panels.gpkg");
    write_features("panels.gpkg", grid, panels, 4326, "Reflectance");
  };
  const std::vector expected{0.3F, 0.3F};
  write_counts(20000, 0);
  write_panels({{box_wkt(white.grown(1)), "0.8"}});
  run_json("prepare counts.tif --panels panels.gpkg -o out.tif");
  EXPECT_THAT(pixel(60, 40), Pointwise(FloatNear(1e-4), expected));

  write_counts(20000, 3000);
  write_panels({{box_wkt(white), "0.8"}, {box_wkt(grey), "0.2"}});
  write_text("readings.csv", "band,reading,reflectance\nRed,19000,0.8\nRed,7000,0.2\n2,35000,0.8\n2,11000,0.2\n");
  for (const std::string file : {"panels.gpkg", "readings.csv"}) {
    run_json("prepare counts.tif -o out.tif --overwrite --panels " + file);
    EXPECT_THAT(pixel(60, 40), Pointwise(FloatNear(1e-4), expected));
  }
  expect_refusal("prepare out.tif --panels panels.gpkg -o new.tif", "surface reflectance already");
  write_counts(60000, 0);
  expect_refusal("prepare counts.tif --panels panels.gpkg -o new.tif", "saturated in the band nir");
  write_text("readings.csv", "band,reading,reflectance\nred,19000,80\nnir,19000,80\n");
  expect_refusal("prepare counts.tif --panels readings.csv -o new.tif", "as a fraction");
}

TEST_F(Uav, IndicesKeepTheirSignInAPreparedImage) {
  write_raster("in.tif", {grid, 5}, [](int band, int x, int) { return kCanopy.at(x < 40 ? band : 4 - band); });
  prepared_bands("in.tif --bands blue,green,red,rededge,nir --indices NDVI,ndre,gndvi");
  const std::vector<float> green = pixel(10, 10);
  EXPECT_THAT(std::span(green).subspan(5),
              Pointwise(FloatNear(1e-4), std::vector{0.4F / 0.5F, 0.2F / 0.7F, 0.37F / 0.53F}));
  EXPECT_NEAR(pixel(70, 10)[5], -0.02 / 0.08, 1e-4);
}

TEST_F(Uav, AStackOfDatesIsOneSceneWhoseOrderAModelChecks) {
  const auto write_date = [&](const char* path, const char* date, Grid own) {
    write_raster(path, {std::move(own), 2, GDT_Float32, {}, {"red", "nir"}}, [](int band, int x, int y) {
      return 0.1 + (0.3 * noise(band, x / 4, y / 4));
    })->SetMetadataItem("ACQUISITIONDATETIME", date, "IMAGERY");
  };
  write_date("april.tif", "2024-04-10", grid);
  write_date("august.tif", "2024-08-10", utm_grid(30, 30, 0.1));
  EXPECT_EQ(prepared_bands("april.tif --stack august.tif --indices ndvi"), "red, nir, ndvi, red@2, nir@2, ndvi@2");
  EXPECT_EQ(read_all(*open_image("out.tif")).valid_count(), 60U * 60U);

  write_raster("labels.tif", {grid, 1, GDT_Byte}, [](int, int x, int) { return x / 8 % 2; });
  run_json("train out.tif --labels labels.tif --network lite --epochs 1 -o m.safetensors");
  run_json("map april.tif --stack august.tif --model m.safetensors -o map");
  expect_refusal("map april.tif --model m.safetensors -o new", "--stack");
  expect_refusal("map april.tif --stack april.tif --model m.safetensors -o new", "red@2 was taken on day 101");
  write_date("far.tif", "2024-08-10", grid.part({500, 0, 20, 20}));
  expect_refusal("prepare april.tif --stack far.tif -o new.tif", "no observed ground in common");
}

TEST_F(Uav, TheSimulatedMosaicHasSixNamedBands) {
  run_json("simulate --sensor uav --size 128 -o sim");
  EXPECT_THAT(prepared_bands("sim"), HasSubstr("rededge (720 nm), rededge2 (750 nm), nir (840 nm)"));
  EXPECT_TRUE(open_image("out.tif")->info().simulated);
}

}  // namespace
}  // namespace cropmap::testing

#include "tests/support/delivery.h"

namespace cropmap::testing {
namespace {

using nlohmann::json;

class Delivery : public InTemporaryFolder {
 protected:
  static void simulate(const std::string& options) { run_json("simulate -o sim --unpacked --overwrite " + options); }
  static json prepare(const std::string& options = "") {
    return run_json("prepare sim --dem sim/dem.tif -o out.tif --overwrite " + options);
  }

  /// The root mean square difference from the true image.
  static double error_of_output() {
    const SourcePtr out = open_image("out.tif");
    const Block found = read_all(*out);
    const Block truth = lined_up("sim/truth.tif", *out);
    double squares = 0;
    for (std::size_t i = 0; i < found.values.size(); ++i) {
      if (found.valid[i % found.valid.size()] != 0) squares += std::pow(found.values[i] - truth.values[i], 2);
    }
    return std::sqrt(squares / 4 / static_cast<double>(found.valid_count()));
  }

  /// Every count becomes 300, at a time and place where the sun stood as it did over a real product.
  static void make_constant(const std::string& satellite, const std::string& time) {
    simulate("--size 64 --no-truth");
    const std::string rpb = read_text(member("sim", "-MSS1.rpb"));
    write_raster(member("sim", "-MSS1.tiff"), {{16, 16, {}, {}, {}}, 4, GDT_UInt16}, [](int, int, int) { return 300; });
    write_text(member("sim", "-MSS1.rpb"), rpb);
    replace_in(member("sim", "-MSS1.rpb"), "latOffset = 37.5", "latOffset = 17.5983");
    replace_in(member("sim", "-MSS1.rpb"), "longOffset = 116.79", "longOffset = -90.9904");
    write_text(
        member("sim", "-MSS1.xml"),
        std::format("<ProductMetaData><SatelliteID>{}</SatelliteID><SensorID>PMS1</SensorID><CenterTime>{}</CenterTime>"
                    "<AbsCeof>0.1,0.2,0.3,0.4</AbsCeof></ProductMetaData>",
                    satellite, time));
  }
  static json prepare_constant(const std::string& options = "") {
    return run_json("prepare sim --sharpen none --height 200 --reflectance toa -o out.tif --overwrite " + options);
  }
  static std::vector<float> middle_pixel() { return open_image("out.tif")->read({9, 9, 1, 1}).values; }
};

TEST_F(Delivery, ComesCloseToTheTrueSurfaceReflectanceAndEachStageHelps) {
  simulate("--size 768 --cloud 0 --shift 1,-1");
  const json report = prepare();
  const double error = error_of_output();
  EXPECT_LT(error, 0.023);
  EXPECT_EQ(report["crs"], "EPSG:32650 (WGS 84 / UTM zone 50N)");
  EXPECT_EQ(report["warnings"], json::array());
  EXPECT_EQ(describe(open_image("out.tif")->info().bands), "blue (492 nm), green (555 nm), red (665 nm), nir (822 nm)");
  EXPECT_EQ(open_image("out.tif")->info().day_of_year, 110);
  for (const char* without : {"--coregister none", "--reflectance toa", "--sharpen classic", "--heights ellipsoid",
                              "--sharpen none --resolution 0.8"}) {
    prepare(without);
    EXPECT_GT(error_of_output(), 1.1 * error) << without;
  }
}

TEST_F(Delivery, CountsBecomeTheReflectanceWorkedOutByHand) {
  make_constant("GF2", "2020-05-11 01:03:20");
  EXPECT_EQ(prepare_constant()["details"]["calibration"]["time"], "2020-05-10T17:03:20Z");
  EXPECT_THAT(middle_pixel(),
              ::testing::Pointwise(::testing::FloatNear(1e-4), std::vector{0.07018F, 0.09485F, 0.10904F, 0.16912F}));
  // pi x 300 x 0.1424 x 1.0099^2 / (1945.29 x cos 13.6 degrees), and so on.
  make_constant("GF1", "2017-05-11 01:03:20");
  prepare_constant();
  EXPECT_THAT(middle_pixel(),
              ::testing::Pointwise(::testing::FloatNear(1.5e-4), std::vector{0.07239F, 0.06278F, 0.07653F, 0.10385F}));
  run_json("prepare sim --sharpen none --height 200 --reflectance dn -o out.tif --overwrite");
  EXPECT_EQ(middle_pixel(), std::vector(4, 300.0F));
  EXPECT_EQ(run_json("info sim --sharpen none")["details"]["atmosphere"]["method"], "dark object");
}

TEST_F(Delivery, GainsComeFromTheOptionThenATableThenTheXmlThenTheNearestYear) {
  const auto first_gain = [](const json& report) { return report["details"]["calibration"]["gains"][0].get<double>(); };
  write_text("mine.csv", "Our gains\n\nSatellite;Camera;Year;Gains\nGF-2;pms1;2020;0.5 0.5 0.5 0.5\n");
  make_constant("GF2", "2020-05-11 01:03:20");
  EXPECT_EQ(first_gain(prepare_constant()), 0.1378);
  EXPECT_EQ(first_gain(prepare_constant("--calibration mine.csv")), 0.5);
  EXPECT_EQ(first_gain(prepare_constant("--calibration mine.csv --gains 0.7,0.7,0.7,0.7")), 0.7);

  make_constant("GF2", "2031-05-11 01:03:20");
  json report = prepare_constant();
  EXPECT_EQ(first_gain(report), 0.1);
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("No table has gains for GF2 PMS1 in 2031"));
  replace_in(member("sim", "-MSS1.xml"), "0.1,0.2,0.3,0.4", "");
  report = prepare_constant();
  EXPECT_EQ(report["details"]["calibration"]["gains_year"], 2024);
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("those of 2024"));

  make_constant("GF9", "2020-05-11 01:03:20");
  expect_refusal("prepare sim --sharpen none -o new.tif", "--calibration");
}

TEST_F(Delivery, AShiftOfTheBandsIsFoundWithinAFifthOfAPanchromaticPixel) {
  for (const Point shift : {Point{0, 0}, Point{0.375, -0.1}, Point{-1.5, 2.3}, Point{3, -3}}) {
    simulate(std::format("--size 768 --no-truth --shift={},{}", shift.x, shift.y));
    const json found = run_json("info sim --dem sim/dem.tif")["details"]["registration"];
    EXPECT_LT(length(Point{found["shift_pan_pixels"][0], found["shift_pan_pixels"][1]} - (shift * 4)), 0.1) << found;
    EXPECT_LT(found["residual_pan_pixels"], 0.2);
  }
}

TEST_F(Delivery, AShiftThatVariesAcrossTheSceneCostsNothing) {
  simulate("--size 1280 --cloud 0 --shift 0,0");
  prepare("--aot 0.3");
  const double aligned = error_of_output();
  simulate("--size 1280 --cloud 0 --shift 1,0 --shift-swing 0.7");
  prepare("--aot 0.3");
  EXPECT_LT(error_of_output(), 1.03 * aligned);
}

TEST_F(Delivery, WithoutTextureNoShiftIsApplied) {
  const auto calm = [](int band, int x, int y) { return 200 + (3 * noise(band, x, y)); };
  write_raster("ms.tif", {utm_grid(128, 128, 4), 4, GDT_UInt16}, calm);
  write_raster("pan.tif", {utm_grid(512, 512, 1), 1, GDT_UInt16}, calm);
  const json report = run_json("prepare ms.tif --pan pan.tif -o out.tif");
  EXPECT_EQ(report["details"]["registration"]["applied"], false);
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("no shift is applied"));
}

TEST_F(Delivery, HazeIsMeasuredUpToADepthOfOneAndAssumedWithoutADarkTarget) {
  for (const double depth : {0.05, 0.5, 1.0}) {
    simulate(std::format("--size 1024 --no-truth --aot {}", depth));
    EXPECT_NEAR(run_json("info sim --dem sim/dem.tif")["details"]["atmosphere"]["aot"], depth, 0.12);
  }
  simulate("--size 512 --no-truth --aot 0.5 --bare");
  const json report = run_json("info sim --dem sim/dem.tif");
  EXPECT_EQ(report["details"]["atmosphere"]["aot"], 0.2);
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("no dark vegetation or water"));
}

TEST_F(Delivery, CloudsAndTheirShadowsAreUnobservedButRoofsAndGreenhousesStay) {
  simulate("--size 1536 --cloud 0");
  EXPECT_EQ(prepare()["details"]["clouds"]["unobserved_percent"], 0);

  simulate("--size 1536 --cloud 15");
  prepare("--clouds keep");
  const Block everything = read_all(*open_image("out.tif"));
  const double depth = prepare()["details"]["atmosphere"]["aot"];
  EXPECT_NEAR(depth, 0.3, 0.12);
  const SourcePtr out = open_image("out.tif");
  const Block kept = read_all(*out);
  const Block marks = lined_up("sim/clouds.tif", *out);
  std::array<double, 3> seen{};
  std::array<double, 3> all{};
  for (std::size_t i = 0; i < marks.values.size(); ++i) {
    seen.at(static_cast<std::size_t>(marks.values[i])) += kept.valid[i];
    all.at(static_cast<std::size_t>(marks.values[i])) += everything.valid[i];
  }
  EXPECT_GT(seen[0] / all[0], 0.6);
  EXPECT_LT(seen[1] / all[1], 0.03);
  EXPECT_LT(seen[2] / all[2], 0.15);
  expect_refusal("prepare sim --max-cloud 5 -o new.tif", "over the --max-cloud of 5%");
  run_json("simulate -o overcast --size 512 --cloud 100 --unpacked --no-truth");
  expect_refusal("prepare overcast -o new.tif", "all hidden by cloud");
}

TEST_F(Delivery, TheWholeSceneAClipOfItAndItsPreparedImageGetTheSameClasses) {
  simulate("--size 640");
  run_json("train sim --dem sim/dem.tif --labels sim/labels.tif --network lite --epochs 1 --tile 128 -o m.safetensors");
  prepare();
  write_features("farm.gpkg", open_image("out.tif")->grid(), {{"POLYGON((301 203,560 330,390 590,301 203))", ""}},
                 4326);
  const json whole = run_json("map sim --dem sim/dem.tif --model m.safetensors -o whole");
  run_json("map out.tif --model m.safetensors -o prepared --threads 1");
  EXPECT_TRUE(read_band("whole/classes.tif") == read_band("prepared/classes.tif"));
  EXPECT_TRUE(read_band("whole/confidence.tif") == read_band("prepared/confidence.tif"));

  const json part = run_json("map sim --dem sim/dem.tif --model m.safetensors --clip farm.gpkg -o part");
  EXPECT_LT(2 * part["tiles_predicted"].get<int>(), whole["tiles_predicted"]);
  for (const char* file : {"/classes.tif", "/confidence.tif"}) {
    const SourcePtr clipped = open_image(std::string("part") + file);
    const Block found = read_all(*clipped);
    Block expected = lined_up(std::string("whole") + file, *clipped);
    expected.restrict_to(found);
    expected.clear_invalid();
    EXPECT_GT(found.valid_count(), 15000U);
    EXPECT_TRUE(found.values == expected.values);
  }
}

TEST_F(Delivery, AModelGetsTheValuesResolutionAndIndicesItWasTrainedOn) {
  simulate("--size 512");
  run_json(
      "train sim --dem sim/dem.tif --reflectance toa --resolution 1.6 --indices ndvi --sharpen classic --labels "
      "sim/labels.tif "
      "--network lite --epochs 1 -o m.safetensors");
  const json plan = run_json("info sim --dem sim/dem.tif --model m.safetensors")["mapping"];
  EXPECT_EQ(plan["steps"], run_json("info m.safetensors")["preparation"]);
  EXPECT_THAT(plan["bands"].dump(), HasSubstr("ndvi"));
  expect_refusal("map sim --dem sim/dem.tif --reflectance surface --model m.safetensors -o out", "kind of values");
}

TEST_F(Delivery, QualityIsReportedOnRequest) {
  simulate("--size 1024 --cloud 0 --no-truth --shift 1,1");
  const json good = run_json("info sim --dem sim/dem.tif --quality")["details"]["quality"];
  const json bad = run_json("info sim --dem sim/dem.tif --quality --coregister none")["details"]["quality"];
  EXPECT_LT(good["ergas"], bad["ergas"]);
  EXPECT_LT(good["sam_degrees"], bad["sam_degrees"]);
  EXPECT_GT(good["q2n"], bad["q2n"]);
  EXPECT_GT(good["hqnr"], bad["hqnr"]);
}

}  // namespace
}  // namespace cropmap::testing

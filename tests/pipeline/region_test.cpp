#include "tests/support/region.h"

#include <gdal_utils.h>

#include <set>

#include "io/crs.h"

namespace cropmap::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Each;

constexpr Window kWest{0, 0, 150, 160};
constexpr Window kEast{90, 10, 140, 170};
constexpr Window kBoth{0, 0, 230, 180};
/// A pixel of 10 m near the central meridian, where UTM's scale is 0.9996.
constexpr double kPixelHectares = 0.01 / (0.9996 * 0.9996);

bool everywhere(int /*x*/, int /*y*/) { return true; }
bool nowhere(int /*x*/, int /*y*/) { return false; }

class Regional : public InBatchFolder {
 protected:
  static void write_pair() {
    write_scene("in/a.tif", {kWest});
    write_scene("in/b.tif", {kEast});
  }

  static std::multiset<std::pair<double, double>> sizes_of_fields(const std::string& path) {
    std::multiset<std::pair<double, double>> sizes;
    for (const ReadFeature& field : read_features(path))
      sizes.emplace(field.number("class_value"), field.number("pixels"));
    return sizes;
  }
};

TEST_F(Regional, TwoScenesGiveTheMapOfTheirUnionWithWholeFields) {
  write_pair();
  const nlohmann::json report = batch("--min-area 0");
  const std::vector<double> truth = true_classes(kBoth, {kWest, kEast});
  EXPECT_EQ(report["cells_written"], 4);
  for (const char* file : {"out/classes.tif", "out/classes.vrt"}) EXPECT_EQ(read_land(file, kBoth), truth);
  const std::vector<ReadFeature> areas = read_features("out/areas.csv");
  const auto crop = static_cast<double>(std::ranges::count(truth, 7));
  EXPECT_EQ(areas[1].number("pixels"), crop);
  EXPECT_NEAR(areas[1].number("area_ha"), crop * kPixelHectares, 1e-3);

  run_json("vectorize out/classes.vrt -o whole.gpkg");
  EXPECT_EQ(sizes_of_fields("out/fields.gpkg"), sizes_of_fields("whole.gpkg"));
  const std::vector<ReadFeature> fields = read_features("out/fields.gpkg");
  expect_valid_coverage(fields);
  std::set<std::string> ids;
  for (const ReadFeature& field : fields) ids.insert(field.fields.at("field_id"));
  EXPECT_EQ(ids.size(), fields.size());

  EXPECT_THAT(read_land("out/source.vrt", {0, 0, 90, 160}), Each(1));
  EXPECT_THAT(read_land("out/source.vrt", {150, 10, 80, 170}), Each(2));
  EXPECT_THAT(read_land("out/source.vrt", {0, 160, 90, 20}), Each(65535));
  EXPECT_EQ(scene_in(report, "b")["scene"], read_features("out/scenes.csv")[1].fields.at("scene"));
}

TEST_F(Regional, OneSceneGivesTheSameAsMap) {
  write_scene("in/a.tif", {kWest, [](int x, int y) { return patchwork(x, y) != (noise(5, x, y) < 0.03); }});
  const std::string id = scene_in(batch(), "a")["scene"];
  run_json("map in/a.tif --model m.safetensors -o alone");
  for (const char* file : {"/classes.tif", "/confidence.tif"}) {
    EXPECT_EQ(read_band(std::string("out") + file), read_band(std::string("alone") + file));
    EXPECT_EQ(read_band("out/scenes/" + id + file), read_band(std::string("alone") + file));
  }
  EXPECT_NE(read_band("out/classes.tif"), read_band("out/scenes/" + id + "/unsieved.tif"));
  EXPECT_EQ(sizes_of_fields("out/fields.gpkg"), sizes_of_fields("alone/fields.gpkg"));
}

TEST_F(Regional, ShiftsAreMeasuredAndRemoved) {
  write_scene("in/a.tif", {kWest});
  write_scene("in/b.tif", {kEast, patchwork, {4, -2.8}});
  batch("--min-area 0");
  const ReadFeature moved = read_features("out/scenes.csv")[1];
  EXPECT_NEAR(moved.number("shift_east_m"), -40, 0.1);
  EXPECT_NEAR(moved.number("shift_north_m"), -30, 0.1);
  EXPECT_EQ(read_land("out/classes.vrt", kBoth), true_classes(kBoth, {kWest, kEast}));
  batch("--min-area 0 --align none");
  EXPECT_NE(read_land("out/classes.vrt", kBoth), true_classes(kBoth, {kWest, kEast}));
}

TEST_F(Regional, NoShiftIsMadeUpFromARepeatingPatternStripesOrOtherGround) {
  const Land chequers = [](int x, int y) { return ((x / 4) + (y / 4)) % 2 == 0; };
  const Land stripes = [](int x, int y) { return noise(1, (x + y) / 6, 0) > 0.5; };
  const Land elsewhere = [](int x, int y) { return patchwork(x + 500, y + 301); };
  for (const auto& [first, second] :
       {std::pair(chequers, chequers), {stripes, stripes}, {patchwork, elsewhere}, {everywhere, everywhere}}) {
    fs::remove_all("out");
    write_scene("in/a.tif", {kWest, first});
    write_scene("in/b.tif", {kEast, second});
    batch();
    for (const ReadFeature& scene : read_features("out/scenes.csv"))
      EXPECT_EQ(std::hypot(scene.number("shift_east_m"), scene.number("shift_north_m")), 0);
  }
}

TEST_F(Regional, AClearViewBeatsACloudAndThenConfidenceOrDateDecides) {
  constexpr Window kCloud{100, 40, 20, 20};
  constexpr Window kClear{100, 100, 40, 40};
  write_scene("in/a.tif", {kWest, everywhere, {}, "2021-04-01", [&](int x, int y) {
                             return !kCloud.intersection({x, y, 1, 1}).empty();
                           }});
  write_scene("in/b.tif", {kEast, nowhere, {}, "2021-05-01", nullptr, 300});
  for (const auto& [preference, value] : {std::pair("confidence", 7), {"newest", 0}, {"oldest", 7}}) {
    batch(std::format("--prefer {}", preference));
    EXPECT_THAT(read_land("out/classes.vrt", kClear), Each(value)) << preference;
    EXPECT_THAT(read_land("out/source.vrt", kClear), Each(value == 7 ? 1 : 2));
    EXPECT_THAT(read_land("out/classes.vrt", kCloud), Each(0));
  }
}

TEST_F(Regional, AnotherGridEqualsGdalsNearestNeighbourAndKeepsTheHectares) {
  write_scene("in/a.tif", {kWest});
  const nlohmann::json first = batch("--min-area 0");
  const std::string scene = "out/scenes/" + scene_in(first, "a")["scene"].get<std::string>() + "/classes.tif";
  for (const char* grid :
       {"--crs EPSG:32633", "--crs EPSG:4326", "--crs EPSG:3035 --resolution 4", "--resolution 23"}) {
    SCOPED_TRACE(grid);
    const nlohmann::json report = batch(std::format("--min-area 0 {}", grid));
    EXPECT_EQ(report["counts"]["unchanged"], 1);
    EXPECT_NEAR(report["areas"][1]["area_ha"].get<double>() / first["areas"][1]["area_ha"].get<double>(), 1, 0.02);

    const io::Dataset warped(
        io::driver("MEM").CreateCopy("", open_with_gdal("out/classes.tif").get(), 0, nullptr, nullptr, nullptr));
    warped->GetRasterBand(1)->Fill(255);
    const io::Dataset source = open_with_gdal(scene);
    GDALDatasetH handle = source.get();
    CPLStringList words(std::vector<std::string>{"-et", "0"});
    GDALWarpAppOptions* exact = GDALWarpAppOptionsNew(words.List(), nullptr);
    GDALWarp(nullptr, warped.get(), 1, &handle, exact, nullptr);
    GDALWarpAppOptionsFree(exact);
    const std::vector<double> expected =
        read_band(*warped->GetRasterBand(1), {0, 0, warped->GetRasterXSize(), warped->GetRasterYSize()});
    const std::vector<double> own = read_band("out/classes.tif");
    EXPECT_LT(std::inner_product(own.begin(), own.end(), expected.begin(), 0, std::plus{}, std::not_equal_to{}),
              own.size() / 500);
  }
}

TEST_F(Regional, ZonesGetTheirObservedShareAndAClipCutsTheMap) {
  write_pair();
  write_features("zones.gpkg", land_grid(),
                 {{box_wkt({50, 50, 120, 60}), "seen"},
                  {box_wkt({-30, 0, 120, 100}), "partly"},
                  {box_wkt({9000, 0, 10, 10}), "far"}},
                 4326);
  batch("--min-area 0 --zones zones.gpkg --zone-field crop");
  const std::vector<ReadFeature> zones = read_features("out/zones.csv");
  EXPECT_EQ(zones[0].number("observed_fraction"), 1);
  EXPECT_NEAR(zones[0].number("crop_ha"),
              static_cast<double>(std::ranges::count(true_classes({50, 50, 120, 60}, {kBoth}), 7)) * kPixelHectares,
              0.01);
  EXPECT_NEAR(zones[1].number("observed_fraction"), 0.75, 1e-3);
  EXPECT_EQ(zones[2].number("observed_fraction"), 0);
  EXPECT_EQ(read_features("out/zones.gpkg").size(), 3);

  constexpr Window kClip{60, 30, 130, 100};
  write_scene("in/outside.tif", {{3000, 0, 64, 64}});
  write_features("clip.gpkg", land_grid(), {{box_wkt(kClip), ""}});
  EXPECT_EQ(scene_in(batch("--min-area 0 --clip clip.gpkg"), "outside")["status"], "skipped");
  EXPECT_EQ(read_band("out/classes.tif"), true_classes(kClip, {kClip}));
  EXPECT_FALSE(fs::is_symlink("out/zones.csv"));
}

TEST_F(Regional, ANewSceneRewritesOnlyItsCellsAndGivesWhatOneRunWould) {
  write_features("zones.gpkg", land_grid(), {{box_wkt({-10, -10, 50'000, 300}), "all"}});
  for (int far = 1; far <= 12; ++far)
    write_scene(std::format("in/a{:02}.tif", far), {{(far * 4096) + 2000, 90, 64, 64}});
  write_scene("in/b.tif", {{0, 0, 100, 160}});
  EXPECT_EQ(batch("--zones zones.gpkg")["cells_written"], 16);
  const std::string untouched = read_features("out/fields.gpkg").back().shape->exportToWkt();
  write_scene("in/c.tif", {{100, 300, 100, 100}});
  EXPECT_EQ(batch("--zones zones.gpkg")["cells_written"], 2);
  write_scene("in/d.tif", {{100, 0, 100, 160}});
  batch("--zones zones.gpkg");
  run_json(batch_words("--zones zones.gpkg", "at_once"));
  EXPECT_EQ(contents_of_region("out"), contents_of_region("at_once"));
  EXPECT_EQ(read_text("out/zones.csv"), read_text("at_once/zones.csv"));
  // The file was mended, not written anew: what was added comes last.
  EXPECT_EQ(read_features("at_once/fields.gpkg").back().shape->exportToWkt(), untouched);
  EXPECT_NE(read_features("out/fields.gpkg").back().shape->exportToWkt(), untouched);
}

TEST_F(Regional, AStraySceneMakesItCellsOnlyWithTrueHectares) {
  write_pair();
  const double before = batch()["totals"]["mapped_ha"];
  Grid stray = utm_grid(100, 100);
  stray.crs = io::crs_from_epsg(32637);
  stray.transform.terms[3] = 4'600'000;
  write_raster("in/stray.tif", {stray, 4, GDT_UInt16, 0, four_bands()}, crop_where(everywhere));
  const nlohmann::json report = batch("--settle 0");
  EXPECT_NEAR(report["totals"]["mapped_ha"].get<double>() - before, 10'000 * kPixelHectares, 0.3);
  EXPECT_FALSE(fs::exists("out/classes.tif"));
  const io::Dataset region = open_with_gdal("out/classes.vrt");
  EXPECT_GT(region->GetRasterXSize(), 200'000);
  ASSERT_GT(region->GetRasterBand(1)->GetOverviewCount(), 0);
  GDALRasterBand& overview = *region->GetRasterBand(1)->GetOverview(0);
  EXPECT_THAT(read_band(overview, {overview.GetXSize() - 2, overview.GetYSize() - 2, 2, 2}), ::testing::Contains(7));

  stray.crs = io::crs_from_epsg(32646);
  stray.transform.terms[3] = 100'000;
  write_raster("in/too_far.tif", {stray, 4, GDT_UInt16, 0, four_bands()}, crop_where(everywhere));
  for (int run = 0; run < 2; ++run)
    EXPECT_THAT(scene_in(batch("--settle 0", 3), "too_far")["reason"], HasSubstr("too far"));
}

TEST_F(Regional, TwoCropYearsNeverMixUnlessTheDatesSaySo) {
  write_scene("in/a.tif", {kWest, patchwork, {}, "2021-04-20"});
  batch();
  write_scene("in/2022-04-18/b.tif", {kEast});
  write_scene("in/c.tif", {kBoth, patchwork, {}, "2022-05-01"});
  const std::string before = read_text("out/areas.csv");
  const nlohmann::json report = batch();
  EXPECT_EQ(report["counts"]["skipped"], 2);
  EXPECT_THAT(report["warnings"][0], HasSubstr("--dates"));
  EXPECT_EQ(read_text("out/areas.csv"), before);

  EXPECT_EQ(scene_in(batch("--dates 2022-03-01/2022-04-30 --min-area 0"), "a")["status"], "skipped");
  EXPECT_EQ(read_band("out/classes.tif"), true_classes(kEast, {kEast}));
  EXPECT_EQ(batch("--dates 2023-03-01/2023-04-30", 3)["region"], "held back");
}

TEST_F(Regional, AnOpenMapStaysReadableWhileTheNextIsPublished) {
  write_scene("in/a.tif", {kWest});
  batch("--min-area 0");
  io::Dataset shown = open_with_gdal("out/classes.vrt");
  write_text("out/confidence.tif.aux.xml", "<PAMDataset/>");
  for (const Window& window : {kEast, kBoth}) {
    write_scene(std::format("in/b{}.tif", window.x), {window});
    batch("--min-area 0");
  }
  EXPECT_EQ(read_band(*shown->GetRasterBand(1), kWest), true_classes(kWest, {kWest}));
  EXPECT_FALSE(fs::exists("out/confidence.tif.aux.xml"));
  EXPECT_EQ(fs::status("out/classes.vrt").permissions() & fs::perms::owner_write, fs::perms::none);

  // Only root can still save the old VRT over the new one, and the next run mends that.
  shown->GetRasterBand(1)->SetMetadataItem("STATISTICS_MINIMUM", "0");
  shown.reset();
  batch("--min-area 0");
  EXPECT_EQ(read_band("out/classes.vrt"), true_classes(kBoth, {kBoth}));
}

TEST_F(Regional, AFolderThatWasMovedOrCopiedWithoutItsLinksCarriesOn) {
  write_scene("in/a.tif", {kWest});
  run_json(batch_words("", "first"));
  fs::rename("first", "moved");
  EXPECT_EQ(run_json(batch_words("", "moved"))["region"], "unchanged");
  fs::copy("moved", "out", fs::copy_options::recursive);
  write_scene("in/b.tif", {kEast});
  EXPECT_EQ(batch()["counts"]["unchanged"], 1);
  run_json(batch_words("", "moved"));
  EXPECT_EQ(contents_of_region("out"), contents_of_region("moved"));
}

}  // namespace
}  // namespace cropmap::testing

#include "io/scene_finder.h"

#include "io/dataset_files.h"
#include "io/scene_survey.h"
#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::UnorderedElementsAre;

class SceneFinder : public InTemporaryFolder {
 protected:
  /// Each scene's name, and how many files it has.
  static std::vector<std::string> scenes_among(const std::vector<std::string>& paths, bool colour_wanted = false) {
    for (const std::string& path : paths) {
      fs::create_directories(fs::absolute(path).parent_path());
      write_text(path, "x");
    }
    io::FolderIndex index;
    std::vector<std::string> names;
    for (const io::FoundScene& scene :
         io::find_scenes(index.files_below(fs::current_path(), [](const fs::path&) { return false; }), index,
                         colour_wanted)
             .scenes)
      names.push_back(std::format("{} {}", scene.name, scene.files.size()));
    return names;
  }
};

TEST_F(SceneFinder, ADeliveryIsOneSceneWithoutItsPreviews) {
  const std::string stem = "a/GF2_PMS1_E1_N2_20210420_L1A1";
  EXPECT_THAT(scenes_among({stem + "-MSS1.tiff", stem + "-MSS1.xml", stem + "-MSS1.rpb", stem + "-MSS1.jpg",
                            stem + "-MSS1_thumb.jpg", stem + "-PAN1.tiff", stem + "-PAN1.xml", stem + "-PAN1.rpb",
                            "b.TAR.GZ", "c.tar.gz.part", ".hidden/d.tif", "readme.txt"}),
              UnorderedElementsAre("GF2_PMS1_E1_N2_20210420_L1A1 6", "b 1"));
}

TEST_F(SceneFinder, EachPhotogrammetryProjectIsOneScene) {
  EXPECT_THAT(
      scenes_among({"odm/odm_orthophoto/odm_orthophoto.tif", "odm/odm_orthophoto/odm_orthophoto.original.tif",
                    "odm/odm_dem/dsm.tif", "odm/images/IMG_0001_1.tif", "pix/4_index/reflectance/f_reflectance_red.tif",
                    "pix/4_index/reflectance/f_reflectance_nir.tif", "pix/4_index/reflectance/f_reflectance_green.tif",
                    "pix/4_index/reflectance/tiles/f_1_1.tif", "pix/3_dsm_ortho/2_mosaic/f_transparent_mosaic_red.tif",
                    "terra/map/result.tif", "terra/map/result_Red.tif", "terra/map/result_NIR.tif",
                    "terra/map/result_Green.tif", "terra/map/dsm.tif", "terra/map/index_map/NDVI.tif"}),
      UnorderedElementsAre("odm 1", "pix 3", "terra 3"));
}

TEST_F(SceneFinder, ByProductsAreNoScenesButAColourMosaicIsForAColourModel) {
  EXPECT_THAT(scenes_among({"flight_a.tif", "flight_b.tif", "flight_b.tfw", "flight_b.tif.ovr", "flight_DSM.tif",
                            "flight_preview.tif", "flight_rgb.tif", "photo.jpg"}),
              UnorderedElementsAre("flight_a 1", "flight_b 2"));
  EXPECT_THAT(scenes_among({}, true), UnorderedElementsAre("flight_a 1", "flight_b 2", "flight_rgb 1"));
}

TEST_F(SceneFinder, LinksAreFollowedButNotInACircle) {
  fs::create_directories("in/deep");
  fs::create_directory_symlink("..", "in/deep/up");
  EXPECT_THAT(scenes_among({"in/deep/a.tif"}), UnorderedElementsAre("a 1"));
}

TEST_F(SceneFinder, StatisticsThatAViewerAddsAreNoPartOfADataset) {
  write_raster("a.tif", {utm_grid(8, 8)}, [](int, int x, int) { return x; });
  const auto count = [] {
    io::FolderIndex index;
    return io::dataset_files({io::full_path("a.tif")}, index).size();
  };
  open_with_gdal("a.tif")->GetRasterBand(1)->ComputeStatistics(0, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  ASSERT_TRUE(fs::exists("a.tif.aux.xml"));
  EXPECT_EQ(count(), 1);
  open_with_gdal("a.tif")->GetRasterBand(1)->SetNoDataValue(3);
  EXPECT_EQ(count(), 2);
}

TEST(SceneSurvey, FindsDatesInNames) {
  EXPECT_EQ(io::date_in("GF2_PMS1_E116.8_N37.5_20210420_L1A0020200101"), "2021-04-20");
  EXPECT_EQ(io::date_in("2020-01-01/flight 2021_05_03"), "2021-05-03");
  EXPECT_EQ(io::date_in("tile_20211340"), "");
}

}  // namespace
}  // namespace cropmap::testing

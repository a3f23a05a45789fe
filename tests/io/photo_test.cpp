#include "io/photo.h"

#include <opencv2/imgproc.hpp>
#include <random>

#include "core/error.h"
#include "io/exif.h"
#include "tests/support/files.h"
#include "tests/support/photos.h"

namespace cropmap::testing {
namespace {

using Photos = InTemporaryFolder;
using namespace std::string_literals;

cv::Mat pixels_of(const std::string& path, int side = 4096) {
  const Picture picture = io::read_photo(path, io::Fit::within, side).within(side);
  return cv::Mat(picture.values, true).reshape(3, picture.height);
}

double mean_error(const cv::Mat& found, const cv::Mat& expected) {
  return found.size() == expected.size()
             ? cv::norm(found, expected, cv::NORM_L1) / static_cast<double>(3 * found.total())
             : 255;
}

std::string reason_for(const std::string& path) {
  try {
    io::read_photo(path, io::Fit::squared, 64);
  } catch (const InputError& failure) {
    return failure.what();
  }
  return "";
}

TEST_F(Photos, AreTurnedAsEachOrientationTagSays) {
  const cv::Mat3b upright = blotches(1, {96, 64});
  for (int orientation = 1; orientation <= 8; ++orientation) {
    // By the standard's table of which sides the first stored row and the first stored column are.
    cv::Mat3b stored(orientation > 4 ? cv::Size(64, 96) : cv::Size(96, 64));
    stored.forEach([&](cv::Vec3b& pixel, const int* at) {
      const int row = at[0];
      const int column = at[1];
      const std::array<cv::Point, 8> shown{{{column, row},
                                            {95 - column, row},
                                            {95 - column, 63 - row},
                                            {column, 63 - row},
                                            {row, column},
                                            {95 - row, column},
                                            {95 - row, 63 - column},
                                            {row, 63 - column}}};
      pixel = upright(shown.at(orientation - 1));
    });
    write_photo("a.jpg", stored, {std::format("EXIF_Orientation={}", orientation)}, {"QUALITY=100"});
    EXPECT_LT(mean_error(pixels_of("a.jpg"), upright), 5) << orientation;
    EXPECT_EQ(io::photo_extent("a.jpg"), (Window{0, 0, 96, 64}));
  }
}

TEST_F(Photos, HaveTheirOrientationReadInEveryContainer) {
  const std::string tags = "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s;
  for (const std::string& file : {tags, "\x89PNG\r\n\x1a\n\0\0\0\x01tEXtx....\0\0\0\x1a"s + "eXIf" + tags,
                                  "RIFF....WEBPVP8X\x01\0\0\0x.EXIF\x1a\0\0\0"s + tags}) {
    write_text("a", file);
    EXPECT_EQ(io::read_exif("a").orientation, 6) << file;
  }
}

TEST_F(Photos, GiveTheirPositionUnlessTheCameraHadNoFix) {
  const auto position = [](const char* latitude, const char* longitude) {
    write_photo("a.jpg", blotches(1, {64, 64}),
                {"EXIF_GPSLatitudeRef=S", "EXIF_GPSLatitude="s + latitude, "EXIF_GPSLongitudeRef=E",
                 "EXIF_GPSLongitude="s + longitude});
    return io::read_photo("a.jpg", io::Fit::squared, 64).position;
  };
  const Point place = position("(37) (30) (18)", "(116.8125) (0) (0)").value_or(Point{});
  EXPECT_NEAR(place.y, -37.505, 1e-9);
  EXPECT_NEAR(place.x, 116.8125, 2e-6);
  EXPECT_FALSE(position("(0) (0) (0)", "(0) (0) (0)"));
  EXPECT_FALSE(position("(95) (0) (0)", "(10) (0) (0)"));
}

TEST_F(Photos, LookTheSameHoweverTheyAreStored) {
  const cv::Mat3b colours = blotches(2, {96, 64});
  for (const char* name : {"a.png", "a.tif", "a.bmp"}) {
    write_photo(name, colours);
    EXPECT_EQ(mean_error(pixels_of(name), colours), 0) << name;
  }
  cv::Mat deep;
  colours.convertTo(deep, CV_16U, 257);
  write_photo("deep.png", deep);
  EXPECT_EQ(mean_error(pixels_of("deep.png"), colours), 0);

  cv::Mat grey;
  cv::Mat expected;
  cv::cvtColor(colours, grey, cv::COLOR_RGB2GRAY);
  cv::cvtColor(grey, expected, cv::COLOR_GRAY2RGB);
  write_photo("grey.png", grey);
  EXPECT_EQ(mean_error(pixels_of("grey.png"), expected), 0);

  write_photo("alpha.png", cv::Mat4b(8, 8, {0, 100, 255, 51}));
  EXPECT_EQ(pixels_of("alpha.png").at<cv::Vec3b>(0), cv::Vec3b(204, 224, 255));
  write_photo("inks.tif", cv::Mat4b(8, 8, {255, 0, 51, 0}), {}, {"PHOTOMETRIC=CMYK"});
  EXPECT_EQ(pixels_of("inks.tif").at<cv::Vec3b>(0), cv::Vec3b(0, 255, 204));
  // Adobe stores a JPEG's inks inverted.
  write_photo("inks.jpg", cv::Mat4b(8, 8, {0, 255, 204, 255}));
  EXPECT_LT(mean_error(pixels_of("inks.jpg"), cv::Mat3b(8, 8, {0, 255, 204})), 1);
}

TEST_F(Photos, AreDecodedNoLargerThanNeeded) {
  const cv::Mat3b large = blotches(3, {2403, 1801});
  cv::Mat expected;
  cv::resize(large, expected, {200, 150}, 0, 0, cv::INTER_AREA);
  for (const char* name : {"a.jpg", "a.png"}) {
    write_photo(name, large);
    EXPECT_LT(io::read_photo(name, io::Fit::within, 200).picture.width, 500) << name;
    EXPECT_LT(mean_error(pixels_of(name, 200), expected), 2.5) << name;
  }
}

TEST_F(Photos, ThatCannotBeReadSayWhy) {
  for (const std::string name : {"a.jpg", "a.png", "a.tif"}) {
    write_photo(name, blotches(4, {600, 600}));
    write_text(name, read_text(name).substr(0, std::filesystem::file_size(name) / 2));
    EXPECT_THAT(reason_for(name), HasSubstr("truncated or damaged")) << name;
  }
  write_text("a.heic", "\0\0\0\x18"s + "ftypheic");
  EXPECT_THAT(reason_for("a.heic"), HasSubstr("format is not supported"));
  write_text("empty.jpg", "");
  EXPECT_THAT(reason_for("empty.jpg"), HasSubstr("empty"));
  io::Dataset(
      io::driver("GTiff").Create("huge.tif", 20000, 20000, 3, GDT_Byte, io::creation_options({"SPARSE_OK=YES"})))
      .reset();
  EXPECT_THAT(reason_for("huge.tif"), HasSubstr("20000 x 20000 pixels, and the limit is 250 million"));
  write_raster("bands.tif", {.grid = utm_grid(8, 8), .bands = 5}, [](int, int, int) { return 1; });
  EXPECT_THAT(reason_for("bands.tif"), HasSubstr("no ordinary photo"));
}

TEST_F(Photos, WithDamagedTagsGiveOnlyPossibleValues) {
  write_photo("a.jpg", blotches(1, {640, 640}),
              {"EXIF_Orientation=6", "EXIF_GPSLatitudeRef=N", "EXIF_GPSLatitude=(37) (30) (0)",
               "EXIF_GPSLongitudeRef=W", "EXIF_GPSLongitude=(100) (0) (0)"});
  const std::string sound = read_text("a.jpg");
  write_text("b.jpg", std::string(sound).replace(sound.find("Exif") + 10, 4, "\x7f\x7f\x7f\x7f"));
  EXPECT_EQ(reason_for("b.jpg"), "");
  std::mt19937 random(sound.size());
  for (int trial = 0; trial < 500; ++trial) {
    std::string bytes = sound;
    for (int change = 0; change < 4; ++change) bytes[random() % 200] = static_cast<char>(random());
    write_text("b.jpg", bytes);
    const io::Exif exif = io::read_exif("b.jpg");
    const Point place = exif.position.value_or(Point{});
    ASSERT_TRUE(exif.orientation >= 1 && exif.orientation <= 8 && std::abs(place.x) <= 180 && std::abs(place.y) <= 90);
  }
}

}  // namespace
}  // namespace cropmap::testing

#include "tests/support/photos.h"

#include <opencv2/imgproc.hpp>

#include "tests/support/files.h"

namespace cropmap::testing {

cv::Mat3b blotches(int seed, cv::Size size, const cv::Scalar& colour) {
  cv::RNG random(1000 + seed);
  cv::Mat3b pixels(size, cv::Vec3b(cv::Vec3d(colour[0], colour[1], colour[2])));
  for (int blotch = 0; blotch < 200; ++blotch) {
    const cv::Point centre{random.uniform(0, size.width), random.uniform(0, size.height)};
    const cv::Size radii{random.uniform(2, size.width / 12), random.uniform(2, size.width / 12)};
    const cv::Scalar tint{random.gaussian(4 + (seed % 9)), random.gaussian(8), random.gaussian(4 + (seed % 7))};
    cv::ellipse(pixels, centre, radii, random.uniform(0, 180), 0, 360, (colour * random.uniform(0.5, 1.4)) + tint,
                cv::FILLED, cv::LINE_AA);
  }
  return pixels;
}

void write_photo(const std::string& path, const cv::Mat& pixels, const std::vector<std::string>& tags,
                 const std::vector<std::string>& options) {
  const std::map<std::string, const char*> formats{
      {".jpg", "JPEG"}, {".png", "PNG"}, {".tif", "GTiff"}, {".webp", "WEBP"}, {".bmp", "BMP"}};
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
  const GDALDataType type = pixels.depth() == CV_16U ? GDT_UInt16 : GDT_Byte;
  const int bands = pixels.channels();
  const io::Dataset held(io::driver("MEM").Create("", pixels.cols, pixels.rows, bands, type, nullptr));
  const auto spacing = [](std::size_t bytes) { return static_cast<GSpacing>(bytes); };
  ASSERT_EQ(held->RasterIO(GF_Write, 0, 0, pixels.cols, pixels.rows, pixels.data, pixels.cols, pixels.rows, type, bands,
                           nullptr, spacing(pixels.elemSize()), spacing(pixels.step), spacing(pixels.elemSize1())),
            CE_None);
  held->SetMetadata(io::creation_options(tags).List());
  const CPLConfigOptionSetter no_side_file("GDAL_PAM_ENABLED", "NO", false);
  ASSERT_TRUE(
      io::Dataset(io::driver(formats.at(std::filesystem::path(path).extension()))
                      .CreateCopy(path.c_str(), held.get(), 0, io::creation_options(options), nullptr, nullptr)))
      << path;
}

}  // namespace cropmap::testing

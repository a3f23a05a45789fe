#include "postprocess/field_tracer.h"

#include <gdal_alg.h>
#include <ogrsf_frmts.h>

#include "core/legend.h"
#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

using Picture = std::vector<std::vector<std::uint8_t>>;

std::vector<Field> trace(const Picture& picture, std::size_t vertex_limit = postprocess::FieldTracer::kVertexLimit) {
  std::vector<Field> fields;
  postprocess::FieldTracer tracer([&](const Field& field) { fields.push_back(field); }, vertex_limit);
  for (int row = 0; const auto& classes : picture) {
    tracer.add_row(postprocess::find_runs(row, classes, std::vector<std::uint8_t>(classes.size(), 50 + row), {}));
    ++row;
  }
  tracer.finish();
  return fields;
}

OGRPolygon polygon_of(const Field& field) {
  OGRPolygon polygon;
  for (const Ring& corners : field.rings) {
    OGRLinearRing ring;
    for (const Corner& corner : corners) ring.addPoint(corner.x, corner.y);
    ring.closeRings();
    polygon.addRing(&ring);
  }
  return polygon;
}

/// GEOS judges validity, and which polygons hold each pixel's centre.
void expect_exact_cover(const Picture& picture, const std::vector<Field>& fields) {
  Picture redrawn(picture.size(), std::vector(picture[0].size(), kNoClass));
  for (const Field& field : fields) {
    OGRPolygon polygon = polygon_of(field);
    ASSERT_TRUE(polygon.IsValid()) << polygon.exportToWkt();
    ASSERT_EQ(polygon.get_Area(), field.pixels);
    const OGRPreparedGeometryUniquePtr prepared(OGRCreatePreparedGeometry(OGRGeometry::ToHandle(&polygon)));
    for (std::size_t i = 0; i < picture.size() * picture[0].size(); ++i) {
      const std::size_t x = i % picture[0].size();
      const std::size_t y = i / picture[0].size();
      OGRPoint centre(static_cast<double>(x) + 0.5, static_cast<double>(y) + 0.5);
      if (OGRPreparedGeometryContains(prepared.get(), OGRGeometry::ToHandle(&centre)) == 0) continue;
      ASSERT_EQ(std::exchange(redrawn[y][x], field.class_value), kNoClass);
    }
  }
  EXPECT_EQ(redrawn, picture);
}

Picture random_picture(int seed) {
  Picture picture(1 + (seed * 7 % 19), std::vector<std::uint8_t>(1 + (seed * 5 % 23)));
  for (int y = 0; auto& row : picture) {
    for (int x = 0; std::uint8_t& value : row) {
      const double lot = noise(seed, x++, y);
      value = lot > 0.93 ? kNoClass : static_cast<std::uint8_t>(std::max(0.0, (lot - 0.5) * 6));
    }
    ++y;
  }
  return picture;
}

std::int64_t polygons_by_gdal(const Picture& picture) {
  const io::Dataset raster = write_raster(
      "/vsimem/a.tif",
      {utm_grid(static_cast<int>(picture[0].size()), static_cast<int>(picture.size())), 1, GDT_Byte, kNoClass},
      [&](int, int x, int y) { return picture[y][x]; });
  const io::Dataset vector(io::driver("MEM").Create("", 0, 0, 0, GDT_Unknown, nullptr));
  OGRLayer* layer = vector->CreateLayer("polygons");
  GDALRasterBand* band = raster->GetRasterBand(1);
  GDALPolygonize(band, band->GetMaskBand(), OGRLayer::ToHandle(layer), -1, nullptr, nullptr, nullptr);
  return layer->GetFeatureCount();
}

TEST(FieldTracer, ARectangleHasFourCornersAndItsMeanConfidence) {
  const std::vector<Field> fields = trace({{1, 2, 3}, {4, 4, 4}, {4, 4, 4}, {5, 6, 5}});
  const Field& rectangle = *std::ranges::find(fields, 4, &Field::class_value);
  EXPECT_THAT(rectangle.rings[0],
              ::testing::UnorderedElementsAre(Corner{0, 1}, Corner{3, 1}, Corner{3, 3}, Corner{0, 3}));
  EXPECT_EQ(rectangle.mean_confidence, 51.5);
}

TEST(FieldTracer, APatchThatTouchesItselfAtACornerIsValid) {
  for (const Picture& picture : {Picture{{1, 1, 0}, {1, 0, 1}, {1, 1, 1}}, Picture{{0, 1, 1}, {1, 0, 1}, {1, 1, 1}}}) {
    expect_exact_cover(picture, trace(picture));
    EXPECT_EQ(trace(picture).size(), 3);
  }
}

TEST(FieldTracer, RandomMapsGiveGdalsPolygonsAndCoverEveryPixelOnce) {
  for (int seed = 0; seed < 120; ++seed) {
    const Picture picture = random_picture(seed);
    const std::vector<Field> fields = trace(picture);
    expect_exact_cover(picture, fields);
    EXPECT_EQ(std::ssize(fields), polygons_by_gdal(picture)) << seed;
  }
}

TEST(FieldTracer, PatchesCutAtTheVertexLimitStillCoverTheMap) {
  std::size_t extra_parts = 0;
  for (int seed = 0; seed < 60; ++seed) {
    const Picture picture = random_picture(seed);
    const std::vector<Field> fields = trace(picture, 30);
    expect_exact_cover(picture, fields);
    extra_parts += fields.size() - trace(picture).size();
  }
  EXPECT_GT(extra_parts, 60);
}

}  // namespace
}  // namespace cropmap::testing

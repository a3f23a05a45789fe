#include <gdal_alg.h>

#include <set>

#include "core/legend.h"
#include "postprocess/stitcher.h"
#include "tests/support/maps.h"

namespace cropmap::testing {
namespace {

struct Tracing {
  int strip_rows = 1000;
  double tolerance = 0;
  std::size_t vertex_limit = 1'000'000;
};

/// Whole fields get negative ids, and parts that of their group.
std::vector<Field> trace(const Picture& picture, const Tracing& tracing = {}) {
  std::vector<Field> fields;
  postprocess::Stitcher stitcher(tracing.vertex_limit, [&](Field field, int group) {
    field.id = group == postprocess::Stitcher::kWhole ? -1 - std::ssize(fields) : group;
    fields.push_back(std::move(field));
  });
  for (int top = 0; top < std::ssize(picture); top += tracing.strip_rows) {
    std::vector<RunRow> rows;
    for (int row = top; row < top + tracing.strip_rows && row < std::ssize(picture); ++row)
      rows.push_back(runs_in(picture, row));
    stitcher.add(postprocess::trace_strip(top, rows, {}, {tracing.tolerance}));
  }
  stitcher.finish();
  for (Field& field : fields) field.id = field.id < 0 ? field.id : stitcher.final_group(static_cast<int>(field.id));
  return fields;
}

std::int64_t polygons_by_gdal(const Picture& picture) {
  const io::Dataset raster = write_map("/vsimem/a.tif", grid_of(picture), [&](int x, int y) { return picture[y][x]; });
  const io::Dataset vector(io::driver("MEM").Create("", 0, 0, 0, GDT_Unknown, nullptr));
  OGRLayer* layer = vector->CreateLayer("polygons");
  GDALRasterBand* band = raster->GetRasterBand(1);
  GDALPolygonize(band, band->GetMaskBand(), OGRLayer::ToHandle(layer), -1, nullptr, nullptr, nullptr);
  return layer->GetFeatureCount();
}

std::size_t vertices_in(const std::vector<Field>& fields) {
  std::size_t count = 0;
  for (const Field& field : fields) {
    for (const Ring& ring : field.rings) count += ring.size();
  }
  return count;
}

TEST(Tracing, AFieldAcrossFourStripsIsOneRectangleWithItsMeanConfidence) {
  const std::vector<Field> fields =
      trace({{1, 1, 1, 1}, {1, 4, 4, 1}, {1, 4, 4, 1}, {1, 4, 4, 1}, {1, 4, 4, 1}, {1, 1, 1, 1}}, {1});
  ASSERT_EQ(fields.size(), 2);
  EXPECT_THAT(fields[0].rings[0],
              ::testing::UnorderedElementsAre(Corner{1, 1}, Corner{3, 1}, Corner{3, 5}, Corner{1, 5}));
  EXPECT_EQ(fields[0].mean_confidence, 52.5);
  EXPECT_EQ(vertices_in(fields), 12);
}

TEST(Tracing, PatchesThatTouchAtCornersAreValid) {
  for (const auto& [picture, count] :
       {std::pair(Picture{{1, 1, 0}, {1, 0, 1}, {1, 1, 1}}, 3), std::pair(Picture{{0, 1, 1}, {1, 0, 1}, {1, 1, 1}}, 3),
        std::pair(Picture{{0, 1, 1, 0}, {1, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 1, 0}}, 9)}) {
    expect_exact_cover(picture, trace(picture));
    EXPECT_EQ(trace(picture).size(), count);
  }
}

TEST(Tracing, RandomMapsGiveGdalsPolygonsAndTheSameVerticesInAnyStrips) {
  for (int seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    const Picture picture = random_picture(seed, 29);
    const std::vector<Field> fields = trace(picture, {1 + (seed % 9)});
    expect_exact_cover(picture, fields);
    EXPECT_EQ(std::ssize(fields), polygons_by_gdal(picture));
    EXPECT_EQ(vertices_in(fields), vertices_in(trace(picture)));
  }
}

TEST(Tracing, PartsCutAtTheVertexLimitCoverTheMapAndShareTheirPatchesId) {
  std::size_t extra_parts = 0;
  for (int seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const Picture picture = random_picture(seed, 29);
    const std::vector<Field> parts = trace(picture, {1 + (seed % 3), 0, 40});
    expect_exact_cover(picture, parts);
    std::map<std::int64_t, std::int64_t> pixels_by_id;
    for (const Field& part : parts) pixels_by_id[part.id] += part.pixels;
    std::multiset<std::int64_t> joined;
    std::multiset<std::int64_t> whole;
    for (const auto& [id, pixels] : pixels_by_id) joined.insert(pixels);
    for (const Field& field : trace(picture)) whole.insert(field.pixels);
    EXPECT_EQ(joined, whole);
    extra_parts += parts.size() - whole.size();
  }
  EXPECT_GT(extra_parts, 100);
}

TEST(Tracing, SimplifiedRandomMapsStayValidCoveragesWithinTheTolerance) {
  std::size_t before = 0;
  std::size_t after = 0;
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const Picture picture = random_picture(seed, 53);
    Tracing tracing{3 + (seed % 40), 0, seed % 5 == 0 ? 200U : 1'000'000U};
    tracing.tolerance = std::array{1.0, 1.5, 3.0, 100.0}.at(seed / 4 % 4);
    const std::vector<Field> fields = trace(picture, tracing);
    expect_valid_coverage(as_features(fields));
    if (seed % 5 == 0) continue;
    const std::vector<Field> exact = trace(picture, {tracing.strip_rows});
    ASSERT_EQ(fields.size(), exact.size());
    const std::vector<ReadFeature> features = as_features(fields);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      ASSERT_EQ(fields[i].rings.size(), exact[i].rings.size());
      const std::unique_ptr<OGRGeometry> boundary(features[i].shape->Boundary());
      const OGRPoint corner(exact[i].rings[0][1].x, exact[i].rings[0][1].y);
      EXPECT_LE(boundary->Distance(&corner), tracing.tolerance + 1e-6);
    }
    before += vertices_in(exact);
    after += vertices_in(fields);
  }
  EXPECT_LT(after, before * 8 / 10);
}

TEST(Tracing, ThreeClassesOnAJaggedYMeetWithoutAGapAndLoseTheirSteps) {
  Picture picture(200, std::vector<std::uint8_t>(200));
  for (int y = 0; y < 200; ++y) {
    for (int x = 0; x < 200; ++x)
      picture[y][x] = 100 - y > std::abs(x - 100) * 0.7 ? 1 : 2 + static_cast<int>(x - 100 > 0.3 * (y - 100));
  }
  const std::vector<Field> fields = trace(picture, {64, 1.5});
  expect_valid_coverage(as_features(fields));
  double area = 0;
  for (const ReadFeature& feature : as_features(fields)) area += feature.shape->toPolygon()->get_Area();
  EXPECT_EQ(area, 200 * 200);
  EXPECT_LT(vertices_in(fields), vertices_in(trace(picture)) / 15);
}

TEST(Tracing, APixelAndADitchKeepTheirShapeAtAnyTolerance) {
  Picture picture(9, std::vector<std::uint8_t>(50));
  picture[2][2] = 1;
  std::fill(picture[6].begin() + 2, picture[6].end() - 2, 2);
  expect_exact_cover(picture, trace(picture, {.tolerance = 100}));
}

}  // namespace
}  // namespace cropmap::testing

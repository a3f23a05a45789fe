#include "tests/support/maps.h"

#include <gdal_alg.h>
#include <geos_c.h>

#include "core/legend.h"

namespace cropmap::testing {

Picture random_picture(int seed, int longest_side) {
  Picture picture(1 + (seed * 7 % longest_side), std::vector<std::uint8_t>(1 + (seed * 11 % longest_side)));
  const int grain = 1 + (seed % 7);
  const double raggedness = (seed % 4) * 0.3;
  for (int y = 0; auto& row : picture) {
    for (int x = 0; std::uint8_t& value : row) {
      const auto cell = [&](double position, int salt) {
        return static_cast<int>((position / grain) + (raggedness * noise(salt, x, y)));
      };
      const double lot = noise(seed, cell(x + (0.3 * y), 1), cell(y + (0.2 * x), 2));
      value = lot > 0.93 ? kNoClass : static_cast<std::uint8_t>(std::max(0.0, (lot - 0.3) * 5));
      ++x;
    }
    ++y;
  }
  return picture;
}

RunRow runs_in(const Picture& picture, int row) {
  RunRow runs = find_runs(picture[row], 0, kNoClass);
  add_confidence(runs, std::vector<std::uint8_t>(picture[row].size(), 50 + row));
  return runs;
}

io::Dataset write_map(const std::string& path, const Grid& grid, const std::function<int(int x, int y)>& paint) {
  return write_raster(path, {grid, 1, GDT_Byte, kNoClass}, [&](int, int x, int y) { return paint(x, y); });
}

std::vector<ReadFeature> read_features(const std::string& path) {
  std::vector<ReadFeature> features;
  const io::Dataset file = open_with_gdal(path);
  for (const auto& feature : file->GetLayer(0)) {
    ReadFeature& own = features.emplace_back();
    for (const auto& field : *feature) own.fields[field.GetName()] = field.GetAsString();
    own.shape.reset(feature->StealGeometry());
  }
  return features;
}

void expect_valid_coverage(const std::vector<ReadFeature>& features) {
  GEOSContextHandle_t context = GEOS_init_r();
  std::vector<GEOSGeometry*> shapes;
  for (const ReadFeature& feature : features) {
    shapes.push_back(feature.shape->exportToGEOS(context));
    ASSERT_EQ(GEOSisValid_r(context, shapes.back()), 1) << feature.shape->exportToWkt();
  }
  GEOSGeometry* all = GEOSGeom_createCollection_r(context, GEOS_GEOMETRYCOLLECTION, shapes.data(), shapes.size());
  EXPECT_EQ(GEOSCoverageIsValid_r(context, all, 0, nullptr), 1);
  GEOSGeom_destroy_r(context, all);
  GEOS_finish_r(context);
}

std::vector<double> rasterised(const std::vector<ReadFeature>& features, const Grid& grid) {
  const io::Dataset canvas = write_map("/vsimem/canvas.tif", grid, [](int, int) { return kNoClass; });
  std::vector<OGRGeometryH> shapes;
  std::vector<double> values;
  for (const ReadFeature& feature : features) {
    shapes.push_back(OGRGeometry::ToHandle(feature.shape.get()));
    values.push_back(feature.number("class_value"));
  }
  const int band = 1;
  GDALRasterizeGeometries(canvas.get(), 1, &band, static_cast<int>(shapes.size()), shapes.data(), nullptr, nullptr,
                          values.data(), nullptr, nullptr, nullptr);
  return read_band(*canvas->GetRasterBand(1), grid.window());
}

std::vector<ReadFeature> as_features(const std::vector<Field>& fields) {
  std::vector<ReadFeature> features;
  for (const Field& field : fields) {
    const auto polygon = std::make_shared<OGRPolygon>();
    for (const Ring& corners : field.rings) {
      OGRLinearRing ring;
      for (const Corner& corner : corners) ring.addPoint(corner.x, corner.y);
      ring.closeRings();
      polygon->addRing(&ring);
    }
    features.push_back({{{"class_value", std::to_string(field.class_value)}}, polygon});
  }
  return features;
}

Grid grid_of(const Picture& picture) {
  return {static_cast<int>(picture[0].size()), static_cast<int>(picture.size()), {}, {}, {}};
}

void expect_exact_cover(const Picture& picture, const std::vector<Field>& fields) {
  const std::vector<ReadFeature> features = as_features(fields);
  expect_valid_coverage(features);
  for (std::size_t i = 0; i < fields.size(); ++i)
    ASSERT_EQ(features[i].shape->toPolygon()->get_Area(), fields[i].pixels);
  std::vector<double> pixels;
  for (const auto& row : picture) pixels.insert(pixels.end(), row.begin(), row.end());
  EXPECT_EQ(rasterised(features, grid_of(picture)), pixels);
}

}  // namespace cropmap::testing

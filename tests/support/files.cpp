#include "tests/support/files.h"

#include <ogrsf_frmts.h>

#include <format>
#include <fstream>
#include <sstream>

#include "io/crs.h"
#include "io/raster_source.h"

namespace cropmap::testing {
namespace {

namespace fs = std::filesystem;

struct ToMap : OGRDefaultGeometryVisitor {
  Affine transform;
  using OGRDefaultGeometryVisitor::visit;
  void visit(OGRPoint* point) override {
    const Point place = transform({point->getX(), point->getY()});
    point->setX(place.x);
    point->setY(place.y);
  }
};

}  // namespace

void InTemporaryFolder::SetUp() {
  io::start_gdal();
  std::string pattern = fs::temp_directory_path() / "cropmap-test-XXXXXX";
  ASSERT_NE(mkdtemp(pattern.data()), nullptr);
  folder_ = pattern;
  previous_ = fs::current_path();
  fs::current_path(folder_);
}

void InTemporaryFolder::TearDown() {
  fs::current_path(previous_);
  fs::remove_all(folder_);
}

io::Dataset write_raster(const std::string& path, const RasterFile& file, const Painter& paint) {
  const Grid& grid = file.grid;
  io::Dataset dataset = io::create_geotiff(path, grid, file.bands, file.type, CPLStringList(file.options));
  std::vector<double> values(grid.window().area());
  for (int index = 0; index < file.bands; ++index) {
    GDALRasterBand& band = *dataset->GetRasterBand(index + 1);
    if (file.nodata) band.SetNoDataValue(*file.nodata);
    if (!file.names.empty()) band.SetDescription(file.names[index].c_str());
    for (int y = 0; y < grid.height; ++y) {
      for (int x = 0; x < grid.width; ++x) values[grid.window().offset(x, y)] = paint(index, x, y);
    }
    EXPECT_EQ(band.RasterIO(GF_Write, 0, 0, grid.width, grid.height, values.data(), grid.width, grid.height,
                            GDT_Float64, 0, 0),
              CE_None);
  }
  return dataset;
}

SourcePtr open_image(const std::string& path) {
  Progress silent;
  return io::open_raster(path, {}, silent);
}

io::Dataset open_with_gdal(const std::string& path) {
  io::Dataset dataset(GDALDataset::Open(path.c_str()));
  if (!dataset) throw std::runtime_error("GDAL cannot open " + path);
  return dataset;
}

std::vector<double> read_band(GDALRasterBand& band, const Window& window) {
  std::vector<double> values(window.area());
  const auto [x, y, width, height] = window;
  EXPECT_EQ(band.RasterIO(GF_Read, x, y, width, height, values.data(), width, height, GDT_Float64, 0, 0), CE_None);
  return values;
}

std::vector<double> read_band(const std::string& path, int number) {
  const io::Dataset dataset = open_with_gdal(path);
  return read_band(*dataset->GetRasterBand(number), {0, 0, dataset->GetRasterXSize(), dataset->GetRasterYSize()});
}

void write_features(const std::string& path, const Grid& grid, const std::vector<Feature>& features, int epsg,
                    const char* field_name) {
  const OGRSpatialReference grid_crs = io::spatial_reference(grid.crs);
  const OGRSpatialReference crs = io::spatial_reference(epsg == 0 ? grid.crs : io::crs_from_epsg(epsg));
  const io::Dataset dataset(io::driver(path.ends_with(".shp") ? "ESRI Shapefile" : "GPKG")
                                .Create(path.c_str(), 0, 0, 0, GDT_Unknown, nullptr));
  OGRLayer& layer = *dataset->CreateLayer("parcels", &crs, wkbUnknown);
  const OGRFieldDefn field(field_name, OFTString);
  ASSERT_EQ(layer.CreateField(&field), OGRERR_NONE);
  ToMap to_map;
  to_map.transform = grid.transform;
  for (const auto& [wkt, crop] : features) {
    OGRFeature feature(layer.GetLayerDefn());
    feature.SetField(0, crop.c_str());
    if (auto geometry = OGRGeometryFactory::createFromWkt(wkt.c_str(), &grid_crs).first) {
      geometry->accept(&to_map);
      geometry->transformTo(&crs);
      feature.SetGeometry(std::move(geometry));
    }
    ASSERT_EQ(layer.CreateFeature(&feature), OGRERR_NONE);
  }
}

std::string box_wkt(const Window& box) {
  return std::format("POLYGON(({0} {1},{2} {1},{2} {3},{0} {3},{0} {1}))", box.x, box.y, box.right(), box.bottom());
}

void write_text(const std::string& path, const std::string& text) { std::ofstream(path, std::ios::binary) << text; }

std::string read_text(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::vector<std::string> files_here() {
  std::vector<std::string> paths;
  for (const auto& entry : fs::recursive_directory_iterator(".")) paths.push_back(entry.path().lexically_normal());
  std::ranges::sort(paths);
  return paths;
}

}  // namespace cropmap::testing

#include "io/vector_writer.h"

#include <ogrsf_frmts.h>

#include "core/error.h"
#include "core/text.h"
#include "io/crs.h"
#include "io/gdal.h"
#include "io/staging.h"
#include "io/watched_files.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;

struct Format {
  std::string_view driver;
  std::vector<std::string> layer_options{};
};

Format format_of(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".gpkg") return {"GPKG"};
  if (extension == ".geojson" || extension == ".json") return {"GeoJSON"};
  if (extension == ".shp") return {"ESRI Shapefile", {"ENCODING=UTF-8", "2GB_LIMIT=YES"}};
  if (extension == ".fgb") return {"FlatGeobuf"};
  if (extension == ".parquet" || extension == ".geoparquet") return {"Parquet"};
  throw InputError("The name {} does not tell a vector format. End it in .gpkg, .geojson, .shp, .fgb or .parquet.",
                   path);
}

/// The file is staged and flushed as a whole, so SQLite's own safety would only cost time.
struct NoJournal {
  CPLConfigOptionSetter in_memory{"OGR_SQLITE_JOURNAL", "MEMORY", true};
  CPLConfigOptionSetter no_sync{"OGR_SQLITE_SYNCHRONOUS", "OFF", true};
};

/// A name for the format's own column that none of the table's has.
std::string spare_name(std::vector<Column> columns, const char* wanted) {
  add_column(columns, {wanted});
  return columns.back().name;
}

/// GDAL would cut a name to a shapefile's ten bytes in the middle of a character.
std::vector<Column> with_short_names(const std::vector<Column>& columns) {
  constexpr std::size_t kLongest = 10;
  std::vector<Column> shortened;
  for (const auto& [name, type] : columns) {
    for (std::size_t size = std::min(name.size(), kLongest);; --size) {
      if (CPLIsUTF8(name.c_str(), static_cast<int>(size)) == 0) continue;
      add_column(shortened, {name.substr(0, size), type});
      if (shortened.back().name.size() <= kLongest) break;
      shortened.pop_back();
    }
  }
  return shortened;
}

OGRLayer& add_layer(GDALDataset& dataset, const VectorLayer& wanted, OGRwkbGeometryType geometry,
                    const std::vector<std::string>& options) {
  const OGRSpatialReference crs = spatial_reference(wanted.crs);
  OGRLayer* layer =
      dataset.CreateLayer(wanted.name.c_str(), wanted.crs.empty() ? nullptr : &crs, geometry, CPLStringList(options));
  if (layer == nullptr) throw Error("Could not make the layer {}: {}", wanted.name, gdal_message());
  for (const auto& [name, type] : wanted.columns) {
    const OGRFieldDefn definition(
        name.c_str(), std::array{OFTInteger, OFTInteger64, OFTReal, OFTString}.at(static_cast<std::size_t>(type)));
    check_written(layer->CreateField(&definition) == OGRERR_NONE, dataset.GetDescription());
  }
  return *layer;
}

/// QGIS looks for a layer's default style in this table.
void add_style(GDALDataset& dataset, const OGRLayer& styled, const std::string& qml) {
  VectorLayer table{.name = "layer_styles", .crs = "", .columns = {{"useAsDefault", Column::Type::integer}}};
  for (const char* name : {"f_table_catalog", "f_table_schema", "f_table_name", "f_geometry_column", "styleName",
                           "styleQML", "styleSLD", "description", "owner", "ui", "update_time"}) {
    table.columns.push_back({name, Column::Type::text});
  }
  OGRLayer& styles = add_layer(dataset, table, wkbNone, {});
  OGRFeature style(styles.GetLayerDefn());
  style.SetField("f_table_catalog", "");
  style.SetField("f_table_schema", "");
  style.SetField("f_table_name", styled.GetName());
  style.SetField("f_geometry_column", styled.GetGeometryColumn());
  style.SetField("styleName", "classes");
  style.SetField("styleQML", qml.c_str());
  style.SetField("useAsDefault", 1);
  check_written(styles.CreateFeature(&style) == OGRERR_NONE, dataset.GetDescription());
}

}  // namespace

std::vector<std::string> vector_files(const fs::path& path, const std::string& crs) {
  const std::string_view driver = format_of(path).driver;
  if (driver == "GeoJSON" && !crs.empty() && crs_code(crs).empty()) {
    throw InputError("GeoJSON records a CRS only by its code, and {} has none. Write a .gpkg or .fgb instead of {}.",
                     crs_name(crs), path);
  }
  if (driver != "ESRI Shapefile") return {path.filename()};
  std::vector<std::string> names;
  for (const char* extension : {".shp", ".shx", ".dbf", ".cpg", ".prj"})
    names.push_back(path.stem().string() + extension);
  if (crs.empty()) names.pop_back();
  return names;
}

struct VectorWriter::State {
  fs::path path;
  bool is_geopackage = false;
  bool has_style = false;
  Dataset dataset = nullptr;
  OGRLayer* layer = nullptr;
  std::unique_ptr<OGRFeature> feature = nullptr;
  std::vector<OGRRawPoint> points{};
};

VectorWriter::VectorWriter(const fs::path& path, const VectorLayer& layer) : state_(std::make_unique<State>(path)) {
  auto [driver_name, options] = format_of(path);
  state_->is_geopackage = driver_name == "GPKG";
  if (state_->is_geopackage) options.push_back("FID=" + spare_name(layer.columns, "fid"));
  if (state_->is_geopackage || driver_name == "Parquet")
    options.push_back("GEOMETRY_NAME=" + spare_name(layer.columns, state_->is_geopackage ? "geom" : "geometry"));
  // Its index has no place for a feature without a shape, which only zones can be.
  if (driver_name == "FlatGeobuf" && layer.shape == VectorLayer::Shape::multipolygon) options = {"SPATIAL_INDEX=NO"};

  const NoJournal no_journal;
  GDALDriver& format = driver(std::string(driver_name).c_str());
  state_->dataset.reset(state_->is_geopackage
                            ? format.Create(path.c_str(), 0, 0, 0, GDT_Unknown, creation_options({"VERSION=1.2"}))
                            : format.Create(watched(path).c_str(), 0, 0, 0, GDT_Unknown, nullptr));
  check_written(state_->dataset != nullptr, path);
  const auto shape = std::array{wkbPoint, wkbPolygon, wkbMultiPolygon}.at(static_cast<std::size_t>(layer.shape));
  VectorLayer stored = layer;
  if (driver_name == "ESRI Shapefile") stored.columns = with_short_names(layer.columns);
  state_->layer = &add_layer(*state_->dataset, stored, shape, options);
  state_->feature = std::make_unique<OGRFeature>(state_->layer->GetLayerDefn());
  if (state_->is_geopackage) check_written(state_->dataset->StartTransaction() == OGRERR_NONE, path);
}

VectorWriter::VectorWriter(const fs::path& path, const std::string& layer_name)
    : state_(std::make_unique<State>(path, true, true)) {
  const NoJournal no_journal;
  state_->dataset = open_dataset(path, GDAL_OF_VECTOR | GDAL_OF_UPDATE);
  state_->layer = state_->dataset->GetLayerByName(layer_name.c_str());
  check_written(state_->layer != nullptr && state_->dataset->StartTransaction() == OGRERR_NONE, path);
  state_->feature = std::make_unique<OGRFeature>(state_->layer->GetLayerDefn());
}

VectorWriter::~VectorWriter() = default;

void VectorWriter::write_feature(const TableRow& row) {
  OGRFeature& feature = *state_->feature;
  for (int column = 0; column < std::ssize(row); ++column) {
    const TableCell& cell = row[column];
    if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
      feature.SetField(column, GIntBig{*whole});
    } else if (const auto* number = std::get_if<double>(&cell)) {
      feature.SetField(column, *number);
    } else if (const auto* text = std::get_if<std::string>(&cell)) {
      feature.SetField(column, text->c_str());
    } else {
      feature.SetFieldNull(column);
    }
  }
  feature.SetFID(OGRNullFID);
  if (state_->layer->CreateFeature(&feature) != OGRERR_NONE) check_written(false, state_->path);
}

void VectorWriter::write(const TableRow& row, Point point) {
  state_->feature->SetGeometry(std::make_unique<OGRPoint>(point.x, point.y));
  write_feature(row);
}

void VectorWriter::write(const TableRow& row, std::span<const Ring> rings, const Affine& transform) {
  // Outlines run anticlockwise on the map. A north-up transform mirrors the pixel axes.
  const bool reverse = transform.determinant() < 0;
  auto polygon = std::make_unique<OGRPolygon>();
  std::vector<OGRRawPoint>& points = state_->points;
  for (const Ring& corners : rings) {
    points.clear();
    for (const Corner corner : corners) {
      const Point place = transform({static_cast<double>(corner.x), static_cast<double>(corner.y)});
      points.emplace_back(place.x, place.y);
    }
    points.push_back(points.front());
    if (reverse) std::ranges::reverse(points);
    auto ring = std::make_unique<OGRLinearRing>();
    ring->setPoints(static_cast<int>(points.size()), points.data());
    polygon->addRing(std::move(ring));
  }
  state_->feature->SetGeometry(std::move(polygon));
  write_feature(row);
}

void VectorWriter::write(const TableRow& row, std::span<const std::uint8_t> wkb) {
  OGRGeometry* shape = nullptr;
  if (!wkb.empty()) OGRGeometryFactory::createFromWkb(wkb.data(), nullptr, &shape, wkb.size());
  state_->feature->SetGeometryDirectly(shape);
  write_feature(row);
}

std::int64_t VectorWriter::last_number() const { return state_->feature->GetFID(); }

void VectorWriter::erase(std::int64_t first_number, std::int64_t last_number) {
  for (std::int64_t number = first_number; number <= last_number; ++number) {
    if (state_->layer->DeleteFeature(number) != OGRERR_NONE) check_written(false, state_->path);
  }
}

std::string VectorWriter::column_name(int index) const {
  return state_->layer->GetLayerDefn()->GetFieldDefn(index)->GetNameRef();
}

void VectorWriter::finish(const std::string& style) {
  if (state_->is_geopackage) {
    check_written(state_->dataset->CommitTransaction() == OGRERR_NONE, state_->path);
    // This builds the spatial index, which closing would do without reporting a failure.
    check_written(state_->layer->SyncToDisk() == OGRERR_NONE, state_->path);
    if (!state_->has_style) add_style(*state_->dataset, *state_->layer, style);
  }
  state_->feature.reset();
  close_written(state_->dataset);
  if (!state_->is_geopackage) write_file(fs::path(state_->path).replace_extension(".qml"), style);
}

}  // namespace cropmap::io

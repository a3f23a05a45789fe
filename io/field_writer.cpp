#include "io/field_writer.h"

#include <ogrsf_frmts.h>

#include <array>
#include <cmath>

#include "core/pixel_areas.h"
#include "io/gdal.h"
#include "io/qgis_style.h"

namespace cropmap::io {
namespace {

enum Column : std::uint8_t { kValue, kName, kHectares, kConfidence, kPixels };

OGRLayer& add_layer(GDALDataset& dataset, const char* name, const OGRSpatialReference* crs, OGRwkbGeometryType geometry,
                    std::initializer_list<std::pair<const char*, OGRFieldType>> columns) {
  OGRLayer* layer = dataset.CreateLayer(name, crs, geometry);
  check_written(layer != nullptr, dataset.GetDescription());
  for (const auto& [column, type] : columns) {
    const OGRFieldDefn definition(column, type);
    check_written(layer->CreateField(&definition) == OGRERR_NONE, dataset.GetDescription());
  }
  return *layer;
}

/// QGIS looks for a layer's default style in this table.
void add_style(GDALDataset& dataset, const OGRLayer& styled, const Legend& legend) {
  OGRLayer& styles = add_layer(dataset, "layer_styles", nullptr, wkbNone,
                               {{"f_table_catalog", OFTString},
                                {"f_table_schema", OFTString},
                                {"f_table_name", OFTString},
                                {"f_geometry_column", OFTString},
                                {"styleName", OFTString},
                                {"styleQML", OFTString},
                                {"styleSLD", OFTString},
                                {"useAsDefault", OFTInteger},
                                {"description", OFTString},
                                {"owner", OFTString},
                                {"ui", OFTString},
                                {"update_time", OFTDateTime}});
  OGRFeature style(styles.GetLayerDefn());
  style.SetField("f_table_catalog", "");
  style.SetField("f_table_schema", "");
  style.SetField("f_table_name", styled.GetName());
  style.SetField("f_geometry_column", styled.GetGeometryColumn());
  style.SetField("styleName", "classes");
  style.SetField("styleQML", field_style(legend).c_str());
  style.SetField("useAsDefault", 1);
  check_written(styles.CreateFeature(&style) == OGRERR_NONE, dataset.GetDescription());
}

}  // namespace

struct FieldWriter::State {
  std::filesystem::path path;
  Grid grid;
  Legend legend;
  std::array<std::string, kNoClass> names{};
  Dataset dataset = nullptr;
  OGRLayer* layer = nullptr;
};

FieldWriter::FieldWriter(const std::filesystem::path& path, const Grid& grid, const Legend& legend)
    : state_(std::make_unique<State>(path, grid, legend)) {
  for (const MapClass& entry : legend) state_->names.at(entry.value) = entry.name;
  // The file is staged and flushed as a whole, so SQLite's own safety would only cost time.
  const CPLConfigOptionSetter no_journal("OGR_SQLITE_JOURNAL", "MEMORY", true);
  const CPLConfigOptionSetter no_sync("OGR_SQLITE_SYNCHRONOUS", "OFF", true);
  state_->dataset.reset(driver("GPKG").Create(path.c_str(), 0, 0, 0, GDT_Unknown, creation_options({"VERSION=1.2"})));
  check_written(state_->dataset != nullptr, path);
  const OGRSpatialReference crs = spatial_reference(grid.crs);
  state_->layer = &add_layer(*state_->dataset, "fields", grid.crs.empty() ? nullptr : &crs, wkbPolygon,
                             {{"class_value", OFTInteger},
                              {"class_name", OFTString},
                              {"area_ha", OFTReal},
                              {"confidence", OFTReal},
                              {"pixels", OFTInteger64}});
  check_written(state_->dataset->StartTransaction() == OGRERR_NONE, path);
}

FieldWriter::~FieldWriter() = default;

void FieldWriter::write(const Field& field) {
  const Affine& transform = state_->grid.transform;
  // Outlines run anticlockwise on the map. A north-up transform mirrors the pixel axes.
  const bool reverse = transform.determinant() < 0;
  auto polygon = std::make_unique<OGRPolygon>();
  for (const Ring& corners : field.rings) {
    auto ring = std::make_unique<OGRLinearRing>();
    const auto count = static_cast<int>(corners.size());
    ring->setNumPoints(count + 1, 0);
    for (int i = 0; i <= count; ++i) {
      const Corner& corner = corners[(reverse ? count - i : i) % count];
      const Point place = transform({static_cast<double>(corner.x), static_cast<double>(corner.y)});
      ring->setPoint(i, place.x, place.y);
    }
    polygon->addRing(std::move(ring));
  }
  OGRFeature feature(state_->layer->GetLayerDefn());
  feature.SetGeometry(std::move(polygon));
  feature.SetField(kValue, field.class_value);
  feature.SetField(kName, state_->names.at(field.class_value).c_str());
  if (state_->grid.crs.empty()) {
    feature.SetFieldNull(kHectares);
  } else {
    feature.SetField(kHectares, field.square_metres / kSquareMetresPerHectare);
  }
  feature.SetField(kConfidence, std::round(field.mean_confidence * 10) / 10);
  feature.SetField(kPixels, GIntBig{field.pixels});
  check_written(state_->layer->CreateFeature(&feature) == OGRERR_NONE, state_->path);
}

void FieldWriter::finish() {
  check_written(state_->dataset->CommitTransaction() == OGRERR_NONE, state_->path);
  // This builds the spatial index, which closing would do without reporting a failure.
  check_written(state_->layer->SyncToDisk() == OGRERR_NONE, state_->path);
  add_style(*state_->dataset, *state_->layer, state_->legend);
  close_written(state_->dataset);
}

}  // namespace cropmap::io

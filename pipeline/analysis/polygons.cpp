#include "pipeline/analysis/polygons.h"

#include <algorithm>

#include "io/qgis_style.h"

namespace cropmap::pipeline {
namespace {

/// A raster of object numbers has more values than a legend can show.
constexpr std::size_t kMostStyled = 1000;

/// docs/performance.md has the measurement behind this.
double default_min_area(double resolution) {
  // In finer pixels, a model may be there to find single plants.
  constexpr double kFinestMetres = 0.25;
  const double pixel = resolution * resolution;
  if (resolution < kFinestMetres * 0.98) return 0;
  // Half a pixel less, so that the slight scale error of a projection decides nothing.
  return (std::clamp(std::round(100 / pixel), 4.0, 32.0) - 0.5) * pixel;
}

constexpr const char* kLayerName = "fields";

io::VectorLayer layer_for(const std::string& crs) {
  using enum Column::Type;
  return {kLayerName,
          crs,
          io::VectorLayer::Shape::polygon,
          {{"class_value", integer},
           {"class_name", text},
           {"area_ha", real},
           {"confidence", real},
           {"pixels", long_integer},
           {"field_id", long_integer}}};
}

}  // namespace

Cleanup::Cleanup(const CleanupOptions& options, const Grid& grid) : vertex_limit(options.vertex_limit) {
  const Point pixel = grid.pixel_size.value_or(Point{1, 1});
  const double min_area = options.min_area.value_or(default_min_area(grid.resolution().value_or(0)));
  least_area = grid.crs.empty() ? min_area / (pixel.x * pixel.y) : min_area;
  constexpr double kFarthestReach = 256;
  reach = static_cast<int>(std::min(kFarthestReach, std::ceil(min_area / (pixel.x * pixel.y))));
  // The steps of a straight edge lie up to a pixel's diagonal from a line between two of them.
  simplification = {options.simplify.value_or(length(pixel)), pixel};
  settings = {{"min_area_m2", min_area}, {"simplify_m", simplification.tolerance}};
}

FieldLayer::FieldLayer(const std::filesystem::path& path, const std::string& crs, Classes classes)
    : in_hectares_(!crs.empty()),
      classes_(std::move(classes)),
      writer_(std::filesystem::exists(path) ? std::make_unique<io::VectorWriter>(path, kLayerName)
                                            : std::make_unique<io::VectorWriter>(path, layer_for(crs))) {
  for (const MapClass& entry : classes_.legend) styled_[entry.value] = entry;
}

void FieldLayer::write(const Field& field, const Affine& transform) {
  const int value = field.class_value;
  if (styled_.size() < kMostStyled && !styled_.contains(value)) styled_[value] = classes_.describe(value);
  const auto styled = styled_.find(value);
  writer_->write({value, styled != styled_.end() ? styled->second.name : classes_.describe(value).name,
                  in_hectares_ ? TableCell(field.area / kSquareMetresPerHectare) : TableCell(),
                  classes_.have_confidence ? TableCell(std::round(field.mean_confidence * 10) / 10) : TableCell(),
                  field.pixels, field.id},
                 field.rings, transform);
  ++polygons_;
  for (const Ring& ring : field.rings) vertices_ += std::ssize(ring) + 1;
}

Report FieldLayer::finish() {
  Legend legend;
  for (const auto& [value, entry] : styled_) legend.push_back(entry);
  writer_->finish(
      io::polygon_style(legend, writer_->column_name(0), legend.size() < kMostStyled ? "" : "other values"));
  return {{"polygons", polygons_}, {"vertices", vertices_}};
}

FieldFile::FieldFile(const std::filesystem::path& path, const Grid& grid, const PixelAreas& areas,
                     const Cleanup& cleanup, FieldLayer::Classes classes)
    : layer_(path, grid.crs, std::move(classes)),
      tracer_({cleanup.simplification, cleanup.vertex_limit, path.string() + ".parts"}, areas,
              [this, transform = grid.transform](const Field& field) { layer_.write(field, transform); }) {}

Report FieldFile::finish() {
  tracer_.finish();
  return layer_.finish();
}

}  // namespace cropmap::pipeline

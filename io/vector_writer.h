#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/field.h"
#include "core/grid.h"
#include "core/table.h"

namespace cropmap::io {

/// The names of the files that make up `path`, the main one first. Its extension picks the format: .gpkg, .geojson,
/// .shp, .fgb or .parquet. Throws an InputError for any other, or if the format cannot record `crs`.
std::vector<std::string> vector_files(const std::filesystem::path& path, const std::string& crs);

struct VectorLayer {
  enum class Shape : std::uint8_t { point, polygon, multipolygon };

  std::string name;
  std::string crs;
  Shape shape = Shape::polygon;
  std::vector<Column> columns;
};

/// Writes a file of one layer, feature by feature.
class VectorWriter {
 public:
  VectorWriter(const std::filesystem::path& path, const VectorLayer& layer);
  /// Goes on with a GeoPackage that was finished earlier.
  VectorWriter(const std::filesystem::path& path, const std::string& layer_name);
  VectorWriter(const VectorWriter&) = delete;
  VectorWriter& operator=(const VectorWriter&) = delete;
  ~VectorWriter();

  void write(const TableRow& row, Point point);
  /// The rings of a Field, which `transform` puts on the map.
  void write(const TableRow& row, std::span<const Ring> rings, const Affine& transform);
  /// Well-known binary; empty for a feature without a shape.
  void write(const TableRow& row, std::span<const std::uint8_t> wkb);

  /// A GeoPackage numbers its features in the order of writing, and uses no number twice.
  std::int64_t last_number() const;
  void erase(std::int64_t first_number, std::int64_t last_number);

  /// What the format has made of a column's name.
  std::string column_name(int index) const;
  /// A GeoPackage keeps the QML `style` itself. For other formats it is written beside the file.
  void finish(const std::string& style);

 private:
  struct State;
  void write_feature(const TableRow& row);

  std::unique_ptr<State> state_;
};

}  // namespace cropmap::io

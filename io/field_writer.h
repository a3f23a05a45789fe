#pragma once

#include <filesystem>
#include <memory>

#include "core/field.h"
#include "core/grid.h"
#include "core/legend.h"

namespace cropmap::io {

/// Writes polygons to the styled layer `fields` of a GeoPackage, in the grid's CRS.
class FieldWriter {
 public:
  FieldWriter(const std::filesystem::path& path, const Grid& grid, const Legend& legend);
  FieldWriter(const FieldWriter&) = delete;
  FieldWriter& operator=(const FieldWriter&) = delete;
  ~FieldWriter();

  void write(const Field& field);
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cropmap::io

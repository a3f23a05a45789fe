#pragma once

#include <map>
#include <optional>

#include "core/legend.h"
#include "io/vector_writer.h"
#include "pipeline/job.h"
#include "postprocess/field_tracer.h"

// From a map's rows to its file of fields, for `map` and `vectorize` alike.
namespace cropmap::pipeline {

/// In ground metres. What has no value is chosen from the resolution.
struct CleanupOptions {
  std::optional<double> min_area;
  std::optional<double> simplify;
  std::size_t vertex_limit = postprocess::FieldTracer::kVertexLimit;
};

struct Cleanup {
  Cleanup(const CleanupOptions& options, const Grid& grid);

  /// For the sieve: in square metres, or in pixels where there is no CRS.
  double least_area = 0;
  /// How many pixels away the ground can decide whether a patch merges.
  int reach = 0;
  postprocess::Simplification simplification;
  std::size_t vertex_limit;
  /// What was chosen, as the options would give it.
  Report settings;
};

/// The layer of fields, with its attributes and its style.
class FieldLayer {
 public:
  struct Classes {
    /// Listed in the style even if they do not occur.
    Legend legend;
    /// For any other value.
    std::function<MapClass(int)> describe;
    bool have_confidence = true;
  };

  /// A GeoPackage that is already at `path` is carried on.
  FieldLayer(const std::filesystem::path& path, const std::string& crs, Classes classes);

  /// `transform` puts its corners on the map.
  void write(const Field& field, const Affine& transform);
  io::VectorWriter& writer() { return *writer_; }
  /// Returns how many polygons and vertices were written.
  Report finish();

 private:
  bool in_hectares_;
  Classes classes_;
  std::map<int, MapClass> styled_;
  std::unique_ptr<io::VectorWriter> writer_;
  std::int64_t polygons_ = 0;
  std::int64_t vertices_ = 0;
};

class FieldFile {
 public:
  /// The folder of `path` also serves as scratch space.
  FieldFile(const std::filesystem::path& path, const Grid& grid, const PixelAreas& areas, const Cleanup& cleanup,
            FieldLayer::Classes classes);

  /// Takes the next row, from the top down.
  void add_row(RunRow runs) { tracer_.add_row(std::move(runs)); }
  Report finish();

 private:
  FieldLayer layer_;
  postprocess::FieldTracer tracer_;
};

}  // namespace cropmap::pipeline

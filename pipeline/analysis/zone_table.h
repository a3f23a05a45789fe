#pragma once

#include "pipeline/analysis/point_checks.h"
#include "postprocess/zonal.h"

namespace cropmap::pipeline {

/// The class value of each zone's declared crop, where that is known.
using Declarations = std::vector<std::optional<int>>;

/// From the zones' second column. If the legend is not `closed`, any whole number is a class too.
Declarations read_declarations(const io::Zones& zones, const Legend& legend, bool closed, Progress& progress);

/// A row for each district or parcel of a map.
class ZoneTable {
 public:
  /// `declared` may be empty, and `sample` null.
  ZoneTable(io::Zones zones, Declarations declared, const io::ClassRaster& map, PixelAreas areas,
            const PointChecks* sample, Progress& progress);

  /// For a map with confidence that was measured piece by piece.
  ZoneTable(io::Zones zones, Declarations declared, std::vector<postprocess::ZoneCovers> covers, Legend legend,
            PixelAreas areas);

  /// Without the zones' further fields.
  Table table() const { return table_with(declared_.empty() ? 1 : 2); }
  /// As a CSV, or joined to the geometries, by its extension.
  void write(const std::filesystem::path& path) const;
  /// How many zones there are, and how many differ from their declaration.
  Report summary() const;

 private:
  struct Totals {
    postprocess::Cover mapped;
    double whole = 0;
    /// The class that covers most, and the lowest of equals.
    std::optional<int> majority;
    double majority_area = 0;
  };

  Totals totals_of(std::size_t zone) const;
  std::optional<bool> differs(std::size_t zone, const Totals& totals) const;
  void estimate(const PointChecks& sample, Progress& progress);
  Table table_with(std::size_t own_columns) const;
  TableRow row(std::size_t zone, std::size_t own_columns) const;

  io::Zones zones_;
  Declarations declared_;
  PixelAreas areas_;
  bool has_confidence_;
  std::vector<postprocess::ZoneCovers> covers_;
  Legend legend_;
  /// Empty, or each zone's number of points and what they give.
  std::vector<std::pair<std::int64_t, postprocess::AreaEstimate>> estimates_;
};

}  // namespace cropmap::pipeline

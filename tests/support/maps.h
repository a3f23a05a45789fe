#pragma once

#include <ogrsf_frmts.h>

#include <map>

#include "core/field.h"
#include "core/runs.h"
#include "tests/support/files.h"

// Class maps, and the judgement of GEOS and GDAL on polygons made of them.
namespace cropmap::testing {

/// Rows of class values, with 255 for unobserved ground.
using Picture = std::vector<std::vector<std::uint8_t>>;

/// Of a size and a grain that depend on the seed, from pure speckle to ragged fields, with gaps.
Picture random_picture(int seed, int longest_side);
/// With a confidence of 50 plus the row's number.
RunRow runs_in(const Picture& picture, int row);
/// A Byte raster with nodata 255.
io::Dataset write_map(const std::string& path, const Grid& grid, const std::function<int(int x, int y)>& paint);

struct ReadFeature {
  /// Empty for a null.
  std::map<std::string, std::string> fields;
  std::shared_ptr<OGRGeometry> shape;

  double number(const std::string& name) const { return std::stod(fields.at(name)); }
};

/// The first layer of any file that OGR opens, a CSV too.
std::vector<ReadFeature> read_features(const std::string& path);

/// Each is valid, none overlaps another, and neighbours share their vertices.
void expect_valid_coverage(const std::vector<ReadFeature>& features);
/// The class values at the centres of the pixels, or 255.
std::vector<double> rasterised(const std::vector<ReadFeature>& features, const Grid& grid);

std::vector<ReadFeature> as_features(const std::vector<Field>& fields);
Grid grid_of(const Picture& picture);
/// The fields are a valid coverage of just the picture's pixels.
void expect_exact_cover(const Picture& picture, const std::vector<Field>& fields);

}  // namespace cropmap::testing

#include "pipeline/sample_job.h"

#include "core/error.h"
#include "io/crs.h"
#include "io/csv.h"
#include "io/qgis_style.h"
#include "io/vector_writer.h"
#include "pipeline/analysis/class_table.h"
#include "pipeline/analysis/outputs.h"
#include "pipeline/analysis/point_checks.h"
#include "postprocess/sampling.h"

namespace cropmap::pipeline {
namespace {

postprocess::Allocation allocate(const SampleOptions& options, const postprocess::ClassCovers& covers) {
  constexpr int kUsualPerClass = 50;
  constexpr int kUsualPoints = 500;
  const auto classes = static_cast<int>(covers.size());
  if (classes == 0) throw InputError("{} has no observed pixel to draw from.", options.map.path);
  if (classes > int{kNoClass})
    throw InputError("{} has {} classes, and a sample takes at most 255.", options.map.path, classes);
  const int least = options.per_class.value_or(
      options.points ? std::clamp(*options.points / (2 * classes), 2, kUsualPerClass) : kUsualPerClass);
  const int total = options.points.value_or(std::max(options.per_class ? 0 : kUsualPoints, least * classes));
  if (total < least * classes) {
    throw InputError("{} points are too few for {} in each of the {} classes of {}. Raise --points.", total, least,
                     classes, options.map.path);
  }
  return postprocess::allocate(covers, total, least);
}

}  // namespace

Report sample(const SampleOptions& options, Progress& progress) {
  const io::ClassRaster map(options.map);
  const Grid& grid = map.grid();
  const io::Staging staging = stage_output(options.output, grid.crs, map.info());
  const PixelAreas areas = measure_pixels(map.info(), progress);
  const postprocess::ClassAreas census = postprocess::measure_classes(map, areas, progress);
  const postprocess::ClassCovers covers = census.classes();
  const postprocess::Allocation allocation = allocate(options, covers);
  const std::vector<postprocess::SamplePixel> pixels =
      postprocess::draw_sample(map, areas, covers, allocation, options.seed, progress);

  // Degrees serve a receiver in the field, and a table that has lost its CRS.
  const std::string plain_crs = io::is_on_earth(grid.crs) ? io::geographic_crs() : grid.crs;
  const bool in_degrees = plain_crs == io::geographic_crs();
  const io::Reprojection to_plain(grid.crs, plain_crs);
  const auto place_of = [&](std::size_t index) {
    return grid.transform({pixels[index].pixel.x + 0.5, pixels[index].pixel.y + 0.5});
  };
  const char* stratum_area = areas.known() ? "stratum_ha" : "stratum_px";
  using enum Column::Type;
  const Table table{{{"point_id", integer},
                     {io::kReferenceField, text},
                     {in_degrees ? "longitude" : "x"},
                     {in_degrees ? "latitude" : "y"},
                     {io::kStratumField, integer},
                     {"stratum_n", integer},
                     {stratum_area},
                     {"design", text},
                     {io::kMapIdField, text}},
                    pixels.size(),
                    [&](std::size_t index) {
                      const int value = pixels[index].value;
                      const Point plain = to_plain.forward(place_of(index));
                      return TableRow{static_cast<std::int64_t>(index + 1),
                                      {},
                                      plain.x,
                                      plain.y,
                                      value,
                                      allocation.at(value),
                                      areas.for_people(covers.at(value).area),
                                      std::format("stratified random, seed {}", options.seed),
                                      census.fingerprint()};
                    }};

  Report strata = Report::array();
  std::vector<int> values;
  for (const auto& [value, points] : allocation) {
    values.push_back(value);
    strata.push_back({{"class_value", value}, {"class_name", map.describe(value).name}, {"points", points}});
  }
  if (is_csv(staging.path())) {
    io::write_csv(staging.path(), table);
  } else {
    io::VectorWriter writer(staging.path(), {"points", grid.crs, io::VectorLayer::Shape::point, table.columns});
    for (std::size_t index = 0; index < table.size; ++index) writer.write(table.row(index), place_of(index));
    const std::vector<std::string> telling{io::kStratumField, "stratum_n", stratum_area};
    writer.finish(io::sample_style(legend_with(map, values), io::kReferenceField, telling));
  }
  staging.commit();
  return {{"output", options.output.path},
          {"points", pixels.size()},
          {"seed", options.seed},
          {"map_id", census.fingerprint()},
          {"strata", strata}};
}

}  // namespace cropmap::pipeline

#include "io/panels.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/csv.h"
#include "io/polygons.h"

namespace cropmap::io {
namespace {

using Readings = std::vector<std::vector<Point>>;

Readings from_table(const std::string& path, const std::vector<Band>& bands) {
  Readings readings(bands.size());
  for (const CsvRecord& row : read_csv(path, {"band", "reading", "reflectance"})) {
    const std::string name = band_name(row["band"]);
    const auto index = name.empty() ? parse_number<int>(row["band"]).value_or(0) - 1
                                    : std::ranges::find(bands, name, &Band::name) - bands.begin();
    if (index < 0 || index >= std::ssize(bands)) {
      throw InputError(
          "{}, row {}: the scene has no band '{}', only {}. Name its bands with --bands or --camera, or give their "
          "numbers.",
          path, row.row, row["band"], describe(bands));
    }
    readings[index].push_back({row.number("reading"), row.number("reflectance")});
  }
  return readings;
}

/// The pixels of a panel that do not touch its edge, where they would be mixed with the ground.
std::vector<std::size_t> interior_of(const Block& panel, const Block& image) {
  std::vector<std::size_t> inner;
  std::vector<std::size_t> all;
  const std::size_t width = panel.window.width;
  for (std::size_t i = width; i + width < panel.valid.size(); ++i) {
    if (panel.valid[i] == 0 || image.valid[i] == 0) continue;
    all.push_back(i);
    if ((panel.valid[i - 1] & panel.valid[i + 1] & panel.valid[i - width] & panel.valid[i + width]) != 0)
      inner.push_back(i);
  }
  return inner.size() >= 4 ? inner : all;
}

double reflectance_of(const OGRFeature& feature, const Band& band, const std::string& panel) {
  for (const std::string& wanted : {band.name, std::string("reflectance"), std::string("reflectanc")}) {
    for (int field = 0; field < feature.GetFieldCount() && !wanted.empty(); ++field) {
      if (band_name(feature.GetFieldDefnRef(field)->GetNameRef()) != wanted || !feature.IsFieldSetAndNotNull(field))
        continue;
      if (const auto number = parse_number<double>(trimmed(feature.GetFieldAsString(field)))) return *number;
    }
  }
  throw InputError(
      "{} has no reflectance for the band {}. Give it a numeric field 'reflectance', or one for each band.", panel,
      describe({band}));
}

/// The median, which a speck of dirt or a glint does not move.
double reading_of(const Block& image, int band, const std::vector<std::size_t>& pixels, const SourceInfo& scene,
                  const std::string& panel) {
  std::vector<float> values(pixels.size());
  std::ranges::transform(pixels, values.begin(), [&](std::size_t pixel) { return image.plane(band)[pixel]; });
  std::ranges::sort(values);
  // Cameras of 10 to 12 bits shift their counts up, so they stop a little short of 65535.
  const double ceiling = scene.kind == ValueKind::colour8 ? 255 : 65400;
  if (scene.stored_as_integers && values[values.size() * 3 / 4] >= ceiling * scene.scale) {
    throw InputError("{} is saturated in the band {}. Use a darker panel.", panel, describe({scene.bands[band]}));
  }
  return values[values.size() / 2];
}

Readings from_polygons(const std::string& path, const Source& scene, Progress& progress) {
  const Dataset dataset = open_dataset(path, GDAL_OF_RASTER | GDAL_OF_VECTOR);
  Readings readings(scene.band_count());
  int number = 0;
  const auto measure = [&](const OGRFeature& feature, Outline outline) {
    const std::string panel = std::format("Panel {} of {}", ++number, path);
    const Window window = outline.touched.grown(1);
    if (window.area() > (1U << 22U)) throw InputError("{} spans over 4 million pixels. Draw the panel alone.", panel);
    if (outline.touched.empty()) throw InputError("{} is not a polygon that lies on {}.", panel, scene.info().name);
    std::vector<Outline> alone;
    alone.push_back(std::move(outline));
    SourceInfo info = scene.info();
    info.bands.resize(1);
    const Block image = scene.read(window);
    const std::vector<std::size_t> pixels = interior_of(burn(info, std::move(alone)).inside->read(window), image);
    if (pixels.empty()) throw InputError("{} covers no valid pixel of {}.", panel, scene.info().name);
    for (int band = 0; band < image.bands; ++band) {
      readings[band].push_back({reading_of(image, band, pixels, scene.info(), panel),
                                reflectance_of(feature, scene.info().bands[band], panel)});
    }
  };
  read_outlines(*dataset, choose_layer(*dataset, "", "Save the panels as a file of their own."), scene.info(), progress,
                measure);
  return readings;
}

}  // namespace

Readings read_panels(const std::string& path, const Source& scene, Progress& progress) {
  const std::vector<Band>& bands = scene.info().bands;
  const Readings readings = is_table(path) ? from_table(path, bands) : from_polygons(path, scene, progress);
  for (std::size_t band = 0; band < bands.size(); ++band) {
    if (readings[band].empty())
      throw InputError("{} has no panel for band {}, {}.", path, band + 1, describe({bands[band]}));
    for (const Point panel : readings[band]) {
      if (panel.y <= 0 || panel.y > 1.2) {
        throw InputError("{} gives a reflectance of {:g}. Write it as a fraction, such as 0.5 for 50%.", path, panel.y);
      }
    }
  }
  return readings;
}

}  // namespace cropmap::io

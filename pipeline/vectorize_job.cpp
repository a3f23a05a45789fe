#include "pipeline/vectorize_job.h"

#include "pipeline/analysis/outputs.h"
#include "postprocess/map_scan.h"
#include "postprocess/sieve.h"

namespace cropmap::pipeline {

Report vectorize(const io::ClassRasterOptions& map, CleanupOptions options, const OutputOptions& output,
                 Progress& progress) {
  const Stopwatch clock;
  const io::ClassRaster raster(map);
  const Grid& grid = raster.grid();
  const io::Staging staging = stage_output(output, grid.crs, raster.info());
  const PixelAreas areas = measure_pixels(raster.info(), progress);
  // Its polygons are to agree with it, however it was cleaned.
  if (raster.cleaned() && !options.min_area) options.min_area = 0;
  const Cleanup cleanup(options, grid);

  FieldFile fields(staging.path(), grid, areas, cleanup,
                   {raster.legend(), [&](int value) { return raster.describe(value); }, raster.has_confidence()});
  postprocess::Sieve sieve(cleanup.least_area, areas, [&](RunRow runs) { fields.add_row(std::move(runs)); });
  postprocess::scan(
      raster, "Tracing", progress, [](io::ClassRows strip) { return std::move(strip.rows); },
      [&](std::vector<RunRow> rows) {
        for (RunRow& runs : rows) sieve.add_row(std::move(runs));
      });
  sieve.finish();
  Report report{{"output", output.path}};
  report.update(fields.finish());
  staging.commit();
  report.update(cleanup.settings);
  report["seconds"] = clock.seconds();
  return report;
}

}  // namespace cropmap::pipeline

#include "pipeline/simulate_job.h"

#include "io/image_writer.h"
#include "io/legend_file.h"
#include "io/staging.h"
#include "pipeline/simulated_farmland.h"
#include "preprocess/resampled.h"

namespace cropmap::pipeline {

Report simulate(int size, std::uint64_t seed, const OutputOptions& output, Progress& progress) {
  const std::vector<std::string> files{"ms.tif", "pan.tif", "labels.tif", "classes.csv"};
  const io::Staging staging(output.path, files, output.overwrite, {});
  const SimulatedFarmland farmland(round_up(size, 4), seed);
  const auto write = [&](const Source& source, const char* name, io::Encoding encoding) {
    io::write_image(source, staging.path(name), encoding, output.creation_options, progress);
  };
  const Grid& fine = farmland.reflectance->grid();
  write(*preprocess::resampled(farmland.reflectance, fine.with_pixel_size({3.2, 3.2})), "ms.tif", {.scale = 1e-4});
  write(*farmland.panchromatic, "pan.tif", {.scale = 1e-4});
  write(*farmland.labels, "labels.tif", {.type = io::Encoding::Type::byte});
  io::write_legend(staging.path("classes.csv"), farmland.legend);
  staging.commit();
  return {{"output", output.path}, {"files", files}, {"size", fine.width}, {"seed", seed}, {"simulated", true}};
}

}  // namespace cropmap::pipeline

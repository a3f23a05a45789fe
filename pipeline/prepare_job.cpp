#include "pipeline/prepare_job.h"

#include "core/error.h"
#include "io/crs.h"
#include "io/image_writer.h"
#include "io/staging.h"

namespace cropmap::pipeline {

Report prepare(const SceneOptions& options, const OutputOptions& output, Progress& progress) {
  const Stopwatch clock;
  const io::Staging staging(output.path, output.overwrite, options.named_files());
  io::check_image_options(output.creation_options);
  const Scene scene = open_scene(options, progress);
  staging.protect(scene.image->info().files);
  const SourcePtr source = scene.clipped().image;
  const Encoding encoding = scene.encoding ? *scene.encoding : encoding_for(*scene.image);
  const std::int64_t clamped = io::write_image(*source, staging.path(), encoding, output.creation_options, progress);
  staging.commit();
  // A few computed values always fall just below zero, in shadows and beside sharp edges.
  if (std::cmp_greater(clamped, scene.encoding ? source->grid().window().area() / 100 : 0)) {
    progress.warn(std::format("{} values lay outside {:g} to {:g}, and were stored as the nearer limit.", clamped,
                              encoding.scale, 65535 * encoding.scale));
  }
  return {{"output", output.path},           {"width", source->grid().width},
          {"height", source->grid().height}, {"crs", io::crs_name(source->grid().crs)},
          {"bands", source->band_count()},   {"type", encoding.type == Encoding::Type::uint16 ? "UInt16" : "Float32"},
          {"scale", encoding.scale},         {"clamped_values", clamped},
          {"steps", source->info().steps},   {"details", scene.preparation},
          {"seconds", clock.seconds()}};
}

}  // namespace cropmap::pipeline

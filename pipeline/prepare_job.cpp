#include "pipeline/prepare_job.h"

#include "core/error.h"
#include "io/image_writer.h"
#include "io/staging.h"
#include "preprocess/bands.h"

namespace cropmap::pipeline {
namespace {

/// UInt16 wherever it keeps the values: reflectance in steps of 0.0001, and counts as they are.
io::Encoding encoding_for(const Source& scene) {
  const SourceInfo& info = scene.info();
  const std::vector<BandStatistics> bands = preprocess::sample_statistics(scene, 1U << 18U);
  const double low = std::ranges::min(bands, {}, &BandStatistics::low).low;
  const double high = std::ranges::max(bands, {}, &BandStatistics::high).high;
  const bool counts = info.stored_as_integers && info.scale == 1;
  const bool known_reflectance = info.kind == ValueKind::toa || info.kind == ValueKind::surface;
  if (counts && low >= 0) return {io::Encoding::Type::uint16, 1};
  if (!counts && high <= 2 && (known_reflectance || (low >= 0 && high >= 0.02)))
    return {io::Encoding::Type::uint16, 1e-4};
  return {io::Encoding::Type::float32, 1};
}

}  // namespace

Report prepare(const SceneOptions& scene, const OutputOptions& output, Progress& progress) {
  const Stopwatch clock;
  const SourcePtr source = open_scene(scene, progress);
  const io::Staging staging(output.path, output.overwrite, source->info().files);
  const io::Encoding encoding = encoding_for(*source);
  const std::int64_t clamped = io::write_image(*source, staging.path(), encoding, output.creation_options, progress);
  staging.commit();
  if (clamped > 0) {
    progress.warn(std::format("{} values lay outside {:g} to {:g}, and were stored as the nearer limit.", clamped,
                              encoding.scale, 65535 * encoding.scale));
  }
  return {{"output", output.path},
          {"width", source->grid().width},
          {"height", source->grid().height},
          {"bands", source->band_count()},
          {"type", encoding.type == io::Encoding::Type::uint16 ? "UInt16" : "Float32"},
          {"scale", encoding.scale},
          {"clamped_values", clamped},
          {"steps", source->info().steps},
          {"seconds", clock.seconds()}};
}

}  // namespace cropmap::pipeline

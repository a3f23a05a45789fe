#pragma once

#include "io/calibration_table.h"
#include "pipeline/scene/options.h"

namespace cropmap::pipeline {

/// The images of one date, as they are stored. One that has an RPC is to be placed by it.
struct SceneInputs {
  /// One image, or one for each band.
  std::vector<SourcePtr> colours;
  /// Null for none.
  SourcePtr pan;

  bool is_delivery = false;
  /// Only for a delivery that has its XML.
  std::optional<io::Acquisition> acquisition{};
  io::SatelliteCamera camera{};
};

SceneInputs open_inputs(const SceneOptions& options, Progress& progress);

}  // namespace cropmap::pipeline

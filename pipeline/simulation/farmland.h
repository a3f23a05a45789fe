#pragma once

#include "core/legend.h"
#include "core/source.h"
#include "pipeline/simulation/chance.h"

namespace cropmap::pipeline {

/// Made-up spring farmland: fields, tracks, villages, greenhouses, sheds and ponds. Fields are 120 pixels long.
struct Farmland {
  /// `bare` leaves out everything that grows, and the water.
  /// The grid starts at the pixel `corner` of the landscape.
  Farmland(const Grid& grid, Chance chance, bool bare, Point corner = {});

  /// Blue, green, red and near-infrared surface reflectance.
  SourcePtr reflectance;
  /// The legend's values.
  SourcePtr labels;
  Legend legend;
};

/// Bands that are weighted sums of those of `source`, a row of `weights` each.
SourcePtr mixtures_of(const SourcePtr& source, std::vector<Band> bands, std::vector<std::vector<float>> weights);

}  // namespace cropmap::pipeline

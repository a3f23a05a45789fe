#pragma once

#include "io/gaofen_metadata.h"
#include "pipeline/simulation/farmland.h"

namespace cropmap::pipeline {

struct GaofenSettings {
  double view_zenith = 15;
  /// How far the hills rise above the mean, in metres.
  double relief = 60;
  double aerosol_depth = 0.3;
  double cloud_percent = 8;
  /// Each multispectral pixel shows what its RPC expects this many of its pixels further on.
  Point shift{0.6, -0.4};
  /// How far that shift swings to each side across the scene.
  double shift_swing = 0;
  /// The scene's centre in degrees. Scenes of one seed that have a place show the same landscape.
  std::optional<Point> place{};
  std::chrono::sys_days date = std::chrono::year(2021) / 4 / 20;
  /// How far east and north of the truth both RPCs put the ground, in metres.
  Point bias{};
};

/// A made-up GF-2 Level 1A product of farmland, and what is true of it.
struct SimulatedGaofen {
  /// The size is in panchromatic pixels, and a multiple of 4.
  SimulatedGaofen(int width, int height, Chance chance, bool bare, const GaofenSettings& settings);

  static constexpr std::string_view kProduct = "GF2_PMS1_E116.8_N37.5_20210420_L1A0000000000";

  /// `kProduct`, unless it has a place or another date.
  std::string product;
  io::Acquisition acquisition;
  /// Counts, each with its RPC.
  SourcePtr colours;
  SourcePtr pan;
  /// Heights above sea level, in degrees of longitude and latitude.
  SourcePtr dem;
  /// These lie on one grid in UTM.
  Farmland farmland;
  SourcePtr cloud_marks;
};

}  // namespace cropmap::pipeline

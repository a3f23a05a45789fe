#pragma once

#include "core/source.h"
#include "pipeline/simulation/chance.h"
#include "preprocess/atmosphere.h"

namespace cropmap::pipeline {

/// Made-up haze and clouds over a grid in metres.
class Weather {
 public:
  Weather(const Grid& grid, Chance chance, const preprocess::Conditions& conditions, double aerosol_depth,
          double cloud_percent);

  /// Top-of-atmosphere reflectance over GF-2's four bands of `surface` reflectance.
  SourcePtr seen_from_above(const SourcePtr& surface) const;
  /// 1 under cloud, 2 in its shadow, and else 0.
  SourcePtr marks() const;

 private:
  std::vector<preprocess::Response> corrections_;
  /// Two bands from 0 to 1: how opaque the cloud before a pixel is, and the one that shades it.
  SourcePtr cover_;
};

}  // namespace cropmap::pipeline

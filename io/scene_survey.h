#pragma once

#include "core/grid.h"
#include "io/scene_finder.h"

namespace cropmap::io {

/// What a scene's headers tell, with no pixel read.
struct SceneSurvey {
  /// Why it is no scene after all; empty if it is one.
  std::string objection{};
  /// Empty unless it is a Gaofen product.
  std::string product{};
  /// YYYY-MM-DD, or empty.
  std::string date{};
  /// Its corners in degrees; none for an archive unless they were asked for.
  std::vector<Point> corners{};
  /// In metres; GF-2's unless it has a geotransform.
  double resolution = 0.8;
};

/// `path` is that of the scene's first file. Finding an archive's corners may mean reading all of it.
/// Throws an InputError for a scene that is damaged or lies nowhere.
SceneSurvey survey_scene(FoundScene::Form form, const std::string& path, bool one_band_wanted, bool corners_wanted);

/// The last date such as 20210420 or 2021-04-20 in `text`, as YYYY-MM-DD; empty if there is none.
std::string date_in(const std::string& text);

}  // namespace cropmap::io

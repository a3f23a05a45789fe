#include "pipeline/batch/selection.h"

#include <sstream>

#include "core/error.h"
#include "core/text.h"
#include "io/coverage.h"

namespace cropmap::pipeline {
namespace {

using Season = std::array<std::string, 2>;

bool includes(const Season& season, const std::string& date) { return date >= season[0] && date <= season[1]; }

Season half_year_from(const std::string& date) {
  std::chrono::sys_days first{};
  std::istringstream(date) >> std::chrono::parse("%F", first);
  return {date, std::format("{:%F}", first + std::chrono::days(183))};
}

Season likeliest_season(const std::vector<BatchScene>& scenes, const Edition& published) {
  std::tuple<int, int, Season> best;
  for (const BatchScene& first : scenes) {
    if (first.date.empty() || first.unwanted) continue;
    decltype(best) own{0, 0, half_year_from(first.date)};
    for (const BatchScene& scene : scenes) {
      if (scene.unwanted || !includes(std::get<2>(own), scene.date)) continue;
      std::get<0>(own) += published.scenes.contains(scene.id) ? 1 : 0;
      ++std::get<1>(own);
    }
    best = std::max(best, own);
  }
  return std::get<2>(best);
}

}  // namespace

void select_season(std::vector<BatchScene>& scenes, const std::optional<Season>& dates, const Edition& published,
                   Progress& progress) {
  const Season season = dates ? *dates : likeliest_season(scenes, published);
  std::vector<std::string> others;
  for (BatchScene& scene : scenes) {
    if (scene.unwanted || includes(season, scene.date) ||
        (scene.date.empty() && (!dates || scene.status == Status::failed || scene.status == Status::arriving)))
      continue;
    if (scene.date.empty()) {
      scene.set(Status::failed,
                "Its date is unknown, so --dates cannot tell whether it belongs. Give it in the --scene-table.");
      continue;
    }
    scene.set(Status::skipped,
              std::format("It was taken on {}, outside the season from {} to {}.", scene.date, season[0], season[1]));
    scene.unwanted = dates.has_value();
    others.push_back(scene.id);
  }
  if (dates || others.empty()) return;
  progress.warn(
      std::format("The region keeps to the half year from {}, so these scenes of other seasons are left out: {}. "
                  "Choose another with --dates.",
                  season[0], listed(others)));
}

void select_within(std::vector<BatchScene>& scenes, const std::string& clip) {
  std::vector<io::Footprint> footprints(scenes.size());
  std::ranges::transform(scenes, footprints.begin(), &BatchScene::corners);
  for (auto scene = scenes.begin(); const bool reaches : io::reach_polygons(footprints, clip)) {
    if (!reaches) scene->set(Status::skipped, "It lies outside the --clip.");
    scene++->unwanted = !reaches;
  }
}

}  // namespace cropmap::pipeline

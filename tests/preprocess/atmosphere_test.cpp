#include "preprocess/atmosphere.h"

#include <gtest/gtest.h>

#include <array>

#include "io/geoid.h"

namespace cropmap::testing {
namespace {

using preprocess::Atmosphere;
using preprocess::Conditions;

/// What 6SV 1.1 gives for one whole band of PMS1.
struct Run {
  double surface_at_radiance_80;
  double apparent_over_a_fifth;
};

void expect_runs(const Conditions& conditions, double depth, double sun_distance, const std::array<Run, 5>& runs) {
  constexpr std::array kEsun{1941.76, 1853.73, 1541.79, 1086.47, 1364.26};
  const std::vector<preprocess::Response> responses = Atmosphere(conditions).correction(depth);
  for (std::size_t band = 0; band < runs.size(); ++band) {
    const double apparent = 80 * preprocess::Sun{conditions.sun, sun_distance}.reflectance_per_radiance(kEsun.at(band));
    EXPECT_NEAR(responses[band](apparent), runs.at(band).surface_at_radiance_80, 0.003) << band;
    EXPECT_NEAR(responses[band](runs.at(band).apparent_over_a_fifth), 0.2, 0.003) << band;
  }
}

TEST(Atmosphere, Matches6SAtNadirInJuly) {
  expect_runs({{30, 140}, {0, 0}, 0, "midlatitude summer"}, 0.2, 1.01647,
              {{{0.10621, 0.22811}, {0.14873, 0.20261}, {0.20177, 0.19295}, {0.30397, 0.18539}, {0.23386, 0.19129}}});
}

TEST(Atmosphere, Matches6SOffNadirInOctober) {
  expect_runs({{50, 155}, {10, 280}, 0, "midlatitude summer"}, 0.4, 0.99715,
              {{{0.16523, 0.22281}, {0.22149, 0.19511}, {0.29062, 0.18519}, {0.43046, 0.17718}, {0.33855, 0.18347}}});
}

TEST(Atmosphere, TheSeasonsTurnOverSouthOfTheEquator) {
  EXPECT_EQ(preprocess::profile_for(37, 200), "midlatitude summer");
  EXPECT_EQ(preprocess::profile_for(-37, 200), "midlatitude winter");
  EXPECT_EQ(preprocess::profile_for(55, 20), "subarctic winter");
  EXPECT_EQ(preprocess::profile_for(-5, 20), "tropical");
}

TEST(Sun, StandsWhereThreeRealProductsSayItDid) {
  using namespace std::chrono_literals;
  using std::chrono::sys_days;
  const auto expect = [](std::chrono::sys_seconds time, Point place, double zenith, double azimuth, double distance) {
    const preprocess::Sun sun = preprocess::sun_at(time, place);
    EXPECT_NEAR(sun.direction.zenith, zenith, 0.03);
    EXPECT_NEAR(sun.direction.azimuth, azimuth, 0.03);
    EXPECT_NEAR(sun.distance, distance, 2e-4);
  };
  expect(sys_days(2018y / 10 / 2) + 2h + 54min + 23s, {120.1573, -0.0162}, 14.050, 104.564, 1.0010);
  expect(sys_days(2020y / 5 / 10) + 17h + 3min + 20s, {-90.9904, 17.5983}, 13.573, 86.682, 1.0099);
  expect(sys_days(2023y / 2 / 13) + 14h + 17min + 10s, {-72.3055, -36.6930}, 43.812, 68.806, 0.9873);
}

TEST(Geoid, MatchesPublishedHeightsAndHasNoSeam) {
  // From the test points that come with EGM96.
  for (const auto& [place, height] :
       {std::pair(Point{269.779155, 38.628155}, -31.628), std::pair(Point{305.021114, -14.621217}, -2.969),
        std::pair(Point{102.448729, 46.874319}, -43.575), std::pair(Point{359.9995, 38.625473}, 50.066)}) {
    EXPECT_NEAR(io::geoid_near(place)(place), height, 0.15);
  }
  EXPECT_NEAR(io::geoid_near({179.5, -17})({-179.9, -17}), io::geoid_near({-178, -17})({180.1, -17}), 1e-6);
}

}  // namespace
}  // namespace cropmap::testing

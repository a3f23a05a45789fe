#include "preprocess/atmosphere.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "io/tables.h"

namespace cropmap::preprocess {
namespace {

using Json = nlohmann::json;

const Json& table() {
  static const Json parsed = Json::parse(io::atmosphere_table());
  return parsed;
}

/// The weight of each node in the polynomial through the four nearest to `position`.
std::vector<double> node_weights(const std::vector<double>& nodes, double position) {
  const auto count = std::min<std::ptrdiff_t>(4, std::ssize(nodes));
  const auto first = std::clamp<std::ptrdiff_t>(std::ranges::lower_bound(nodes, position) - nodes.begin() - 2, 0,
                                                std::ssize(nodes) - count);
  std::vector<double> weights(nodes.size());
  for (std::ptrdiff_t i = first; i < first + count; ++i) {
    weights[i] = 1;
    for (std::ptrdiff_t j = first; j < first + count; ++j) {
      if (j != i) weights[i] *= (position - nodes[j]) / (nodes[i] - nodes[j]);
    }
  }
  return weights;
}

/// The weight of each entry of a row-major array over `axes`, which gives each one's name and position.
std::vector<double> entry_weights(std::initializer_list<std::pair<const char*, double>> axes) {
  std::vector<double> weights{1};
  for (const auto& [name, position] : axes) {
    const std::vector<double> along = node_weights(table().at("axes").at(name), position);
    std::vector<double> product;
    for (const double outer : weights) {
      for (const double inner : along) product.push_back(outer * inner);
    }
    weights = std::move(product);
  }
  return weights;
}

double look_up(const Json& entries, const std::vector<double>& weights) {
  double sum = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] != 0) sum += weights[i] * entries.at(i).get<double>();
  }
  return sum;
}

}  // namespace

std::string profile_for(double latitude, int day_of_year) {
  if (std::abs(latitude) < 15) return "tropical";
  const int northern_day = latitude > 0 ? day_of_year : (day_of_year + 182) % 365;
  // From mid-April to late October the air is nearer to the summer profile in its water vapour.
  const bool summer = northern_day >= 105 && northern_day < 300;
  return std::string(std::abs(latitude) < 50 ? "midlatitude " : "subarctic ") + (summer ? "summer" : "winter");
}

std::vector<Response> Atmosphere::correction(double depth) const {
  const auto& [sun, view, altitude, profile] = conditions_;
  const double kilometres = altitude / 1000;
  const std::pair height("altitude_km", kilometres);
  const std::pair aerosol("aerosol_depth", depth);
  const auto path_weights =
      entry_weights({height,
                     aerosol,
                     {"sun_zenith", sun.zenith},
                     {"view_zenith", view.zenith},
                     {"relative_azimuth", std::abs(std::remainder(sun.azimuth - view.azimuth, 360))}});
  const auto down_weights = entry_weights({height, aerosol, {"sun_zenith", sun.zenith}});
  const auto up_weights = entry_weights({height, aerosol, {"view_zenith", view.zenith}});
  const auto albedo_weights = entry_weights({height, aerosol});
  const double air_mass =
      (1 / std::cos(sun.zenith * kRadiansPerDegree)) + (1 / std::cos(view.zenith * kRadiansPerDegree));
  const auto gas_weights = entry_weights({height, {"air_mass", air_mass}});

  std::vector<Response> responses;
  for (const Json& band : table().at("bands")) {
    const double gas = look_up(band.at("gas").at(profile), gas_weights);
    const double ozone = look_up(band.at("ozone").at(profile), gas_weights);
    // Scattered light crosses all the ozone, but only some of the water vapour and oxygen, which lie low.
    const double path = look_up(band.at("path"), path_weights) * std::sqrt(gas * ozone);
    const double transmittance = gas * look_up(band.at("down"), down_weights) * look_up(band.at("up"), up_weights);
    responses.push_back({1 / transmittance, -path / transmittance, look_up(band.at("albedo"), albedo_weights)});
  }
  return responses;
}

}  // namespace cropmap::preprocess

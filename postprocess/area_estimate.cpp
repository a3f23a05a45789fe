#include "postprocess/area_estimate.h"

#include <cmath>

namespace cropmap::postprocess {
namespace {

constexpr double kLargestThinShare = 0.02;

struct Stratum {
  int value = 0;
  double area = 0;
  double points = 0;
  std::map<int, double> found{};

  /// With no point, the map is all there is to go by.
  double share_of(int reference) const {
    if (points == 0) return reference == value ? 1 : 0;
    return found.contains(reference) ? found.at(reference) / points : 0;
  }
  double variance_of(int reference) const {
    return points < 2 ? 0 : share_of(reference) * (1 - share_of(reference)) / (points - 1);
  }
};

double margin_of(double variance) { return 1.96 * std::sqrt(variance); }

/// `slack` is the area that could be anything, and has no value if that is too much.
ClassEstimate estimate_class(int value, const std::map<int, Stratum>& strata, std::optional<double> slack) {
  double area = 0;
  double own_variance = 0;
  double other_variance = 0;
  for (const auto& [mapped, stratum] : strata) {
    area += stratum.area * stratum.share_of(value);
    (mapped == value ? own_variance : other_variance) += stratum.area * stratum.area * stratum.variance_of(value);
  }
  ClassEstimate estimate{{area}};
  if (slack) estimate.area.margin = margin_of(own_variance + other_variance) + *slack;

  const Stratum own = strata.contains(value) ? strata.at(value) : Stratum{};
  if (own.points > 0) estimate.users_accuracy = {own.share_of(value)};
  if (own.points > 1) estimate.users_accuracy = {own.share_of(value), margin_of(own.variance_of(value))};
  if (area > 0 && (own.points > 0 || own.area == 0)) {
    const double accuracy = own.area * own.share_of(value) / area;
    const double variance = (std::pow(1 - accuracy, 2) * own_variance) + (accuracy * accuracy * other_variance);
    estimate.producers_accuracy = {accuracy, slack ? std::optional((margin_of(variance) + *slack) / area) : slack};
  }
  return estimate;
}

}  // namespace

AreaEstimate estimate_areas(const ClassCovers& covers, std::span<const Check> checks) {
  std::map<int, Stratum> strata;
  AreaEstimate estimate;
  for (const auto& [value, cover] : covers) strata[value] = {value, cover.area};
  for (const auto& [mapped, reference] : checks) {
    if (!strata.contains(mapped)) continue;
    ++strata[mapped].points;
    ++strata[mapped].found[reference];
  }

  const double total = total_of(covers).area;
  double thin = 0;
  double unsampled = 0;
  double variance = 0;
  for (const auto& [value, stratum] : strata) {
    estimate.classes[value];
    for (const auto& [reference, count] : stratum.found) estimate.classes[reference];
    estimate.overall_accuracy.value += stratum.area * stratum.share_of(value) / total;
    variance += std::pow(stratum.area / total, 2) * stratum.variance_of(value);
    if (stratum.points < 2) estimate.thin_strata.push_back(value);
    thin += stratum.points < 2 ? stratum.area : 0;
    unsampled += stratum.points == 0 ? stratum.area : 0;
  }
  if (unsampled > kLargestThinShare * total) estimate.classes.clear();
  const std::optional<double> slack = thin <= kLargestThinShare * total ? std::optional(thin) : std::nullopt;
  if (slack) estimate.overall_accuracy.margin = margin_of(variance) + (thin / total);
  for (auto& [value, own] : estimate.classes) own = estimate_class(value, strata, slack);
  return estimate;
}

}  // namespace cropmap::postprocess

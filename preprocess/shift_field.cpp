#include "preprocess/shift_field.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <opencv2/core.hpp>

namespace cropmap::preprocess {
namespace {

/// The covariance of a Gaussian process, in units of the measurements' noise, over an extent of about 1.
struct Covariance {
  double tilt = 0;
  double bend = 0;
  double reach = 1;

  double operator()(Point a, Point b) const {
    constexpr double kOffset = 1e6;
    const Point gap = a - b;
    const double near = bend == 0 ? 0 : std::exp(-((gap.x * gap.x) + (gap.y * gap.y)) / (2 * reach * reach));
    return kOffset + (tilt * ((a.x * b.x) + (a.y * b.y))) + (bend * near);
  }
};

/// From the simplest up.
std::vector<Covariance> candidates(std::size_t count, bool may_bend) {
  constexpr double kFree = 1e6;
  std::vector<Covariance> all{{}};
  if (count >= 4) all.push_back({kFree});
  if (count < 12 || !may_bend) return all;
  for (const double reach : {0.6, 0.3, 0.15}) {
    for (const double bend : {10.0, 1e3, 1e5}) all.push_back({kFree, bend, reach});
  }
  return all;
}

struct Fit {
  Covariance covariance;
  /// A row for each measurement.
  cv::Mat1d weights;
  /// How far each measurement lies from what the others predict.
  std::vector<double> errors;

  Fit(const std::vector<Shift>& shifts, const Covariance& chosen) : covariance(chosen) {
    const auto count = static_cast<int>(shifts.size());
    cv::Mat1d matrix(count, count);
    cv::Mat1d measured(count, 2);
    for (int i = 0; i < count; ++i) {
      for (int j = 0; j < count; ++j) matrix(i, j) = covariance(shifts[i].at, shifts[j].at) + (i == j ? 1 : 0);
      measured(i, 0) = shifts[i].by.x;
      measured(i, 1) = shifts[i].by.y;
    }
    const cv::Mat1d inverse(matrix.inv(cv::DECOMP_CHOLESKY));
    weights = inverse * measured;
    for (int i = 0; i < count; ++i) errors.push_back(std::hypot(weights(i, 0), weights(i, 1)) / inverse(i, i));
  }

  double total_error() const { return std::accumulate(errors.begin(), errors.end(), 0.0); }
};

Fit best_fit(const std::vector<Shift>& shifts, bool may_bend) {
  const std::vector<Covariance> all = candidates(shifts.size(), may_bend);
  Fit best(shifts, all[0]);
  for (std::size_t i = 1; i < all.size(); ++i) {
    if (Fit fit(shifts, all[i]); fit.total_error() < 0.9 * best.total_error()) best = std::move(fit);
  }
  return best;
}

/// Returns whether any was dropped. A blunder spoils its neighbours' predictions too, so only the worst go at a time.
bool drop_blunders(std::vector<Shift>& shifts, std::vector<double> errors, double tolerance) {
  if (shifts.size() < 5) return false;
  std::vector<double> sorted = errors;
  std::ranges::sort(sorted);
  const double limit = std::max({tolerance, 3.5 * sorted[sorted.size() / 2], sorted.back() / 2});
  auto error = errors.begin();
  std::vector<Shift> kept;
  std::ranges::copy_if(shifts, std::back_inserter(kept), [&](const Shift&) { return *error++ <= limit; });
  return std::exchange(shifts, kept).size() != kept.size();
}

}  // namespace

std::vector<Shift> largest_group(const std::vector<Shift>& shifts, double distance) {
  std::vector<Shift> largest;
  for (const Shift& centre : shifts) {
    std::vector<Shift> group;
    std::ranges::copy_if(shifts, std::back_inserter(group),
                         [&](const Shift& shift) { return length(shift.by - centre.by) <= distance; });
    if (group.size() > largest.size()) largest = std::move(group);
  }
  return largest;
}

Point mean_of(const std::vector<Shift>& shifts) {
  Point sum;
  for (const Shift& shift : shifts) sum = sum + shift.by;
  return sum * (1 / static_cast<double>(shifts.size()));
}

ShiftField::ShiftField(std::vector<Shift> shifts, const Box& extent, bool may_bend, double tolerance)
    : extent_(extent) {
  const Point centre = (extent.low + extent.high) * 0.5;
  const double size = std::max(extent.size().x, extent.size().y);
  for (Shift& shift : shifts) shift.at = (shift.at - centre) * (1 / size);
  Fit fit = best_fit(shifts, may_bend);
  for (int round = 0; round < 8 && drop_blunders(shifts, fit.errors, tolerance); ++round) {
    fit = best_fit(shifts, may_bend);
  }
  if (shifts.size() > 1) residual_ = cv::norm(fit.errors) / std::sqrt(shifts.size());

  constexpr double kSteps = kNodes - 1;
  for (int row = 0; row < kNodes; ++row) {
    for (int column = 0; column < kNodes; ++column) {
      const Point node{((column / kSteps) - 0.5) * extent.size().x / size,
                       ((row / kSteps) - 0.5) * extent.size().y / size};
      Point& value = nodes_.emplace_back();
      for (int i = 0; i < fit.weights.rows; ++i) {
        value = value + (Point{fit.weights(i, 0), fit.weights(i, 1)} * fit.covariance(node, shifts[i].at));
      }
    }
  }
  for (const Shift& shift : shifts) shifts_.push_back({centre + (shift.at * size), shift.by});
}

Point ShiftField::operator()(Point point) const {
  if (!point.finite()) return {};
  const auto along = [](double position, double low, double size) {
    const double steps = std::clamp((position - low) / size, 0.0, 1.0) * (kNodes - 1);
    const int node = std::min(static_cast<int>(steps), kNodes - 2);
    return std::pair(node, steps - node);
  };
  const auto [column, right] = along(point.x, extent_.low.x, extent_.size().x);
  const auto [row, down] = along(point.y, extent_.low.y, extent_.size().y);
  const Point* upper = &nodes_[(row * kNodes) + column];
  const Point* lower = upper + kNodes;
  return (((upper[0] * (1 - right)) + (upper[1] * right)) * (1 - down)) +
         (((lower[0] * (1 - right)) + (lower[1] * right)) * down);
}

}  // namespace cropmap::preprocess

#include "postprocess/photos/embedding.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace cropmap::postprocess {
namespace {

using std::size_t;
using Matrix = std::vector<std::vector<double>>;

/// A Gaussian over the others, as wide as gives it the `perplexity`.
std::vector<double> neighbourhood(const std::vector<std::vector<float>>& vectors, size_t own, double perplexity) {
  std::vector<double> distances(vectors.size());
  std::ranges::transform(vectors, distances.begin(), [&](const std::vector<float>& other) {
    return std::transform_reduce(other.begin(), other.end(), vectors[own].begin(), 0.0F, std::plus{},
                                 [](float a, float b) { return (a - b) * (a - b); });
  });
  distances[own] = 1e200;
  const double nearest = std::ranges::min(distances);
  std::vector<double> shares(vectors.size());
  double low = -30;
  double high = 30;
  for (int halving = 0; halving < 24; ++halving) {
    const double middle = (low + high) / 2;
    std::ranges::transform(distances, shares.begin(), [&, sharpness = std::exp(middle)](double distance) {
      return std::exp((nearest - distance) * sharpness);
    });
    const double total = std::reduce(shares.begin(), shares.end());
    double entropy = 0;
    for (double& share : shares) {
      share /= total;
      if (share > 0) entropy -= share * std::log(share);
    }
    (entropy > std::log(perplexity) ? low : high) = middle;
  }
  return shares;
}

Matrix affinities(const std::vector<std::vector<float>>& vectors) {
  const size_t count = vectors.size();
  const double perplexity = std::clamp(static_cast<double>(count - 1) / 3, 1.0, 30.0);
  Matrix joint(count);
  tbb::parallel_for(0UL, count, [&](size_t own) { joint[own] = neighbourhood(vectors, own, perplexity); });
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < i; ++j)
      joint[i][j] = joint[j][i] = (joint[i][j] + joint[j][i]) / static_cast<double>(2 * count);
  }
  return joint;
}

}  // namespace

std::vector<Point> embed(const std::vector<std::vector<float>>& vectors) {
  constexpr int kSteps = 1000;
  constexpr int kEarlySteps = 250;
  constexpr double kExaggeration = 12;
  const size_t count = vectors.size();
  std::vector<Point> places(count);
  if (count < 2) return places;
  const Matrix joint = affinities(vectors);
  std::mt19937_64 random(count);
  std::normal_distribution<double> scatter(0, 1e-4);
  for (Point& place : places) place = {scatter(random), scatter(random)};
  std::vector<Point> velocities(count);
  std::vector<Point> pulls(count);
  std::vector<Point> pushes(count);
  std::vector<double> closeness(count);
  for (int step = 0; step < kSteps; ++step) {
    tbb::parallel_for(0UL, count, [&](size_t i) {
      Point pull;
      Point push;
      double sum = -1;
      for (size_t j = 0; j < count; ++j) {
        const Point towards = places[j] - places[i];
        const double near = 1 / (1 + (towards.x * towards.x) + (towards.y * towards.y));
        pull = pull + (towards * (joint[i][j] * near));
        push = push - (towards * (near * near));
        sum += near;
      }
      std::tie(pulls[i], pushes[i], closeness[i]) = std::tuple(pull, push, sum);
    });
    const double total = std::accumulate(closeness.begin(), closeness.end(), 0.0);
    // The rate of Belkina et al. (2019), at which the attraction just does not overshoot.
    const double exaggeration = step < kEarlySteps ? kExaggeration : 1;
    const double rate = static_cast<double>(count) / exaggeration;
    for (size_t i = 0; i < count; ++i) {
      velocities[i] = (velocities[i] * (step < kEarlySteps ? 0.5 : 0.8)) +
                      (((pulls[i] * exaggeration) + (pushes[i] * (1 / total))) * rate);
      places[i] = places[i] + velocities[i];
    }
  }
  return places;
}

}  // namespace cropmap::postprocess

#include "preprocess/gram_schmidt.h"

#include <cmath>
#include <numeric>

namespace cropmap::preprocess {
namespace {

using Vector = std::vector<double>;
using Matrix = std::vector<Vector>;

double dot(const Vector& shorter, const Vector& other) {
  return std::inner_product(shorter.begin(), shorter.end(), other.begin(), 0.0);
}

/// Means and covariances by Welford's method, which stays exact for values far from zero.
struct Moments {
  double count = 0;
  Vector means;
  /// Covariances times the count.
  Matrix products;

  explicit Moments(std::size_t variables) : means(variables), products(variables, Vector(variables)) {}

  void add(Vector& sample) {
    ++count;
    for (std::size_t i = 0; i < means.size(); ++i) {
      sample[i] -= means[i];
      means[i] += sample[i] / count;
    }
    const double share = (count - 1) / count;
    for (std::size_t i = 0; i < means.size(); ++i) {
      for (std::size_t j = 0; j < means.size(); ++j) products[i][j] += share * sample[i] * sample[j];
    }
  }
};

/// The coefficients that best predict the last variable from the others.
Vector regress_last(Matrix system) {
  const std::size_t unknowns = system.size() - 1;
  // The slight ridge keeps constant or duplicated bands solvable, with no need to pivot.
  for (std::size_t i = 0; i < unknowns; ++i) system[i][i] += (1e-7 * system[i][i]) + 1e-30;
  for (std::size_t pivot = 0; pivot < unknowns; ++pivot) {
    for (std::size_t row = 0; row < unknowns; ++row) {
      if (row == pivot) continue;
      const double factor = system[row][pivot] / system[pivot][pivot];
      for (std::size_t column = 0; column <= unknowns; ++column) system[row][column] -= factor * system[pivot][column];
    }
  }
  Vector solution(unknowns);
  for (std::size_t i = 0; i < unknowns; ++i) solution[i] = system[i][unknowns] / system[i][i];
  return solution;
}

Moments moments_of(std::span<const PairSample> samples) {
  Moments moments(samples.empty() ? 0 : samples[0].colours.bands + 1);
  Vector sample(moments.means.size());
  for (const auto& [colours, pan] : samples) {
    for (std::size_t pixel = 0; pixel < pan.valid.size(); ++pixel) {
      if (colours.valid[pixel] == 0 || pan.valid[pixel] == 0) continue;
      for (int band = 0; band < colours.bands; ++band) sample[band] = colours.plane(band)[pixel];
      sample.back() = pan.values[pixel];
      moments.add(sample);
    }
  }
  return moments;
}

/// The covariance of each band with the intensity, times the count.
Vector products_with(const Vector& weights, const Moments& moments) {
  Vector products(weights.size());
  for (std::size_t band = 0; band < weights.size(); ++band) products[band] = dot(weights, moments.products[band]);
  return products;
}

class Sharpened final : public Source {
 public:
  Sharpened(SourcePtr colours, SourcePtr pan, Sharpening sharpening)
      : Source(colours->info()),
        colours_(std::move(colours)),
        pan_(std::move(pan)),
        sharpening_(std::move(sharpening)) {
    SourceInfo& info = mutable_info();
    info.simulated = info.simulated || pan_->info().simulated;
    info.files.insert(info.files.end(), pan_->info().files.begin(), pan_->info().files.end());
  }

 private:
  Block read_inside(const Window& window) const override {
    const Block pan = pan_->read(window);
    if (!pan.any_valid()) return {window, band_count()};
    Block block = colours_->read(window);
    // In runs that stay in the nearest cache.
    constexpr std::size_t kRun = 1024;
    for (std::size_t start = 0; start < window.area(); start += kRun) {
      const std::size_t count = std::min(kRun, window.area() - start);
      std::array<float, kRun> detail;
      const auto offset = static_cast<float>(sharpening_.offset);
      for (std::size_t i = 0; i < count; ++i) detail[i] = pan.values[start + i] - offset;
      for (int band = 0; band < block.bands; ++band) {
        const auto weight = static_cast<float>(sharpening_.weights[band]);
        const float* values = &block.plane(band)[start];
        for (std::size_t i = 0; i < count; ++i) detail[i] -= weight * values[i];
      }
      for (int band = 0; band < block.bands; ++band) {
        const auto gain = static_cast<float>(sharpening_.gains[band]);
        float* values = &block.plane(band)[start];
        for (std::size_t i = 0; i < count; ++i) values[i] += gain * detail[i];
      }
    }
    block.restrict_to(pan);
    block.clear_invalid();
    return block;
  }

  SourcePtr colours_;
  SourcePtr pan_;
  Sharpening sharpening_;
};

}  // namespace

std::optional<Sharpening> fit_sharpening(std::span<const PairSample> samples, GramSchmidt variant) {
  const Moments moments = moments_of(samples);
  if (moments.count == 0) return std::nullopt;
  Sharpening fit{.weights = regress_last(moments.products), .gains = {}};
  const double pan_spread = moments.products.back().back();
  const double explained = dot(fit.weights, products_with(fit.weights, moments)) / pan_spread;
  // Rounding alone varies a flat image this much, and noise a featureless one such as open water.
  const double contrast = std::sqrt(pan_spread / moments.count) / std::abs(moments.means.back());
  if (pan_spread == 0 || contrast < 1e-5 || (contrast < 0.02 && explained < kLeastRSquared)) {
    fit.gains.resize(fit.weights.size());
    return fit;
  }
  fit.r_squared = explained;
  if (variant == GramSchmidt::classic) {
    // Stretching the bands' mean to the spread of P comes to the same as stretching P to that of the mean.
    std::ranges::fill(fit.weights, 1);
    const double spread = dot(fit.weights, products_with(fit.weights, moments));
    std::ranges::fill(fit.weights, spread > 0 ? std::sqrt(pan_spread / spread) : 0);
  }
  fit.offset = moments.means.back() - dot(fit.weights, moments.means);
  fit.gains = products_with(fit.weights, moments);
  const double intensity_spread = dot(fit.weights, fit.gains);
  for (double& gain : fit.gains) gain = intensity_spread > 0 ? gain / intensity_spread : 0;
  return fit;
}

SourcePtr sharpened(SourcePtr colours, SourcePtr pan, Sharpening sharpening) {
  return std::make_shared<Sharpened>(std::move(colours), std::move(pan), std::move(sharpening));
}

}  // namespace cropmap::preprocess

#include "preprocess/gram_schmidt.h"

#include <cmath>
#include <numeric>

#include "core/error.h"
#include "preprocess/resampled.h"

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

Moments sample_pair(const Source& multispectral, const Source& coarse_pan) {
  constexpr double kEnoughPixels = 1U << 18U;
  Moments moments(multispectral.band_count() + 1);
  Vector sample(moments.means.size());
  visit_scattered(multispectral.grid().window(), 64, [&](const Window& patch) {
    const Block colours = multispectral.read(patch);
    if (!colours.any_valid()) return true;
    const Block pan = coarse_pan.read(patch);
    for (std::size_t pixel = 0; pixel < patch.area(); ++pixel) {
      if (colours.valid[pixel] == 0 || pan.valid[pixel] == 0) continue;
      for (int band = 0; band < colours.bands; ++band) sample[band] = colours.plane(band)[pixel];
      sample.back() = pan.values[pixel];
      moments.add(sample);
    }
    return moments.count < kEnoughPixels;
  });
  return moments;
}

class Sharpened final : public Source {
 public:
  Sharpened(const SourcePtr& multispectral, SourcePtr panchromatic, Sharpening sharpening)
      : Source(multispectral->info()),
        smooth_(resampled(multispectral, panchromatic->grid())),
        pan_(std::move(panchromatic)),
        sharpening_(std::move(sharpening)) {
    SourceInfo& info = mutable_info();
    info.grid = pan_->grid();
    info.simulated = info.simulated || pan_->info().simulated;
    info.files.insert(info.files.end(), pan_->info().files.begin(), pan_->info().files.end());
    info.steps.emplace_back("Gram-Schmidt sharpening");
  }

 private:
  Block read_inside(const Window& window) const override {
    Block pan = pan_->read(window);
    if (!pan.any_valid()) return {window, band_count()};
    Block block = smooth_->read(window);
    const std::span detail = pan.plane(0);
    for (int band = 0; band < block.bands; ++band) {
      const auto weight = static_cast<float>(sharpening_.weights[band]);
      const std::span values = block.plane(band);
      for (std::size_t i = 0; i < detail.size(); ++i) detail[i] -= weight * values[i];
    }
    const auto offset = static_cast<float>(sharpening_.offset);
    for (int band = 0; band < block.bands; ++band) {
      const auto gain = static_cast<float>(sharpening_.gains[band]);
      const std::span values = block.plane(band);
      for (std::size_t i = 0; i < detail.size(); ++i) values[i] += gain * (detail[i] - offset);
    }
    std::ranges::transform(block.valid, pan.valid, block.valid.begin(), std::bit_and<std::uint8_t>{});
    block.clear_invalid();
    return block;
  }

  SourcePtr smooth_;
  SourcePtr pan_;
  Sharpening sharpening_;
};

}  // namespace

Sharpening fit_sharpening(const SourcePtr& multispectral, const SourcePtr& panchromatic) {
  const std::string& name = multispectral->info().name;
  const std::string& pan_name = panchromatic->info().name;
  const Moments moments = sample_pair(*multispectral, *resampled(panchromatic, multispectral->grid()));
  if (moments.count == 0) throw InputError("{} and {} have no valid ground in common.", name, pan_name);

  Sharpening fit{.weights = regress_last(moments.products), .gains = {}};
  fit.offset = moments.means.back() - dot(fit.weights, moments.means);
  for (std::size_t band = 0; band < fit.weights.size(); ++band) {
    fit.gains.push_back(dot(fit.weights, moments.products[band]));
  }
  const double intensity_spread = dot(fit.weights, fit.gains);
  const double pan_spread = moments.products.back().back();
  // Rounding alone gives a flat image this much variance.
  const double noise = moments.count * std::pow(1e-5 * moments.means.back(), 2);
  if (pan_spread <= noise) {
    std::ranges::fill(fit.gains, 0);
    return fit;
  }
  fit.r_squared = intensity_spread / pan_spread;
  if (fit.r_squared < 0.25) {
    throw InputError(
        "{} explains only {:.0f}% of the variance of {}, so sharpening would ruin its colours. Check that both are "
        "of the same scene and line up.",
        name, 100 * fit.r_squared, pan_name);
  }
  for (double& gain : fit.gains) gain /= intensity_spread;
  return fit;
}

SourcePtr sharpened(const SourcePtr& multispectral, SourcePtr panchromatic, Sharpening sharpening) {
  return std::make_shared<Sharpened>(multispectral, std::move(panchromatic), std::move(sharpening));
}

}  // namespace cropmap::preprocess

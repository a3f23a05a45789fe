#include "pipeline/simulated_farmland.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numeric>

#include "io/ground.h"

namespace cropmap::pipeline {
namespace {

using Spectrum = std::array<double, 4>;

enum ClassValue : std::uint8_t { kOther, kWheat, kRapeseed, kWater };

struct Cover {
  ClassValue value;
  Spectrum spectrum;
};

constexpr Spectrum kSoil{0.10, 0.14, 0.18, 0.25};
constexpr Spectrum kWheatCanopy{0.025, 0.06, 0.03, 0.46};
constexpr Spectrum kRapeseedCanopy{0.03, 0.14, 0.115, 0.50};
constexpr Spectrum kTrees{0.025, 0.055, 0.035, 0.36};
constexpr Spectrum kPond{0.05, 0.065, 0.045, 0.025};
constexpr Spectrum kConcrete{0.20, 0.22, 0.24, 0.28};

Spectrum mixed(const Spectrum& first, const Spectrum& second, double share_of_second) {
  Spectrum mixture{};
  std::ranges::transform(first, second, mixture.begin(),
                         [&](double a, double b) { return a + ((b - a) * share_of_second); });
  return mixture;
}

/// Every property of the ground is a hash of its place, so any window can be made without the rest.
class Landscape {
 public:
  explicit Landscape(std::uint64_t seed) : seed_(seed), turn_(std::polar(1.0, 0.1 + chance(0, 0, 0))) {}

  Cover at(int column, int row) const {
    const std::complex<double> place = std::complex(column + 0.5, row + 0.5) * turn_;
    const double band = std::floor(place.imag() / kFieldLength);
    const double along = place.imag() - (band * kFieldLength);
    const double width = 34 + (50 * chance(band, 0, 1));
    const double strip = std::floor(place.real() / width);
    const double across = place.real() - (strip * width);
    if (along < 5) return {kOther, mixed(kConcrete, kSoil, chance(band, 0, 2))};
    if (across < 2) return {kOther, mixed(kSoil, kTrees, 0.3)};

    const double use = chance(band, strip, 3);
    const double patchiness = std::sin((place.real() / 23) + (9 * use)) * std::sin((place.imag() / 31) + (17 * use));
    const double cover = 0.62 + (0.25 * chance(band, strip, 4)) + (0.08 * patchiness) + (0.04 * std::sin(across * 1.3));
    if (use < 0.42) return {kWheat, mixed(kSoil, kWheatCanopy, cover)};
    if (use < 0.62) return {kRapeseed, mixed(kSoil, kRapeseedCanopy, cover)};
    if (use < 0.76) return {kOther, mixed(kSoil, kTrees, (cover - 0.5) / 3)};
    if (use < 0.84) return {kOther, mixed(kSoil, kTrees, 0.7 + (0.3 * std::sin(across * 0.9) * std::sin(along * 0.9)))};
    if (use < 0.92)
      return {kOther, mixed(kConcrete, kTrees, chance(std::floor(along / 11), std::floor(place.real() / 9), 5))};
    const bool on_bank = std::min({across - 2, width - across, along - 5, kFieldLength - along}) < 4;
    return on_bank ? Cover{kOther, kSoil} : Cover{kWater, mixed(kPond, kSoil, (cover - 0.5) / 6)};
  }

  /// Uniform from 0 to 1, by SplitMix64's finaliser.
  double chance(double first, double second, std::uint64_t purpose) const {
    std::uint64_t bits = seed_;
    for (const auto part :
         {static_cast<std::int64_t>(first), static_cast<std::int64_t>(second), static_cast<std::int64_t>(purpose)}) {
      bits += static_cast<std::uint64_t>(part) + 0x9e3779b97f4a7c15U;
      bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
      bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
      bits ^= bits >> 31U;
    }
    return static_cast<double>(bits >> 11U) * 0x1p-53;
  }

 private:
  static constexpr double kFieldLength = 120;

  std::uint64_t seed_;
  std::complex<double> turn_;
};

class Rendering final : public Source {
 public:
  /// `paint` gives a band's value for a cover; `noise` is the most that the sensor adds or takes.
  Rendering(SourceInfo info, Landscape landscape, double (*paint)(const Cover&, int band), double noise)
      : Source(std::move(info)), landscape_(landscape), paint_(paint), noise_(noise) {}

 private:
  Block read_inside(const Window& window) const override {
    Block block(window, band_count());
    std::ranges::fill(block.valid, 1);
    for (int row = window.y; row < window.bottom(); ++row) {
      for (int column = window.x; column < window.right(); ++column) {
        const Cover cover = landscape_.at(column, row);
        for (int band = 0; band < block.bands; ++band) {
          const double error = noise_ * ((2 * landscape_.chance(column, row, (10 * block.bands) + band)) - 1);
          block.plane(band)[window.offset(column, row)] = static_cast<float>(paint_(cover, band) + error);
        }
      }
    }
    return block;
  }

  Landscape landscape_;
  double (*paint_)(const Cover&, int);
  double noise_;
};

}  // namespace

SimulatedFarmland::SimulatedFarmland(int size, std::uint64_t seed)
    : legend{{kOther, "other", {189, 189, 189}, {"0"}},
             {kWheat, "wheat", {56, 142, 60}, {"1"}},
             {kRapeseed, "rapeseed", {251, 208, 45}, {"2"}},
             {kWater, "water", {66, 133, 200}, {"3"}}} {
  const Landscape landscape(seed);
  SourceInfo info;
  info.name = "the simulated scene";
  info.grid = {size, size, {{480000, 0.8, 0, 4150000, 0, -0.8}}, io::crs_from_epsg(32650), Point{0.8, 0.8}};
  info.simulated = true;
  info.bands = {{"label"}};
  labels =
      std::make_shared<Rendering>(info, landscape, [](const Cover& cover, int) -> double { return cover.value; }, 0);

  info.kind = ValueKind::surface;
  info.day_of_year = 110;
  info.bands = {{"blue", 485}, {"green", 555}, {"red", 660}, {"nir", 830}};
  reflectance = std::make_shared<Rendering>(
      info, landscape, [](const Cover& cover, int band) { return cover.spectrum.at(band); }, 0.015);
  info.bands = {{"pan", 675}};
  const auto broad_band = [](const Cover& cover, int) {
    constexpr Spectrum kResponse{0.15, 0.22, 0.25, 0.38};
    return std::inner_product(kResponse.begin(), kResponse.end(), cover.spectrum.begin(), 0.0);
  };
  panchromatic = std::make_shared<Rendering>(info, landscape, broad_band, 0.004);
}

}  // namespace cropmap::pipeline

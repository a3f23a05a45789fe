#include "pipeline/simulation/farmland.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>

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
constexpr Spectrum kPlastic{0.27, 0.29, 0.29, 0.42};
constexpr Spectrum kWhiteRoof{0.48, 0.50, 0.50, 0.52};

Spectrum mixed(const Spectrum& first, const Spectrum& second, double share_of_second) {
  Spectrum mixture{};
  std::ranges::transform(first, second, mixture.begin(),
                         [&](double a, double b) { return a + ((b - a) * share_of_second); });
  return mixture;
}

/// Near enough to a sine, and much cheaper.
double wave(double angle) {
  const double turns = angle / (2 * std::numbers::pi);
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): the number is positive, and this vectorises
  const double phase = turns - static_cast<double>(static_cast<std::int64_t>(turns + 1e6 + 0.5)) + 1e6;
  return 16 * phase * (0.5 - std::abs(phase));
}

double whole(double position) { return static_cast<double>(static_cast<std::int64_t>(position + 1e6)) - 1e6; }

class Landscape {
 public:
  Landscape(Chance chance, bool bare, Point corner)
      : chance_(chance), bare_(bare), corner_(corner), turn_(std::polar(1.0, 0.1 + chance(0, 0, 0))) {}

  Cover at(int column, int row) const {
    const Point pixel = corner_ + Point{column + 0.5, row + 0.5};
    const Point place{(pixel.x * turn_.real()) - (pixel.y * turn_.imag()),
                      (pixel.x * turn_.imag()) + (pixel.y * turn_.real())};
    const double band = whole(place.y / kFieldLength);
    const double along = place.y - (band * kFieldLength);
    const double width = 34 + (50 * chance_(band, 0, 1));
    const double strip = whole(place.x / width);
    const double across = place.x - (strip * width);
    if (along < 5) return {kOther, mixed(kConcrete, kSoil, chance_(band, 0, 2))};
    if (across < 2) return {kOther, mixed(kSoil, kTrees, 0.3)};

    const double use = chance_(band, strip, 3);
    const double patchiness = wave((place.x / 23) + (9 * use)) * wave((place.y / 31) + (17 * use));
    const double cover = 0.62 + (0.25 * chance_(band, strip, 4)) + (0.08 * patchiness) + (0.04 * wave(across * 1.3));
    if (use < 0.42 && !bare_) return {kWheat, mixed(kSoil, kWheatCanopy, cover)};
    if (use < 0.62 && !bare_) return {kRapeseed, mixed(kSoil, kRapeseedCanopy, cover)};
    if (use < 0.74 || bare_) return {kOther, mixed(kSoil, kTrees, (cover - 0.5) / 3)};
    if (use < 0.82) return {kOther, mixed(kSoil, kTrees, 0.93 + (0.12 * wave(across * 0.9) * wave(along * 0.9)))};
    if (use < 0.88) return {kOther, mixed(kConcrete, kTrees, chance_(whole(along / 11), whole(place.x / 9), 5))};
    if (use < 0.92) return {kOther, along - (17 * whole(along / 17)) < 12 ? kPlastic : kSoil};
    if (std::min({across - 2, width - across, along - 5, kFieldLength - along}) < 4) return {kOther, kSoil};
    return use < 0.93 ? Cover{kOther, kWhiteRoof} : Cover{kWater, mixed(kPond, kSoil, (cover - 0.5) / 6)};
  }

 private:
  static constexpr double kFieldLength = 120;

  Chance chance_;
  bool bare_;
  Point corner_;
  std::complex<double> turn_;
};

/// A source whose pixels `paint(cover, column, row, first band's value, band stride)` fills in.
SourcePtr rendering(const SourceInfo& info, const Landscape& landscape, auto paint) {
  return make_source(info, [landscape, paint, bands = static_cast<int>(info.bands.size())](const Window& window) {
    Block block(window, bands);
    std::ranges::fill(block.valid, 1);
    for (int row = window.y; row < window.bottom(); ++row) {
      for (int column = window.x; column < window.right(); ++column) {
        paint(landscape.at(column, row), column, row, &block.values[window.offset(column, row)], window.area());
      }
    }
    return block;
  });
}

}  // namespace

Farmland::Farmland(const Grid& grid, Chance chance, bool bare, Point corner)
    : legend{{kOther, "other", {189, 189, 189}, {"0"}},
             {kWheat, "wheat", {56, 142, 60}, {"1"}},
             {kRapeseed, "rapeseed", {251, 208, 45}, {"2"}},
             {kWater, "water", {66, 133, 200}, {"3"}}} {
  const Landscape landscape(chance, bare, corner);
  SourceInfo info;
  info.name = "the simulated scene";
  info.grid = grid;
  info.simulated = true;
  info.bands = {{"label"}};
  labels =
      rendering(info, landscape, [](const Cover& cover, int, int, float* value, std::size_t) { *value = cover.value; });

  info.kind = ValueKind::surface;
  info.day_of_year = 110;
  info.bands = {{"blue", 492}, {"green", 555}, {"red", 665}, {"nir", 822}};
  reflectance =
      rendering(info, landscape, [chance](const Cover& cover, int column, int row, float* values, std::size_t stride) {
        // Fine texture: mostly light and shade, and a little colour.
        std::uint64_t bits = chance.bits(column, row, 6);
        const auto draw = [&] { return (static_cast<double>(std::exchange(bits, bits >> 8U) & 255U) / 127.5) - 1; };
        const double shade = 1 + (0.08 * draw());
        for (std::size_t band = 0; band < cover.spectrum.size(); ++band) {
          values[band * stride] = static_cast<float>((cover.spectrum[band] * shade) + (0.005 * draw()));
        }
      });
}

SourcePtr mixtures_of(const SourcePtr& source, std::vector<Band> bands, std::vector<std::vector<float>> weights) {
  SourceInfo info = source->info();
  info.bands = std::move(bands);
  return make_source(info, [source, weights = std::move(weights)](const Window& window) {
    Block parts = source->read(window);
    Block block(window, static_cast<int>(weights.size()));
    for (int band = 0; band < block.bands; ++band) {
      for (int part = 0; part < parts.bands; ++part) {
        std::ranges::transform(
            block.plane(band), parts.plane(part), block.plane(band).begin(),
            [weight = weights[band][part]](float sum, float value) { return sum + (weight * value); });
      }
    }
    block.valid = std::move(parts.valid);
    return block;
  });
}

}  // namespace cropmap::pipeline

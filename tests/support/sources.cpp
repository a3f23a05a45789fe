#include "tests/support/sources.h"

#include <cmath>

#include "core/error.h"
#include "io/crs.h"

namespace cropmap::testing {
namespace {

class Painted final : public Source {
 public:
  Painted(SourceInfo info, Painter paint) : Source(std::move(info)), paint_(std::move(paint)) {}

 private:
  Block read_inside(const Window& window) const override {
    Block block(window, band_count());
    std::ranges::fill(block.valid, 1);
    for (int band = 0; band < block.bands; ++band) {
      for (int y = window.y; y < window.bottom(); ++y) {
        for (int x = window.x; x < window.right(); ++x) {
          const double value = paint_(band, x, y);
          block.plane(band)[window.offset(x, y)] = static_cast<float>(value);
          if (std::isnan(value)) block.valid[window.offset(x, y)] = 0;
        }
      }
    }
    block.clear_invalid();
    return block;
  }

  Painter paint_;
};

}  // namespace

Grid utm_grid(int width, int height, double size) {
  return {width, height, {{500000, size, 0, 6200000, 0, -size}}, io::crs_from_epsg(32632), Point{size, size}};
}

SourcePtr painted(const Grid& grid, int bands, Painter paint) {
  SourceInfo info;
  info.name = "painted";
  info.grid = grid;
  info.bands.resize(bands);
  return std::make_shared<Painted>(info, std::move(paint));
}

Block read_all(const Source& source) { return source.read(source.grid().window()); }

Block read_in_pieces(const Source& source, int size) {
  Block whole(source.grid().window(), source.band_count());
  for (const Window& piece : split(whole.window, size)) whole.paste(source.read(piece));
  return whole;
}

double noise(int seed, int x, int y) {
  const double wave = 43758.5453 * std::sin((12.9898 * x) + (78.233 * y) + (37.719 * seed) + 1);
  return wave - std::floor(wave);
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return {};
}

}  // namespace cropmap::testing

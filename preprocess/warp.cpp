#include "preprocess/warp.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/error.h"

namespace cropmap::preprocess {
namespace {

/// A square of the target across which sights are interpolated from its corners.
struct Cell {
  Window square;
  /// Top left, top right, bottom left, bottom right.
  std::array<Sight, 4> corners;
  /// The source pixels under the centres of its pixels; empty if a corner has no sight.
  Window footprint{};

  void find_footprint(float lowest_rise, float highest_rise) {
    Box box;
    for (const Sight& corner : corners) {
      if (!corner.at(1).finite()) return;
      box.add(corner.at(lowest_rise));
      box.add(corner.at(highest_rise));
    }
    footprint = box.window().grown(1);
  }

  /// `rises` is null on flat ground. Positions are held within `limits`.
  void locate(const Window& run, const float* rises, const Window& limits, Samples& samples) const {
    const double down = (run.y - square.y + 0.5) / square.height;
    const auto on_edge = [&](Point Sight::* term, std::size_t side) {
      return corners[side].*term + ((corners[side + 2].*term - corners[side].*term) * down);
    };
    samples.count = run.width;
    samples.anchor_x = static_cast<int>(std::floor(corners[0].pixel.x));
    samples.anchor_y = static_cast<int>(std::floor(corners[0].pixel.y));
    const auto fill = [&](double Point::* axis, int anchor, int lowest, int highest, float* positions) {
      const auto line = [&](Point Sight::* term, double origin) {
        const double left = on_edge(term, 0).*axis;
        const double step = (on_edge(term, 1).*axis - left) / square.width;
        return [start = static_cast<float>(left + (step / 2) - origin), step = static_cast<float>(step),
                skipped = run.x - square.x](int i) { return start + (step * static_cast<float>(i + skipped)); };
      };
      const auto flat = line(&Sight::pixel, anchor);
      for (int i = 0; i < Samples::kLongest; ++i) positions[i] = flat(i);
      if (rises != nullptr) {
        const auto slope = line(&Sight::per_metre, 0);
        const auto bend = line(&Sight::per_square_metre, 0);
        for (int i = 0; i < run.width; ++i) positions[i] += (slope(i) + (bend(i) * rises[i])) * rises[i];
      }
      const auto low = static_cast<float>(lowest - anchor);
      const auto high = static_cast<float>(highest - anchor) - 0.5F;
      for (int i = 0; i < Samples::kLongest; ++i) positions[i] = std::min(std::max(positions[i], low), high);
    };
    fill(&Point::x, samples.anchor_x, limits.x, limits.right(), samples.x.data());
    fill(&Point::y, samples.anchor_y, limits.y, limits.bottom(), samples.y.data());
  }
};

bool has_gap(const Block& block, const Window& within) {
  const Window part = within.intersection(block.window);
  for (int row = part.y; row < part.bottom(); ++row) {
    if (std::memchr(&block.valid[block.window.offset(part.x, row)], 0, part.width) != nullptr) return true;
  }
  return false;
}

Block gaps_of(const Block& block) {
  Block gaps(block.window, 1);
  std::ranges::transform(block.valid, gaps.values.begin(), [](std::uint8_t valid) { return valid != 0 ? 0.0F : 1.0F; });
  return gaps;
}

class Warped final : public Source {
 public:
  Warped(PlacedImage image, const Grid& target, Kernel kernel)
      : Source(image.source->info()), image_(std::move(image)), filter_{kernel} {
    mutable_info().grid = target;
    mutable_info().rpc.reset();
    if (image_.placement.relief) rises_ = image_.placement.relief->on(target);

    const Affine local = tangent_at(centre_of(target.window()), 1, [&](Point pixel) { return sight_of(pixel).pixel; });
    const Point steps{std::hypot(local.terms[1], local.terms[2]), std::hypot(local.terms[4], local.terms[5])};
    const double step = std::max({1.0, steps.x, steps.y});
    constexpr int kLargestStep = 256;
    if (!steps.finite()) throw InputError("{} has no place in the scene's CRS.", info().name);
    if (step > kLargestStep) {
      throw InputError("{} would have to shrink {:.0f} times, and the limit is {}.", info().name, step, kLargestStep);
    }
    const auto stretch = [&](double own) { return kernel == Kernel::linear || own < 1.1 ? 1 : own; };
    filter_.stretch = {stretch(steps.x), stretch(steps.y)};
    piece_size_ = static_cast<int>(std::min(256U, std::bit_floor(static_cast<unsigned>(640 / step))));
  }

 private:
  Sight sight_of(Point pixel) const { return image_.placement.sight(grid().transform(pixel)); }

  Block read_inside(const Window& window) const override {
    Block block(window, band_count());
    const bool compact = std::max(window.width, window.height) <= piece_size_;
    for (const Window& piece : compact ? std::vector{window} : split(window, piece_size_)) fill_piece(piece, block);
    return block;
  }

  std::vector<Cell> cells_over(const Window& piece) const {
    const int size = std::min(piece_size_, Samples::kLongest);
    const int left = piece.x / size * size;
    const auto nodes_along = [&](int y) {
      std::vector<Sight> nodes;
      for (int x = left; x < piece.right() + size; x += size) nodes.push_back(sight_of({1.0 * x, 1.0 * y}));
      return nodes;
    };
    std::vector<Cell> cells;
    int y = piece.y / size * size;
    for (std::vector<Sight> upper = nodes_along(y); y < piece.bottom(); y += size) {
      std::vector<Sight> lower = nodes_along(y + size);
      for (int i = 0; i + 1 < std::ssize(upper); ++i) {
        cells.push_back({{left + (i * size), y, size, size}, {upper[i], upper[i + 1], lower[i], lower[i + 1]}});
      }
      upper = std::move(lower);
    }
    return cells;
  }

  void fill_piece(const Window& piece, Block& block) const {
    const Block rises = rises_ ? rises_->read(piece) : Block();
    float lowest = 0;
    float highest = 0;
    if (rises_) std::tie(lowest, highest) = range_of(rises.values);
    // The rim beyond the source takes the positions that fall outside it.
    const Window extent = image_.source->grid().window();
    std::vector<Cell> cells = cells_over(piece);
    Box needed;
    for (Cell& cell : cells) {
      cell.find_footprint(lowest, highest);
      cell.footprint =
          cell.footprint.intersection(extent).empty() ? Window{} : cell.footprint.intersection(extent.grown(1));
      needed.add(cell.footprint);
    }
    if (needed.empty()) return;
    if (needed.window().area() > (1U << 26U)) {
      throw InputError("The geometry of {} is torn near column {}, row {} of the output. Check its CRS, RPC and DEM.",
                       info().name, piece.x, piece.y);
    }
    const Block input = image_.source->read(needed.window().grown(filter_.reach()));
    if (!input.any_valid()) return;
    const Block gaps = input.all_valid() ? Block() : gaps_of(input);
    for (const Cell& cell : cells) {
      if (cell.footprint.empty()) continue;
      const bool holed = gaps.bands > 0 && has_gap(input, cell.footprint.grown(filter_.reach()));
      fill_cell(cell, cell.square.intersection(piece), rises, input, holed ? &gaps : nullptr, block);
    }
  }

  static std::pair<float, float> range_of(const std::vector<float>& values) {
    // Whole metres, since the compiler vectorises these loops only for integers.
    int lowest = std::numeric_limits<int>::max();
    int highest = std::numeric_limits<int>::min();
    for (const float value : values) {
      lowest = std::min(lowest, static_cast<int>(value));
      highest = std::max(highest, static_cast<int>(value));
    }
    return {static_cast<float>(lowest - 1), static_cast<float>(highest + 1)};
  }

  void fill_cell(const Cell& cell, const Window& part, const Block& rises, const Block& input, const Block* gaps,
                 Block& block) const {
    Samples samples;
    for (int row = part.y; row < part.bottom(); ++row) {
      cell.locate({part.x, row, part.width, 1}, rises_ ? &rises.values[rises.window.offset(part.x, row)] : nullptr,
                  cell.footprint, samples);
      const std::size_t start = block.window.offset(part.x, row);
      interpolate(input, samples, filter_, &block.values[start], block.window.area());
      std::fill_n(&block.valid[start], part.width, 1);
      if (gaps != nullptr) make_up_for_gaps(input, *gaps, samples, start, block);
    }
  }

  /// Counts the weight that was missed rather than the weight that was found. Away from gaps it is exactly zero, so
  /// a pixel comes out the same to the last bit whether or not its window has a gap somewhere else.
  void make_up_for_gaps(const Block& input, const Block& gaps, const Samples& samples, std::size_t start,
                        Block& block) const {
    std::array<float, Samples::kLongest> missed{};
    interpolate(gaps, samples, filter_, missed.data(), 0);
    for (int i = 0; i < samples.count; ++i) {
      if (missed[i] == 0) continue;
      const std::size_t nearest = input.window.offset(samples.anchor_x + static_cast<int>(std::floor(samples.x[i])),
                                                      samples.anchor_y + static_cast<int>(std::floor(samples.y[i])));
      block.valid[start + i] = input.valid[nearest];
      // With little weight left, the kernel's negative lobes would dominate.
      const bool enough = missed[i] < 0.8F && input.valid[nearest] != 0;
      for (int band = 0; band < block.bands; ++band) {
        float& value = block.plane(band)[start + i];
        value = enough ? value / (1 - missed[i]) : input.plane(band)[nearest];
      }
    }
  }

  PlacedImage image_;
  Filter filter_;
  SourcePtr rises_;
  /// Bounds how much of the source is held at once.
  int piece_size_ = 0;
};

}  // namespace

SourcePtr warped(const PlacedImage& image, const Grid& target, Kernel kernel) {
  return std::make_shared<Warped>(image, target, kernel);
}

SourcePtr resampled(const SourcePtr& source, const Grid& target, Kernel kernel) {
  return warped({source, affine_placement(source->grid().transform)}, target, kernel);
}

Block seen_through(const SourcePtr& source, const Affine& to_source, const Window& window, Kernel kernel) {
  const Grid target = Grid{0, 0, to_source, {}, {}}.part(window);
  Block block = warped({source, affine_placement({})}, target, kernel)->read(target.window());
  block.window = window;
  return block;
}

}  // namespace cropmap::preprocess

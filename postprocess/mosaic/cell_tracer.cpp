#include "postprocess/mosaic/cell_tracer.h"

#include "io/ground.h"

namespace cropmap::postprocess {
namespace {

/// A column of this made-up class on either side makes each field's side there an arc of its own, which stays
/// straight. The tracer leaves the top and the bottom exact anyway.
constexpr int kFence = 256;

}  // namespace

std::optional<CellBorder::Side> CellBorder::side_between(Corner from, Corner to, int cell_size) {
  if (from.x == to.x && from.x % cell_size == 0) return from.x == 0 ? kLeft : kRight;
  if (from.y == to.y && from.y % cell_size == 0) return from.y == 0 ? kTop : kBottom;
  return std::nullopt;
}

CellTracer::CellTracer(const Grid& cell, const Window& window, const FieldTracer::Options& options,
                       std::function<void(const Field&, bool)> consume)
    : cell_size_(cell.width),
      window_(window),
      consume_(std::move(consume)),
      tracer_(options, io::ground_areas(cell.part({window.x - 1, window.y, window.width + 2, window.height})),
              [this](const Field& field) { take(field); }) {}

void CellTracer::add_row(RunRow runs) {
  for (Run& run : runs) {
    ++run.begin;
    ++run.end;
  }
  runs.insert(runs.begin(), {0, 1, kFence});
  runs.push_back({window_.width + 1, window_.width + 2, kFence});
  tracer_.add_row(std::move(runs));
}

void CellTracer::take(Field field) {
  if (field.class_value == kFence) return;
  std::size_t vertices = 0;
  for (Ring& ring : field.rings) {
    for (Corner& corner : ring) corner = {corner.x + window_.x - 1, corner.y + window_.y};
    vertices += ring.size();
  }
  const auto piece = static_cast<int>(border_.pieces.size());
  bool is_piece = false;
  for (Corner from = field.rings.front().back(); const Corner to : field.rings.front()) {
    if (const auto side = CellBorder::side_between(from, to, cell_size_)) {
      const auto [begin, end] = std::minmax({CellBorder::position_on(*side, from), CellBorder::position_on(*side, to)});
      border_.sides.at(*side).push_back({begin, end, piece});
      is_piece = true;
    }
    from = to;
  }
  if (is_piece) {
    const auto [first, is_new] = piece_with_id_.emplace(field.id, piece);
    border_.pieces.push_back({field.class_value, vertices, !is_new});
    border_.pieces[first->second].is_part = !is_new;
  }
  consume_(field, is_piece);
}

CellBorder CellTracer::finish() {
  tracer_.finish();
  for (auto& stretches : border_.sides) std::ranges::sort(stretches, {}, &CellBorder::Stretch::begin);
  return std::move(border_);
}

}  // namespace cropmap::postprocess

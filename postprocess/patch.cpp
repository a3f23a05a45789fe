#include "postprocess/patch.h"

#include <algorithm>
#include <utility>

namespace cropmap::postprocess {
namespace {

std::uint64_t key_of(Corner corner) {
  return (static_cast<std::uint64_t>(corner.y) << 33U) | (static_cast<std::uint64_t>(corner.x) << 1U);
}

bool is_outline(const Ring& ring) {
  std::int64_t area = 0;
  for (std::size_t i = 2; i < ring.size(); ++i) area += cross(ring[0], ring[i - 1], ring[i]);
  return area > 0;
}

}  // namespace

void Patch::absorb(Patch other) {
  if (other.corners_.size() > corners_.size()) std::swap(*this, other);
  pixels += other.pixels;
  confidence_sum += other.confidence_sum;
  area += other.area;
  for (Piece& piece : other.pieces_) piece.begin += static_cast<int>(corners_.size());
  pieces_.insert(pieces_.end(), other.pieces_.begin(), other.pieces_.end());
  corners_.insert(corners_.end(), other.corners_.begin(), other.corners_.end());
  crossings_.insert(crossings_.end(), other.crossings_.begin(), other.crossings_.end());
}

/// With ends and starts sorted alike, the k-th end leads to the k-th start. Where a patch touches itself at a corner,
/// pieces are paired by the side, east or west, of the gap on their left. Rings then touch each other and never
/// themselves, as OGC validity demands.
std::vector<int> Patch::successors() const {
  std::vector<std::pair<std::uint64_t, int>> starts;
  std::vector<std::pair<std::uint64_t, int>> ends;
  starts.reserve(pieces_.size());
  ends.reserve(pieces_.size());
  for (int index = 0; const auto& [begin, count, first, last] : pieces_) {
    starts.emplace_back(key_of(corners_[begin]) + (first == Heading::right || first == Heading::down ? 1 : 0), index);
    ends.emplace_back(key_of(corners_[begin + count - 1]) + (last == Heading::left || last == Heading::down ? 1 : 0),
                      index);
    ++index;
  }
  std::ranges::sort(starts);
  std::ranges::sort(ends);
  std::vector<int> next(pieces_.size());
  for (std::size_t k = 0; k < next.size(); ++k) next[ends[k].second] = starts[k].second;
  return next;
}

void Patch::drop_straight_crossings(Ring& ring) const {
  const Corner first = ring.front();
  Corner before = ring.back();
  std::size_t kept = 0;
  for (std::size_t i = 0; i < ring.size(); ++i) {
    const Corner corner = ring[i];
    const bool straight = cross(before, corner, i + 1 < ring.size() ? ring[i + 1] : first) == 0;
    if (!straight || !std::ranges::binary_search(crossings_, key_of(corner), {}, key_of)) ring[kept++] = corner;
    before = corner;
  }
  ring.resize(kept);
}

Field Patch::close() {
  constexpr int kVisited = -1;
  Field field{0, value, {}, pixels, area, static_cast<double>(confidence_sum) / static_cast<double>(pixels)};
  std::ranges::sort(crossings_, {}, key_of);
  std::vector<int> next = successors();
  for (int start = 0; start < std::ssize(pieces_); ++start) {
    if (next[start] == kVisited) continue;
    std::size_t size = 0;
    for (int index = start; size == 0 || index != start; index = next[index]) size += pieces_[index].count - 1;
    Ring& ring = field.rings.emplace_back();
    ring.reserve(size);
    for (int index = start; next[index] != kVisited; index = std::exchange(next[index], kVisited)) {
      const auto first = corners_.begin() + pieces_[index].begin;
      ring.insert(ring.end(), first, first + pieces_[index].count - 1);
    }
    if (!crossings_.empty()) drop_straight_crossings(ring);
    if (field.rings.size() > 1 && is_outline(ring)) std::swap(ring, field.rings.front());
  }
  corners_.clear();
  pieces_.clear();
  crossings_.clear();
  return field;
}

}  // namespace cropmap::postprocess

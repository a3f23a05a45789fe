#include "postprocess/field_tracer.h"

#include <algorithm>
#include <utility>

#include "core/legend.h"

namespace cropmap::postprocess {
namespace {

using Edge = FieldTracer::Edge;

/// All open patches together may hold this many times the limit for one.
constexpr std::size_t kPatchesAtTheLimit = 32;

/// Each vertical side joins the end of one edge to the start of another in the same column, and the sides of a column
/// do not overlap. So with ends and starts sorted down each column, the k-th end leads to the k-th start. Where a
/// patch touches itself at a corner, putting the rightward edge first makes each ring turn round the gap. Rings then
/// touch each other and never themselves, as OGC validity demands.
std::vector<int> successors(const std::vector<Edge>& edges) {
  const auto sorted_by = [&](int Edge::* x) {
    std::vector<std::pair<std::uint64_t, int>> order;
    order.reserve(edges.size());
    for (const Edge& edge : edges) {
      const std::uint64_t leftward = edge.to_x < edge.from_x ? 1 : 0;
      const std::uint64_t key =
          (static_cast<std::uint64_t>(edge.*x) << 32U) | (static_cast<std::uint64_t>(edge.y) << 1U) | leftward;
      order.emplace_back(key, static_cast<int>(order.size()));
    }
    std::ranges::sort(order);
    return order;
  };
  const auto ends = sorted_by(&Edge::to_x);
  const auto starts = sorted_by(&Edge::from_x);
  std::vector<int> next(edges.size());
  for (std::size_t k = 0; k < edges.size(); ++k) next[ends[k].second] = starts[k].second;
  return next;
}

std::vector<Ring> link_rings(const std::vector<Edge>& edges) {
  constexpr int kVisited = -1;
  std::vector<int> next = successors(edges);
  std::vector<Ring> rings;
  const auto follow = [&](int index) {
    if (next[index] == kVisited) return;
    Ring& ring = rings.emplace_back();
    for (; next[index] != kVisited; index = std::exchange(next[index], kVisited)) {
      const Edge& edge = edges[index];
      // A side comes in pieces where the neighbouring class changes.
      if (!ring.empty() && ring.back() == Corner{edge.from_x, edge.y}) {
        ring.pop_back();
      } else {
        ring.push_back({edge.from_x, edge.y});
      }
      ring.push_back({edge.to_x, edge.y});
    }
    if (ring.back() == ring.front()) {
      ring.pop_back();
      ring.erase(ring.begin());
    }
  };
  follow(static_cast<int>(std::ranges::min_element(edges, {}, &Edge::y) - edges.begin()));
  for (int index = 0; std::cmp_less(index, edges.size()); ++index) follow(index);
  return rings;
}

}  // namespace

int FieldTracer::new_patch(int value) {
  if (unused_.empty()) {
    unused_.push_back(static_cast<int>(patches_.size()));
    patches_.emplace_back();
  }
  const int patch = unused_.back();
  unused_.pop_back();
  patches_[patch].parent = patch;
  patches_[patch].value = value;
  open_.push_back(patch);
  return patch;
}

int FieldTracer::root(int patch) {
  while (patches_[patch].parent != patch) patch = patches_[patch].parent = patches_[patches_[patch].parent].parent;
  return patch;
}

int FieldTracer::merge(int first, int second) {
  if (first == second) return first;
  if (patches_[first].edges.size() < patches_[second].edges.size()) std::swap(first, second);
  Patch& kept = patches_[first];
  Patch& absorbed = patches_[second];
  absorbed.parent = first;
  kept.edges.insert(kept.edges.end(), absorbed.edges.begin(), absorbed.edges.end());
  kept.pixels += absorbed.pixels;
  kept.confidence_sum += absorbed.confidence_sum;
  kept.square_metres += absorbed.square_metres;
  return first;
}

void FieldTracer::add_edge(int patch, int from_x, int to_x) {
  if (patch != kNoPatch) patches_[root(patch)].edges.push_back({from_x, to_x, row_});
}

std::vector<FieldTracer::OpenRun> FieldTracer::link_to_row_above(std::span<const Run> runs) {
  if (above_.empty()) above_.push_back({runs.back().end, kNoClass, kNoPatch});
  std::vector<OpenRun> linked;
  linked.reserve(runs.size());
  auto upper = above_.begin();
  for (const Run& run : runs) {
    int patch = kNoPatch;
    for (int x = run.begin; x < run.end;) {
      const int stop = std::min(run.end, upper->end);
      if (upper->patch != kNoPatch && upper->value == run.value && !patches_[upper->patch].cut) {
        patch = patch == kNoPatch ? root(upper->patch) : merge(patch, root(upper->patch));
      } else {
        if (patch == kNoPatch && run.value != kNoClass) patch = new_patch(run.value);
        add_edge(upper->patch, stop, x);
        add_edge(patch, x, stop);
      }
      if (stop == upper->end) ++upper;
      x = stop;
    }
    linked.push_back({run.end, run.value, patch});
    if (patch == kNoPatch) continue;
    patches_[patch].pixels += run.end - run.begin;
    patches_[patch].confidence_sum += run.confidence_sum;
    patches_[patch].square_metres += run.square_metres;
  }
  return linked;
}

void FieldTracer::close_finished_patches() {
  std::size_t vertices = 0;
  std::erase_if(open_, [&](int index) {
    Patch& patch = patches_[index];
    if (patch.parent == index && patch.last_row == row_) {
      vertices += 2 * patch.edges.size();
      return false;
    }
    if (patch.parent == index) {
      consume_({patch.value, link_rings(patch.edges), patch.pixels, patch.square_metres,
                static_cast<double>(patch.confidence_sum) / static_cast<double>(patch.pixels)});
    }
    patch = {};
    unused_.push_back(index);
    return true;
  });
  const std::size_t limit = vertices > kPatchesAtTheLimit * vertex_limit_ ? vertices / open_.size() : vertex_limit_;
  for (const int index : open_) patches_[index].cut = 2 * patches_[index].edges.size() >= limit;
}

void FieldTracer::add_row(std::span<const Run> runs) {
  above_ = link_to_row_above(runs);
  for (OpenRun& run : above_) {
    if (run.patch == kNoPatch) continue;
    run.patch = root(run.patch);
    patches_[run.patch].last_row = row_;
  }
  close_finished_patches();
  ++row_;
}

void FieldTracer::finish() {
  if (above_.empty()) return;
  const Run nothing{0, above_.back().end, kNoClass};
  add_row({&nothing, 1});
}

}  // namespace cropmap::postprocess

#include "training/region_split.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "core/error.h"

namespace cropmap::training {
namespace {

using Place = std::pair<int, int>;

Place place_of(const Window& window, int size) { return {window.y / size, window.x / size}; }

std::int64_t sum(const ClassCounts& counts) { return std::reduce(counts.begin(), counts.end()); }

std::ptrdiff_t classes_present(const ClassCounts& counts) {
  return std::ranges::count_if(counts, [](std::int64_t count) { return count > 0; });
}

struct HeldOut {
  int region_size = 0;
  std::set<Place> regions;
  ClassCounts counts;

  bool holds(const Window& window) const { return regions.contains(place_of(window, region_size)); }
};

/// The labels on one side of a split.
class OneSide final : public Source {
 public:
  OneSide(SourcePtr labels, HeldOut held_out, bool validation)
      : Source(labels->info()), labels_(std::move(labels)), held_out_(std::move(held_out)), validation_(validation) {}

 private:
  Block read_inside(const Window& window) const override {
    Block block = labels_->read(window);
    for (const Window& part : split(window, held_out_.region_size)) {
      if (held_out_.holds(part) != validation_) block.paste(Block(part, 1));
    }
    return block;
  }

  SourcePtr labels_;
  HeldOut held_out_;
  bool validation_;
};

std::vector<std::pair<Place, ClassCounts>> regions_of(const LabelledGround& ground, int size) {
  std::map<Place, ClassCounts> regions;
  for (const Cell& cell : ground.cells) {
    ClassCounts& counts = regions.try_emplace(place_of(cell.window, size), ground.classes).first->second;
    std::ranges::transform(counts, cell.counts, counts.begin(), std::plus{});
  }
  return {regions.begin(), regions.end()};
}

/// Takes regions in random order while they add a missing class or the share is short, but never half of a class.
HeldOut hold_out(const LabelledGround& ground, int size, std::uint64_t seed) {
  auto regions = regions_of(ground, size);
  std::ranges::shuffle(regions, std::mt19937_64(seed));
  const ClassCounts totals = ground.totals();
  HeldOut held{size, {}, ClassCounts(ground.classes)};
  for (const auto& [place, counts] : regions) {
    ClassCounts grown(ground.classes);
    std::ranges::transform(held.counts, counts, grown.begin(), std::plus{});
    const bool wanted = 5 * sum(held.counts) < sum(totals) || classes_present(grown) > classes_present(held.counts);
    if (wanted && std::ranges::equal(grown, totals, [](auto part, auto whole) { return 2 * part <= whole; })) {
      held.regions.insert(place);
      held.counts = grown;
    }
  }
  return held;
}

}  // namespace

Split split_by_region(const LabelledGround& ground, std::uint64_t seed) {
  constexpr std::size_t kFewestRegions = 20;
  int size = ground.cell_size;
  while (regions_of(ground, 2 * size).size() >= kFewestRegions) size *= 2;
  HeldOut best = hold_out(ground, size, seed);
  for (size /= 2; size >= ground.cell_size; size /= 2) {
    HeldOut finer = hold_out(ground, size, seed);
    if (classes_present(finer.counts) > classes_present(best.counts)) best = std::move(finer);
  }
  if (classes_present(best.counts) < 2) {
    throw InputError("The labels in {} are too few to hold some out for validation. Label more ground, or give --val.",
                     ground.labels->info().name);
  }
  const auto side = [&](bool validation) {
    LabelledGround part = ground;
    part.labels = std::make_shared<OneSide>(ground.labels, best, validation);
    std::erase_if(part.cells, [&](const Cell& cell) { return best.holds(cell.window) != validation; });
    return part;
  };
  return {side(false), side(true)};
}

}  // namespace cropmap::training

#include "training/region_split.h"

#include <algorithm>
#include <memory>

#include "core/error.h"
#include "training/dealing.h"

namespace cropmap::training {
namespace {

std::ptrdiff_t classes_present(const ClassCounts& counts) {
  return std::ranges::count_if(counts, [](std::int64_t count) { return count > 0; });
}

std::ptrdiff_t classes_present(const std::vector<ClassCounts>& hands) {
  std::ptrdiff_t count = 0;
  for (const ClassCounts& hand : hands) count += classes_present(hand);
  return count;
}

/// Scenes with a CRS share the pixels of the first that has one, and so do those with coordinates but no CRS. Any
/// other scene lies apart from all.
std::vector<ToSquares> common_places(const std::vector<LabelledScene>& scenes) {
  constexpr double kApart = 1ULL << 32U;
  std::array<const Grid*, 2> frames{};
  std::vector<ToSquares> places;
  for (const LabelledScene& scene : scenes) {
    const Grid& grid = scene.image->grid();
    ToSquares place = Affine{{kApart * static_cast<double>(places.size() + 1), 1, 0, 0, 0, 1}};
    if (grid.georeferenced()) {
      const Grid*& frame = frames.at(grid.crs.empty() ? 0 : 1);
      if (frame == nullptr) frame = &grid;
      const ToSquares shared = to_squares(grid, frame->crs, frame->transform);
      if (shared(centre_of(grid.window())).finite()) place = shared;
    }
    places.push_back(std::move(place));
  }
  return places;
}

/// Scenes of one day count as one.
std::vector<std::size_t> acquisitions_of(const std::vector<LabelledScene>& scenes) {
  std::map<std::string, std::size_t> numbers;
  std::vector<std::size_t> acquisitions;
  for (const LabelledScene& scene : scenes) {
    const std::string& time = scene.image->info().time;
    acquisitions.push_back(
        numbers.emplace(time.empty() ? std::to_string(acquisitions.size()) : time.substr(0, 10), numbers.size())
            .first->second);
  }
  return acquisitions;
}

}  // namespace

Partition::Partition(const LabelledGround& ground, const std::vector<double>& shares, std::uint64_t seed)
    : places_(common_places(ground.scenes)), side_(ground.cell_size) {
  const std::size_t fewest_regions = std::max<std::size_t>(20, 4 * shares.size());
  Partition trial = *this;
  const Hands whole = trial.deal_acquisitions(ground, shares, seed);
  const Partition by_acquisitions = trial;

  // Scenes that lie apart never share a region, however large.
  constexpr double kLargestSide = 1U << 16U;
  trial = *this;
  for (trial.side_ *= 2; trial.side_ <= kLargestSide && trial.regions(ground).size() >= fewest_regions;)
    trial.side_ *= 2;
  std::ptrdiff_t most_classes = -1;
  const std::ptrdiff_t all_classes = classes_present(ground.totals()) * std::ssize(shares);
  for (trial.side_ /= 2; trial.side_ >= ground.cell_size && most_classes < all_classes; trial.side_ /= 2) {
    if (const auto classes = classes_present(trial.deal_regions(ground, shares, seed)); classes > most_classes) {
      most_classes = classes;
      *this = trial;
    }
  }

  const auto total = static_cast<double>(sum(ground.totals()));
  const auto is_fair = [&](const ClassCounts& hand, double share) {
    const double held = static_cast<double>(sum(hand)) / total;
    return held >= 0.4 * share && held >= share - 0.25 && held <= 2 * share;
  };
  if (classes_present(whole) >= most_classes && std::ranges::equal(whole, shares, is_fair)) *this = by_acquisitions;
}

ToSquares Partition::squares_of(int scene) const {
  return [&place = places_[scene], side = side_](Point pixel) { return place(pixel) * (1 / side); };
}

std::map<Square, ClassCounts> Partition::regions(const LabelledGround& ground) const {
  std::map<Square, ClassCounts> found;
  for (const Cell& cell : ground.cells)
    add_to(found[square_at(squares_of(cell.scene)(centre_of(cell.window)))], cell.counts);
  return found;
}

Partition::Hands Partition::deal_regions(const LabelledGround& ground, const std::vector<double>& shares,
                                         std::uint64_t seed) {
  const std::map<Square, ClassCounts> found = regions(ground);
  std::vector<ClassCounts> lots;
  lots.reserve(found.size());
  for (const auto& [square, counts] : found) lots.push_back(counts);
  const std::vector<int> parts = deal(lots, shares, seed);
  Hands hands(shares.size());
  part_of_square_.clear();
  for (auto part = parts.begin(); const auto& [square, counts] : found)
    add_to(hands[part_of_square_[square] = *part++], counts);
  return hands;
}

Partition::Hands Partition::deal_acquisitions(const LabelledGround& ground, const std::vector<double>& shares,
                                              std::uint64_t seed) {
  const std::vector<std::size_t> acquisitions = acquisitions_of(ground.scenes);
  std::vector<ClassCounts> lots(std::ranges::max(acquisitions) + 1, ClassCounts(ground.classes));
  for (const Cell& cell : ground.cells) add_to(lots[acquisitions[cell.scene]], cell.counts);
  const std::vector<int> parts = deal(lots, shares, seed);
  for (const std::size_t acquisition : acquisitions) part_of_scene_.push_back(parts[acquisition]);
  // Ground that several parts show goes to the first of them.
  for (const Cell& cell : ground.cells) {
    for (const Square& square : squares_under(cell.window, squares_of(cell.scene))) {
      int& owner = part_of_square_.emplace(square, part_of_scene_[cell.scene]).first->second;
      owner = std::min(owner, part_of_scene_[cell.scene]);
    }
  }
  Hands hands(shares.size());
  for (const Cell& cell : ground.cells) {
    if (const auto part = part_of(cell.scene, cell.window)) add_to(hands[*part], cell.counts);
  }
  return hands;
}

int Partition::part_at(int scene, Square square) const {
  const auto found = part_of_square_.find(square);
  if (!by_acquisition()) return found == part_of_square_.end() ? 0 : found->second;
  return found == part_of_square_.end() || found->second == part_of_scene_[scene] ? part_of_scene_[scene] : -1;
}

std::optional<int> Partition::part_of(int scene, const Window& window) const {
  std::optional<int> only;
  for (const Square& square : squares_under(window, squares_of(scene))) {
    const int part = part_at(scene, square);
    if (part < 0 || part != only.value_or(part)) return std::nullopt;
    only = part;
  }
  return only;
}

LabelledGround Partition::select(LabelledGround ground, const std::function<bool(int)>& wanted) const {
  const auto shared = std::make_shared<Partition>(*this);
  for (int index = 0; LabelledScene& scene : ground.scenes) {
    scene.labels = make_source(scene.labels->info(), [all = scene.labels, shared, wanted, index](const Window& window) {
      Block block = all->read(window);
      keep_squares(block, shared->squares_of(index), [&](Square square) {
        const int part = shared->part_at(index, square);
        return part >= 0 && wanted(part);
      });
      return block;
    });
    ++index;
  }
  for (Cell& cell : ground.cells) {
    const std::optional<int> part = part_of(cell.scene, cell.window);
    if (!part) cell.counts = count_classes(ground.scenes[cell.scene].labels->read(cell.window), ground.classes);
    if (part && !wanted(*part)) cell.counts.clear();
  }
  std::erase_if(ground.cells, [](const Cell& cell) { return sum(cell.counts) == 0; });
  return ground;
}

std::vector<Split> split_ground(const LabelledGround& ground, int folds, std::uint64_t seed) {
  const Partition partition(ground, folds == 1 ? std::vector{0.8, 0.2} : std::vector(folds, 1.0 / folds), seed);
  std::vector<Split> splits;
  for (int fold = 0; fold < folds; ++fold) {
    const int held = folds == 1 ? 1 : fold;
    splits.push_back({partition.select(ground, [held](int part) { return part != held; }),
                      partition.select(ground, [held](int part) { return part == held; }),
                      partition.by_acquisition() ? "whole acquisitions" : "held-out regions"});
    if (classes_present(splits.back().validation.totals()) < 2 ||
        classes_present(splits.back().training.totals()) < 2) {
      throw InputError("The labels in {} are too few to hold some out for validation. Label more ground, or give {}.",
                       ground.scenes.front().labels->info().name, folds == 1 ? "--val" : "fewer --folds");
    }
  }
  return splits;
}

}  // namespace cropmap::training

#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "training/labelled_ground.h"
#include "training/squares.h"

namespace cropmap::training {

/// Shares out labelled ground by its map coordinates, so that no two parts have a place in common, on any date. It
/// keeps acquisitions whole where that gives every part about its share and its classes. Otherwise it deals square
/// regions, the largest that put every class in every part.
class Partition {
 public:
  /// The `shares` add up to one.
  Partition(const LabelledGround& ground, const std::vector<double>& shares, std::uint64_t seed);

  bool by_acquisition() const { return !part_of_scene_.empty(); }
  /// No value unless all of `window` belongs to one part.
  std::optional<int> part_of(int scene, const Window& window) const;
  /// The ground that it was made from, with only the labels of the `wanted` parts.
  LabelledGround select(LabelledGround ground, const std::function<bool(int)>& wanted) const;

 private:
  /// The counts of each part.
  using Hands = std::vector<ClassCounts>;

  Hands deal_regions(const LabelledGround& ground, const std::vector<double>& shares, std::uint64_t seed);
  Hands deal_acquisitions(const LabelledGround& ground, const std::vector<double>& shares, std::uint64_t seed);
  std::map<Square, ClassCounts> regions(const LabelledGround& ground) const;
  ToSquares squares_of(int scene) const;
  /// -1 where a scene shows ground of another part than its own.
  int part_at(int scene, Square square) const;

  /// From each scene's pixels to those of the first.
  std::vector<ToSquares> places_;
  /// Of a square, in those pixels.
  double side_ = 0;
  std::map<Square, int> part_of_square_;
  std::vector<int> part_of_scene_;
};

struct Split {
  LabelledGround training;
  LabelledGround validation;
  /// What was held out, in a word or two.
  std::string held_out{};
  /// What neither trains nor chooses the model.
  std::optional<LabelledGround> test{};
  /// Digests of the photos that do, sorted.
  std::vector<std::string> trained_photos{};
};

/// One split for each fold; or for a single one, with a fifth held out. Throws an InputError if the labels are too few.
std::vector<Split> split_ground(const LabelledGround& ground, int folds, std::uint64_t seed);

}  // namespace cropmap::training

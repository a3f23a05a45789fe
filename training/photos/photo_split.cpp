#include "training/photos/photo_split.h"

#include <map>
#include <numeric>

#include "training/dealing.h"

namespace cropmap::training {
namespace {

using Parts = std::vector<std::optional<Part>>;

/// The hand of each group that has a `wanted` photo. A share of zero gets nothing.
std::map<int, int> deal_groups(const std::vector<PhotoLot>& photos, const auto& wanted,
                               const std::vector<double>& shares, std::uint64_t seed) {
  std::map<int, ClassCounts> groups;
  for (std::size_t index = 0; index < photos.size(); ++index) {
    if (wanted(index)) add_to(groups[photos[index].group], photos[index].counts);
  }
  if (groups.empty()) return {};
  std::vector<ClassCounts> lots;
  lots.reserve(groups.size());
  for (const auto& [group, counts] : groups) lots.push_back(counts);
  std::vector<int> hands;
  std::vector<double> fractions;
  for (int hand = 0; hand < std::ssize(shares); ++hand) {
    if (shares[hand] == 0) continue;
    hands.push_back(hand);
    fractions.push_back(shares[hand] / std::reduce(shares.begin(), shares.end()));
  }
  const std::vector<int> dealt = deal(lots, fractions, seed);
  std::map<int, int> hand_of;
  for (std::size_t lot = 0; const auto& [group, counts] : groups) hand_of[group] = hands[dealt[lot++]];
  return hand_of;
}

/// Fills the parts that are still empty from that for training.
Parts completed(const std::vector<PhotoLot>& photos, Parts parts, std::array<double, 3> shares, std::uint64_t seed) {
  std::map<int, Part> claims;
  for (std::size_t index = 0; index < photos.size(); ++index) {
    const Part own = parts[index].value_or(Part::training);
    claims[photos[index].group] = std::max(claims[photos[index].group], own);
    if (own != Part::training) shares.at(static_cast<std::size_t>(own)) = 0;
  }
  // Photos that the user has chosen to train on are not taken for a test.
  if (shares[1] == 0) shares[2] = 0;
  const auto is_free = [&](std::size_t index) { return claims[photos[index].group] == Part::training; };
  const std::map<int, int> hands = deal_groups(photos, is_free, {shares.begin(), shares.end()}, seed);
  for (std::size_t index = 0; index < photos.size(); ++index) {
    if (is_free(index)) {
      parts[index] = static_cast<Part>(hands.at(photos[index].group));
    } else if (parts[index] != claims[photos[index].group]) {
      parts[index].reset();
    }
  }
  return parts;
}

}  // namespace

std::vector<Parts> split_photos(const std::vector<PhotoLot>& photos, const std::array<double, 3>& shares, int folds,
                                std::uint64_t seed) {
  Parts parts(photos.size());
  if (folds == 1) {
    std::ranges::transform(photos, parts.begin(), &PhotoLot::part);
    return {completed(photos, parts, shares, seed)};
  }
  const std::map<int, int> fold_of =
      deal_groups(photos, [](std::size_t) { return true; }, std::vector(folds, 1.0), seed);
  std::vector<Parts> all;
  for (int fold = 0; fold < folds; ++fold) {
    std::ranges::transform(photos, parts.begin(), [&](const PhotoLot& photo) {
      return fold_of.at(photo.group) == fold ? Part::test : Part::training;
    });
    all.push_back(completed(photos, parts, {shares[0], shares[1], 0}, seed + fold));
  }
  return all;
}

}  // namespace cropmap::training

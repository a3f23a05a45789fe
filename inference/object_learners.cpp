#include "inference/object_learners.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"

namespace cropmap::inference {
namespace {

/// A node of a tree is a feature, a threshold and two children; a leaf is -1 and its class.
constexpr std::int64_t kNodeSize = 4;

bool is_index_below(float value, std::int64_t end) {
  return value >= 0 && static_cast<double>(value) < static_cast<double>(end);
}

/// The length of its first side; 0 if it is missing.
std::int64_t rows_of(const Weights& weights, const char* name) {
  const auto found = weights.find(name);
  return found == weights.end() || found->second.shape.empty() ? 0 : found->second.shape[0];
}

bool has(const Weights& weights, const char* name, const Shape& shape) {
  const auto found = weights.find(name);
  return found != weights.end() && found->second.shape == shape && !found->second.values.empty() &&
         std::ranges::all_of(found->second.values, [](float value) { return std::isfinite(value); });
}

bool has_indices(const Weights& weights, const char* name, std::int64_t end) {
  return has(weights, name, {rows_of(weights, name)}) &&
         std::ranges::all_of(weights.at(name).values, [&](float value) { return is_index_below(value, end); });
}

bool is_sound_forest(const Weights& weights, std::int64_t features, std::int64_t classes) {
  const std::int64_t count = rows_of(weights, "forest.nodes");
  if (!has(weights, "forest.nodes", {count, kNodeSize}) || !has_indices(weights, "forest.roots", count)) return false;
  const float* node = weights.at("forest.nodes").values.data();
  for (std::int64_t index = 0; index < count; ++index, node += kNodeSize) {
    // Children that come after their parents cannot form a loop.
    const auto is_later = [&](float child) {
      return is_index_below(child, count) && static_cast<std::int64_t>(child) > index;
    };
    const bool sound = node[0] < 0 ? is_index_below(node[1], classes)
                                   : is_index_below(node[0], features) && is_later(node[2]) && is_later(node[3]);
    if (!sound) return false;
  }
  return true;
}

bool is_sound_machine(const Weights& weights, std::int64_t features, std::int64_t classes) {
  const std::int64_t used = rows_of(weights, "svm.features");
  const std::int64_t count = rows_of(weights, "svm.classes");
  return has_indices(weights, "svm.features", features) && has_indices(weights, "svm.classes", classes) &&
         has(weights, "svm.mean", {used}) && has(weights, "svm.scale", {used}) &&
         has(weights, "svm.vectors", {used, count}) && has(weights, "svm.coefficients", {count, classes}) &&
         has(weights, "svm.bias", {classes, classes});
}

std::vector<float> votes_of_trees(const Weights& weights, std::span<const float> features, std::size_t classes) {
  const float* nodes = weights.at("forest.nodes").values.data();
  const auto node_at = [&](float index) { return nodes + (kNodeSize * static_cast<std::int64_t>(index)); };
  std::vector<float> votes(classes);
  for (const float root : weights.at("forest.roots").values) {
    const float* node = node_at(root);
    while (node[0] >= 0) node = node_at(features[static_cast<std::size_t>(node[0])] <= node[1] ? node[2] : node[3]);
    ++votes[static_cast<std::size_t>(node[1])];
  }
  return votes;
}

/// Each pair of classes has a margin, which is taken for log odds, and joined as by Price et al. (1995).
std::vector<float> shares_by_margins(const Weights& weights, std::span<const float> features, std::size_t classes) {
  constexpr float kLogOddsAtMargin = 2;
  const std::vector<float>& owners = weights.at("svm.classes").values;
  const std::vector<float>& means = weights.at("svm.mean").values;
  const std::vector<float>& scales = weights.at("svm.scale").values;
  std::vector<float> distances(owners.size());
  const float* vectors = weights.at("svm.vectors").values.data();
  for (std::size_t row = 0; const float feature : weights.at("svm.features").values) {
    const float value = (features[static_cast<std::size_t>(feature)] - means[row]) * scales[row];
    for (std::size_t i = 0; i < owners.size(); ++i) distances[i] += (vectors[i] - value) * (vectors[i] - value);
    vectors += owners.size();
    ++row;
  }
  std::vector<float> support = weights.at("svm.bias").values;
  std::vector<bool> known(classes);
  const float* coefficients = weights.at("svm.coefficients").values.data();
  for (std::size_t i = 0; i < owners.size(); ++i, coefficients += classes) {
    const auto owner = static_cast<std::size_t>(owners[i]);
    const float likeness = std::exp(-std::min(distances[i], 60.0F));
    known[owner] = true;
    for (std::size_t other = 0; other < classes; ++other)
      support[(owner * classes) + other] += likeness * coefficients[other];
  }
  std::vector<float> shares(classes);
  for (std::size_t own = 0; own < classes; ++own) {
    float odds_against = 0;
    for (std::size_t other = 0; other < classes; ++other) {
      const float margin = support[(own * classes) + other] - support[(other * classes) + own];
      if (known[other]) odds_against += std::exp(std::min(30.0F, -kLogOddsAtMargin * margin));
    }
    shares[own] = known[own] ? 1 / odds_against : 0;
  }
  return shares;
}

}  // namespace

void check_object_learner(const Model& model, const std::string& origin) {
  const std::int64_t classes = std::ssize(model.contract.legend);
  const auto is_sound = model.contract.network == kForestName ? is_sound_forest : is_sound_machine;
  if (!has(model.weights, "head.bias", {classes}) ||
      !is_sound(model.weights, std::ssize(model.contract.features), classes))
    throw InputError("{} is damaged: its tensors do not make up an {} model.", origin, model.contract.network);
}

std::vector<float> classify_object(const Model& model, std::span<const float> features) {
  const std::vector<float>& offsets = model.weights.at("head.bias").values;
  std::vector<float> shares = (model.contract.network == kForestName ? votes_of_trees : shares_by_margins)(
      model.weights, features, offsets.size());
  std::ranges::transform(shares, offsets, shares.begin(),
                         [](float share, float offset) { return share * std::exp(offset); });
  const float total = std::reduce(shares.begin(), shares.end());
  for (float& share : shares) share /= total;
  return shares;
}

}  // namespace cropmap::inference

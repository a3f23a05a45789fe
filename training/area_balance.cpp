#include "training/area_balance.h"

#include <algorithm>
#include <cmath>

namespace cropmap::training {
namespace {

void add_mapped_shares(const Answers& answers, const std::vector<float>& offsets, std::vector<double>& shares) {
  std::vector<float> factors(offsets.size());
  std::ranges::transform(offsets, factors.begin(), [](float offset) { return std::exp(offset); });
  for (std::size_t pixel = 0; pixel < answers.probabilities.size(); pixel += factors.size()) {
    const float* own = &answers.probabilities[pixel];
    std::size_t winner = 0;
    for (std::size_t index = 1; index < factors.size(); ++index) {
      if (own[index] * factors[index] > own[winner] * factors[winner]) winner = index;
    }
    shares[winner] += 1 / static_cast<double>(answers.truths.size());
  }
}

}  // namespace

std::vector<float> area_offsets(const std::vector<const Answers*>& grounds, int classes) {
  constexpr int kRounds = 60;
  constexpr int kFewestLabels = 50;
  // A class that the model cannot find must not be forced onto the map.
  constexpr float kLargestOffset = 2.5F;
  std::vector<double> labelled(classes);
  ClassCounts counts(classes);
  for (const Answers* answers : grounds) {
    for (const int truth : answers->truths) {
      labelled[truth] += 1 / static_cast<double>(answers->truths.size());
      ++counts[truth];
    }
  }
  std::vector<float> offsets(classes);
  for (int round = 0; round < kRounds; ++round) {
    std::vector<double> mapped(classes);
    for (const Answers* answers : grounds) add_mapped_shares(*answers, offsets, mapped);
    // Areas jump where many pixels have the same probabilities, so the steps shrink.
    const double reach = 0.5 * std::pow(0.92, round);
    for (int index = 0; index < classes; ++index) {
      if (counts[index] < kFewestLabels) continue;
      const double step = std::clamp(2 * std::log(labelled[index] / std::max(mapped[index], 1e-12)), -reach, reach);
      offsets[index] = std::clamp(offsets[index] + static_cast<float>(step), -kLargestOffset, kLargestOffset);
    }
  }
  return offsets;
}

}  // namespace cropmap::training

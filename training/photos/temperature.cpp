#include "training/photos/temperature.h"

#include <boost/math/tools/minima.hpp>
#include <cmath>

namespace cropmap::training {

double fit_temperature(const Answers& answers) {
  const std::size_t classes = answers.probabilities.size() / answers.truths.size();
  // Platt's doubt: n right answers vouch for no more than (n + 1) / (n + 2). Without it, a small set without a mistake
  // would make every answer certain.
  const double doubt = 1 / (static_cast<double>(answers.truths.size()) + 2);
  const auto loss = [&](double log_temperature) {
    double total = 0;
    std::vector<double> scores(classes);
    for (auto probability = answers.probabilities.begin(); const int truth : answers.truths) {
      double sum = 0;
      for (double& score : scores) {
        score = std::log(std::max(*probability++, 1e-30F)) / std::exp(log_temperature);
        sum += std::exp(score);
      }
      const double own = std::exchange(scores[truth], -kInfinity);
      total += std::log(sum) - ((1 - doubt) * own) - (doubt * std::ranges::max(scores));
    }
    return total;
  };
  constexpr int kBits = 16;
  return std::exp(boost::math::tools::brent_find_minima(loss, std::log(0.25), std::log(8.0), kBits).first);
}

void apply_temperature(double temperature, inference::Model& model) {
  const std::string head = model.graph().head().name + ".";
  for (auto& [name, array] : model.weights) {
    if (!name.starts_with(head)) continue;
    for (float& value : array.values) value /= static_cast<float>(temperature);
  }
}

}  // namespace cropmap::training

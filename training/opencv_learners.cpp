#include "training/opencv_learners.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <numeric>
#include <opencv2/ml.hpp>
#include <set>

#include "core/progress.h"

namespace cropmap::training {
namespace {

using inference::Array;

struct Table {
  cv::Mat1f features;
  cv::Mat1i truths;

  explicit Table(std::span<const Sample> samples) {
    for (const Sample& sample : samples) {
      features.push_back(cv::Mat1f(sample.features).reshape(1, 1));
      truths.push_back(sample.truth);
    }
  }
};

Array array_of(const cv::Mat1f& matrix) { return {{matrix.rows, matrix.cols}, {matrix.begin(), matrix.end()}}; }
Array array_of(const std::vector<float>& values) { return {{std::ssize(values)}, values}; }

cv::Ptr<cv::ml::RTrees> grow_trees(const Table& table, int count, std::uint64_t seed) {
  throw_if_stop_requested();
  cv::theRNG() = cv::RNG(seed);
  auto trees = cv::ml::RTrees::create();
  trees->setMaxDepth(20);
  trees->setMinSampleCount(table.truths.rows < 2000 ? 2 : 5);
  trees->setCalculateVarImportance(true);
  trees->setTermCriteria({cv::TermCriteria::COUNT, count, 0});
  trees->train(table.features, cv::ml::ROW_SAMPLE, table.truths);
  return trees;
}

void append_trees(const cv::ml::RTrees& trees, cv::Mat1f& nodes, std::vector<float>& roots) {
  const int first = nodes.rows;
  for (const int root : trees.getRoots()) roots.push_back(static_cast<float>(first + root));
  for (const cv::ml::DTrees::Node& node : trees.getNodes()) {
    cv::Matx14f row(-1, static_cast<float>(node.value), 0, 0);
    if (node.split >= 0) {
      const cv::ml::DTrees::Split& split = trees.getSplits()[node.split];
      row = {static_cast<float>(split.varIdx), split.c, static_cast<float>(first + node.left),
             static_cast<float>(first + node.right)};
    }
    nodes.push_back(cv::Mat1f(row));
  }
}

/// The fewest that make up nearly all of the importance.
std::vector<float> best_features(const std::vector<double>& importances) {
  constexpr double kEnough = 0.95;
  std::vector<int> ranked(importances.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::stable_sort(ranked, std::greater{}, [&](int feature) { return importances[feature]; });
  std::vector<float> chosen;
  for (double total = 0; const int feature : ranked) {
    chosen.push_back(static_cast<float>(feature));
    total += importances[feature];
    if (total >= kEnough) break;
  }
  return chosen;
}

struct Setting {
  double penalty = 0;
  /// Times the number of features.
  double gamma = 0;
};

cv::Ptr<cv::ml::SVM> fit(const Table& table, int count, const Setting& setting) {
  throw_if_stop_requested();
  auto machine = cv::ml::SVM::create();
  machine->setC(setting.penalty);
  machine->setGamma(setting.gamma / table.features.cols);
  machine->setTermCriteria({cv::TermCriteria::COUNT + cv::TermCriteria::EPS, 200'000, 1e-3});
  machine->train(table.features.rowRange(0, count), cv::ml::ROW_SAMPLE, table.truths.rowRange(0, count));
  return machine;
}

std::set<int> classes_among(const cv::Mat1i& truths) { return {truths.begin(), truths.end()}; }

Setting best_setting(const Table& table) {
  constexpr int kTrialSamples = 2000;
  constexpr std::array<Setting, 6> kSettings{{{10, 0.3}, {10, 1}, {100, 0.3}, {1, 1}, {100, 0.1}, {10, 0.1}}};
  const int count = std::min(kTrialSamples, table.truths.rows * 2 / 3);
  if (count == 0 || classes_among(table.truths.rowRange(0, count)).size() < 2) return kSettings.front();
  const cv::Range unseen(count, std::min(table.truths.rows, 2 * count));
  std::array<int, kSettings.size()> hits{};
  tbb::parallel_for(0UL, kSettings.size(), [&](std::size_t index) {
    const auto machine = fit(table, count, kSettings.at(index));
    for (int row = unseen.start; row < unseen.end; ++row)
      hits.at(index) += static_cast<int>(machine->predict(table.features.row(row))) == table.truths(row) ? 1 : 0;
  });
  return kSettings.at(std::ranges::max_element(hits) - hits.begin());
}

/// OpenCV has one function for each two of the classes that it has met, in order, which is positive for the first.
inference::Weights tensors_of(const cv::ml::SVM& machine, const std::set<int>& met, int classes) {
  const cv::Mat1f vectors = machine.getSupportVectors();
  std::vector<float> owners(vectors.rows);
  cv::Mat1f coefficients(vectors.rows, classes, 0.0F);
  cv::Mat1f bias(classes, classes, 0.0F);
  int function = 0;
  for (auto first = met.begin(); first != met.end(); ++first) {
    for (auto second = std::next(first); second != met.end(); ++second) {
      cv::Mat1d alphas;
      cv::Mat1i indices;
      bias(*second, *first) = static_cast<float>(machine.getDecisionFunction(function++, alphas, indices));
      for (int i = 0; i < alphas.cols; ++i) {
        const auto [owner, other] = alphas(i) > 0 ? std::pair(*first, *second) : std::pair(*second, *first);
        owners[indices(i)] = static_cast<float>(owner);
        coefficients(indices(i), other) = static_cast<float>(std::abs(alphas(i)));
      }
    }
  }
  return {{"svm.vectors", array_of(vectors.t() * std::sqrt(machine.getGamma()))},
          {"svm.classes", array_of(owners)},
          {"svm.coefficients", array_of(coefficients)},
          {"svm.bias", array_of(bias)}};
}

}  // namespace

Forest grow_forest(std::span<const Sample> samples, bool for_mapping, std::uint64_t seed) {
  // OpenCV grows a forest on one thread, so this is several small ones.
  constexpr std::size_t kGroves = 16;
  constexpr std::size_t kSamplesForRanking = 6000;
  const Table table(for_mapping ? samples : samples.first(std::min(samples.size(), kSamplesForRanking)));
  std::array<cv::Ptr<cv::ml::RTrees>, kGroves> groves;
  tbb::parallel_for(0UL, kGroves, [&](std::size_t index) {
    groves.at(index) = grow_trees(table, for_mapping ? 6 : 3, 1 + (seed * kGroves) + index);
  });

  cv::Mat1f nodes;
  std::vector<float> roots;
  // Where no feature is missed, since others say the same, all count alike.
  cv::Mat1f importances(table.features.cols, 1, 1e-6F);
  for (const auto& trees : groves) {
    append_trees(*trees, nodes, roots);
    importances += trees->getVarImportance().reshape(1, importances.rows);
  }
  importances /= cv::sum(importances)[0];
  return {{{"forest.nodes", array_of(nodes)}, {"forest.roots", array_of(roots)}},
          {importances.begin(), importances.end()}};
}

inference::Weights fit_support_vectors(std::span<const Sample> samples, const std::vector<double>& importances,
                                       int classes) {
  // Training takes about the square of this, and mapping is in proportion to it.
  constexpr std::size_t kMostSamples = 8000;
  const Table all(samples.first(std::min(samples.size(), kMostSamples)));
  const std::vector<float> features = best_features(importances);
  Table table = all;
  table.features = cv::Mat1f(all.features.rows, static_cast<int>(features.size()));
  std::vector<float> means;
  std::vector<float> scales;
  for (int column = 0; const float feature : features) {
    const cv::Mat1f values = all.features.col(static_cast<int>(feature));
    cv::Scalar mean;
    cv::Scalar deviation;
    cv::meanStdDev(values, mean, deviation);
    means.push_back(static_cast<float>(mean[0]));
    scales.push_back(static_cast<float>(1 / std::max(deviation[0], 1e-4)));
    cv::Mat1f((values - means.back()) * scales.back()).copyTo(table.features.col(column++));
  }
  const auto machine = fit(table, table.truths.rows, best_setting(table));
  for (float& scale : scales) scale *= static_cast<float>(std::sqrt(machine->getGamma()));
  inference::Weights weights = tensors_of(*machine, classes_among(table.truths), classes);
  weights.insert(
      {{"svm.features", array_of(features)}, {"svm.mean", array_of(means)}, {"svm.scale", array_of(scales)}});
  return weights;
}

}  // namespace cropmap::training

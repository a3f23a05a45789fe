#include "training/object_training.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/error.h"
#include "inference/object_learners.h"
#include "postprocess/objects/features.h"
#include "tiling/stream.h"
#include "training/chip_sampler.h"
#include "training/opencv_learners.h"
#include "training/scoring.h"

namespace cropmap::training {
namespace {

constexpr std::size_t kMostObjects = 24'000;

struct Candidate {
  /// The lowest are kept: an exponential time whose rate is the object's weight.
  double lot = 0;
  Sample sample;
};

/// The objects of which most labelled pixels are of one class, weighted by those pixels' chances.
std::vector<Candidate> candidates_in(const Block& image, const Block& labels, const inference::Contract& contract,
                                     const std::vector<double>& chances, std::mt19937_64 random) {
  const postprocess::Objects objects = postprocess::segment(image, contract.object_scales);
  std::vector<ClassCounts> counts(objects.count, ClassCounts(chances.size()));
  for (std::size_t pixel = 0; pixel < labels.valid.size(); ++pixel) {
    if (labels.valid[pixel] != 0) ++counts[objects.of_pixel[pixel]][static_cast<int>(labels.values[pixel])];
  }
  std::vector<Candidate> candidates;
  for (auto own = counts.begin();
       std::vector<float>& features : postprocess::measure_objects(image, objects, contract)) {
    const auto most = std::ranges::max_element(*own);
    const auto index = static_cast<int>(most - own->begin());
    if (2 * *most > sum(*own))
      candidates.push_back({std::exponential_distribution(static_cast<double>(*most) * chances[index])(random),
                            {std::move(features), index}});
    ++own;
  }
  return candidates;
}

/// In order of their lots, so that any first few are a fair sample.
std::vector<Sample> sample_objects(const inference::Model& model, const LabelledGround& ground, double balance,
                                   std::uint64_t seed, Progress& progress) {
  constexpr std::size_t kMostPixels = 16'000'000;
  constexpr std::size_t kEnoughObjects = 2000;
  const std::vector<Question> tiles = sample_tiles(ground, model, kMostPixels);
  const std::vector<double> chances = pixel_chances(ground.totals(), balance, Sampling::kLeastShare);
  std::vector<Candidate> kept;
  const auto keep_lowest = [&] {
    std::ranges::stable_sort(kept, {}, &Candidate::lot);
    kept.resize(std::min(kept.size(), kMostObjects));
  };
  // A few labels make more examples when their ground is cut up in several ways.
  for (const double factor : {1.0, 0.5, 2.0, 0.25}) {
    if (kept.size() >= kEnoughObjects) break;
    inference::Contract contract = model.contract;
    for (double& scale : contract.object_scales) scale *= factor;
    double done = 0;
    tiling::stream(
        tiles.size(),
        [&](std::size_t index) {
          const auto& [scene, input, scored] = tiles[index];
          return candidates_in(ground.scenes[scene].image->read(input),
                               ground.scenes[scene].labels->read(scored).part(input), contract, chances,
                               std::mt19937_64((seed << 40U) ^ index));
        },
        [&](std::vector<Candidate> found) {
          std::ranges::move(found, std::back_inserter(kept));
          if (kept.size() > 2 * kMostObjects) keep_lowest();
          progress.advance("Measuring objects", ++done / static_cast<double>(tiles.size()));
        });
  }
  keep_lowest();
  std::vector<Sample> samples;
  samples.reserve(kept.size());
  for (Candidate& candidate : kept) samples.push_back(std::move(candidate.sample));
  return samples;
}

}  // namespace

std::vector<double> choose_object_scales(const LabelledGround& ground, const inference::Model& model, double pixels) {
  constexpr std::size_t kEnoughPixels = 1'000'000;
  std::vector<Block> images;
  for (const Question& tile : sample_tiles(ground, model, kEnoughPixels))
    images.push_back(ground.scenes[tile.scene].image->read(tile.input));
  return postprocess::scales_for(images, pixels);
}

void train_on_objects(inference::Model& model, const LabelledGround& ground, double balance, std::uint64_t seed,
                      Progress& progress) {
  const std::vector<Sample> samples = sample_objects(model, ground, balance, seed, progress);
  if (std::ranges::all_of(samples, [&](const Sample& sample) { return sample.truth == samples.front().truth; }))
    throw InputError(
        "The image objects are so large that one class outweighs the others in all of them. Give a smaller "
        "--object-size.");
  progress.note(std::format("Learning from {} objects.", samples.size()));
  const bool is_forest = model.contract.network == inference::kForestName;
  Forest forest = grow_forest(samples, is_forest, seed);
  model.contract.features.clear();
  for (auto importance = forest.importances.begin();
       const std::string& name : postprocess::feature_names(model.contract))
    model.contract.features.push_back({name, *importance++});
  model.weights =
      is_forest ? std::move(forest.weights) : fit_support_vectors(samples, forest.importances, ground.classes);
  model.weights["head.bias"] = {{ground.classes}, std::vector<float>(ground.classes)};
}

}  // namespace cropmap::training

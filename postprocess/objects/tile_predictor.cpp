#include "postprocess/objects/tile_predictor.h"

#include <map>

#include "core/error.h"
#include "inference/object_learners.h"
#include "postprocess/objects/features.h"
#include "postprocess/objects/patch_vote.h"

namespace cropmap::postprocess {
namespace {

/// Each parcel as one object, at a scale above all the others.
std::vector<int> groups_by_parcel(const Objects& objects, const Block& parcels) {
  std::vector<int> groups(objects.count);
  std::map<float, int> first_of;
  for (std::size_t pixel = 0; pixel < objects.of_pixel.size(); ++pixel) {
    if (const int object = objects.of_pixel[pixel]; object >= 0)
      groups[object] = first_of.emplace(parcels.values[pixel], object).first->second;
  }
  return groups;
}

class ObjectPredictor final : public Predictor {
 public:
  /// Without a `classifier` of patches, the model is a learner.
  ObjectPredictor(const inference::Model& model, std::unique_ptr<Predictor> classifier, ObjectOptions options)
      : model_(model), classifier_(std::move(classifier)), options_(std::move(options)) {}

  int class_count() const override { return static_cast<int>(model_.contract.legend.size()); }

  std::vector<Block> predict(std::span<const Block> tiles) const override {
    std::vector<Block> results;
    for (const Block& tile : tiles) results.push_back(predict_tile(tile));
    return results;
  }

 private:
  Objects objects_in(const Block& tile) const {
    if (!options_.parcels) return segment(tile, model_.contract.object_scales);
    const Block parcels = options_.parcels->read(tile.window);
    Block wanted = tile;
    std::ranges::transform(
        tile.valid, parcels.valid, wanted.valid.begin(),
        [&](std::uint8_t valid, std::uint8_t inside) { return (inside != 0) == options_.within_parcels ? valid : 0; });
    Objects objects = segment(wanted, model_.contract.object_scales, &parcels);
    if (classifier_ && options_.within_parcels) objects.groups.push_back(groups_by_parcel(objects, parcels));
    return objects;
  }

  std::vector<std::vector<float>> classify(const Block& tile, const Objects& objects) const {
    if (classifier_) {
      PatchVote vote = vote_with_patches(tile, objects, *classifier_, model_.contract.patch_size);
      if (options_.patches != nullptr) *options_.patches += vote.patches;
      return std::move(vote.probabilities);
    }
    std::vector<std::vector<float>> rows = measure_objects(tile, objects, model_.contract);
    for (std::vector<float>& row : rows) row = inference::classify_object(model_, row);
    return rows;
  }

  Block predict_tile(const Block& tile) const {
    const Objects objects = objects_in(tile);
    const std::vector<std::vector<float>> probabilities = classify(tile, objects);
    Block result(tile.window, class_count());
    result.valid = tile.valid;
    for (int index = 0; index < result.bands; ++index) {
      std::ranges::transform(objects.of_pixel, result.plane(index).begin(),
                             [&](int object) { return object < 0 ? 0 : probabilities[object][index]; });
    }
    return result;
  }

  const inference::Model& model_;
  std::unique_ptr<Predictor> classifier_;
  ObjectOptions options_;
};

}  // namespace

std::unique_ptr<Predictor> make_tile_predictor(const inference::Model& model, const inference::Device& device,
                                               inference::Precision precision, const Window& tile,
                                               const ObjectOptions& options) {
  const inference::Contract& contract = model.contract;
  if (contract.task == inference::Task::segmentation) return inference::make_predictor(model, device, precision, tile);
  if (contract.task == inference::Task::patches) {
    const Window patch{0, 0, contract.patch_size, contract.patch_size};
    return std::make_unique<ObjectPredictor>(model, inference::make_predictor(model, device, precision, patch),
                                             options);
  }
  if (feature_names(contract).size() != contract.features.size())
    throw InputError("The model is damaged: its list of features does not fit its bands.");
  return std::make_unique<ObjectPredictor>(model, nullptr, options);
}

}  // namespace cropmap::postprocess

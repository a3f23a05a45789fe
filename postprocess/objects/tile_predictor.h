#pragma once

#include <atomic>
#include <memory>

#include "core/source.h"
#include "inference/runner.h"

namespace cropmap::postprocess {

/// What matters only to a model of patches or objects.
struct ObjectOptions {
  /// A number for each parcel's pixels; may be null. Only the ground `within_parcels`, or else only the ground
  /// outside them, is then classified, and the rest gets probabilities of 0.
  SourcePtr parcels{};
  bool within_parcels = false;
  /// Counts the patches that go through the network; may be null.
  std::atomic<std::size_t>* patches = nullptr;
};

/// Probabilities for every pixel of a tile, from any kind of model. `model` must outlast it.
std::unique_ptr<Predictor> make_tile_predictor(const inference::Model& model, const inference::Device& device,
                                               inference::Precision precision, const Window& tile,
                                               const ObjectOptions& options = {});

}  // namespace cropmap::postprocess

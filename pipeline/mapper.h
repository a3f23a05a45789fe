#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "core/class_block.h"
#include "core/predictor.h"
#include "inference/device.h"
#include "pipeline/model_loading.h"
#include "pipeline/network_memory.h"
#include "pipeline/scene/scene.h"
#include "tiling/sliding_window.h"
#include "tiling/tile_layout.h"

namespace cropmap::pipeline {

struct ModelOptions {
  ModelFile file;
  /// In place of the model's own.
  std::optional<int> tile_size;
  std::optional<int> overlap;
  bool over_symmetries = false;
  bool allow_mismatch = false;
  inference::Device device;
  /// In place of the fastest that the model's record allows.
  std::optional<inference::Precision> precision;
  /// Polygons that each get one class; empty for none.
  std::string parcels{};
};

/// Throws an InputError if the options do not suit the model.
tiling::TileLayout layout_for(const Grid& grid, const inference::Model& model, const ModelOptions& options);

/// How long one worker takes to put a tile through the network, by trying.
double time_tile(const Predictor& predictor, const Block& tile);

/// A scene and a model that have been checked against each other, ready to run.
class Mapper {
 public:
  Mapper(const SceneOptions& scene, const ModelOptions& options, Progress& progress);

  const Scene& scene() const { return scene_; }
  /// The bands that the network takes, on the grid that the map lies on: the part within the clip's bounds.
  const SourceInfo& map_info() const { return map_info_; }
  const inference::Contract& contract() const { return model_.contract; }
  const Legend& legend() const { return model_.contract.legend; }
  const tiling::TileLayout& layout() const { return layout_; }
  inference::Precision precision() const { return precision_; }
  /// Of those bands, roughly.
  std::vector<BandStatistics> statistics() const;
  double tile_seconds() const;

  /// How many patches have gone through the network, if it takes those.
  std::size_t patches() const { return patches_; }

  struct Extras {
    /// How many pixels around a clip are classified too.
    int margin = 0;
    /// Is shown each tile before it is normalised, on the map's grid and from any thread.
    std::function<void(const Block&)> see = nullptr;
    /// Without this the blocks may have none, which is faster on a GPU.
    bool probabilities = false;
    /// Spares the network the tiles that it recalls, and is given the rest.
    NetworkMemory* memory = nullptr;
    /// Changes the bands before the model sees them.
    std::function<SourcePtr(SourcePtr)> alter = nullptr;
  };

  /// What the blocks cover, on the map's grid: all of it, and as much of the margin as the scene has.
  Window frame(int margin) const;
  /// Hands on the map's blocks in the layout's order. Returns how many tiles went through the network.
  std::size_t run(const tiling::ConsumeClasses& consume, Progress& progress, const Extras& extras) const;

 private:
  std::unique_ptr<Predictor> make_predictor(bool within_parcels = false) const;
  std::size_t classify(const SourcePtr& input, const tiling::ConsumeClasses& consume, const tiling::Wanted& wanted,
                       bool probabilities, Progress& progress) const;
  std::size_t classify_the_rest(const SourcePtr& input, const tiling::ConsumeClasses& consume,
                                const tiling::Wanted& wanted, NetworkMemory& memory, Progress& progress) const;
  ClassBlock clipped(const ClassBlock& block, const Window& part) const;

  inference::Model model_;
  inference::Device device_;
  inference::Precision precision_;
  bool over_symmetries_;
  Scene scene_;
  SourcePtr input_;
  Window bounds_;
  SourceInfo map_info_;
  tiling::TileLayout layout_;
  /// Null for none.
  SourcePtr parcels_;
  mutable std::atomic<std::size_t> patches_ = 0;
};

}  // namespace cropmap::pipeline

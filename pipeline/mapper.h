#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "core/class_block.h"
#include "core/predictor.h"
#include "inference/device.h"
#include "inference/model.h"
#include "pipeline/scene/scene.h"
#include "tiling/tile_layout.h"

namespace cropmap::pipeline {

struct ModelOptions {
  std::filesystem::path path;
  /// In place of the model's own.
  std::optional<int> tile_size;
  std::optional<int> overlap;
  bool allow_mismatch = false;
  inference::Device device;
};

/// A scene and a model that have been checked against each other, ready to run.
class Mapper {
 public:
  Mapper(const SceneOptions& scene, const ModelOptions& options, Progress& progress);

  const Scene& scene() const { return scene_; }
  /// What the network sees, of the whole scene.
  const Source& input() const { return *input_; }
  /// The same, with the grid that the map lies on: the part within the clip's bounds.
  const SourceInfo& map_info() const { return map_info_; }
  const inference::Contract& contract() const { return model_.contract; }
  const Legend& legend() const { return model_.contract.legend; }
  const tiling::TileLayout& layout() const { return layout_; }
  std::unique_ptr<Predictor> make_predictor() const;

  struct Extras {
    /// How many pixels around a clip are classified too.
    int margin = 0;
    /// Is shown what the network is, on the map's grid and from any thread.
    std::function<void(const Block&)> see = nullptr;
  };

  /// What the blocks cover, on the map's grid: all of it, and as much of the margin as the scene has.
  Window frame(int margin) const;
  /// Hands on the map's blocks in the layout's order. Returns how many tiles went through the network.
  std::size_t run(const std::function<void(const ClassBlock&)>& consume, Progress& progress,
                  const Extras& extras) const;

 private:
  ClassBlock clipped(const ClassBlock& block, const Window& part) const;

  inference::Model model_;
  inference::Device device_;
  Scene scene_;
  SourcePtr input_;
  Window bounds_;
  SourceInfo map_info_;
  tiling::TileLayout layout_;
};

}  // namespace cropmap::pipeline

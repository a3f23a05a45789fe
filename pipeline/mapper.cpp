#include "pipeline/mapper.h"

#include "inference/runner.h"
#include "pipeline/conform.h"
#include "tiling/sliding_window.h"

namespace cropmap::pipeline {
namespace {

tiling::TileLayout layout_for(const Grid& grid, const inference::Model& model, const ModelOptions& options) {
  // docs/performance.md has the measurement behind this.
  constexpr int kDefaultOverlap = 32;
  const int tile_size = options.tile_size.value_or(model.contract.tile_size);
  return {grid.width, grid.height, tile_size, options.overlap.value_or(std::min(kDefaultOverlap, tile_size / 2)),
          model.network().size_multiple};
}

}  // namespace

Mapper::Mapper(const SourcePtr& scene, const ModelOptions& options, Progress& progress)
    : model_(inference::load_model(options.path)),
      device_(options.device),
      input_(conform(scene, model_.contract, options.allow_mismatch, progress)),
      layout_(layout_for(input_->grid(), model_, options)) {}

std::unique_ptr<Predictor> Mapper::make_predictor() const {
  return inference::make_predictor(model_, device_, layout_[0].input);
}

std::size_t Mapper::run(const std::function<void(const ClassBlock&)>& consume, Progress& progress) const {
  double finished = 0;
  return tiling::classify(*input_, *make_predictor(), legend(), layout_, [&](const ClassBlock& block) {
    consume(block);
    progress.advance("Mapping", ++finished / static_cast<double>(layout_.count()));
  });
}

}  // namespace cropmap::pipeline

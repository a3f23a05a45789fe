#include "pipeline/mapper.h"

#include "inference/runner.h"
#include "pipeline/conform.h"
#include "tiling/sliding_window.h"

namespace cropmap::pipeline {
namespace {

tiling::TileLayout layout_for(const Grid& grid, const inference::Model& model, const ModelOptions& options) {
  // docs/performance.md has the measurement behind this.
  constexpr int kDefaultOverlap = 16;
  const int tile_size = options.tile_size.value_or(model.contract.tile_size);
  return {grid.width, grid.height, tile_size, options.overlap.value_or(std::min(kDefaultOverlap, tile_size / 2)),
          model.network().size_multiple};
}

}  // namespace

Mapper::Mapper(const SceneOptions& scene, const ModelOptions& options, Progress& progress)
    : model_(inference::load_model(options.path)),
      device_(options.device),
      scene_(open_scene(as_the_model_wants(scene, model_.contract), progress)),
      input_(conform(scene_, model_.contract, options.allow_mismatch, progress)),
      bounds_(scene_.clip ? scene_.clip->bounds : input_->grid().window()),
      map_info_(input_->info()),
      layout_(layout_for(input_->grid(), model_, options)) {
  if (scene_.clip) map_info_.grid = map_info_.grid.part(bounds_);
}

std::unique_ptr<Predictor> Mapper::make_predictor() const {
  return inference::make_predictor(model_, device_, layout_[0].input);
}

Window Mapper::frame(int margin) const {
  return bounds_.grown(margin).intersection(input_->grid().window()).moved(-bounds_.x, -bounds_.y);
}

ClassBlock Mapper::clipped(const ClassBlock& block, const Window& part) const {
  ClassBlock cut{part.moved(-bounds_.x, -bounds_.y), std::vector<std::uint8_t>(part.area()),
                 std::vector<std::uint8_t>(part.area()), block.probabilities};
  cut.probabilities.window = block.probabilities.window.moved(-bounds_.x, -bounds_.y);
  copy_overlap(block.classes.data(), block.window, cut.classes.data(), part);
  copy_overlap(block.confidence.data(), block.window, cut.confidence.data(), part);
  if (!scene_.clip || block.probabilities.bands == 0) return cut;
  std::ranges::transform(cut.confidence, scene_.clip->inside->read(part).valid, cut.confidence.begin(),
                         [](std::uint8_t percent, std::uint8_t inside) { return inside != 0 ? percent : kNoClass; });
  return cut;
}

std::size_t Mapper::run(const std::function<void(const ClassBlock&)>& consume, Progress& progress,
                        const Extras& extras) const {
  const Window covered = frame(extras.margin).moved(bounds_.x, bounds_.y);
  double finished = 0;
  const auto hand_on = [&](const ClassBlock& block) {
    const Window part = block.window.intersection(covered);
    if (part.empty()) return;
    if (scene_.clip) {
      consume(clipped(block, part));
    } else {
      consume(block);
    }
    finished += static_cast<double>(part.area());
    progress.advance("Mapping", finished / static_cast<double>(covered.area()));
  };
  const auto is_wanted = [&](const Window& used) {
    return !scene_.clip || scene_.clip->inside->read(used.grown(extras.margin).intersection(bounds_)).any_valid();
  };
  const SourcePtr input = !extras.see ? input_ : make_source(input_->info(), [&](const Window& window) {
    Block block = input_->read(window);
    block.window = window.moved(-bounds_.x, -bounds_.y);
    extras.see(block);
    block.window = window;
    return block;
  });
  return tiling::classify(*input, *make_predictor(), legend(), layout_, hand_on, is_wanted);
}

}  // namespace cropmap::pipeline

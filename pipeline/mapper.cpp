#include "pipeline/mapper.h"

#include "core/error.h"
#include "inference/torch/torch_module.h"
#include "io/photo_source.h"
#include "io/region_file.h"
#include "pipeline/conform.h"
#include "postprocess/objects/parcel_vote.h"
#include "postprocess/objects/tile_predictor.h"
#include "preprocess/bands.h"
#include "tiling/sliding_window.h"
#include "tiling/symmetries.h"

namespace cropmap::pipeline {
namespace {

inference::Precision precision_for(const inference::Model& model, const ModelOptions& options, Progress& progress) {
  using inference::Precision;
  if (model.onnx && options.precision.value_or(Precision::fp32) != Precision::fp32) {
    throw InputError("{} runs in the precision that it was exported in. Leave --precision out.", options.file.path);
  }
  const Precision precision =
      choose_precision(model.precision, options.precision, options.device.cuda_index.has_value());
  const auto cost = model.precision.costs.find(precision);
  if (precision != Precision::fp32 && (cost == model.precision.costs.end() || !cost->second.acceptable())) {
    progress.warn(std::format("The model's record does not vouch for {}, so the map may differ from that in fp32.",
                              to_string(precision)));
  }
  return precision;
}

inference::Model model_for_maps(const ModelOptions& options, const SceneOptions& scene) {
  inference::Model model = open_model(options.file);
  if (model.contract.task == inference::Task::photos)
    throw InputError("{} classifies whole photos, so it makes no map. Use cropmap predict.", options.file.path);
  if (std::ranges::count(model.contract.steps, io::kShrunkStep) > 0 && scene.photo_size == 0 &&
      !options.allow_mismatch) {
    throw InputError(
        "{} learnt from shrunk photos, and a scene is not shrunk. Use cropmap predict, or add --allow-mismatch.",
        options.file.path);
  }
  return model;
}

}  // namespace

tiling::TileLayout layout_for(const Grid& grid, const inference::Model& model, const ModelOptions& options) {
  const int tile_size = options.tile_size.value_or(model.contract.tile_size);
  if (options.over_symmetries && model.contract.task != inference::Task::segmentation)
    throw InputError("{} classifies image objects, and --tta is for models that classify pixels.", options.file.path);
  if (model.onnx && model.onnx->input[3] > 0 && model.contract.patch_size == 0 &&
      tile_size != model.contract.tile_size) {
    throw InputError("{} takes only tiles of {} pixels. Leave --tile out.", options.file.path,
                     model.contract.tile_size);
  }
  const int overlap = options.overlap.value_or(
      std::min(std::max(tiling::TileLayout::kDefaultOverlap, model.contract.patch_size), tile_size / 2));
  return {grid.width, grid.height, tile_size, overlap, model.size_multiple()};
}

Mapper::Mapper(const SceneOptions& scene, const ModelOptions& options, Progress& progress)
    : model_(model_for_maps(options, scene)),
      device_(options.device),
      precision_(precision_for(model_, options, progress)),
      over_symmetries_(options.over_symmetries),
      scene_(open_scene(as_the_model_wants(scene, model_.contract), progress)),
      input_(conform(scene_, model_.contract, options.allow_mismatch, progress)),
      bounds_(scene_.clip ? scene_.clip->bounds : input_->grid().window()),
      map_info_(input_->info()),
      layout_(layout_for(input_->grid(), model_, options)) {
  if (scene_.clip) map_info_.grid = map_info_.grid.part(bounds_);
  if (options.parcels.empty()) return;
  parcels_ = io::open_parcels(options.parcels, input_->info(), bounds_, progress);
  std::ranges::copy(parcels_->info().files, std::back_inserter(map_info_.files));
}

std::unique_ptr<Predictor> Mapper::make_predictor(bool within_parcels) const {
  const auto make = [&](const Window& tile) {
    return postprocess::make_tile_predictor(model_, device_, precision_, tile, {parcels_, within_parcels, &patches_});
  };
  return over_symmetries_ ? tiling::over_symmetries(make, layout_[0].input) : make(layout_[0].input);
}

std::vector<BandStatistics> Mapper::statistics() const {
  return contract().foreign ? preprocess::sample_statistics(*input_, 1U << 14U) : contract().statistics;
}

double Mapper::tile_seconds() const {
  // The time of a model of objects depends on what a tile shows.
  const SourcePtr image = preprocess::normalised(input_, contract().statistics);
  const Window size = layout_[0].input;
  Block tile(size, input_->band_count());
  visit_scattered(bounds_, size.width, [&](const Window& place) {
    if (contract().task == inference::Task::segmentation) return false;
    tile = image->read({place.x, place.y, size.width, size.height});
    return !tile.any_valid();
  });
  return time_tile(*make_predictor(), tile);
}

double time_tile(const Predictor& predictor, const Block& tile) {
  const std::vector batch(predictor.batch_size(), tile);
  // The first run pays for the runner's memory.
  predictor.predict(batch);
  const Stopwatch clock;
  predictor.predict(batch);
  return clock.seconds() / static_cast<double>(batch.size());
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
  if (!scene_.clip || std::ranges::min(cut.classes) == kNoClass) return cut;
  std::ranges::transform(cut.confidence, scene_.clip->inside->read(part).valid, cut.confidence.begin(),
                         [](std::uint8_t percent, std::uint8_t inside) { return inside != 0 ? percent : kNoClass; });
  return cut;
}

std::size_t Mapper::run(const tiling::ConsumeClasses& consume, Progress& progress, const Extras& extras) const {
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
  const SourcePtr bands = extras.alter ? extras.alter(input_) : input_;
  const SourcePtr input = !extras.see ? bands : make_source(bands->info(), [&](const Window& window) {
    Block block = bands->read(window);
    block.window = window.moved(-bounds_.x, -bounds_.y);
    extras.see(block);
    block.window = window;
    return block;
  });
  progress.note(std::format("Running in {} on {}.", to_string(precision_), device_.describe()));
  return extras.memory != nullptr ? classify_the_rest(input, hand_on, is_wanted, *extras.memory, progress)
                                  : classify(input, hand_on, is_wanted, extras.probabilities, progress);
}

std::size_t Mapper::classify(const SourcePtr& input, const tiling::ConsumeClasses& consume,
                             const tiling::Wanted& wanted, bool probabilities, Progress& progress) const {
  const bool is_plain =
      !model_.onnx && contract().task == inference::Task::segmentation && !over_symmetries_ && !parcels_;
  if (device_.cuda_index && is_plain && !probabilities) {
    const auto classifier = inference::torch_module().make_classifier(model_, device_, precision_, layout_);
    return tiling::classify(*input, *classifier, layout_, consume, wanted);
  }
  const SourcePtr image = preprocess::normalised(input, contract().statistics);
  std::unique_ptr<Predictor> predictor = make_predictor();
  if (parcels_) {
    postprocess::ParcelVotes votes =
        postprocess::vote_in_parcels(*image, *parcels_, *make_predictor(true), layout_, progress);
    predictor = postprocess::with_votes(std::move(votes), parcels_, std::move(predictor));
  }
  return tiling::classify(*image, *predictor, legend(), layout_, consume, wanted);
}

std::size_t Mapper::classify_the_rest(const SourcePtr& input, const tiling::ConsumeClasses& consume,
                                      const tiling::Wanted& wanted, NetworkMemory& memory, Progress& progress) const {
  const std::size_t known = memory.tiles();
  const Window next = known < layout_.count() ? layout_[known].finished : Window{0, input->grid().height, 0, 0};
  // The tiles that fade into unfinished ground go through the network again, so that the blend is the same.
  const auto is_needed = [&](const Window& used) {
    if (used.bottom() > next.bottom() || (used.bottom() > next.y && used.right() > next.x)) return wanted(used);
    if (!memory.has_imagery()) input->read(used);
    return false;
  };
  std::size_t index = 0;
  const auto hand_on = [&](const ClassBlock& block) {
    if (index++ < known) {
      consume(memory.recall(block.window));
    } else {
      memory.keep(block);
      consume(block);
    }
  };
  try {
    const std::size_t predicted = classify(input, hand_on, is_needed, false, progress);
    memory.pause(true);
    return predicted;
  } catch (const Error&) {
    if (stop_requested()) memory.pause(false);
    throw;
  }
}

}  // namespace cropmap::pipeline

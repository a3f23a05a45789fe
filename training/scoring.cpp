#include "training/scoring.h"

#include <set>

#include "core/error.h"
#include "inference/cpu/calibration.h"
#include "inference/cpu/cpu_predictor.h"
#include "inference/runner.h"
#include "tiling/decision.h"
#include "tiling/stream.h"
#include "tiling/tile_layout.h"

namespace cropmap::training {
namespace {

/// Evenly spread over the labelled tiles, and with the best tile of each class, however rare that is.
std::vector<std::size_t> sample_tiles(const LabelledGround& ground, int tile_size) {
  constexpr std::size_t kMostPixels = 3'000'000;
  const auto columns = static_cast<std::size_t>(divide_up(ground.image->grid().width, tile_size));
  const auto tile_of = [&](const Cell& cell) {
    return (cell.window.y / tile_size * columns) + (cell.window.x / tile_size);
  };
  std::set<std::size_t> labelled;
  for (const Cell& cell : ground.cells) labelled.insert(tile_of(cell));

  const std::size_t step = 1 + (labelled.size() * tile_size * tile_size / kMostPixels);
  std::set<std::size_t> chosen;
  for (std::size_t seen = 0; const std::size_t tile : labelled) {
    if (seen++ % step == 0) chosen.insert(tile);
  }
  for (int index = 0; index < ground.classes; ++index) {
    chosen.insert(
        tile_of(*std::ranges::max_element(ground.cells, {}, [&](const Cell& cell) { return cell.counts[index]; })));
  }
  return {chosen.begin(), chosen.end()};
}

tiling::TileLayout layout_of(const LabelledGround& ground, const inference::Model& model) {
  const Grid& grid = ground.image->grid();
  return {grid.width, grid.height, model.contract.tile_size, 0, model.size_multiple()};
}

Validation score(const Predictor& predictor, const inference::Model& model, const LabelledGround& ground) {
  const tiling::TileLayout layout = layout_of(ground, model);
  const std::vector<std::size_t> tiles = sample_tiles(ground, model.contract.tile_size);
  const Legend indices = tiling::numbered_in_order(model.contract.legend);
  Validation total{postprocess::ConfusionMatrix(ground.classes), ClassCounts(ground.classes)};
  tiling::stream(
      tiles.size(),
      [&](std::size_t index) {
        const tiling::Tile tile = layout[tiles[index]];
        const Block input = ground.image->read(tile.input);
        return std::pair(tiling::most_probable(predictor.predict({&input, 1}).front(), tile.finished, indices),
                         ground.labels->read(tile.finished));
      },
      [&](const std::pair<ClassBlock, Block>& scored) {
        const auto& [map, labels] = scored;
        for (std::size_t i = 0; i < map.classes.size(); ++i) {
          if (map.classes[i] == kNoClass) continue;
          ++total.areas[map.classes[i]];
          if (labels.valid[i] != 0) total.scores.add(static_cast<int>(labels.values[i]), map.classes[i]);
        }
      });
  return total;
}

}  // namespace

Validation validate(const inference::Model& model, const inference::Device& device, inference::Precision precision,
                    const LabelledGround& ground) {
  return score(*inference::make_predictor(model, device, precision, layout_of(ground, model)[0].input), model, ground);
}

inference::PrecisionCost cost_of(const Validation& lower, const Validation& exact) {
  inference::PrecisionCost cost{exact.scores.mean_iou() - lower.scores.mean_iou()};
  for (std::size_t index = 0; index < exact.areas.size(); ++index) {
    const auto moved = static_cast<double>(std::abs(lower.areas[index] - exact.areas[index]));
    cost.area_moved = std::max(cost.area_moved, moved / static_cast<double>(std::max(exact.areas[index], 1L)));
  }
  return cost;
}

void record_precisions(inference::Model& model, const inference::Device& device, const Split& split,
                       const Validation& exact) {
  using inference::Arithmetic;
  using inference::Precision;
  const tiling::TileLayout layout = layout_of(split.training, model);
  const std::vector<std::size_t> tiles = sample_tiles(split.training, model.contract.tile_size);
  model.precision.ranges = inference::calibrate(model, layout[0].input, tiles.size(), [&](std::size_t index) {
    return split.training.image->read(layout[tiles[index]].input);
  });

  // Which kind runs depends on the processor that maps, so the worse of the two counts.
  inference::PrecisionCost& worst = model.precision.costs[Precision::int8] = {-1, 0};
  const Window tile = layout_of(split.validation, model)[0].input;
  for (const Arithmetic arithmetic : {Arithmetic::int8, Arithmetic::int8_or_winograd}) {
    const auto cost =
        cost_of(score(*inference::make_cpu_predictor(model, tile, arithmetic), model, split.validation), exact);
    worst = {std::max(worst.mean_iou_lost, cost.mean_iou_lost), std::max(worst.area_moved, cost.area_moved)};
  }
  try {
    model.precision.costs[Precision::fp16] = cost_of(validate(model, device, Precision::fp16, split.validation), exact);
  } catch (const InputError&) {
    // The same ground gave numbers in float32, so half precision has overflowed.
    model.precision.costs[Precision::fp16] = {exact.scores.mean_iou(), 1};
  }
}

}  // namespace cropmap::training

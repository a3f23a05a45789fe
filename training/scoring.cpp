#include "training/scoring.h"

#include <array>
#include <set>

#include "inference/runner.h"
#include "tiling/sliding_window.h"
#include "tiling/stream.h"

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

}  // namespace

void tally(const ClassBlock& map, const Block& labels, const Legend& legend, postprocess::ConfusionMatrix& matrix) {
  std::array<int, kNoClass> index_of{};
  for (int index = 0; const MapClass& entry : legend) index_of.at(entry.value) = index++;
  for (std::size_t i = 0; i < map.classes.size(); ++i) {
    if (labels.valid[i] != 0 && map.classes[i] != kNoClass) {
      matrix.add(static_cast<int>(labels.values[i]), index_of.at(map.classes[i]));
    }
  }
}

postprocess::ConfusionMatrix validate(const inference::Model& model, const inference::Device& device,
                                      const LabelledGround& ground) {
  const Grid& grid = ground.image->grid();
  const Legend& legend = model.contract.legend;
  const tiling::TileLayout layout(grid.width, grid.height, model.contract.tile_size, 0, model.network().size_multiple);
  const auto predictor = inference::make_predictor(model, device, layout[0].input);
  const std::vector<std::size_t> tiles = sample_tiles(ground, model.contract.tile_size);
  postprocess::ConfusionMatrix total(ground.classes);
  tiling::stream(
      tiles.size(),
      [&](std::size_t index) {
        const tiling::Tile tile = layout[tiles[index]];
        const Block input = ground.image->read(tile.input);
        return std::pair(tiling::most_probable(predictor->predict({&input, 1}).front(), tile.finished, legend),
                         ground.labels->read(tile.finished));
      },
      [&](const std::pair<ClassBlock, Block>& scored) { tally(scored.first, scored.second, legend, total); });
  return total;
}

}  // namespace cropmap::training

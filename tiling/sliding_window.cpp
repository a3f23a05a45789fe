#include "tiling/sliding_window.h"

#include <optional>

#include "tiling/blender.h"
#include "tiling/decision.h"
#include "tiling/stream.h"

namespace cropmap::tiling {
namespace {

/// Empty unless the tile is wanted and holds a valid pixel.
Block read_tile(const Source& source, const Tile& tile, const Wanted& wanted) {
  Block input = !wanted || wanted(tile.used) ? source.read(tile.input) : Block();
  return input.any_valid() ? std::move(input) : Block();
}

struct TileResult {
  Tile tile;
  std::optional<Block> weighted;
};

}  // namespace

std::size_t classify(const Source& source, const Predictor& predictor, const Legend& legend, const TileLayout& layout,
                     const ConsumeClasses& consume, const Wanted& wanted) {
  Blender blender(layout, predictor.class_count());
  const auto batch_size = static_cast<std::size_t>(predictor.batch_size());

  const auto predict_batch = [&](std::size_t batch) {
    std::vector<TileResult> results;
    std::vector<Block> inputs;
    std::vector<std::size_t> owners;
    for (std::size_t i = batch * batch_size; i < std::min(layout.count(), (batch + 1) * batch_size); ++i) {
      if (Block input = read_tile(source, layout[i], wanted); input.bands > 0) {
        inputs.push_back(std::move(input));
        owners.push_back(results.size());
      }
      results.push_back({layout[i], std::nullopt});
    }
    if (inputs.empty()) return results;
    std::vector<Block> predictions = predictor.predict(inputs);
    for (std::size_t i = 0; i < owners.size(); ++i) {
      results[owners[i]].weighted = blender.weighted(results[owners[i]].tile, predictions[i]);
    }
    return results;
  };

  std::size_t predicted = 0;
  stream((layout.count() + batch_size - 1) / batch_size, predict_batch, [&](std::vector<TileResult> results) {
    for (auto& [tile, weighted] : results) {
      if (weighted) {
        ++predicted;
        blender.complete(tile, *weighted);
      }
      ClassBlock block = weighted ? most_probable(*weighted, tile.finished, legend) : unobserved(tile.finished);
      if (weighted) block.probabilities = std::move(*weighted);
      consume(block);
    }
  });
  return predicted;
}

std::size_t classify(const Source& source, TileClassifier& classifier, const TileLayout& layout,
                     const ConsumeClasses& consume, const Wanted& wanted) {
  std::size_t predicted = 0;
  stream(
      layout.count(), [&](std::size_t index) { return read_tile(source, layout[index], wanted); },
      [&](const Block& input) {
        predicted += input.bands > 0 ? 1 : 0;
        classifier.add(input, consume);
      });
  return predicted;
}

}  // namespace cropmap::tiling

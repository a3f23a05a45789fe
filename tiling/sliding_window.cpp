#include "tiling/sliding_window.h"

#include <optional>

#include "core/error.h"
#include "tiling/blender.h"
#include "tiling/stream.h"

namespace cropmap::tiling {
namespace {

ClassBlock unobserved(const Window& window) {
  return {window, std::vector(window.area(), kNoClass), std::vector(window.area(), kNoClass)};
}

struct TileResult {
  Tile tile;
  std::optional<Block> weighted;
};

}  // namespace

ClassBlock most_probable(const Block& probabilities, const Window& window, const Legend& legend) {
  ClassBlock result = unobserved(window);
  const int width = window.width;
  std::vector<float> best_row(width);
  std::vector<int> winner_row(width);
  // Bytes may alias anything, so the loops vectorise only on pointers held in locals.
  float* best = best_row.data();
  int* winner = winner_row.data();
  int undecided = 0;
  for (int row = window.y; row < window.bottom(); ++row) {
    const std::size_t start = probabilities.window.offset(window.x, row);
    std::fill_n(best, width, -1.0F);
    for (int band = 0; band < probabilities.bands; ++band) {
      const float* candidate = &probabilities.plane(band)[start];
      const int value = legend[band].value;
      for (int i = 0; i < width; ++i) {
        const bool better = candidate[i] > best[i];
        winner[i] = better ? value : winner[i];
        best[i] = better ? candidate[i] : best[i];
      }
    }
    const std::uint8_t* valid = &probabilities.valid[start];
    std::uint8_t* classes = &result.classes[window.offset(window.x, row)];
    std::uint8_t* confidence = &result.confidence[window.offset(window.x, row)];
    for (int i = 0; i < width; ++i) {
      const int hidden = valid[i] != 0 ? 0 : kNoClass;
      const int half_percents = static_cast<int>(best[i] * 200);
      undecided |= static_cast<int>(half_percents < 0) & valid[i];
      classes[i] = static_cast<std::uint8_t>(winner[i] | hidden);
      confidence[i] = static_cast<std::uint8_t>(((half_percents + 1) / 2) | hidden);
    }
  }
  if (undecided != 0) {
    throw InputError(
        "The network gave no number near column {}, row {}. Either the scene has extreme values there, such as an "
        "undeclared nodata value, or the model is damaged.",
        window.x, window.y);
  }
  return result;
}

std::size_t classify(const Source& source, const Predictor& predictor, const Legend& legend, const TileLayout& layout,
                     const std::function<void(const ClassBlock&)>& consume,
                     const std::function<bool(const Window&)>& wanted) {
  Blender blender(layout, predictor.class_count());
  const auto batch_size = static_cast<std::size_t>(predictor.batch_size());

  const auto predict_batch = [&](std::size_t batch) {
    std::vector<TileResult> results;
    std::vector<Block> inputs;
    std::vector<std::size_t> owners;
    for (std::size_t i = batch * batch_size; i < std::min(layout.count(), (batch + 1) * batch_size); ++i) {
      Block input = !wanted || wanted(layout[i].used) ? source.read(layout[i].input) : Block();
      if (input.any_valid()) {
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

}  // namespace cropmap::tiling

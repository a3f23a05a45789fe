#include "tiling/decision.h"

#include "core/error.h"

namespace cropmap::tiling {

ClassBlock unobserved(const Window& window) {
  return {window, std::vector(window.area(), kNoClass), std::vector(window.area(), kNoClass)};
}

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
  if (undecided != 0) refuse_undecided(window);
  return result;
}

Legend numbered_in_order(Legend legend) {
  for (int index = 0; MapClass& entry : legend) entry.value = index++;
  return legend;
}

void refuse_undecided(const Window& window) {
  throw InputError(
      "The network gave no number near column {}, row {}. Either the scene has extreme values there, such as an "
      "undeclared nodata value, or the model is damaged.",
      window.x, window.y);
}

}  // namespace cropmap::tiling

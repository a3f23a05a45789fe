#include "training/labelled_ground.h"

#include <algorithm>

#include "core/error.h"
#include "tiling/stream.h"

namespace cropmap::training {
namespace {

Cell count_labels(const LabelledGround& ground, const Window& window) {
  Cell cell{window, ClassCounts(ground.classes)};
  const Block labels = ground.labels->read(window);
  if (!labels.any_valid()) return cell;
  const Block image = ground.image->read(window);
  if (!image.any_valid()) return cell;
  for (std::size_t i = 0; i < window.area(); ++i) {
    cell.counts[static_cast<int>(labels.values[i])] += labels.valid[i] & image.valid[i];
  }
  return cell;
}

}  // namespace

ClassCounts LabelledGround::totals() const {
  ClassCounts sums(classes);
  for (const Cell& cell : cells) std::ranges::transform(sums, cell.counts, sums.begin(), std::plus{});
  return sums;
}

LabelledGround survey(SourcePtr image, SourcePtr labels, const Window& bounds, int classes, Progress& progress) {
  constexpr std::size_t kEnoughCells = 256;
  constexpr int kSmallestCell = 4;
  LabelledGround ground{std::move(image), std::move(labels), classes, 512, {{bounds, {}}}};
  while (ground.cells.size() < kEnoughCells && ground.cell_size > kSmallestCell) {
    ground.cell_size /= 2;
    std::vector<Window> windows;
    for (const Cell& cell : ground.cells)
      std::ranges::copy(split(cell.window, ground.cell_size), std::back_inserter(windows));
    ground.cells.clear();
    double counted = 0;
    tiling::stream(
        windows.size(), [&](std::size_t index) { return count_labels(ground, windows[index]); },
        [&](Cell cell) {
          if (std::ranges::max(cell.counts) > 0) ground.cells.push_back(std::move(cell));
          progress.advance("Reading labels", ++counted / static_cast<double>(windows.size()));
        });
  }
  if (ground.cells.empty()) {
    throw InputError("The labels in {} miss the image: none covers a valid pixel of {}.", ground.labels->info().name,
                     ground.image->info().name);
  }
  return ground;
}

double unlabelled_share(const Source& image, const Source& labels) {
  constexpr double kEnoughPixels = 1U << 23U;
  double valid = 0;
  double labelled = 0;
  visit_scattered(image.grid().window(), 128, [&](const Window& patch) {
    const Block pixels = image.read(patch);
    if (!pixels.any_valid()) return true;
    const Block classes = labels.read(patch);
    valid += static_cast<double>(pixels.valid_count());
    for (std::size_t i = 0; i < patch.area(); ++i) labelled += pixels.valid[i] & classes.valid[i];
    return valid < kEnoughPixels;
  });
  return valid == 0 ? 0 : 1 - (labelled / valid);
}

}  // namespace cropmap::training

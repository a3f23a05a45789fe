#include "training/labelled_ground.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "tiling/stream.h"

namespace cropmap::training {

std::int64_t sum(const ClassCounts& counts) { return std::reduce(counts.begin(), counts.end()); }

void add_to(ClassCounts& total, const ClassCounts& counts) {
  total.resize(counts.size());
  std::ranges::transform(total, counts, total.begin(), std::plus{});
}

ClassCounts count_classes(const Block& labels, int classes) {
  ClassCounts counts(classes);
  for (std::size_t i = 0; i < labels.valid.size(); ++i) counts[static_cast<int>(labels.values[i])] += labels.valid[i];
  return counts;
}

ClassCounts LabelledGround::totals() const {
  ClassCounts sums(classes);
  for (const Cell& cell : cells) add_to(sums, cell.counts);
  return sums;
}

void LabelledGround::recount(Progress& progress) {
  std::size_t counted = 0;
  tiling::stream(
      cells.size(),
      [&](std::size_t index) {
        return count_classes(scenes[cells[index].scene].labels->read(cells[index].window), classes);
      },
      [&](ClassCounts counts) {
        cells[counted++].counts = std::move(counts);
        progress.advance("Counting labels", static_cast<double>(counted) / static_cast<double>(cells.size()));
      });
  std::erase_if(cells, [](const Cell& cell) { return sum(cell.counts) == 0; });
}

SourcePtr on_valid_pixels(SourcePtr labels, SourcePtr image) {
  const SourceInfo info = labels->info();
  return make_source(info, [labels = std::move(labels), image = std::move(image)](const Window& window) {
    Block block = labels->read(window);
    if (!block.any_valid()) return block;
    block.restrict_to(image->read(window));
    block.clear_invalid();
    return block;
  });
}

LabelledGround survey(LabelledGround ground, Progress& progress) {
  constexpr std::size_t kEnoughCells = 256;
  constexpr int kSmallestCell = 4;
  ground.recount(progress);
  if (ground.cells.empty()) {
    throw InputError("The labels in {} miss the image: none covers a valid pixel of {}.",
                     ground.scenes.front().labels->info().name, ground.scenes.front().image->info().name);
  }
  while (ground.cells.size() < kEnoughCells && ground.cell_size > kSmallestCell) {
    ground.cell_size /= 2;
    for (const Cell& cell : std::exchange(ground.cells, {})) {
      for (const Window& part : split(cell.window, ground.cell_size)) ground.cells.push_back({cell.scene, part});
    }
    ground.recount(progress);
  }
  return ground;
}

LabelledGround survey(const SourcePtr& image, const SourcePtr& labels, int classes, Progress& progress) {
  LabelledGround ground{{{image, on_valid_pixels(labels, image)}}, classes, {}};
  for (const Window& window : split(image->grid().window(), ground.cell_size)) ground.cells.push_back({0, window});
  return survey(std::move(ground), progress);
}

double unlabelled_share(const Source& image, const Source& labels, double pixels) {
  double valid = 0;
  double labelled = 0;
  visit_scattered(image.grid().window(), 128, [&](const Window& patch) {
    const Block seen = image.read(patch);
    if (!seen.any_valid()) return true;
    const Block classes = labels.read(patch);
    valid += static_cast<double>(seen.valid_count());
    for (std::size_t i = 0; i < patch.area(); ++i) labelled += seen.valid[i] & classes.valid[i];
    return valid < pixels;
  });
  return valid == 0 ? 0 : 1 - (labelled / valid);
}

}  // namespace cropmap::training

#include "training/chip_sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace cropmap::training {
namespace {

int between(int low, int high, std::mt19937_64& random) { return std::uniform_int_distribution(low, high)(random); }

/// A labelled pixel of class `index`, which `cell` has. Reading all of a large cell would take longer than training on
/// the chip.
Window pixel_in(const Cell& cell, int index, const Source& labels, std::mt19937_64& random) {
  constexpr int kPart = 32;
  constexpr int kEnoughParts = 6;
  std::vector<Window> parts = split(cell.window, kPart);
  std::ranges::shuffle(parts, random);
  Window chosen = centre_pixel(cell.window);
  int seen = 0;
  for (int read = 0; const Window& part : parts) {
    if (2 * seen >= kPart * kPart || (seen > 0 && read >= kEnoughParts)) break;
    ++read;
    const Block block = labels.read(part);
    std::vector<int> found;
    for (int pixel = 0; pixel < std::ssize(block.valid); ++pixel) {
      if (block.valid[pixel] != 0 && block.values[pixel] == static_cast<float>(index)) found.push_back(pixel);
    }
    seen += static_cast<int>(found.size());
    if (const int lot = seen == 0 ? 0 : between(0, seen - 1, random); lot < std::ssize(found))
      chosen = {part.x + (found[lot] % part.width), part.y + (found[lot] / part.width), 1, 1};
  }
  return chosen;
}

/// The centre of a chip that holds `pixel` anywhere, and as little as it can from beyond the scene.
Window centre_near(const Window& pixel, int side, const Grid& grid, std::mt19937_64& random) {
  const auto along = [&](int position, int length) {
    return std::clamp(position - between(0, side - 1, random), 0, std::max(0, length - side)) + (side / 2);
  };
  return {along(pixel.x, grid.width), along(pixel.y, grid.height), 1, 1};
}

}  // namespace

std::vector<double> pixel_chances(const ClassCounts& totals, double balance, double least_share) {
  std::vector<double> chances;
  for (const std::int64_t count : totals)
    chances.push_back(count == 0 ? 0 : std::pow(static_cast<double>(count), 1 - balance));
  const double all = std::reduce(chances.begin(), chances.end());
  std::ranges::transform(chances, totals, chances.begin(), [&](double share, std::int64_t count) {
    return count == 0 ? 0 : std::max(share / all, least_share) / static_cast<double>(count);
  });
  return chances;
}

PixelSampler::PixelSampler(LabelledGround ground, std::vector<double> chances)
    : ground_(std::move(ground)), pixel_chances_(std::move(chances)) {
  for (double running = 0; const Cell& cell : ground_.cells) {
    for (int index = 0; index < ground_.classes; ++index)
      running += static_cast<double>(cell.counts[index]) * pixel_chances_[index];
    cell_chances_.push_back(running);
  }
}

Cell PixelSampler::draw(std::mt19937_64& random) const {
  const double lot = std::uniform_real_distribution<double>(0, cell_chances_.back())(random);
  const Cell& cell = ground_.cells[std::ranges::lower_bound(cell_chances_, lot) - cell_chances_.begin()];
  std::vector<double> chances = pixel_chances_;
  for (int index = 0; index < ground_.classes; ++index) chances[index] *= static_cast<double>(cell.counts[index]);
  const int index = std::discrete_distribution<int>(chances.begin(), chances.end())(random);
  return {cell.scene, pixel_in(cell, index, *ground_.scenes[cell.scene].labels, random)};
}

ChipSampler::ChipSampler(const LabelledGround& ground, inference::Contract contract, const Sampling& sampling)
    : pixels_(ground, pixel_chances(ground.totals(), sampling.balance, Sampling::kLeastShare)),
      contract_(std::move(contract)),
      sampling_(sampling) {}

Chip ChipSampler::draw(std::uint64_t number) const {
  std::mt19937_64 random((sampling_.seed << 40U) ^ number);
  const Cell pixel = pixels_.draw(random);
  const LabelledScene& scene = pixels_.ground().scenes[pixel.scene];
  const auto read = [&](const Window& window) {
    Chip chip{scene.image->read(window), scene.labels->read(window)};
    if (!scene.lessons) return chip;
    const Block labels = std::exchange(chip.labels, scene.lessons->read(window));
    chip.labels.restrict_to(labels);
    chip.labels.clear_invalid();
    return chip;
  };
  const bool is_patch = answers_once(contract_.task);
  const Window centre =
      is_patch ? pixel.window : centre_near(pixel.window, sampling_.chip_size, scene.image->grid(), random);
  Chip chip = sampling_.augmentation.chip_at(centre, sampling_.chip_size, read, contract_, random);
  if (is_patch) chip.labels = chip.labels.part(centre);
  return chip;
}

}  // namespace cropmap::training

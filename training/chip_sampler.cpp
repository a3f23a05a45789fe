#include "training/chip_sampler.h"

#include <algorithm>
#include <numeric>

#include "core/symmetry.h"

namespace cropmap::training {
namespace {

/// Varies each band's gain and offset a little, as haze and calibration do from scene to scene.
void jitter(Block& image, std::mt19937_64& random) {
  std::normal_distribution<float> change(0, 0.05F);
  for (int band = 0; band < image.bands; ++band) {
    const float gain = 1 + change(random);
    const float offset = change(random);
    for (float& value : image.plane(band)) value = (value * gain) + offset;
  }
  image.clear_invalid();
}

}  // namespace

ChipSampler::ChipSampler(LabelledGround ground, int size, std::uint64_t seed)
    : ground_(std::move(ground)), size_(size), seed_(seed) {
  // Every labelled pixel is as likely as any other, except that no class falls so low that it is hardly ever seen.
  constexpr double kLeastShare = 0.02;
  const ClassCounts totals = ground_.totals();
  const auto all = static_cast<double>(std::reduce(totals.begin(), totals.end()));
  double running = 0;
  for (const Cell& cell : ground_.cells) {
    for (int index = 0; index < ground_.classes; ++index) {
      if (cell.counts[index] == 0) continue;
      running +=
          static_cast<double>(cell.counts[index]) * std::max(1 / all, kLeastShare / static_cast<double>(totals[index]));
    }
    chances_.push_back(running);
  }
}

Window ChipSampler::place(std::mt19937_64& random) const {
  const double lot = std::uniform_real_distribution<double>(0, chances_.back())(random);
  const Window& cell = ground_.cells[std::ranges::lower_bound(chances_, lot) - chances_.begin()].window;
  const auto around = [&](int start, int length, int scene_length) {
    const int centre = std::uniform_int_distribution<int>(start, start + length - 1)(random);
    return std::clamp(centre - (size_ / 2), 0, std::max(0, scene_length - size_));
  };
  const Grid& grid = ground_.image->grid();
  return {around(cell.x, cell.width, grid.width), around(cell.y, cell.height, grid.height), size_, size_};
}

Chip ChipSampler::draw(std::uint64_t number) const {
  std::mt19937_64 random((seed_ << 40U) ^ number);
  Chip chip;
  for (int attempt = 0; attempt < 50 && !chip.labels.any_valid(); ++attempt) {
    const Window window = place(random);
    chip = {ground_.image->read(window), ground_.labels->read(window)};
    std::ranges::transform(chip.labels.valid, chip.image.valid, chip.labels.valid.begin(),
                           std::bit_and<std::uint8_t>{});
  }
  chip.labels.clear_invalid();
  const Symmetry symmetry{static_cast<unsigned>(random() % Symmetry::kCount)};
  chip = {symmetry.applied_to(chip.image), symmetry.applied_to(chip.labels)};
  jitter(chip.image, random);
  return chip;
}

}  // namespace cropmap::training

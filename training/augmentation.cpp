#include "training/augmentation.h"

#include <cmath>
#include <numbers>

#include "core/error.h"
#include "core/symmetry.h"
#include "core/text.h"
#include "training/photometry.h"

namespace cropmap::training {
namespace {

using Random = std::mt19937_64;

constexpr std::array<std::pair<const char*, bool Augmentation::*>, 13> kChanges{{
    {"flips", &Augmentation::flips},
    {"drift", &Augmentation::drift},
    {"rotation", &Augmentation::rotation},
    {"scale", &Augmentation::scale},
    {"brightness", &Augmentation::brightness},
    {"contrast", &Augmentation::contrast},
    {"saturation", &Augmentation::saturation},
    {"sharpness", &Augmentation::sharpness},
    {"noise", &Augmentation::noise},
    {"blur", &Augmentation::blur},
    {"translation", &Augmentation::translation},
    {"hue", &Augmentation::hue},
    {"clahe", &Augmentation::clahe},
}};

constexpr std::array kBeyondThePaper{&Augmentation::drift, &Augmentation::translation, &Augmentation::hue,
                                     &Augmentation::clahe};

float between(float low, float high, Random& random) { return std::uniform_real_distribution(low, high)(random); }
bool happens(bool enabled, Random& random) { return enabled && random() % 2 == 0; }

/// One step to the right in `window` is `step` in `from`, and their centre pixels are the same. A pixel takes its label
/// and its validity from the nearest one, and its values from the valid ones among the nearest four.
Chip turned(const Chip& from, const Window& window, Point step) {
  Chip chip{{window, from.image.bands}, {window, from.labels.bands}};
  const int width = from.image.window.width;
  const int middle = width / 2;
  const int half = window.width / 2;
  const std::size_t from_area = from.image.valid.size();
  const std::size_t area = window.area();
  for (std::size_t pixel = 0; pixel < area; ++pixel) {
    const int across = (static_cast<int>(pixel) % window.width) - half;
    const int down = (static_cast<int>(pixel) / window.width) - half;
    const auto x = static_cast<float>(middle + (across * step.x) - (down * step.y));
    const auto y = static_cast<float>(middle + (across * step.y) + (down * step.x));
    const int corner = (static_cast<int>(y) * width) + static_cast<int>(x);
    const float right = x - static_cast<float>(static_cast<int>(x));
    const float below = y - static_cast<float>(static_cast<int>(y));
    const int nearest = corner + (right < 0.5F ? 0 : 1) + (below < 0.5F ? 0 : width);
    if (from.image.valid[nearest] == 0) continue;
    chip.image.valid[pixel] = 1;
    chip.labels.valid[pixel] = from.labels.valid[nearest];
    for (int band = 0; band < from.labels.bands; ++band)
      chip.labels.values[(band * area) + pixel] = from.labels.values[(band * from_area) + nearest];
    const auto blend = [&](const auto* values) {
      const auto row = [&](int at) {
        return (static_cast<float>(values[at]) * (1 - right)) + (static_cast<float>(values[at + 1]) * right);
      };
      return (row(corner) * (1 - below)) + (row(corner + width) * below);
    };
    const float weight = blend(from.image.valid.data());
    for (int band = 0; band < from.image.bands; ++band)
      chip.image.values[(band * area) + pixel] = blend(&from.image.values[band * from_area]) / weight;
  }
  return chip;
}

void change_look(const Augmentation& changes, Block& image, const inference::Contract& contract, Random& random) {
  const bool brighter = happens(changes.brightness, random);
  const bool saturated = happens(changes.saturation, random);
  const bool noisy = happens(changes.noise, random);
  if (happens(changes.contrast, random)) change_contrast(image, between(0.7F, 1.3F, random));
  if (happens(changes.sharpness, random)) sharpen(image, between(0.5F, 1.5F, random));
  if (happens(changes.blur, random)) blur(image, between(0.5F, 2, random));
  const bool tinted = happens(changes.hue, random);
  const bool equalised = happens(changes.clahe, random);
  if (!brighter && !saturated && !noisy && !tinted && !equalised) return;
  denormalise(image, contract);
  if (tinted) turn_hue(image, between(-0.15F, 0.15F, random));
  if (equalised) equalise_locally(image, between(1, 3, random));
  if (brighter) brighten(image, contract.bands, [factor = between(0.7F, 1.3F, random)](int) { return factor; });
  if (saturated) saturate(image, contract.bands, between(0.8F, 1.2F, random));
  if (noisy) {
    std::normal_distribution<float> noise(0, between(5, 15, random) / 255);
    add_noise(image, contract.statistics, [&](int, int, int) { return noise(random); });
  }
  normalise(image, contract);
}

void let_drift(Block& image, Random& random) {
  std::normal_distribution<float> change(0, 0.05F);
  for (int band = 0; band < image.bands; ++band) {
    const float gain = 1 + change(random);
    const float offset = change(random);
    for (float& value : image.plane(band)) value = (value * gain) + offset;
  }
  image.clear_invalid();
}

}  // namespace

Augmentation Augmentation::named(const std::vector<std::string>& names) {
  Augmentation augmentation;
  for (const std::string& wanted : names) {
    std::vector<std::string> known{"none", "paper"};
    for (const auto& [name, member] : kChanges) {
      known.emplace_back(name);
      const bool in_paper = std::ranges::count(kBeyondThePaper, member) == 0;
      augmentation.*member = augmentation.*member || wanted == name || (wanted == "paper" && in_paper);
    }
    if (std::ranges::count(known, wanted) == 0)
      throw InputError("--augment takes any of {}, not '{}'.", joined(known, ", "), wanted);
  }
  return augmentation;
}

std::vector<std::string> Augmentation::names() const {
  std::vector<std::string> names;
  for (const auto& [name, member] : kChanges) {
    if (this->*member) names.emplace_back(name);
  }
  return names;
}

Chip Augmentation::chip_at(const Window& centre, int side, const std::function<Chip(const Window&)>& read,
                           const inference::Contract& contract, Random& random) const {
  const double angle = happens(rotation, random) ? between(-30, 30, random) * std::numbers::pi / 180 : 0;
  const double zoom = happens(scale, random) ? between(0.8F, 1.2F, random) : 1;
  const Point step = Point{std::cos(angle), std::sin(angle)} * (1 / zoom);
  const bool resamples = angle != 0 || zoom != 1;
  // An odd side keeps the centre pixel in its place through flips.
  const int half = side / 2;
  const Window around =
      centre.grown(resamples ? static_cast<int>(half * (std::abs(step.x) + std::abs(step.y))) + 2 : half);
  const float reach = happens(translation, random) ? 0.1F * static_cast<float>(side) : 0;
  const auto offset = [&] { return reach == 0 ? 0 : static_cast<int>(between(-reach, reach, random)); };
  const int right = offset();
  Chip chip = read(around.moved(right, offset()));
  chip.image.window = chip.labels.window = around;
  if (flips) {
    const Symmetry symmetry{static_cast<unsigned>(random() % Symmetry::kCount)};
    chip = {symmetry.applied_to(chip.image), symmetry.applied_to(chip.labels)};
  }
  const Window window = square_around(centre.x, centre.y, side);
  chip = resamples ? turned(chip, window, step) : Chip{chip.image.part(window), chip.labels.part(window)};
  change_look(*this, chip.image, contract, random);
  if (drift) let_drift(chip.image, random);
  return chip;
}

}  // namespace cropmap::training

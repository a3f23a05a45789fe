#include "tests/gpu/formula_model.h"

#include <algorithm>
#include <cmath>

namespace cropmap::testing {
namespace {

double wave(std::size_t index, std::size_t phase) {
  return std::sin(static_cast<double>(((index * index) % 10007) + phase));
}

inference::Model fresh_model(const inference::Network& network, int bands, int classes) {
  inference::Model model;
  model.contract.network = network.name;
  model.contract.revision = network.revision;
  model.contract.bands.resize(bands);
  model.contract.legend.resize(classes);
  model.weights = model.graph().initial_weights(0);
  return model;
}

inference::Model after_steps(inference::Model model, int steps, double learning_rate) {
  const auto learner = training::make_learner(
      model.graph(), model.weights, {.device = {}, .class_weights = std::vector(model.contract.legend.size(), 1.0F)});
  const training::Chip chip = formula_chip(static_cast<int>(model.contract.bands.size()), 96, 64);
  for (int step = 0; step < steps; ++step) learner->step(1, [&](int) -> const auto& { return chip; }, learning_rate);
  model.weights = learner->weights();
  return model;
}

}  // namespace

Block formula_tile(int bands, int width, int height) {
  Block tile({0, 0, width, height}, bands);
  std::ranges::fill(tile.valid, 1);
  for (std::size_t i = 0; i < tile.values.size(); ++i) tile.values[i] = static_cast<float>(2 * wave(i, 0));
  return tile;
}

training::Chip formula_chip(int bands, int width, int height) {
  training::Chip chip{formula_tile(bands, width, height), {{0, 0, width, height}, 1}};
  chip.labels.valid = chip.image.valid;
  std::ranges::transform(chip.image.plane(0), chip.labels.values.begin(),
                         [](float value) { return value > 0 ? 1.0F : 0.0F; });
  return chip;
}

inference::Model formula_model(const inference::Network& network, int bands, int classes) {
  inference::Model model = fresh_model(network, bands, classes);
  for (auto& [name, array] : model.weights) {
    const bool is_kernel = array.shape.size() > 1;
    const double centre = !is_kernel && name.ends_with("weight") ? 1 : 0;
    const double spread =
        is_kernel ? std::sqrt(2.0 * static_cast<double>(array.shape[0]) / static_cast<double>(array.values.size()))
                  : 0.2;
    for (std::size_t i = 0; i < array.values.size(); ++i)
      array.values[i] = static_cast<float>(centre + (spread * wave(i, name.size())));
    if (name.find("running_") != std::string::npos) std::ranges::fill(array.values, 0.0F);
  }
  // Steps that learn nothing still fit the norms to the signal. Without that, the deep layers would not affect the
  // result.
  return after_steps(model, 100, 0);
}

inference::Model trained_model(const inference::Network& network, int bands, int classes) {
  return after_steps(fresh_model(network, bands, classes), 50, 2e-3);
}

}  // namespace cropmap::testing

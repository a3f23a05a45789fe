#include "tests/gpu/formula_model.h"

#include <algorithm>
#include <cmath>

namespace cropmap::testing {
namespace {

double wave(std::size_t index, std::size_t phase) {
  return std::sin(static_cast<double>(((index * index) % 10007) + phase));
}

inference::Model fresh_model(const inference::Network& network, int bands, int classes, int side = 16,
                             const std::string& backbone = "mobilenetv2") {
  inference::Model model;
  model.contract.photo_size = network.task == inference::Task::photos ? std::max(side, 96) : 0;
  model.contract.backbone = network.takes_any_backbone ? backbone : "";
  model.contract.task = network.task;
  model.contract.patch_size = network.task == inference::Task::patches ? side : 0;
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
  const int count = chips_a_step(model);
  const std::vector<training::Chip> chips = formula_chips(model, count, 96, 64);
  for (int step = 0; step < steps; ++step) learner->step(count, [&](int index) { return chips[index]; }, learning_rate);
  model.weights = learner->weights();
  return model;
}

}  // namespace

int chips_a_step(const inference::Model& model) {
  const int side = model.contract.input_side();
  return side == 0 ? 1 : std::max(2, 128 / side);
}

Block formula_tile(int bands, int width, int height, int number) {
  Block tile({0, 0, width, height}, bands);
  std::ranges::fill(tile.valid, 1);
  for (std::size_t i = 0; i < tile.values.size(); ++i)
    tile.values[i] = static_cast<float>(2 * wave((number * tile.values.size()) + i, 0));
  return tile;
}

std::vector<training::Chip> formula_chips(const inference::Model& model, int count, int width, int height) {
  const int side = model.contract.input_side();
  const auto bands = static_cast<int>(model.contract.bands.size());
  std::vector<training::Chip> chips(count);
  for (int number = 0; auto& [image, labels] : chips) {
    image = formula_tile(bands, side > 0 ? side : width, side > 0 ? side : height, number++);
    labels = Block(image.window, 1);
    labels.valid = image.valid;
    std::ranges::transform(image.plane(0), labels.values.begin(), [](float value) { return value > 0 ? 1.0F : 0.0F; });
    if (side > 0) labels = labels.part(centre_pixel(image.window));
  }
  return chips;
}

std::vector<inference::Network> main_networks(inference::Task task) {
  std::vector<inference::Network> networks = inference::networks();
  std::erase_if(networks,
                [&](const inference::Network& network) { return network.task != task || !network.without.empty(); });
  return networks;
}

inference::Model formula_model(const inference::Network& network, int bands, int classes, int batches, int side,
                               const std::string& backbone) {
  inference::Model model = fresh_model(network, bands, classes, side, backbone);
  for (auto& [name, array] : model.weights) {
    const bool is_kernel = array.shape.size() > 1;
    const double centre = !is_kernel && (name.ends_with("weight") || name.ends_with("share")) ? 1 : 0;
    const double strength = name.ends_with("bn3.weight") ? 0.2 : 1;
    const double spread =
        is_kernel ? std::sqrt(2.0 * static_cast<double>(array.shape[0]) / static_cast<double>(array.values.size()))
                  : 0.2;
    for (std::size_t i = 0; i < array.values.size(); ++i)
      array.values[i] = static_cast<float>(strength * (centre + (spread * wave(i, name.size()))));
    if (name.find("running_") != std::string::npos) std::ranges::fill(array.values, 0.0F);
  }
  // Steps that learn nothing still fit the norms to the signal. Without that, the deep layers would not affect the
  // result.
  return after_steps(model, batches, 0);
}

inference::Model trained_model(const inference::Network& network, int bands, int classes) {
  return after_steps(fresh_model(network, bands, classes), 50, 2e-3);
}

}  // namespace cropmap::testing

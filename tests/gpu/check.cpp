// Compares every network on a device with the CPU, and times it there. It needs only LibTorch.

#include <cmath>
#include <iostream>
#include <numeric>

#include "core/error.h"
#include "core/progress.h"
#include "inference/torch/torch_module.h"
#include "tests/gpu/formula_model.h"
#include "tiling/blender.h"
#include "tiling/decision.h"
#include "training/learner.h"

namespace cropmap::testing {
namespace {

using inference::Device;
using inference::Model;
using inference::Precision;
using inference::torch_module;

constexpr int kBands = 4;
constexpr int kClasses = 3;

/// Not normalised, with scattered invalid pixels and a hole that swallows whole tiles.
Block scene_part(const Model& model, const Window& window) {
  static const Block scene = formula_tile(kBands, 330, 250);
  Block part(window, kBands);
  part.paste(scene);
  for (int y = window.y; y < window.bottom(); ++y) {
    for (int x = window.x; x < window.right(); ++x) {
      if ((x + y) % 41 == 0 || (x >= 90 && x < 220 && y >= 40 && y < 130)) part.valid[window.offset(x, y)] = 0;
    }
  }
  for (int band = 0; const BandStatistics& statistics : model.contract.statistics) {
    for (float& value : part.plane(band++))
      value = static_cast<float>(statistics.mean + (statistics.deviation * value));
  }
  part.clear_invalid();
  return part;
}

/// In float32 on the CPU, with the blending and deciding that mapping does there.
std::vector<ClassBlock> map_on_host(const Model& model, const tiling::TileLayout& layout) {
  const auto predictor = torch_module().make_predictor(model, {}, Precision::fp32);
  Model unscaled{model.contract, {}};
  unscaled.contract.statistics.assign(kBands, {});
  tiling::Blender blender(layout, kClasses);
  std::vector<ClassBlock> blocks;
  for (std::size_t index = 0; index < layout.count(); ++index) {
    const Block input = scene_part(unscaled, layout[index].input);
    Block weighted = blender.weighted(layout[index], predictor->predict({&input, 1}).front());
    blender.complete(layout[index], weighted);
    blocks.push_back(tiling::most_probable(weighted, layout[index].finished, model.contract.legend));
  }
  return blocks;
}

/// The share of pixels with another class, or a confidence more than two points off.
double share_unlike(const Model& model, const Device& device, Precision precision) {
  const tiling::TileLayout layout(330, 250, 64, 16, model.size_multiple());
  const std::vector<ClassBlock> expected = map_on_host(model, layout);
  const auto classifier = torch_module().make_classifier(model, device, precision, layout);
  std::size_t delivered = 0;
  double unlike = 0;
  const auto compare = [&](const ClassBlock& block) {
    const ClassBlock& other = expected.at(delivered++);
    if (block.window != other.window) throw Error("The windows came in another order.");
    for (std::size_t i = 0; i < block.classes.size(); ++i) {
      unlike += block.classes[i] != other.classes[i] || std::abs(block.confidence[i] - other.confidence[i]) > 2 ? 1 : 0;
    }
  };
  for (std::size_t index = 0; index < layout.count(); ++index) {
    const Block input = scene_part(model, layout[index].input);
    classifier->add(input.any_valid() ? input : Block(), compare);
  }
  if (delivered != expected.size()) throw Error("Only {} of {} windows came back.", delivered, expected.size());
  return unlike / (330 * 250);
}

/// Not those that the model was trained on. It may know them by heart, and then no rounding shows.
std::vector<training::Chip> new_chips(const Model& model, int count, int width, int height) {
  const int trained_on = chips_a_step(model);
  std::vector<training::Chip> chips = formula_chips(model, trained_on + count, width, height);
  chips.erase(chips.begin(), chips.begin() + trained_on);
  return chips;
}

double mean_gap(const std::vector<float>& found, const std::vector<float>& expected) {
  return std::inner_product(found.begin(), found.end(), expected.begin(), 0.0, std::plus{},
                            [](float a, float b) { return std::abs(a - b); }) /
         static_cast<double>(found.size());
}

double mean_difference(const Model& model, const Device& device, Precision precision) {
  std::vector<Block> tiles;
  for (training::Chip& chip : new_chips(model, model.contract.input_side() > 0 ? 8 : 2, 96, 64))
    tiles.push_back(std::move(chip.image));
  const auto run = [&](const Device& where, Precision how) {
    std::vector<float> all;
    for (const Block& result : torch_module().make_predictor(model, where, how)->predict(tiles))
      all.insert(all.end(), result.values.begin(), result.values.end());
    return all;
  };
  return mean_gap(run(device, precision), run({}, Precision::fp32));
}

/// The mean loss over a few steps of training.
double trained_loss(const Model& model, const Device& device, bool half_precision) {
  constexpr int kSteps = 4;
  constexpr int kChips = 16;
  const auto learner = training::make_learner(
      model.graph(), model.weights,
      {.device = device, .allow_half_precision = half_precision, .class_weights = std::vector(kClasses, 1.0F)});
  double loss = 0;
  const std::vector<training::Chip> chips = new_chips(model, kChips, 64, 64);
  for (int step = 0; step < kSteps; ++step)
    loss += learner->step(kChips, [&](int index) { return chips[index]; }, 2e-4);
  return loss / kSteps;
}

/// From tiles in the host's memory to classes there, counting each tile's 256 x 256 pixels.
double megapixels_a_second(const Model& model, const Device& device, Precision precision) {
  constexpr std::size_t kWarmUpTiles = 1024;
  const tiling::TileLayout layout(64 * 240, 128 * 240, 256, 16);
  const auto classifier = torch_module().make_classifier(model, device, precision, layout);
  const Block tile = formula_tile(kBands, 256, 256);
  Stopwatch clock;
  std::size_t delivered = 0;
  for (std::size_t index = 0; index < layout.count(); ++index) {
    classifier->add(tile, [&](const ClassBlock&) {
      if (++delivered == kWarmUpTiles) clock = {};
    });
  }
  return static_cast<double>((delivered - kWarmUpTiles) * tile.window.area()) / 1e6 / clock.seconds();
}

double patches_a_second(const Model& model, const Device& device) {
  constexpr int kBatches = 20;
  const auto predictor = torch_module().make_predictor(model, device, Precision::fp32);
  const std::vector patches(predictor->batch_size(), formula_chips(model, 1, 0, 0).front().image);
  predictor->predict(patches);
  const Stopwatch clock;
  for (int batch = 0; batch < kBatches; ++batch) predictor->predict(patches);
  return kBatches * static_cast<double>(patches.size()) / clock.seconds();
}

/// In mixed precision, with the network's default chips and batch.
double milliseconds_a_step(const Model& model, const inference::Network& network, const Device& device) {
  constexpr int kWarmUpSteps = 10;
  constexpr int kSteps = 100;
  const auto learner = training::make_learner(
      model.graph(), model.weights,
      {.device = device, .allow_half_precision = true, .class_weights = std::vector(kClasses, 1.0F)});
  const auto chips = formula_chips(model, network.batch_size, network.chip_size, network.chip_size);
  Stopwatch clock;
  for (int step = -kWarmUpSteps; step < kSteps; ++step) {
    if (step == 0) clock = {};
    learner->step(network.batch_size, [&](int index) { return chips[index]; }, 1e-3);
  }
  return 1000 * clock.seconds() / kSteps;
}

struct Checklist {
  std::string name;
  bool passed = true;

  void operator()(const std::string& what, double found, double limit) {
    passed = passed && found <= limit;
    std::cout << std::format("{:<16} {:<52}{:9.1e} of at most {:<7}{}\n", name, what, found, limit,
                             found <= limit ? "" : "FAILED")
              << std::flush;
  }

  void compare_training(const Model& model, const Device& device) {
    const double loss = trained_loss(model, {}, false);
    (*this)("mixed precision: relative difference of the loss",
            std::abs((trained_loss(model, device, true) / loss) - 1), 0.1);
    (*this)("fp32: relative difference of the loss", std::abs((trained_loss(model, device, false) / loss) - 1), 0.02);
  }
};

bool check_classifier(const inference::Network& network, const std::string& backbone, const Device& device) {
  constexpr int kSide = 224;
  Model model = formula_model(network, 3, kClasses, 0, kSide, backbone);
  model.weights = model.graph().initial_weights(0);
  Checklist expect{network.name + " " + backbone};
  expect.compare_training(model, device);
  std::cout << std::format("{:<16} training: {:.2f} ms a step; fp32: {:.0f} photos/s\n", expect.name,
                           milliseconds_a_step(model, network, device), patches_a_second(model, device));
  model = formula_model(network, 3, kClasses, backbone.ends_with("tiny") ? 0 : 60, kSide, backbone);
  expect("fp32: mean difference of the probabilities", mean_difference(model, device, Precision::fp32), 3e-4);
  const auto heat = [&](const Device& where) {
    const inference::Inspector inspect = torch_module().make_inspector(model, where);
    std::vector<float> all;
    for (int index = 0; index < kClasses; ++index)
      std::ranges::copy(inspect(formula_chips(model, 1, 0, 0).front().image, index).heat.values,
                        std::back_inserter(all));
    return all;
  };
  expect("mean difference of Grad-CAM", mean_gap(heat(device), heat({})), 1e-2);
  return expect.passed;
}

bool check(const inference::Network& network, const Device& device) {
  Model model = trained_model(network, kBands, kClasses);
  model.contract.statistics = {{100, 20}, {-3, 0.5}, {2000, 900}, {0.2, 0.05}};
  model.contract.legend = {{.value = 0, .name = {}, .labels = {}},
                           {.value = 7, .name = {}, .labels = {}},
                           {.value = 254, .name = {}, .labels = {}}};
  const bool maps_tiles = network.task == inference::Task::segmentation;
  Checklist expect{network.name};
  expect("fp32: mean difference of the probabilities",
         mean_difference(formula_model(network, kBands, kClasses), device, Precision::fp32), 3e-4);
  if (maps_tiles)
    expect("fp32: share of a map's pixels that differ", share_unlike(model, device, Precision::fp32), 1e-3);
  expect("fp16: mean difference of the probabilities", mean_difference(model, device, Precision::fp16), 2e-3);
  // On a CPU, half precision is too slow for more, and training would be compared with itself.
  if (!device.cuda_index) return expect.passed;

  expect.compare_training(model, device);
  std::cout << std::format("{:<16} training: {:.2f} ms a step\n", network.name,
                           milliseconds_a_step(model, network, device));
  if (!maps_tiles) {
    std::cout << std::format("{:<16} fp32: {:.0f} patches/s\n", network.name, patches_a_second(model, device));
    return expect.passed;
  }
  expect("fp16: share of a map's pixels that differ", share_unlike(model, device, Precision::fp16), 0.01);
  for (const Precision precision : {Precision::fp32, Precision::fp16}) {
    std::cout << std::format("{:<16} {}: {:.0f} Mpx/s\n", network.name, to_string(precision),
                             megapixels_a_second(model, device, precision));
  }
  return expect.passed;
}

}  // namespace
}  // namespace cropmap::testing

int main(int argc, char** argv) try {
  const auto device = cropmap::inference::choose_device(argc > 1 ? argv[1] : "cuda");
  bool passed = true;
  for (const auto task : {cropmap::inference::Task::segmentation, cropmap::inference::Task::patches}) {
    for (const auto& network : cropmap::testing::main_networks(task))
      passed = cropmap::testing::check(network, device) && passed;
  }
  if (!device.cuda_index) return passed ? 0 : 1;
  passed = cropmap::testing::check_classifier(cropmap::inference::cannet(), "", device) && passed;
  for (const char* backbone : {"mobilenetv2", "convnext-tiny", "swin-tiny"})
    passed = cropmap::testing::check_classifier(cropmap::inference::rfdaf_net(), backbone, device) && passed;
  return passed ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << "Error: " << failure.what() << '\n';
  return 1;
}

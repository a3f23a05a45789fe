#include <hwy/targets.h>

#include "inference/attention_blocks.h"
#include "inference/cpu/cpu_predictor.h"
#include "inference/onnx/onnx_module.h"
#include "inference/runner.h"
#include "inference/torch/torch_module.h"
#include "inference/transfer.h"
#include "tests/gpu/formula_model.h"
#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

using inference::Task;

std::vector<float> on_cpu_runner(const inference::Model& model, const Block& tile) {
  return inference::make_cpu_predictor(model, tile.window)->predict({&tile, 1})[0].values;
}

/// Stored models depend on these values. A change to a network is a new revision with a new line here.
TEST(Networks, ComputeWhatPlainPyTorchModulesDo) {
  const std::map<std::pair<std::string, int>, std::vector<float>> from_pytorch{
      {{"lite", 1}, {0.405591, 0.289104, 0.313164, 0.288638, 0.332331, 0.269393, 0.690578, 0.279109}},
      {{"maf-recnet", 1}, {0.246685, 0.596918, 0.167198, 0.225823, 0.070627, 0.218609, 0.548372, 0.519518}},
      {{"acmix-resnet50", 1}, {0.439582, 0.499431, 0.346506, 0.362049, 0.381233, 0.440738, 0.351527, 0.390587}},
  };
  for (const inference::Network& network : inference::networks()) {
    if (network.build == nullptr || network.task == Task::photos || !network.without.empty()) continue;
    const inference::Model model = formula_model(network, 4, 3);
    const bool of_patches = network.task == Task::patches;
    std::vector<float> all;
    for (const training::Chip& chip : formula_chips(model, of_patches ? 8 : 1, 96, 64))
      std::ranges::copy(on_cpu_runner(model, chip.image), std::back_inserter(all));
    std::vector<float> sample;
    for (std::size_t i = 0; i < all.size(); i += of_patches ? 3 : 2333) sample.push_back(all[i]);
    EXPECT_THAT(sample,
                ::testing::Pointwise(::testing::FloatNear(0.01), from_pytorch.at({network.name, network.revision})))
        << network.name;
  }
}

/// The fall after one small step of Adam is the sum of the sizes of all the gradients.
TEST(Networks, LearnAsPlainPyTorchModulesDo) {
  const std::map<std::string, std::pair<double, double>> loss_and_fall{
      {"lite", {1.02844, 3.75039e-05}},    {"maf-recnet", {1.30398, 0.0211367}},
      {"ma-recnet", {1.30681, 0.0119965}}, {"m-recnet", {1.33062, 0.00669289}},
      {"unet", {1.33032, 0.000816264}},    {"acmix-resnet50", {0.959214, 0.0228551}},
      {"resnet50", {0.96569, 0.0600641}}};
  for (const inference::Network& network : inference::networks()) {
    if (network.build == nullptr || network.task == Task::photos) continue;
    const inference::Model model = formula_model(network, 4, 3, 0);
    const auto learner =
        training::make_learner(model.graph(), model.weights, {.device = {}, .class_weights = {1, 1, 1}});
    const int count = network.task == Task::patches ? 8 : 2;
    const std::vector<training::Chip> chips = formula_chips(model, count, 64, 64);
    const auto step = [&] { return learner->step(count, [&](int index) { return chips[index]; }, 1e-6); };
    const auto [loss, fall] = loss_and_fall.at(network.name);
    const double first = step();
    EXPECT_NEAR(first, loss, 5e-4) << network.name;
    EXPECT_NEAR(first - step(), fall, 0.05 * fall) << network.name;
  }
}

using Patches = InTemporaryFolder;

/// A patch of 96 pixels has maps of several blocks of attention, and sides that are no multiple of 8.
TEST_F(Patches, GetTheSameAnswerFromEveryRunner) {
  for (const int side : {8, 96}) {
    const inference::Model model = formula_model(inference::acmix_resnet50(), 6, 5, 20, side);
    const std::vector patches{formula_tile(6, side, side, 0), formula_tile(6, side, side, 1)};
    const auto answers = [&](const Predictor& predictor) {
      const std::vector<Block> blocks = predictor.predict(patches);
      EXPECT_EQ(blocks[1].window, (Window{side / 2, side / 2, 1, 1}));
      EXPECT_NE(blocks[0].values, blocks[1].values);
      return blocks[1].values;
    };
    const std::vector<float> expected = answers(*inference::torch_module().make_predictor(model, {}, {}));
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_THAT(answers(*make_cpu_predictor(model, patches[0].window)),
                  ::testing::Pointwise(::testing::FloatNear(2e-3), expected))
          << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);

    const inference::Model exported{model.contract, {}, {}, inference::OnnxFile{"m.onnx", {}}};
    write_text("m.onnx", inference::onnx_module().serialise(model, false, {}));
    EXPECT_THAT(answers(*make_predictor(exported, {}, {}, patches[0].window)),
                ::testing::Pointwise(::testing::FloatNear(2e-3), expected));
  }
}

TEST(Networks, AttentionInBlocksGathersEachKeyAtMostFiveTimes) {
  for (int side = 1; side <= 8; ++side) {
    for (const int factor : {2, 4, 8}) {
      const int length = side * factor;
      const inference::AttentionBlocks blocks = inference::attention_blocks(length, 3);
      EXPECT_LE(std::ssize(blocks.keys), 5 * length * length) << length;
      int within_reach = 0;
      for (int x = 0; x < length; ++x) within_reach += std::min(length - 1, x + 3) - std::max(0, x - 3) + 1;
      EXPECT_EQ(std::ranges::count(blocks.mask.values, 0), within_reach * within_reach) << length;
    }
  }
}

TEST(Networks, TheCpuRunnerEqualsLibTorchOnEveryInstructionSet) {
  for (const inference::Network& network : inference::networks()) {
    if (network.task != Task::segmentation) continue;
    const int unit = network.size_multiple;
    const inference::Model model =
        network.without.empty() ? formula_model(network, 7, 19) : trained_model(network, 7, 19);
    for (const auto& [width, height] : {std::pair(unit, unit), std::pair(96, 64)}) {
      const std::vector tiles{Block({0, 0, width, height}, 7), formula_tile(7, width, height)};
      const std::vector<float> expected =
          inference::torch_module().make_predictor(model, {}, {})->predict(tiles)[1].values;
      for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        EXPECT_THAT(on_cpu_runner(model, tiles[1]), ::testing::Pointwise(::testing::FloatNear(0.01), expected))
            << network.name << " on " << hwy::TargetName(target);
      }
      hwy::SetSupportedTargetsForTest(0);
    }
  }
}

TEST(Networks, HaveThePapersSizes) {
  const auto size_of = [](const char* name, int bands, int classes) {
    return static_cast<double>(formula_model(inference::find_network(name), bands, classes, 0).parameter_count());
  };
  EXPECT_NEAR(size_of("maf-recnet", 4, 2), 15.25e6, 0.15e6);
  EXPECT_NEAR(size_of("acmix-resnet50", 6, 5), 25.7e6, 0.4e6);
  // As published for ImageNet.
  EXPECT_EQ(size_of("resnet50", 3, 1000), 25'557'032);
}

TEST(Transfer, MatchesBandsAndClassesByName) {
  inference::Model earlier = threshold_model();
  earlier.weights["stem.weight"].values.assign(64, 0);
  std::ranges::copy(std::array{1.0F, 2.0F, 3.0F, 6.0F}, earlier.weights["stem.weight"].values.begin());
  earlier.weights["head.bias"].values = {5, 9};
  inference::Model model{earlier.contract, {}};
  model.contract.bands = {{"nir"}, {"rededge"}};
  model.contract.legend = {{0, "rice", {}, {}}, {1, "Crop", {}, {}}, {2, "water", {}, {}}};
  model.weights = model.graph().initial_weights(1);
  load_earlier(earlier, model);
  model.graph().check(model.weights, "the model");
  // Half as many bands each count twice, and the unknown one gets the mean.
  EXPECT_EQ(model.weights["stem.weight"].values[0], 12);
  EXPECT_EQ(model.weights["stem.weight"].values[1], 6);
  EXPECT_EQ(model.weights["head.bias"].values, (std::vector<float>{0, 9, 0}));
  EXPECT_EQ(model.weights["down.1.weight"], earlier.weights["down.1.weight"]);
}

}  // namespace
}  // namespace cropmap::testing

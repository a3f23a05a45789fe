#include <hwy/targets.h>

#include "inference/cpu/cpu_predictor.h"
#include "inference/networks/backbones/backbone.h"
#include "inference/onnx/onnx_module.h"
#include "inference/runner.h"
#include "inference/torch/torch_module.h"
#include "inference/transfer.h"
#include "tests/gpu/formula_model.h"
#include "tests/support/program.h"

// The expected values are those that bench/reference_values.py prints. Stored models depend on them.
namespace cropmap::testing {
namespace {

using inference::Model;
using ::testing::FloatNear;
using ::testing::Pointwise;

constexpr int kNormBatches = 60;

std::vector<float> answers(const Predictor& predictor, int side) {
  std::vector<float> all;
  for (const Block& block :
       predictor.predict(std::array{formula_tile(3, side, side, 0), formula_tile(3, side, side, 1)}))
    all.insert(all.end(), block.values.begin(), block.values.end());
  return all;
}

void expect_from_every_runner(const Model& model, const std::vector<float>& expected) {
  const int side = model.contract.photo_size;
  const Window whole{0, 0, side, side};
  const std::vector<float> from_torch = answers(*inference::torch_module().make_predictor(model, {}, {}), side);
  EXPECT_THAT(from_torch, Pointwise(FloatNear(3e-3), expected));
  const auto on_cpu = make_cpu_predictor(model, whole);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_THAT(answers(*on_cpu, side), Pointwise(FloatNear(1e-3), from_torch)) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
  write_text("m.onnx", inference::onnx_module().serialise(model, false, {}));
  const Model exported{model.contract, {}, {}, inference::OnnxFile{"m.onnx", {}}};
  EXPECT_THAT(answers(*make_predictor(exported, {}, {}, whole), side), Pointwise(FloatNear(1e-3), from_torch));
}

class Backbones : public InTemporaryFolder, public ::testing::WithParamInterface<std::string> {};

TEST_P(Backbones, ComputeWhatTimmDoesInEveryRunner) {
  const std::map<std::string, std::vector<float>> from_timm{
      {"mobilenetv2", {0.603204, 0.215174, 0.181622, 0.651908, 0.24093, 0.107162}},
      {"resnet18", {0.0175392, 0.728316, 0.254145, 0.00991709, 0.685852, 0.304231}},
      {"resnet50", {0.539584, 0.249222, 0.211193, 0.557861, 0.167786, 0.274353}},
      {"convnext-tiny", {0.0231335, 0.180317, 0.79655, 0.0172988, 0.156418, 0.826283}},
      {"convnext-base", {0.00152455, 0.792848, 0.205628, 0.000193732, 0.868913, 0.130893}},
      {"swin-tiny", {0.395904, 0.37648, 0.227616, 0.390773, 0.381562, 0.227665}},
      {"swin-base", {0.54342, 0.120533, 0.336046, 0.545595, 0.126709, 0.327696}}};
  ASSERT_EQ(from_timm.size(), inference::backbones().size());
  const std::string& name = GetParam();
  const bool has_batch_norms = name.find('-') == std::string::npos;
  expect_from_every_runner(formula_model(inference::find_network("plain-backbone"), 3, 3,
                                         has_batch_norms ? kNormBatches : 0, name.starts_with("swin") ? 224 : 96, name),
                           from_timm.at(name));
}

INSTANTIATE_TEST_SUITE_P(All, Backbones,
                         ::testing::Values("mobilenetv2", "resnet18", "resnet50", "convnext-tiny", "convnext-base",
                                           "swin-tiny", "swin-base"));

using Classifiers = InTemporaryFolder;

/// The fall after one tiny step of Adam is the sum of the sizes of all the gradients.
void expect_learning(const Model& model, double loss, double gradient_sizes) {
  constexpr double kRate = 1e-7;
  const auto learner =
      training::make_learner(model.graph(), model.weights, {.device = {}, .class_weights = {1, 1, 1}, .dice_share = 0});
  const std::vector<training::Chip> chips = formula_chips(model, 2, 0, 0);
  const auto step = [&] { return learner->step(2, [&](int index) { return chips[index]; }, kRate); };
  const double first = step();
  EXPECT_NEAR(first, loss, 2e-3);
  EXPECT_NEAR((first - step()) / kRate, gradient_sizes, 0.1 * gradient_sizes);
}

TEST_F(Classifiers, CannetComputesAndLearnsAsPlainPyTorchModulesDo) {
  const Model model = formula_model(inference::cannet(), 3, 3, kNormBatches);
  expect_from_every_runner(model, {0.37461, 0.354972, 0.270418, 0.231062, 0.407352, 0.361586});
  expect_learning(model, 1.44185, 166314);  // NOLINT(modernize-use-std-numbers): a loss, near log2(e) by chance
  EXPECT_NEAR(static_cast<double>(model.parameter_count()), 13.19e6, 0.1e6);
}

TEST_F(Classifiers, RfdafNetComputesLearnsAndExplainsAsPlainPyTorchModulesDo) {
  const Model model = formula_model(inference::rfdaf_net(), 3, 3, kNormBatches);
  expect_from_every_runner(model, {0.112561, 0.165168, 0.722271, 0.110859, 0.172206, 0.716934});
  expect_learning(model, 2.18742, 40537.6);
  const inference::Insight insight = inference::torch_module().make_inspector(model, {})(formula_tile(3, 96, 96), 2);
  EXPECT_EQ(insight.features.size(), 256);
  std::vector<float> sample;
  for (std::size_t i = 0; i < insight.heat.values.size(); i += 17) sample.push_back(insight.heat.values[i]);
  EXPECT_THAT(sample, Pointwise(FloatNear(5e-3), std::vector<float>{0.184818, 0.40708, 0.0549186, 0.954593, 0.628344,
                                                                    0.608012, 0.743767, 0.312874, 0.374077}));
}

TEST_F(Classifiers, EachModuleCanBeSwitchedOff) {
  for (const inference::Network& network : main_networks(inference::Task::photos)) {
    for (const std::string& module : network.modules) {
      SCOPED_TRACE(module);
      Model model = formula_model(network, 3, 3, 0);
      const std::size_t whole = model.parameter_count();
      model.contract.without = {module};
      model.weights = model.graph().initial_weights(1);
      EXPECT_LT(model.parameter_count(), whole);
      expect_from_every_runner(model, answers(*make_cpu_predictor(model, {0, 0, 96, 96}), 96));
    }
  }
}

TEST_F(Classifiers, CannetStartsAsTheResNetWhoseWeightsItTakes) {
  const Model plain = formula_model(inference::find_network("resnet18"), 3, 3, 0);
  Model model = plain;
  model.contract.network = "cannet";
  model.contract.without = {"pca", "kan"};
  model.weights = model.graph().initial_weights(0);
  for (const auto& [name, array] : plain.weights) model.weights.at(name) = array;
  const std::vector<training::Chip> chips = formula_chips(plain, 2, 0, 0);
  const auto loss = [&](const Model& of, bool is_fresh) {
    return training::make_learner(of.graph(), of.weights,
                                  {.device = {}, .class_weights = {1, 1, 1}, .is_fresh = is_fresh})
        ->step(2, [&](int index) { return chips[index]; }, 0);
  };
  EXPECT_NEAR(loss(model, true), loss(plain, false), 1e-3);
  EXPECT_GT(std::abs(loss(model, false) - loss(plain, false)), 1e-2);
}

TEST_F(Classifiers, TheBackboneLearnsAtItsOwnRate) {
  const Model model = formula_model(inference::rfdaf_net(), 3, 3, 0);
  const std::vector<training::Chip> chips = formula_chips(model, 2, 0, 0);
  const auto moves = [&](bool plain_descent, double rate) {
    const auto learner = training::make_learner(
        model.graph(), model.weights,
        {.device = {}, .class_weights = {1, 1, 1}, .backbone_rate = rate, .plain_descent = plain_descent});
    learner->step(2, [&](int index) { return chips[index]; }, 0.01);
    const inference::Weights after = learner->weights();
    const auto moved = [&](const char* name) {
      return std::abs(after.at(name).values[0] - model.weights.at(name).values[0]);
    };
    return std::vector{moved("encoder.bn1.weight"), moved("head.bias")};
  };
  // Adam's first step is as long as the rate.
  EXPECT_THAT(moves(false, 0.1), Pointwise(FloatNear(1e-5), std::vector{0.001F, 0.01F}));
  EXPECT_NEAR(moves(true, 0.1)[0] / moves(true, 1)[0], 0.1, 0.01);
}

TEST_F(Classifiers, TakePublishedWeightsUnchanged) {
  Model model = formula_model(inference::rfdaf_net(), 3, 3, 0, 96, "convnext-tiny");
  model.contract.bands = {{"red"}, {"green"}, {"blue"}};
  const inference::Weights expected = model.weights;
  inference::Weights published;
  for (auto& [name, array] : model.weights) {
    if (!name.starts_with("encoder.")) continue;
    inference::Array& copy = published[name.substr(8)] = array;
    if (name.find(".mlp.") != std::string::npos && copy.shape.size() == 4) copy.shape.resize(2);
    std::ranges::fill(array.values, 0.0F);
  }
  load_backbone(published, "timm's file", model);
  EXPECT_TRUE(model.weights == expected);
}

}  // namespace
}  // namespace cropmap::testing

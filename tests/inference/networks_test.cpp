#include <hwy/targets.h>

#include "inference/cpu/cpu_predictor.h"
#include "inference/torch/torch_module.h"
#include "tests/gpu/formula_model.h"
#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

std::vector<float> on_cpu_runner(const inference::Model& model, const Block& tile) {
  return inference::make_cpu_predictor(model, tile.window)->predict({&tile, 1})[0].values;
}

/// Stored models depend on these values. A change to a network is a new revision with a new line here.
TEST(Networks, ComputeWhatPlainPyTorchModulesDo) {
  const std::map<std::pair<std::string, int>, std::vector<float>> from_pytorch{
      {{"lite", 1}, {0.405591, 0.289104, 0.313164, 0.288638, 0.332331, 0.269393, 0.690578, 0.279109}},
      {{"maf-recnet", 1}, {0.246685, 0.596918, 0.167198, 0.225823, 0.070627, 0.218609, 0.548372, 0.519518}},
  };
  for (const inference::Network& network : inference::networks()) {
    const std::vector<float> all = on_cpu_runner(formula_model(network, 4, 3), formula_tile(4, 96, 64));
    std::vector<float> sample;
    for (std::size_t i = 0; i < all.size(); i += 2333) sample.push_back(all[i]);
    EXPECT_THAT(sample,
                ::testing::Pointwise(::testing::FloatNear(0.01), from_pytorch.at({network.name, network.revision})))
        << network.name;
  }
}

TEST(Networks, TheCpuRunnerEqualsLibTorchOnEveryInstructionSet) {
  for (const inference::Network& network : inference::networks()) {
    const int unit = network.size_multiple;
    const inference::Model model = formula_model(network, 7, 19);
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

TEST(Networks, MafRecNetHasThePapersSize) {
  double count = 0;
  for (const auto& [name, array] : inference::maf_recnet().build(4, 2).initial_weights(0)) {
    if (name.find("running_") == std::string::npos) count += static_cast<double>(array.values.size());
  }
  EXPECT_NEAR(count, 15.25e6, 0.15e6);
}

}  // namespace
}  // namespace cropmap::testing

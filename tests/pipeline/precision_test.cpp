#include "inference/cpu/calibration.h"
#include "inference/runner.h"
#include "inference/safetensors.h"
#include "inference/torch/torch_module.h"
#include "tests/gpu/formula_model.h"
#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

using inference::Precision;

class Precisions : public InTemporaryFolder {
 protected:
  void SetUp() override {
    InTemporaryFolder::SetUp();
    write_raster("scene.tif", {utm_grid(100, 100), 4, GDT_UInt16, 0, four_bands()},
                 crop_where([](int x, int) { return x < 50; }));
  }

  static void save_with(const inference::PrecisionCost& cost) {
    inference::Model model = threshold_model();
    model.precision = {{{Precision::int8, cost}}, {{"down.1", {std::vector(32, 1.0F), std::vector(32, 0.0F)}}}};
    inference::save_model(model, "m.safetensors");
  }

  std::string map = "map scene.tif --model m.safetensors -o out --overwrite --device cpu ";
};

TEST_F(Precisions, Int8IsTheDefaultOnlyWithinBothLimits) {
  save_with({0.003, 0.01});
  EXPECT_EQ(run_json(map)["precision"], "int8");
  EXPECT_EQ(run_json(map + "--precision fp32")["precision"], "fp32");
  for (const inference::PrecisionCost cost : {inference::PrecisionCost{0.0031, 0}, {-0.01, 0.0101}}) {
    save_with(cost);
    EXPECT_EQ(run_json(map)["precision"], "fp32");
    EXPECT_THAT(run(map + "--precision int8").errors, HasSubstr("does not vouch for int8"));
  }
  expect_refusal(map + "--precision fp16", "does not run on a CPU");
}

TEST_F(Precisions, AGpuGoesByTheRecordOfHalfPrecision) {
  const inference::PrecisionRecord only_int8{{{Precision::int8, {}}, {Precision::fp16, {0.01, 0}}}, {}};
  EXPECT_EQ(choose_precision(only_int8, std::nullopt, true), Precision::fp32);
  EXPECT_EQ(inference::choose_precision({{{Precision::fp16, {}}}, {}}, std::nullopt, true), Precision::fp16);
}

TEST_F(Precisions, AModelWithoutARecordOrWithChangedWeightsRunsInFloats) {
  inference::save_model(threshold_model(), "m.safetensors");
  EXPECT_EQ(run_json(map)["precision"], "fp32");
  expect_refusal(map + "--precision int8", "calibrated");

  save_with({});
  inference::Safetensors file = inference::read_safetensors("m.safetensors");
  auto damaged = file.metadata;
  damaged["cropmap.precision"] = R"({"costs": {}, "int8_ranges": {"down.1": {"highest": [1], "mean": [1]}}})";
  inference::write_safetensors("m.safetensors", damaged, file.tensors);
  expect_refusal(map, "ranges of down.1");
  file.metadata.erase("cropmap.checksum");
  inference::write_safetensors("m.safetensors", file.metadata, file.tensors);
  EXPECT_EQ(run_json(map)["precision"], "fp32");
}

TEST_F(Precisions, EveryNetworkStaysNearFloat32AndDiffersFromIt) {
  for (const inference::Network& network : main_networks(inference::Task::segmentation)) {
    inference::Model model = trained_model(network, 4, 3);
    const Block tile = formula_tile(4, 96, 64);
    model.precision.ranges = calibrate(model, tile.window, 1, [](std::size_t) { return formula_tile(4, 96, 64); });
    const auto run_in = [&](Precision precision) {
      return make_predictor(model, {}, precision, tile.window)->predict({&tile, 1})[0].values;
    };
    const std::vector<float> exact = run_in(Precision::fp32);
    EXPECT_THAT(exact, ::testing::Pointwise(
                           ::testing::FloatNear(1e-4),
                           inference::torch_module().make_predictor(model, {}, {})->predict({&tile, 1})[0].values));
    for (const auto& [precision, limit] : {std::pair(Precision::fp16, 0.001), std::pair(Precision::int8, 0.01)}) {
      double difference = 0;
      for (std::size_t i = 0; const float value : run_in(precision))
        difference += std::abs(value - exact[i++]) / static_cast<double>(exact.size());
      EXPECT_GT(difference, 1e-6) << network.name;
      EXPECT_LT(difference, limit) << network.name;
    }
  }
}

TEST_F(Precisions, WithoutAGpuAutoSaysSoAndCudaFails) {
  if (inference::choose_device("auto").cuda_index) GTEST_SKIP() << "this machine has a GPU";
  inference::save_model(threshold_model(), "m.safetensors");
  expect_refusal("map scene.tif --model m.safetensors -o out --device cuda", "--device cuda is not available");
  EXPECT_THAT(run("map scene.tif --model m.safetensors -o out").errors, HasSubstr("on the CPU, since"));
}

}  // namespace
}  // namespace cropmap::testing

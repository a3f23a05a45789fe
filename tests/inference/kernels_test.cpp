#include <hwy/targets.h>

#include <cmath>
#include <random>
#include <set>

#include "inference/cpu/convolution.h"
#include "inference/cpu/rounding.h"
#include "inference/torch/back_off.h"
#include "tests/support/files.h"

namespace cropmap::testing {
namespace {

using inference::Activation;
using inference::cpu::ConvolutionTask;
using inference::cpu::Extent;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;
using Maps = std::vector<std::vector<float>>;

std::vector<float> random_values(std::size_t count, float low, float high, std::mt19937& random) {
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution(low, high)(random);
  return values;
}

double sum_at(const ConvolutionTask& task, const Maps& maps, std::size_t output, std::size_t row, std::size_t column) {
  const inference::op::Convolution& shape = task.shape;
  const float* weight = &task.folded.kernel.values[output * task.joined().channels * 9];
  double sum = task.folded.bias[output];
  for (std::size_t input = 0; input < task.inputs.size(); ++input) {
    const Extent& extent = task.inputs[input];
    for (std::size_t tap = 0; tap < 9 * extent.channels; ++tap, ++weight) {
      const std::size_t y = (row * shape.stride) + (tap / 3 % 3 * shape.dilation) - shape.dilation;
      const std::size_t x = (column * shape.stride) + (tap % 3 * shape.dilation) - shape.dilation;
      if (y < extent.height && x < extent.width)
        sum += *weight * maps[input][(((y * extent.width) + x) * extent.channels) + (tap / 9)];
    }
  }
  return sum;
}

/// The definition of a 3 x 3 convolution.
std::vector<float> by_definition(const ConvolutionTask& task, const Maps& maps) {
  const Extent out = task.output();
  std::vector<float> result(out.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    double sum = sum_at(task, maps, i % out.channels, i / out.row_size(), i / out.channels % out.width);
    if (task.shape.residual) sum += maps.back()[i];
    result[i] = static_cast<float>(task.shape.activation == Activation::relu ? std::max(sum, 0.0) : sum);
  }
  return result;
}

std::vector<float> by_kernel(const inference::cpu::Kernel& kernel, const ConvolutionTask& task, const Maps& maps) {
  std::vector<const float*> inputs;
  for (const auto& map : maps) inputs.push_back(map.data());
  std::vector<float> out(task.output().size());
  inference::cpu::Workbench workbench;
  kernel({inputs, out.data(), workbench});
  return out;
}

/// Inputs from 0 to 1, of odd sizes and channel counts, in one or two parts.
std::pair<ConvolutionTask, Maps> random_case(unsigned seed, int stride) {
  std::mt19937 random(seed);
  const auto between = [&](std::size_t low, std::size_t high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  const std::size_t largest = seed % 2 == 0 ? 12 : 50;
  const std::size_t height = between(7, largest);
  const std::size_t width = between(7, largest);
  ConvolutionTask task{{.name = {},
                        .outputs = static_cast<int>(between(16, 35)),
                        .kernel = 3,
                        .stride = stride,
                        .dilation = static_cast<int>(between(1, 3)),
                        .activation = seed % 3 == 0 ? Activation::none : Activation::relu},
                       {},
                       {{height, width, between(16, 25)}}};
  if (seed % 4 < 2) task.inputs.push_back({height, width, between(1, 9)});
  Maps maps;
  std::int64_t channels = 0;
  for (const Extent& input : task.inputs) {
    maps.push_back(random_values(input.size(), 0, 1, random));
    channels += static_cast<std::int64_t>(input.channels);
  }
  const int outputs = task.shape.outputs;
  task.folded = {{{outputs, channels, 3, 3}, random_values(outputs * channels * 9, -0.1F, 0.1F, random)},
                 random_values(outputs, -1, 1, random)};
  if (seed % 5 < 2) {
    task.shape.residual = inference::Value{};
    maps.push_back(random_values(task.output().size(), -1, 1, random));
  }
  return {task, maps};
}

inference::InputRange range_of(const ConvolutionTask& task, float highest) {
  return {std::vector(task.joined().channels, highest), std::vector(task.joined().channels, 0.5F)};
}

TEST(Winograd, FollowsTheDefinitionOnEveryInstructionSet) {
  std::set<int> sides;
  for (unsigned seed = 0; seed < 16; ++seed) {
    const auto [task, maps] = random_case(seed, 1);
    sides.insert(winograd_patch(task));
    const std::vector<float> expected = by_definition(task, maps);
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_THAT(by_kernel(compile_winograd(task), task, maps), Pointwise(FloatNear(1e-4), expected))
          << seed << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
  EXPECT_THAT(sides, ElementsAre(2, 4));
}

TEST(Int8, StaysWithinItsRounding) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const auto [task, maps] = random_case(seed, seed < 6 ? 1 : 2);
    const std::vector<float> found = by_kernel(compile_int8(task, range_of(task, 1)), task, maps);
    EXPECT_THAT(found, Pointwise(FloatNear(0.035), by_definition(task, maps))) << seed;
    EXPECT_THAT(found, ::testing::Not(Pointwise(FloatNear(1e-3), by_definition(task, maps)))) << "it ran in floats";
  }
}

/// ctest runs this again with oneDNN held to instruction sets without VNNI.
TEST(Int8, DoesNotSaturateOnTheLargestProducts) {
  for (const float weight : {1.0F, -1.0F}) {
    auto [task, maps] = random_case(3, 1);
    std::ranges::fill(task.folded.kernel.values, weight);
    // With the headroom, this is the byte 255.
    std::ranges::fill(maps[0], 1.25F);
    EXPECT_THAT(by_kernel(compile_int8(task, range_of(task, 1)), task, maps),
                Pointwise(FloatNear(0.01), by_definition(task, maps)));
  }
}

TEST(Int8, ValuesBeyondTheCalibrationAreComputedInFloats) {
  auto [task, maps] = random_case(1, 1);
  EXPECT_THAT(by_kernel(compile_int8(task, range_of(task, 0.3F)), task, maps),
              Pointwise(FloatNear(1e-4), by_definition(task, maps)));
  for (float& value : maps[0]) value -= 0.5F;
  EXPECT_THAT(by_kernel(compile_int8(task, range_of(task, 1)), task, maps),
              Pointwise(FloatNear(1e-4), by_definition(task, maps)));
}

TEST(HalfPrecision, KeepsElevenBitsAndOverflows) {
  std::vector<float> values{2049.5F, 1.0F / 3, 65504, 70000, 1e-9F};
  inference::cpu::round_to_half(values);
  EXPECT_THAT(values, ElementsAre(2050, 1365.0F / 4096, 65504, INFINITY, 0));
}

TEST(BackOff, HalvesTheBatchUntilItFitsAndRunsEachItemOnce) {
  std::vector<std::int64_t> done;
  std::int64_t room = 5;
  const auto run = [&](std::int64_t first, std::int64_t count) {
    if (count > room) throw std::bad_alloc();
    for (std::int64_t i = 0; i < count; ++i) done.push_back(first + i);
  };
  std::int64_t limit = 64;
  inference::run_backing_off<std::bad_alloc>(7, limit, run);
  EXPECT_THAT(done, ElementsAre(0, 1, 2, 3, 4, 5, 6));
  EXPECT_EQ(limit, 3);
  room = 0;
  EXPECT_THROW(inference::run_backing_off<std::bad_alloc>(7, limit, run), std::bad_alloc);
}

}  // namespace
}  // namespace cropmap::testing

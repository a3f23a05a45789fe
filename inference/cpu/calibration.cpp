#include "inference/cpu/calibration.h"

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "inference/cpu/cpu_predictor.h"

namespace cropmap::inference {
namespace {

/// What one convolution has met in one tile.
struct Seen {
  InputRange range;
  bool below_zero = false;
};

using SeenByName = std::map<std::string, Seen>;

/// Turning an input into bytes is a pass of its own, which only enough products for each value make up for.
bool gains_from_int8(const op::Convolution& op) {
  return op.outputs * op.kernel * op.kernel >= 64 * op.stride * op.stride && op.activation <= Activation::relu;
}

void observe(const float* x, cpu::Extent extent, std::size_t first_channel, Seen& seen) {
  seen.range.highest.resize(first_channel + extent.channels);
  seen.range.mean.resize(first_channel + extent.channels);
  float* highest = &seen.range.highest[first_channel];
  float* mean = &seen.range.mean[first_channel];
  const float share = 1 / static_cast<float>(extent.pixels());
  int negative = 0;
  for (std::size_t pixel = 0; pixel < extent.pixels(); ++pixel, x += extent.channels) {
    for (std::size_t i = 0; i < extent.channels; ++i) {
      highest[i] = x[i] > highest[i] ? x[i] : highest[i];
      mean[i] += x[i] * share;
      negative |= static_cast<int>(x[i] < 0);
    }
  }
  seen.below_zero = seen.below_zero || negative != 0;
}

}  // namespace

std::map<std::string, InputRange> calibrate(const Model& model, const Window& tile, std::size_t count,
                                            const std::function<Block(std::size_t)>& read) {
  tbb::enumerable_thread_specific<SeenByName> current;
  const auto predictor =
      make_cpu_predictor(model, tile, Arithmetic::fp32,
                         [&](const op::Convolution& op, std::size_t channel, const float* x, cpu::Extent extent) {
                           if (gains_from_int8(op)) observe(x, extent, channel, current.local()[op.name]);
                         });
  std::vector<SeenByName> by_tile(count);
  tbb::parallel_for(std::size_t{0}, count, [&](std::size_t index) {
    const Block input = read(index);
    predictor->predict({&input, 1});
    by_tile[index] = std::exchange(current.local(), {});
  });

  std::map<std::string, InputRange> ranges;
  for (const auto& [name, first] : by_tile.front()) {
    InputRange range{first.range.highest, std::vector<float>(first.range.mean.size())};
    bool below_zero = false;
    for (const SeenByName& of_tile : by_tile) {
      const Seen& seen = of_tile.at(name);
      below_zero = below_zero || seen.below_zero;
      for (std::size_t i = 0; i < range.mean.size(); ++i) {
        range.highest[i] = std::max(range.highest[i], seen.range.highest[i]);
        range.mean[i] += seen.range.mean[i] / static_cast<float>(count);
      }
    }
    // Unsigned bytes are what the processors multiply, and nearly every input follows a ReLU.
    if (!below_zero) ranges[name] = std::move(range);
  }
  return ranges;
}

}  // namespace cropmap::inference

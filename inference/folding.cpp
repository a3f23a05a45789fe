#include "inference/folding.h"

#include <cmath>
#include <span>

#include "inference/attention_blocks.h"

namespace cropmap::inference {
namespace {

Array product(const Array& outer, const Array& inner) {
  const std::int64_t rows = outer.shape[0];
  const std::int64_t depth = inner.shape[0];
  const std::int64_t columns = inner.shape[1];
  Array result{{rows, columns, 1, 1}, std::vector<float>(rows * columns)};
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t k = 0; k < depth; ++k) {
      const float factor = outer.values[(row * depth) + k];
      for (std::int64_t i = 0; i < columns; ++i)
        result.values[(row * columns) + i] += factor * inner.values[(k * columns) + i];
    }
  }
  return result;
}

/// The norm's channels repeat if the convolution has more.
void apply(const FoldedNorm& norm, FoldedConvolution& convolution) {
  const std::size_t per_output = convolution.kernel.values.size() / convolution.bias.size();
  for (std::size_t output = 0; output < convolution.bias.size(); ++output) {
    const float scale = norm.scale[output % norm.scale.size()];
    for (float& weight : std::span(convolution.kernel.values).subspan(output * per_output, per_output)) weight *= scale;
    convolution.bias[output] = (convolution.bias[output] * scale) + norm.shift[output % norm.shift.size()];
  }
}

}  // namespace

FoldedMix fold(const Weights& weights, const op::AttentionMix& mix) {
  const Array& position = weights.at(mix.position());
  const Array pixels = pixel_positions(mix.side);
  FoldedMix folded{{{pixels.shape[0], position.shape[0]}, {}},
                   weights.at(mix.filters()),
                   weights.at(mix.attention_share()).values[0]};
  for (std::size_t pixel = 0; pixel < pixels.values.size(); pixel += 2) {
    for (std::size_t element = 0; element < position.values.size(); element += 2) {
      folded.key_offsets.values.push_back((position.values[element] * pixels.values[pixel]) +
                                          (position.values[element + 1] * pixels.values[pixel + 1]));
    }
  }
  const float share = weights.at(mix.convolution_share()).values[0];
  for (float& weight : folded.filters.values) weight *= share;
  return folded;
}

FoldedNorm fold_norm(const Weights& weights, const std::string& name) {
  FoldedNorm norm{weights.at(name + ".weight").values, weights.at(name + ".bias").values};
  const std::vector<float>& means = weights.at(name + ".running_mean").values;
  const std::vector<float>& variances = weights.at(name + ".running_var").values;
  for (std::size_t i = 0; i < means.size(); ++i) {
    norm.scale[i] = static_cast<float>(norm.scale[i] / std::sqrt(variances[i] + kNormEpsilon));
    norm.shift[i] -= means[i] * norm.scale[i];
  }
  return norm;
}

FoldedConvolution fold(const Weights& weights, const op::Convolution& convolution) {
  const Array& kernel = weights.at(convolution.name + ".weight");
  FoldedConvolution folded{
      convolution.inner.empty() ? kernel : product(kernel, weights.at(convolution.inner + ".weight")),
      convolution.bias ? weights.at(convolution.name + ".bias").values : std::vector<float>(convolution.outputs)};
  if (!convolution.norm.empty()) apply(fold_norm(weights, convolution.norm), folded);
  if (!convolution.gain.empty())
    apply({weights.at(convolution.gain).values, std::vector<float>(convolution.outputs)}, folded);
  return folded;
}

FoldedConvolution fold(const Weights& weights, const op::UpConvolution& convolution) {
  const Array& kernel = weights.at(convolution.name + ".weight");
  const std::int64_t inputs = kernel.shape[0];
  const std::int64_t outputs = kernel.shape[1];
  FoldedConvolution folded{{{4 * outputs, inputs, 1, 1}, kernel.values}, std::vector<float>(4 * outputs)};
  auto weight = kernel.values.begin();
  for (std::int64_t input = 0; input < inputs; ++input) {
    for (std::int64_t output = 0; output < outputs; ++output) {
      for (int pixel = 0; pixel < 4; ++pixel)
        folded.kernel.values[(((pixel * outputs) + output) * inputs) + input] = *weight++;
    }
  }
  apply(fold_norm(weights, convolution.norm), folded);
  return folded;
}

}  // namespace cropmap::inference

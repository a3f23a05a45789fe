#include "inference/graph.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <span>
#include <utility>

#include "core/error.h"

namespace cropmap::inference {

Array op::StripFactors::membership(bool averaging) const {
  Array matrix{{strips(), side}, std::vector<float>(1UL * strips() * side)};
  std::vector<float> sizes(strips());
  for (int position = 0; position < side; ++position) ++sizes[strip_of(position)];
  for (int position = 0; position < side; ++position)
    matrix.values[(strip_of(position) * side) + position] = averaging ? 1 / sizes[strip_of(position)] : 1;
  return matrix;
}

std::vector<Value> Node::reads() const {
  std::vector<Value> values = inputs;
  const auto* convolution = std::get_if<op::Convolution>(&operation);
  if (convolution != nullptr && convolution->residual) values.push_back(*convolution->residual);
  return values;
}

std::vector<int> Graph::last_readers() const {
  std::vector<int> last(nodes_.size(), static_cast<int>(nodes_.size()));
  for (int index = 0; std::cmp_less(index, nodes_.size()); ++index) {
    for (const Value value : nodes_[index].reads()) last[value.node] = index;
  }
  return last;
}

Value Graph::append(Operation operation, std::vector<Value> inputs, int channels) {
  nodes_.push_back({std::move(operation), std::move(inputs), channels});
  return {static_cast<int>(nodes_.size()) - 1, channels};
}

Value Graph::add(Operation operation, std::vector<Value> inputs) {
  const auto is = [&]<typename Op>(const Op& /*kind*/) { return std::holds_alternative<Op>(operation); };
  int channels = inputs.front().channels;
  if (is(op::Concatenate{})) {
    for (const Value input : std::span(inputs).subspan(1)) channels += input.channels;
  }
  if (is(op::Spread{})) channels /= op::Spread::kSide * op::Spread::kSide;
  if (is(op::MergePatches{})) channels *= 4;
  if (is(op::Splines{})) channels *= op::Splines::kCount;
  if (is(op::MeanTimesMax{}) || is(op::StripFactors{})) channels = 1;
  return append(std::move(operation), std::move(inputs), channels);
}

void Graph::mark_features(Value last_map, Value features) {
  last_map_ = last_map;
  features_ = features;
}

void Graph::add_weight(const std::string& name, Shape shape, std::int64_t fan_in) {
  parameters_.push_back({name, std::move(shape), 0, 1 / std::sqrt(static_cast<float>(fan_in))});
}

void Graph::add_norm(const std::string& name, int channels) {
  parameters_.push_back({name + ".weight", {channels}, 1});
  parameters_.push_back({name + ".bias", {channels}});
  parameters_.push_back({name + ".running_mean", {channels}, 0, 0, false});
  parameters_.push_back({name + ".running_var", {channels}, 1, 0, false});
}

Value Graph::convolution(std::vector<Value> inputs, op::Convolution convolution) {
  std::int64_t channels = 0;
  for (const Value input : inputs) channels += input.channels;
  if (!convolution.inner.empty()) {
    add_weight(convolution.inner + ".weight", {convolution.inner_channels, channels, 1, 1}, channels);
    channels = convolution.inner_channels;
  }
  channels /= convolution.groups();
  const int outputs = convolution.outputs;
  const int kernel = convolution.kernel;
  add_weight(convolution.name + ".weight", {outputs, channels, kernel, kernel}, channels * kernel * kernel);
  if (convolution.bias) parameters_.push_back({convolution.name + ".bias", {outputs}});
  if (!convolution.norm.empty()) add_norm(convolution.norm, outputs);
  if (!convolution.gain.empty()) parameters_.push_back({convolution.gain, {outputs}, 1e-6F});
  return append(std::move(convolution), std::move(inputs), outputs);
}

Value Graph::convolution_block(std::vector<Value> inputs, op::Convolution convolution) {
  if (convolution.norm.empty()) convolution.norm = convolution.name + ".norm";
  convolution.activation = Activation::relu;
  return this->convolution(std::move(inputs), std::move(convolution));
}

Value Graph::up_convolution(Value x, const std::string& name, int outputs) {
  add_weight(name + ".weight", {x.channels, outputs, 2, 2}, x.channels);
  add_norm(name + ".norm", outputs);
  return append(op::UpConvolution{name, name + ".norm"}, {x}, outputs);
}

Value Graph::pyramid_pool(Value x, const std::string& name) {
  const op::PyramidPool pyramid{name};
  for (int quarter = 0; quarter < op::PyramidPool::kFiltered; ++quarter) {
    const std::int64_t kernel = op::PyramidPool::kernel(quarter);
    add_weight(pyramid.filter(quarter), {x.channels / 4, 1, kernel, kernel}, kernel * kernel);
  }
  add_norm(pyramid.norm(), x.channels);
  return add(pyramid, {x});
}

Value Graph::channel_mix(Value x, const std::string& name, int kernel) {
  add_weight(name + ".weight", {1, 1, kernel}, kernel);
  return add(op::ChannelMix{name}, {x});
}

Value Graph::attention_mix(Value projections, const op::AttentionMix& mix) {
  using Mix = op::AttentionMix;
  const int channels = projections.channels / 3;
  add_weight(mix.position(), {channels / Mix::kHeads, 2}, 2);
  add_weight(mix.shifts(), {Mix::kShifts, 3L * Mix::kHeads}, 3L * Mix::kHeads);
  add_weight(mix.filters(), {channels, Mix::kShifts, 3, 3}, 9L * Mix::kShifts);
  parameters_.push_back({mix.convolution_share(), {1}, 0.6F});
  parameters_.push_back({mix.attention_share(), {1}, 0.4F});
  return append(mix, {projections}, channels);
}

Value Graph::layer_norm(Value x, const op::LayerNorm& norm) {
  parameters_.push_back({norm.name + ".weight", {x.channels}, 1});
  parameters_.push_back({norm.name + ".bias", {x.channels}});
  return add(norm, {x});
}

Value Graph::window_attention(Value projections, const op::WindowAttention& attention) {
  constexpr std::int64_t kOffsets = (2 * op::WindowAttention::kWindow) - 1;
  const int channels = projections.channels / 3;
  parameters_.push_back(
      {attention.bias_table(), {kOffsets * kOffsets, channels / op::WindowAttention::kHeadWidth}, 0, 0.03F});
  return append(attention, {projections}, channels);
}

const op::Convolution& Graph::stem() const {
  const auto convolves = [](const Node& node) { return std::holds_alternative<op::Convolution>(node.operation); };
  return std::get<op::Convolution>(std::ranges::find_if(nodes_, convolves)->operation);
}

Parameter& Graph::parameter(const std::string& name) { return *std::ranges::find(parameters_, name, &Parameter::name); }

void Graph::start_at(const std::string& name, float value) {
  parameter(name).centre = value;
  parameter(name).spread = 0;
}

Weights Graph::initial_weights(std::uint64_t seed) const {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<float> unit(-1, 1);
  Weights weights;
  for (const Parameter& parameter : parameters_) {
    std::vector<float> values(std::reduce(parameter.shape.begin(), parameter.shape.end(), 1L, std::multiplies{}));
    for (float& value : values) value = parameter.centre + (parameter.spread * unit(random));
    weights[parameter.name] = {parameter.shape, parameter.start.empty() ? values : parameter.start};
  }
  return weights;
}

void Graph::check(const Weights& weights, const std::string& origin) const {
  for (const Parameter& parameter : parameters_) {
    const auto found = weights.find(parameter.name);
    if (found == weights.end() || found->second.shape != parameter.shape) {
      throw InputError("{} does not fit the network: its tensor {} is missing or has another shape.", origin,
                       parameter.name);
    }
    int broken = 0;
    for (const float value : found->second.values) {
      broken |= static_cast<int>(!(std::abs(value) <= std::numeric_limits<float>::max()));
    }
    if (broken != 0)
      throw InputError("{} is damaged: its tensor {} holds values that are not numbers.", origin, parameter.name);
  }
}

}  // namespace cropmap::inference

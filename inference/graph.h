#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "inference/operations.h"

namespace cropmap::inference {

struct Node {
  Operation operation;
  std::vector<Value> inputs;
  int channels = 0;

  /// The inputs and any residual.
  std::vector<Value> reads() const;
};

struct Parameter {
  std::string name;
  Shape shape;
  /// It starts uniformly distributed within `spread` of `centre`.
  float centre = 0;
  float spread = 0;
  /// False for a norm's running statistics.
  bool learnt = true;
  /// If not empty, it starts at these values instead.
  std::vector<float> start{};
  /// The sum of its magnitudes, times this, is added to the loss.
  float sparsity = 0;
};

/// A network, recorded as coarse operations. Its one definition builds this, and every runner works from it.
class Graph {
 public:
  explicit Graph(int bands) { nodes_.push_back({op::Input{}, {}, bands}); }

  Value input() const { return {0, nodes_.front().channels}; }
  /// In running order. The last one yields the class scores.
  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Parameter>& parameters() const { return parameters_; }
  /// The convolution that reads the bands, and the one that yields the scores.
  const op::Convolution& stem() const;
  const op::Convolution& head() const { return std::get<op::Convolution>(nodes_.back().operation); }
  /// For each node, the last node that reads it.
  std::vector<int> last_readers() const;
  /// In a classifier of photos: the last map, and the one pixel that is pooled from it for the head.
  Value last_map() const { return last_map_; }
  Value features() const { return features_; }

  Value convolution(std::vector<Value> inputs, op::Convolution convolution);
  /// A convolution with a batch norm and a ReLU.
  Value convolution_block(std::vector<Value> inputs, op::Convolution convolution);
  Value up_convolution(Value x, const std::string& name, int outputs);
  Value pyramid_pool(Value x, const std::string& name);
  Value channel_mix(Value x, const std::string& name, int kernel);
  Value attention_mix(Value projections, const op::AttentionMix& mix);
  Value layer_norm(Value x, const op::LayerNorm& norm);
  Value window_attention(Value projections, const op::WindowAttention& attention);
  Value slice(Value x, int first, int count) { return append(op::Slice{first}, {x}, count); }
  /// Any other operation without parameters.
  Value add(Operation operation, std::vector<Value> inputs);
  void mark_features(Value last_map, Value features);

  Parameter& parameter(const std::string& name);
  /// Makes all of a parameter start at `value`.
  void start_at(const std::string& name, float value);

  Weights initial_weights(std::uint64_t seed) const;
  /// Throws an InputError that names `origin` unless `weights` has each parameter, in its shape, and all finite.
  void check(const Weights& weights, const std::string& origin) const;

 private:
  Value append(Operation operation, std::vector<Value> inputs, int channels);
  void add_weight(const std::string& name, Shape shape, std::int64_t fan_in);
  void add_norm(const std::string& name, int channels);

  std::vector<Node> nodes_;
  std::vector<Parameter> parameters_;
  Value last_map_;
  Value features_;
};

}  // namespace cropmap::inference

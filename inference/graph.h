#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "inference/weights.h"

namespace cropmap::inference {

constexpr double kNormEpsilon = 1e-5;

enum class Activation : std::uint8_t { none, relu, sigmoid, hardswish };

/// A feature map in a graph: the output of one node.
struct Value {
  int node = 0;
  int channels = 0;
};

// The operations. `name` and `norm` are the prefixes of an operation's parameters, which are named as in PyTorch.
namespace op {

struct Input {};

/// activation(norm(convolution(the inputs, concatenated)) + residual), padded with zeros to keep the size.
struct Convolution {
  std::string name;
  int outputs = 0;
  int kernel = 1;
  int stride = 1;
  int dilation = 1;
  bool bias = false;
  /// A batch norm; empty for none.
  std::string norm{};
  Activation activation = Activation::none;
  std::optional<Value> residual{};
  /// A 1 x 1 map to `inner_channels` that comes first. Nothing lies between the two, so a runner multiplies their
  /// weights instead of passing over the pixels twice.
  std::string inner{};
  int inner_channels = 0;

  int padding() const { return dilation * ((kernel - 1) / 2); }
  template <typename Length>
  Length output_length(Length input) const {
    return ((input + (2 * padding()) - (dilation * (kernel - 1)) - 1) / stride) + 1;
  }
};

/// A transposed 2 x 2 convolution of stride 2, a batch norm and a ReLU.
struct UpConvolution {
  std::string name;
  std::string norm;
};

/// 3 x 3, of stride 2.
struct MaxPool {};

/// Doubles the size bilinearly, and adds the second input if there is one.
struct Upsample {};

/// The mean of each channel, as a map of one pixel.
struct Mean {};

/// The first input times the second, which is one pixel or one channel.
struct Scale {};

/// The means of the H rows and then of the W columns, as a map of H + W by 1.
struct StripPool {};

/// The first input times a factor for its row and one for its column, which two maps of StripPool's shape hold.
struct StripScale {};

/// A softmax over each channel's pixels, after which each pixel's channels are scaled to add up to one.
struct DoubleSoftmax {
  static constexpr float kEpsilon = 1e-9F;
};

/// Filters three quarters of the channels depthwise, by 3 x 3, 5 x 5 and 7 x 7; then ReLU, batch norm and Mean.
struct PyramidPool {
  std::string name;

  static constexpr int kFiltered = 3;
  static constexpr int kernel(int quarter) { return 3 + (2 * quarter); }
  std::string filter(int quarter) const { return name + ".k" + std::to_string(kernel(quarter)) + ".weight"; }
  std::string norm() const { return name + ".norm"; }
};

/// A convolution along the channels of a one-pixel map, and a sigmoid.
struct ChannelMix {
  std::string name;
};

/// ACmix's two paths, weighted and added. The input holds queries, keys and values, each of kHeads heads.
struct AttentionMix {
  static constexpr int kHeads = 8;
  /// A pixel attends to those this near in both directions, as far as the map goes.
  static constexpr int kReach = 3;
  /// The maps that the convolution path makes of each element of the heads.
  static constexpr int kShifts = 9;

  std::string name;
  /// Of the map, which is square.
  int side = 0;

  /// From a pixel's x and y to what is taken from its key.
  std::string position() const { return name + ".position.weight"; }
  std::string shifts() const { return name + ".shifts.weight"; }
  std::string filters() const { return name + ".filters.weight"; }
  std::string convolution_share() const { return name + ".convolution_share"; }
  std::string attention_share() const { return name + ".attention_share"; }
};

}  // namespace op

using Operation =
    std::variant<op::Input, op::Convolution, op::UpConvolution, op::MaxPool, op::Upsample, op::Mean, op::Scale,
                 op::StripPool, op::StripScale, op::DoubleSoftmax, op::PyramidPool, op::ChannelMix, op::AttentionMix>;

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

  Value convolution(std::vector<Value> inputs, op::Convolution convolution);
  /// A convolution with a batch norm and a ReLU.
  Value convolution_block(std::vector<Value> inputs, op::Convolution convolution);
  Value up_convolution(Value x, const std::string& name, int outputs);
  Value pyramid_pool(Value x, const std::string& name);
  Value channel_mix(Value x, const std::string& name, int kernel);
  Value attention_mix(Value projections, const op::AttentionMix& mix);
  /// Any operation without parameters.
  Value add(Operation operation, std::vector<Value> inputs);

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
};

}  // namespace cropmap::inference

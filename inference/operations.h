#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "inference/weights.h"

namespace cropmap::inference {

constexpr double kNormEpsilon = 1e-5;

enum class Activation : std::uint8_t { none, relu, sigmoid, hardswish, relu6, gelu };

/// A feature map in a graph: the output of one node.
struct Value {
  int node = 0;
  int channels = 0;
};

// The operations. `name` and `norm` are the prefixes of an operation's parameters, which are named as in PyTorch.
namespace op {

struct Input {};

/// activation(norm(convolution(the inputs, concatenated)) + residual), padded with zeros to keep the size. A
/// kernel as wide as its stride cuts the map into patches, and is not padded.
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
  /// Each output reads only the input channel of its own number.
  bool depthwise = false;
  /// A parameter that scales each output, in place of a norm; empty for none.
  std::string gain{};
  /// Its norm starts by giving back the first batch as it came, so that published weights behind it meet what they
  /// were trained on.
  bool starts_transparent = false;

  int padding() const { return kernel == stride ? 0 : dilation * ((kernel - 1) / 2); }
  int groups() const { return depthwise ? outputs : 1; }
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

/// The sum of two maps.
struct Add {};

/// The channels of all the inputs.
struct Concatenate {};

/// The node's number of channels, from `first` on.
struct Slice {
  int first = 0;
};

/// Over each pixel's channels.
struct Softmax {};

/// Standardises each pixel's channels, and then scales and shifts them.
struct LayerNorm {
  std::string name;
  float epsilon = 0;
};

/// Moves each pixel's nine groups of channels to 3 x 3 pixels, row by row.
struct Spread {
  static constexpr int kSide = 3;
};

/// Makes one pixel of each 2 x 2, taken column by column.
struct MergePatches {
  /// Of the input, which is square.
  int side = 0;
};

/// One channel: the mean of each pixel's channels times their maximum.
struct MeanTimesMax {};

/// SCConv's spatial reconstruction. A value below the mean of its group of channels, over the whole map, is moved to
/// the same place in the other half of the channels.
struct Reconstruct {
  static constexpr int kGroups = 16;
};

/// x times its sigmoid.
struct Silu {};

/// The cubic B-splines of each channel of a one-pixel map, side by side, on a uniform grid over [-1, 1].
struct Splines {
  static constexpr int kCount = 8;
  static constexpr float kSpacing = 0.4F;
  /// Where a spline peaks, in spacings.
  static constexpr float centre(int spline) { return static_cast<float>(spline) - 3.5F; }
};

/// From two channels of scores, for the strips of rows and those of columns, to a factor for each pixel. A strip's
/// weight is the softmax of its mean score.
struct StripFactors {
  static constexpr int kStrips = 7;
  static constexpr float kSuppression = 0.5F;

  /// Of the map, which is square.
  int side = 0;
  /// Whether the factor dims the heaviest strip of each direction, or else is one plus both weights.
  bool suppresses = false;

  int strips() const { return side < kStrips ? side : kStrips; }
  int strip_of(int position) const { return position * strips() / side; }
  /// Strips x side: one where a strip holds a position, or if `averaging`, one over their number.
  Array membership(bool averaging) const;
};

/// Swin's attention within windows. The input holds queries, keys and values, each in heads of kHeadWidth.
struct WindowAttention {
  static constexpr int kWindow = 7;
  static constexpr int kPixels = kWindow * kWindow;
  static constexpr int kHeadWidth = 32;

  std::string name;
  /// Of the map, which is square and made of whole windows.
  int side = 0;
  /// How far the windows are moved down and to the right.
  int shift = 0;

  std::string bias_table() const { return name + ".relative_position_bias_table"; }
};

}  // namespace op

using Operation =
    std::variant<op::Input, op::Convolution, op::UpConvolution, op::MaxPool, op::Upsample, op::Mean, op::Scale,
                 op::StripPool, op::StripScale, op::DoubleSoftmax, op::PyramidPool, op::ChannelMix, op::AttentionMix,
                 op::Add, op::Concatenate, op::Slice, op::Softmax, op::LayerNorm, op::Spread, op::MergePatches,
                 op::MeanTimesMax, op::Reconstruct, op::Silu, op::Splines, op::StripFactors, op::WindowAttention>;

}  // namespace cropmap::inference

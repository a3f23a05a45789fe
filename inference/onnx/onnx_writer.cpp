#include "inference/onnx/onnx_writer.h"

#include <cmath>
#include <numbers>

#include "inference/attention_blocks.h"
#include "inference/folding.h"
#include "inference/onnx/builder.h"
#include "inference/windows.h"

namespace cropmap::inference {
namespace {

/// The ONNX form of each operation.
struct Writer {
  Builder& out;
  const Weights& weights;
  const std::vector<Name>& values;
  const Node& node;

  const Name& input(std::size_t index = 0) const { return values[node.inputs[index].node]; }
  Name permuted(const Name& x, const Integers& order) const { return out.apply("Transpose", {x}, {{"perm", order}}); }
  Name transposed(const Name& x) const { return permuted(x, {0, 1, 3, 2}); }
  Name reshaped(const Name& x, const Integers& shape) const { return out.apply("Reshape", {x, out.integers(shape)}); }
  Name by_channel(const std::vector<float>& numbers) const {
    return out.floats({{std::ssize(numbers), 1, 1}, numbers});
  }

  Name number(float value) const { return out.floats({{}, {value}}); }
  Name times(const Name& x, float factor) const { return out.apply("Mul", {x, number(factor)}); }
  Name reduced(const char* operation, const Name& x, const Integers& axes) const {
    return out.apply(operation, {x}, {{"axes", axes}});
  }
  Name sliced(const Name& x, std::int64_t first, std::int64_t count, std::int64_t axis = 1) const {
    return out.apply("Slice", {x, out.integers({first}), out.integers({first + count}), out.integers({axis})});
  }
  Name all_inputs() const {
    std::vector<Name> inputs;
    inputs.reserve(node.inputs.size());
    for (const Value value : node.inputs) inputs.push_back(values[value.node]);
    return inputs.size() == 1 ? input() : out.apply("Concat", inputs, {{"axis", 1}});
  }

  Name convolved(const Name& x, const FoldedConvolution& folded, const op::Convolution& shape) const {
    return out.apply("Conv", {x, out.floats(folded.kernel), out.floats({{std::ssize(folded.bias)}, folded.bias})},
                     {{"kernel_shape", Integers(2, shape.kernel)},
                      {"strides", Integers(2, shape.stride)},
                      {"dilations", Integers(2, shape.dilation)},
                      {"group", shape.groups()},
                      {"pads", Integers(4, shape.padding())}});
  }

  Name operator()(const op::Input& /*op*/) const { return values.front(); }

  Name operator()(const op::Convolution& op) const {
    Name x = convolved(all_inputs(), fold(weights, op), op);
    if (op.residual) x = out.apply("Add", {x, values[op.residual->node]});
    if (op.activation == Activation::relu) return out.apply("Relu", {x});
    if (op.activation == Activation::sigmoid) return out.apply("Sigmoid", {x});
    if (op.activation == Activation::relu6) return out.apply("Clip", {x, number(0), number(6)});
    if (op.activation == Activation::gelu) {
      const Name error = out.apply("Erf", {out.apply("Div", {x, number(std::numbers::sqrt2_v<float>)})});
      return times(out.apply("Mul", {x, out.apply("Add", {error, number(1)})}), 0.5F);
    }
    return op.activation == Activation::hardswish ? out.apply("HardSwish", {x}) : x;
  }

  Name operator()(const op::UpConvolution& op) const {
    return out.apply("DepthToSpace", {out.apply("Relu", {convolved(input(), fold(weights, op), {})})},
                     {{"blocksize", 2}});
  }

  Name operator()(const op::MaxPool& /*op*/) const {
    return out.apply("MaxPool", {input()},
                     {{"kernel_shape", Integers(2, 3)}, {"strides", Integers(2, 2)}, {"pads", Integers(4, 1)}});
  }

  Name operator()(const op::Upsample& /*op*/) const {
    const Name doubled = out.apply("Resize", {input(), "", out.floats({{4}, {1, 1, 2, 2}})}, {{"mode", "linear"}});
    return node.inputs.size() == 1 ? doubled : out.apply("Add", {doubled, input(1)});
  }

  Name operator()(const op::Mean& /*op*/) const { return out.apply("GlobalAveragePool", {input()}); }

  Name operator()(const op::Scale& /*op*/) const { return out.apply("Mul", {input(), input(1)}); }

  Name operator()(const op::StripPool& /*op*/) const {
    return out.apply("Concat", {reduced("ReduceMean", input(), {3}), transposed(reduced("ReduceMean", input(), {2}))},
                     {{"axis", 2}});
  }

  Name operator()(const op::StripScale& /*op*/) const {
    const Name height = out.apply("Shape", {input()}, {{"start", 2}, {"end", 3}});
    const Name rows = out.apply("Slice", {input(1), out.integers({0}), height, out.integers({2})});
    const Name columns = out.apply("Slice", {input(2), height, out.integers({INT32_MAX}), out.integers({2})});
    return out.apply("Mul", {out.apply("Mul", {input(), rows}), transposed(columns)});
  }

  Name operator()(const op::DoubleSoftmax& /*op*/) const {
    const Name shares = out.apply("Softmax", {reshaped(input(), {0, 0, -1})}, {{"axis", 2}});
    const Name totals = out.apply(
        "Add", {out.apply("ReduceSum", {shares, out.integers({1})}), out.floats({{}, {op::DoubleSoftmax::kEpsilon}})});
    return out.apply("Reshape", {out.apply("Div", {shares, totals}), out.apply("Shape", {input()})});
  }

  Name operator()(const op::PyramidPool& op) const {
    const std::int64_t count = node.channels / 4;
    std::vector<Name> means;
    for (int quarter = 0; quarter < 4; ++quarter) {
      Name x = sliced(input(), quarter * count, count);
      if (quarter < op::PyramidPool::kFiltered) {
        const int kernel = op::PyramidPool::kernel(quarter);
        x = out.apply("Conv", {x, out.floats(weights.at(op.filter(quarter)))},
                      {{"kernel_shape", Integers(2, kernel)}, {"pads", Integers(4, kernel / 2)}, {"group", count}});
      }
      means.push_back(out.apply("GlobalAveragePool", {out.apply("Relu", {x})}));
    }
    const FoldedNorm norm = fold_norm(weights, op.norm());
    const Name scaled = out.apply("Mul", {out.apply("Concat", means, {{"axis", 1}}), by_channel(norm.scale)});
    return out.apply("Add", {scaled, by_channel(norm.shift)});
  }

  Name operator()(const op::ChannelMix& op) const {
    const Array& taps = weights.at(op.name + ".weight");
    const Name mixed = out.apply("Conv", {reshaped(input(), {0, 1, node.channels}), out.floats(taps)},
                                 {{"kernel_shape", Integers{taps.shape[2]}}, {"pads", Integers(2, taps.shape[2] / 2)}});
    return reshaped(out.apply("Sigmoid", {mixed}), {0, node.channels, 1, 1});
  }

  Name operator()(const op::AttentionMix& op) const {
    constexpr std::int64_t kHeads = op::AttentionMix::kHeads;
    const std::int64_t width = node.channels / kHeads;
    const FoldedMix folded = fold(weights, op);
    const AttentionBlocks blocks = attention_blocks(op.side, op::AttentionMix::kReach);
    const Name heads = permuted(reshaped(input(), {0, 3 * kHeads, width, -1}), {0, 1, 3, 2});
    const auto part = [&](std::int64_t index) { return sliced(heads, index * kHeads, kHeads); };
    const auto gathered = [&](const Name& x, const Integers& pixels) {
      return out.apply("Gather", {x, out.integers(pixels)}, {{"axis", 2}});
    };
    const auto in_blocks = [&](const Name& x, const Integers& pixels) {
      return reshaped(gathered(x, pixels), {0, kHeads, blocks.count, -1, width});
    };
    const Name queries = in_blocks(times(part(0), 1 / std::sqrt(static_cast<float>(width))), blocks.queries);
    const Name keys = in_blocks(out.apply("Sub", {part(1), out.floats(folded.key_offsets)}), blocks.keys);
    const Name scores =
        out.apply("Add", {out.apply("MatMul", {queries, permuted(keys, {0, 1, 2, 4, 3})}), out.floats(blocks.mask)});
    const Name attended =
        out.apply("MatMul", {out.apply("Softmax", {scores}, {{"axis", 4}}), in_blocks(part(2), blocks.keys)});
    const Name in_order = transposed(gathered(reshaped(attended, {0, kHeads, -1, width}), blocks.places));

    const Name shifts = out.apply("MatMul", {out.floats(weights.at(op.shifts())), permuted(heads, {0, 3, 1, 2})});
    const Name filtered = out.apply("Conv", {reshaped(shifts, {0, -1, op.side, op.side}), out.floats(folded.filters)},
                                    {{"kernel_shape", Integers(2, 3)}, {"pads", Integers(4, 1)}, {"group", width}});
    return out.apply("Add", {filtered, times(reshaped(in_order, {0, -1, op.side, op.side}), folded.attention_share)});
  }

  Name operator()(const op::Add& /*op*/) const { return out.apply("Add", {input(), input(1)}); }
  Name operator()(const op::Concatenate& /*op*/) const { return all_inputs(); }
  Name operator()(const op::Slice& op) const { return sliced(input(), op.first, node.channels); }
  Name operator()(const op::Softmax& /*op*/) const { return out.apply("Softmax", {input()}, {{"axis", 1}}); }
  Name operator()(const op::Silu& /*op*/) const { return out.apply("Mul", {input(), out.apply("Sigmoid", {input()})}); }

  Name operator()(const op::Spread& /*op*/) const {
    return out.apply("DepthToSpace", {input()}, {{"blocksize", op::Spread::kSide}});
  }

  Name operator()(const op::MergePatches& /*op*/) const {
    return transposed(out.apply("SpaceToDepth", {transposed(input())}, {{"blocksize", 2}}));
  }

  Name operator()(const op::MeanTimesMax& /*op*/) const {
    return out.apply("Mul", {reduced("ReduceMean", input(), {1}), reduced("ReduceMax", input(), {1})});
  }

  Name operator()(const op::LayerNorm& op) const {
    const Name centred = out.apply("Sub", {input(), reduced("ReduceMean", input(), {1})});
    const Name variance = reduced("ReduceMean", out.apply("Mul", {centred, centred}), {1});
    const Name standard =
        out.apply("Div", {centred, out.apply("Sqrt", {out.apply("Add", {variance, number(op.epsilon)})})});
    return out.apply("Add", {out.apply("Mul", {standard, by_channel(weights.at(op.name + ".weight").values)}),
                             by_channel(weights.at(op.name + ".bias").values)});
  }

  Name operator()(const op::Reconstruct& /*op*/) const {
    constexpr std::int64_t kHalf = op::Reconstruct::kGroups / 2;
    const Name groups = reshaped(input(), {0, 2 * kHalf, -1});
    const Name weak =
        out.apply("Where", {out.apply("Less", {groups, reduced("ReduceMean", groups, {2})}), groups, number(0)});
    const Name crossed = out.apply("Concat", {sliced(weak, kHalf, kHalf), sliced(weak, 0, kHalf)}, {{"axis", 1}});
    return out.apply("Reshape",
                     {out.apply("Add", {out.apply("Sub", {groups, weak}), crossed}), out.apply("Shape", {input()})});
  }

  Name operator()(const op::Splines& /*op*/) const {
    Array centres{{op::Splines::kCount}, {}};
    for (int spline = 0; spline < op::Splines::kCount; ++spline) centres.values.push_back(op::Splines::centre(spline));
    const Name distance =
        out.apply("Abs", {out.apply("Sub", {times(input(), 1 / op::Splines::kSpacing), out.floats(centres)})});
    const auto within = [&](float reach) {
      return out.apply("Pow", {out.apply("Relu", {out.apply("Sub", {number(reach), distance})}), number(3)});
    };
    return reshaped(times(out.apply("Sub", {within(2), times(within(1), 4)}), 1.0F / 6), {0, node.channels, 1, 1});
  }

  Name operator()(const op::StripFactors& op) const {
    const auto of_rows = [&](const Name& map) {
      const Name scores = out.apply("MatMul", {out.floats(op.membership(true)), reduced("ReduceMean", map, {3})});
      const Name factors = op.suppresses
                               ? out.apply("Where", {out.apply("Less", {scores, reduced("ReduceMax", scores, {2})}),
                                                     number(1), number(1 - op::StripFactors::kSuppression)})
                               : out.apply("Softmax", {scores}, {{"axis", 2}});
      return transposed(out.apply("MatMul", {transposed(factors), out.floats(op.membership(false))}));
    };
    const Name rows = of_rows(sliced(input(), 0, 1));
    const Name columns = transposed(of_rows(transposed(sliced(input(), 1, 1))));
    return op.suppresses ? out.apply("Mul", {rows, columns})
                         : out.apply("Add", {out.apply("Add", {rows, number(1)}), columns});
  }

  Name operator()(const op::WindowAttention& op) const {
    constexpr std::int64_t kWidth = op::WindowAttention::kHeadWidth;
    const std::int64_t heads = node.channels / kWidth;
    const Windows windows = windows_of(op);
    const Name gathered =
        out.apply("Gather", {reshaped(input(), {0, 0, -1}), out.integers(windows.pixels)}, {{"axis", 2}});
    // Batch, window, head, pixel and element.
    const Name parts =
        permuted(reshaped(gathered, {0, 3 * heads, kWidth, -1, op::WindowAttention::kPixels}), {0, 3, 1, 4, 2});
    const auto part = [&](std::int64_t index) { return sliced(parts, index * heads, heads, 2); };
    const Name products = out.apply(
        "MatMul", {times(part(0), 1 / std::sqrt(static_cast<float>(kWidth))), permuted(part(1), {0, 1, 2, 4, 3})});
    const Name biased = out.apply("Add", {products, out.floats(position_biases(windows, weights.at(op.bias_table())))});
    const Name shares = out.apply("Softmax", {out.apply("Add", {biased, out.floats(windows.mask)})}, {{"axis", 4}});
    const Name attended =
        reshaped(permuted(out.apply("MatMul", {shares, part(2)}), {0, 2, 4, 1, 3}), {0, node.channels, -1});
    return reshaped(out.apply("Gather", {attended, out.integers(windows.places)}, {{"axis", 2}}),
                    {0, 0, op.side, op.side});
  }
};

/// A `side` of 0 stands for any.
void describe_port(onnx::Port& port, const char* name, int channels, int side) {
  port.set_name(name);
  onnx::Port::TensorType& tensor = *port.mutable_type()->mutable_tensor();
  tensor.set_element(onnx::FLOAT32);
  onnx::Port::Shape& shape = *tensor.mutable_shape();
  shape.add_dimensions()->set_symbol("batch");
  shape.add_dimensions()->set_size(channels);
  for (const char* symbol : {"height", "width"}) {
    if (side > 0) {
      shape.add_dimensions()->set_size(side);
    } else {
      shape.add_dimensions()->set_symbol(symbol);
    }
  }
}

}  // namespace

std::string serialise_as_onnx(const Model& model, bool fixed_size, const std::map<std::string, std::string>& metadata) {
  constexpr const char* kInput = "image";
  constexpr const char* kOutput = "probabilities";
  onnx::Model file;
  file.set_ir_version(8);
  file.add_operator_sets()->set_version(17);
  file.set_producer_name("cropmap");
  for (const auto& [key, value] : metadata) {
    onnx::Model::Property& property = *file.add_metadata();
    property.set_key(key);
    property.set_value(value);
  }
  const Graph graph = model.graph();
  onnx::Graph& target = *file.mutable_graph();
  target.set_name(model.contract.network);
  const int own_side = model.contract.input_side();
  const int side = fixed_size ? model.contract.tile_size : 0;
  describe_port(*target.add_inputs(), kInput, graph.input().channels, own_side > 0 ? own_side : side);
  describe_port(*target.add_outputs(), kOutput, graph.nodes().back().channels, own_side > 0 ? 1 : side);

  Builder out(target);
  const auto network = [&](const Name& image) {
    std::vector values{image};
    for (const Node& node : std::span(graph.nodes()).subspan(1)) {
      values.push_back(std::visit(Writer{out, model.weights, values, node}, node.operation));
    }
    return values.back();
  };
  // A tile of any size is filled up with zeros to one that the network takes, as a small scene is in mapping.
  const auto on_any_tile = [&] {
    const Name size = out.apply("Shape", {kInput}, {{"start", 2}});
    const Name lacking = out.apply("Mod", {out.apply("Neg", {size}), out.integers({model.size_multiple()})});
    const Name pads = out.apply("Concat", {out.integers(Integers(6, 0)), lacking}, {{"axis", 0}});
    return out.apply("Slice",
                     {network(out.apply("Pad", {kInput, pads})), out.integers({0, 0}), size, out.integers({2, 3})});
  };
  const Name scores = own_side > 0 ? network(kInput) : on_any_tile();
  out.apply("Softmax", {scores}, {{"axis", 1}});
  target.mutable_nodes()->rbegin()->set_outputs(0, kOutput);
  return file.SerializeAsString();
}

}  // namespace cropmap::inference

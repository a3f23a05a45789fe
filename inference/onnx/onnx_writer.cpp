#include "inference/onnx/onnx_writer.h"

#include <cmath>
#include <format>

#include "inference/attention_blocks.h"
#include "inference/folding.h"
#include "inference/onnx/onnx.pb.h"

namespace cropmap::inference {
namespace {

using Name = std::string;
using Integers = std::vector<std::int64_t>;
using Attributes = std::map<std::string, std::variant<std::int64_t, Integers, std::string>>;

/// Appends to an ONNX graph. Each function returns the name of its result.
class Builder {
 public:
  explicit Builder(onnx::Graph& graph) : graph_(graph) {}

  Name floats(const Array& array) { return constant(array.shape, onnx::FLOAT32, std::span(array.values)); }
  Name integers(const Integers& values) { return constant({std::ssize(values)}, onnx::INT64, std::span(values)); }

  Name apply(const char* operation, const std::vector<Name>& inputs, const Attributes& attributes = {}) {
    onnx::Node& node = *graph_.add_nodes();
    node.set_operation(operation);
    node.mutable_inputs()->Add(inputs.begin(), inputs.end());
    node.add_outputs(std::format("{}_{}", operation, graph_.nodes_size()));
    for (const auto& [name, value] : attributes) {
      onnx::Attribute& attribute = *node.add_attributes();
      attribute.set_name(name);
      if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        attribute.set_kind(onnx::Attribute::INTEGER);
        attribute.set_integer(*integer);
      } else if (const auto* list = std::get_if<Integers>(&value)) {
        attribute.set_kind(onnx::Attribute::INTEGERS);
        attribute.mutable_integers()->Add(list->begin(), list->end());
      } else {
        attribute.set_kind(onnx::Attribute::TEXT);
        attribute.set_text(std::get<std::string>(value));
      }
    }
    return node.outputs(0);
  }

 private:
  template <typename T>
  Name constant(const Shape& shape, onnx::Element element, std::span<const T> values) {
    onnx::Tensor& tensor = *graph_.add_constants();
    tensor.set_name(std::format("constant_{}", graph_.constants_size()));
    tensor.mutable_sizes()->Add(shape.begin(), shape.end());
    tensor.set_element(element);
    tensor.set_data(values.data(), values.size_bytes());
    return tensor.name();
  }

  onnx::Graph& graph_;
};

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

  Name convolved(const Name& x, const FoldedConvolution& folded, const op::Convolution& shape) const {
    return out.apply("Conv", {x, out.floats(folded.kernel), out.floats({{std::ssize(folded.bias)}, folded.bias})},
                     {{"kernel_shape", Integers(2, shape.kernel)},
                      {"strides", Integers(2, shape.stride)},
                      {"dilations", Integers(2, shape.dilation)},
                      {"pads", Integers(4, shape.padding())}});
  }

  Name operator()(const op::Input& /*op*/) const { return values.front(); }

  Name operator()(const op::Convolution& op) const {
    std::vector<Name> inputs;
    inputs.reserve(node.inputs.size());
    for (const Value value : node.inputs) inputs.push_back(values[value.node]);
    Name x =
        convolved(inputs.size() == 1 ? input() : out.apply("Concat", inputs, {{"axis", 1}}), fold(weights, op), op);
    if (op.residual) x = out.apply("Add", {x, values[op.residual->node]});
    if (op.activation == Activation::relu) return out.apply("Relu", {x});
    if (op.activation == Activation::sigmoid) return out.apply("Sigmoid", {x});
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
    const auto mean_over = [&](std::int64_t axis) {
      return out.apply("ReduceMean", {input()}, {{"axes", Integers{axis}}});
    };
    return out.apply("Concat", {mean_over(3), transposed(mean_over(2))}, {{"axis", 2}});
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
      Name x = out.apply("Slice", {input(), out.integers({quarter * count}), out.integers({(quarter + 1) * count}),
                                   out.integers({1})});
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
    const auto part = [&](std::int64_t index) {
      return out.apply(
          "Slice", {heads, out.integers({index * kHeads}), out.integers({(index + 1) * kHeads}), out.integers({1})});
    };
    const auto gathered = [&](const Name& x, const Integers& pixels) {
      return out.apply("Gather", {x, out.integers(pixels)}, {{"axis", 2}});
    };
    const auto in_blocks = [&](const Name& x, const Integers& pixels) {
      return reshaped(gathered(x, pixels), {0, kHeads, blocks.count, -1, width});
    };
    const auto times = [&](const Name& x, float factor) { return out.apply("Mul", {x, out.floats({{}, {factor}})}); };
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
  const int patch_size = model.contract.patch_size;
  const int side = fixed_size ? model.contract.tile_size : 0;
  describe_port(*target.add_inputs(), kInput, graph.input().channels, patch_size > 0 ? patch_size : side);
  describe_port(*target.add_outputs(), kOutput, graph.nodes().back().channels, patch_size > 0 ? 1 : side);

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
  const Name scores = patch_size > 0 ? network(kInput) : on_any_tile();
  out.apply("Softmax", {scores}, {{"axis", 1}});
  target.mutable_nodes()->rbegin()->set_outputs(0, kOutput);
  return file.SerializeAsString();
}

}  // namespace cropmap::inference

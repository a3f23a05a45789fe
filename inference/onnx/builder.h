#pragma once

#include <format>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "inference/onnx/onnx.pb.h"
#include "inference/weights.h"

namespace cropmap::inference {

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

}  // namespace cropmap::inference

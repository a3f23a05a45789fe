#include "inference/model.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "inference/networks/backbones/backbone.h"
#include "inference/object_learners.h"
#include "inference/safetensors.h"

namespace cropmap::inference {
namespace {

constexpr const char* kPrecisionKey = "cropmap.precision";
constexpr const char* kChecksumKey = "cropmap.checksum";

/// Fletcher's checksum with 64-bit sums, over the tensors in order of name. Safetensors has none of its own, and
/// weights with a few bad bytes would give a plausible, wrong map.
std::string checksum(const Weights& weights) {
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;
  for (const auto& [name, array] : weights) {
    for (const float value : array.values) {
      sum += std::bit_cast<std::uint32_t>(value);
      sum_of_sums += sum;
    }
  }
  return std::format("{:016x}{:016x}", sum, sum_of_sums);
}

void check_ranges(const Model& model, const std::filesystem::path& path) {
  const Graph graph = model.graph();
  std::map<std::string, std::size_t> channels;
  for (const Node& node : graph.nodes()) {
    if (const auto* convolution = std::get_if<op::Convolution>(&node.operation)) {
      for (const Value input : node.inputs) channels[convolution->name] += input.channels;
    }
  }
  for (const auto& [name, range] : model.precision.ranges) {
    const auto fits = [count = channels[name]](const std::vector<float>& values) {
      return count > 0 && values.size() == count &&
             std::ranges::all_of(values, [](float value) { return value >= 0 && value < INFINITY; });
    };
    if (!fits(range.highest) || !fits(range.mean))
      throw InputError("{} is damaged: the int8 ranges of {} do not fit it.", path, name);
  }
}

}  // namespace

int Model::size_multiple() const {
  // Most encoders halve a tile five times.
  constexpr int kUsualMultiple = 32;
  if (!onnx) return network().size_multiple;
  if (contract.task != Task::segmentation) return 1;
  if (onnx->input[3] > 0) return static_cast<int>(onnx->input[3]);
  return contract.foreign ? kUsualMultiple : 1;
}

Graph Model::graph() const {
  if (network().build == nullptr) throw Error("{} is not a neural network.", contract.network);
  return network().build({static_cast<int>(contract.bands.size()), static_cast<int>(contract.legend.size()),
                          contract.input_side(), modules_off(network(), contract.without), contract.backbone});
}

std::string Model::published_weights() const {
  return contract.backbone.empty() ? network().published_weights : find_backbone(contract.backbone).published_weights;
}

std::size_t Model::parameter_count() const {
  if (onnx) return onnx->parameters;
  std::size_t count = 0;
  if (contract.task == Task::objects) {
    for (const auto& [name, array] : weights) count += array.values.size();
    return count;
  }
  const Graph recorded = graph();
  for (const Parameter& parameter : recorded.parameters()) {
    if (parameter.learnt) count += weights.at(parameter.name).values.size();
  }
  return count;
}

Model load_model(const std::filesystem::path& path) {
  Safetensors file = read_safetensors(path);
  if (!file.metadata.contains(Contract::kMetadataKey)) {
    throw InputError("{} holds weights but no cropmap contract. Make a model with cropmap train.", path);
  }
  if (file.metadata.contains(kChecksumKey) && file.metadata[kChecksumKey] != checksum(file.tensors)) {
    throw InputError("{} is damaged: its weights do not match their checksum. Copy it again from its source.", path);
  }
  Model model{parse_contract(file.metadata[Contract::kMetadataKey], path), std::move(file.tensors)};
  if (model.contract.task != model.network().task)
    throw InputError("{} is damaged: its task is not that of its network.", path);
  if (model.contract.task == Task::objects) {
    check_object_learner(model, path);
    return model;
  }
  model.graph().check(model.weights, path);
  // A file without a checksum has had its weights changed since they were measured.
  if (file.metadata.contains(kChecksumKey) && file.metadata.contains(kPrecisionKey)) {
    model.precision = parse_precision_record(file.metadata[kPrecisionKey], path);
    check_ranges(model, path);
  }
  return model;
}

void save_model(const Model& model, const std::filesystem::path& path) {
  const std::string contract = to_json(model.contract).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  std::map<std::string, std::string> metadata{{Contract::kMetadataKey, contract},
                                              {kChecksumKey, checksum(model.weights)}};
  if (!model.precision.costs.empty()) metadata[kPrecisionKey] = to_text(model.precision);
  write_safetensors(path, metadata, model.weights);
}

}  // namespace cropmap::inference

#include "inference/model.h"

#include <bit>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "inference/safetensors.h"

namespace cropmap::inference {
namespace {

constexpr const char* kContractKey = "cropmap";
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

}  // namespace

Model load_model(const std::filesystem::path& path) {
  Safetensors file = read_safetensors(path);
  if (!file.metadata.contains(kContractKey)) {
    throw InputError("{} holds weights but no cropmap contract. Make a model with cropmap train.", path);
  }
  if (file.metadata.contains(kChecksumKey) && file.metadata[kChecksumKey] != checksum(file.tensors)) {
    throw InputError("{} is damaged: its weights do not match their checksum. Copy it again from its source.", path);
  }
  Model model{parse_contract(file.metadata[kContractKey], path), std::move(file.tensors)};
  model.graph().check(model.weights, path);
  return model;
}

void save_model(const Model& model, const std::filesystem::path& path) {
  const std::string contract = to_json(model.contract).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  write_safetensors(path, {{kContractKey, contract}, {kChecksumKey, checksum(model.weights)}}, model.weights);
}

}  // namespace cropmap::inference

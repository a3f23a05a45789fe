#pragma once

#include <filesystem>

#include "inference/contract.h"
#include "inference/networks/registry.h"

namespace cropmap::inference {

struct Model {
  Contract contract;
  Weights weights;

  const Network& network() const { return find_network(contract.network, contract.revision); }
  Graph graph() const {
    return network().build(static_cast<int>(contract.bands.size()), static_cast<int>(contract.legend.size()));
  }
};

/// Reads data only, and checks all of it. Throws an InputError that says what is wrong with the file.
Model load_model(const std::filesystem::path& path);
void save_model(const Model& model, const std::filesystem::path& path);

}  // namespace cropmap::inference

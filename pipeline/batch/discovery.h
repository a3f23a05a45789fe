#pragma once

#include "pipeline/batch/folder.h"
#include "pipeline/batch/input_cache.h"
#include "pipeline/batch/scene.h"

namespace cropmap::pipeline {

struct Discovery {
  /// Sorted by id, each once. Those with an input are pending, arriving or failed, and have no keys yet.
  std::vector<BatchScene> scenes;
  std::vector<io::PassedOver> passed_over;
  /// Inputs that could not be looked at.
  std::vector<io::PassedOver> unreadable;
};

struct Search {
  const BatchOptions& options;
  const BatchFolder& folder;
  /// Files that serve another purpose, such as masks.
  std::vector<std::string> excluded;
  std::size_t model_bands = 0;
};

/// Finds the scenes among the inputs, tells which product each is, and adds those that only the folder still has.
Discovery discover(const Search& search, io::FolderIndex& index, InputCache& cache, Progress& progress);

/// Whether any of them changed so lately that it may not be whole yet.
bool may_be_arriving(const std::vector<io::StoredFile>& files, double settle_seconds);

}  // namespace cropmap::pipeline

#pragma once

#include <filesystem>
#include <memory>

#include "core/class_block.h"

namespace cropmap::pipeline {

class Preview;

/// The network's answers for the first tiles of a scene, from an earlier run. The tiles come in order.
class NetworkMemory {
 public:
  NetworkMemory() = default;
  NetworkMemory(const NetworkMemory&) = delete;
  NetworkMemory& operator=(const NetworkMemory&) = delete;
  virtual ~NetworkMemory() = default;

  virtual std::size_t tiles() const = 0;
  virtual ClassBlock recall(const Window& finished) = 0;
  /// Whether the report has the imagery of those tiles, or they must be read for it.
  virtual bool has_imagery() const { return false; }

  /// Takes each tile after those.
  virtual void keep(const ClassBlock& /*block*/) {}
  /// The network is done, or was stopped.
  virtual void pause(bool /*done*/) {}
};

/// All of a finished map, from its rasters.
std::unique_ptr<NetworkMemory> finished_answer(const std::filesystem::path& unsieved,
                                               const std::filesystem::path& confidence);

/// Keeps the tiles and the imagery of `preview`, which may be null, in `folder`, safe from a power cut after every
/// so many `seconds`. It starts with what is there under the same `tag`.
std::unique_ptr<NetworkMemory> checkpoint_in(const std::filesystem::path& folder, const std::string& tag,
                                             double seconds, Preview* preview);

}  // namespace cropmap::pipeline

#pragma once

#include "io/scene_finder.h"
#include "pipeline/batch/options.h"
#include "pipeline/batch/records.h"

namespace cropmap::pipeline {

enum class Status : std::uint8_t {
  /// By this run.
  mapped,
  unchanged,
  /// Its input is gone, and its map stays.
  kept,
  pending,
  /// Its files changed a moment ago.
  arriving,
  /// Another run or a Slurm job has it.
  claimed,
  skipped,
  failed,
};

constexpr std::array kStatusNames{"mapped", "unchanged", "kept", "pending", "arriving", "claimed", "skipped", "failed"};

inline std::string to_string(Status status) { return kStatusNames.at(static_cast<std::size_t>(status)); }

/// A scene that is among a batch's inputs, or has a map in its folder.
struct BatchScene {
  std::string id;
  std::optional<io::FoundScene> input{};
  std::optional<SceneRecord> record{};
  /// These are as in a SceneRecord.
  std::string identity{};
  std::string date{};
  std::vector<Point> corners{};
  SceneKeys keys{};
  /// Of its input, roughly.
  double resolution = 1;
  /// For its `map`.
  Settings settings{};

  Status status = Status::pending;
  std::string reason{};
  /// It is skipped because an option says so.
  bool unwanted = false;
  double seconds = 0;

  void set(Status new_status, const std::string& why = "") {
    status = new_status;
    reason = io::without_secrets(why);
  }

  /// Without secrets.
  std::string path() const {
    if (input) return io::without_secrets(input->path);
    return record ? record->path : "";
  }
};

/// Why a scene's last try gave no map.
struct Setback {
  /// Stands for what was tried.
  std::string key;
  /// Nothing is wrong with it but the weather, so it is not tried again.
  bool too_cloudy = false;
  std::string reason;
  double at = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setback, key, too_cloudy, reason, at)

}  // namespace cropmap::pipeline

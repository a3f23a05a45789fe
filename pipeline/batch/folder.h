#pragma once

#include <optional>

#include "pipeline/batch/records.h"

namespace cropmap::pipeline {

/// Where everything lies in a batch's output folder. docs/batch-folder.md describes it.
class BatchFolder {
 public:
  using Path = std::filesystem::path;

  static constexpr int kFormatVersion = 1;
  static constexpr const char* kSceneRecord = "record.cbor";

  /// Writes nothing. Throws an InputError if the folder is of a later format, or holds files that a batch would
  /// replace.
  BatchFolder(const Path& root, bool overwrite);
  static bool is_one(const Path& folder);
  void create() const;

  const Path& root() const { return root_; }
  Path scene(const std::string& id) const { return root_ / "scenes" / id; }
  Path cells() const { return root_ / "cells"; }
  Path editions() const { return state_ / "editions"; }
  /// A link to the edition that is published.
  Path current() const { return state_ / "current"; }
  Path claim(const std::string& id) const { return state_ / "claims" / id; }
  /// Held while the region is made, and while a scene that it may read is replaced.
  Path region_lock() const { return state_ / "region.lock"; }
  /// Held while Slurm is asked for its jobs or given new ones.
  Path submit_lock() const { return state_ / "submit.lock"; }
  Path work(const std::string& id) const { return state_ / "work" / id; }
  /// Where a finished map waits for `install`.
  Path ready(const std::string& id) const { return work(id) / "ready"; }
  /// Why a scene's last try gave no map.
  Path setback(const std::string& id) const { return state_ / "setbacks" / id; }
  Path state(const char* name) const { return state_ / name; }

  std::vector<std::string> scene_ids() const;
  std::vector<std::string> ids_with_work() const;
  /// No value unless the rasters that a region is made of are there too.
  std::optional<SceneRecord> read_scene(const std::string& id) const;
  bool has_all_files(const std::string& id, const SceneRecord& record) const;
  /// Moves the scene's ready map into place, if there is one. The caller holds its claim.
  void install(const std::string& id) const;

 private:
  Path root_;
  Path state_;
};

/// False if it does not exist.
bool is_older(const std::filesystem::path& path, std::chrono::hours age);

/// The names in a folder that are not hidden, sorted; none if it does not exist.
std::vector<std::string> names_in(const std::filesystem::path& folder);

}  // namespace cropmap::pipeline

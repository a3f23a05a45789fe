#pragma once

#include <map>

#include "pipeline/model_loading.h"
#include "pipeline/region/options.h"

namespace cropmap::pipeline {

/// Options by name, as a command line gives them. A switch has no value.
using Settings = std::map<std::string, std::vector<std::string>>;

/// Such as "--dem=dem.tif".
std::vector<std::string> as_words(const Settings& settings);

/// Whether an option's value is the path of a file that is read.
bool names_a_file(const std::string& option, const std::string& value);

struct SlurmOptions {
  /// For sbatch, as KEY=VALUE or KEY.
  std::vector<std::string> for_scenes;
  std::vector<std::string> for_region;
  /// What both jobs pass to `cropmap batch`.
  Settings batch;
};

struct BatchOptions {
  enum class Stage : std::uint8_t { all, scenes, region };

  /// Files, folders, patterns and URLs.
  std::vector<std::string> inputs;
  std::string scene_table;
  /// The first and the last day, as YYYY-MM-DD.
  std::optional<std::array<std::string, 2>> dates;
  double settle_seconds = 60;

  ModelFile model;
  std::optional<int> tile_size;
  /// For each scene's `map`, where the scene table says nothing else.
  Settings settings;
  std::optional<double> most_cloud_percent;
  RegionOptions region;
  std::filesystem::path output;
  bool overwrite = false;
  bool allow_shrink = false;

  bool dry_run = false;
  Stage stage = Stage::all;
  /// The ids of the only scenes to map; empty for all.
  std::vector<std::string> only_scenes;
  /// The number of this run's share, and how many there are.
  std::optional<std::array<int, 2>> shard;
  std::optional<SlurmOptions> slurm;
  /// As the user gave it.
  std::string device;
  std::optional<int> jobs;
  double stall_minutes = 60;

  /// Empty for those in the output folder.
  std::filesystem::path log;
  std::filesystem::path metrics;
  /// The options as the user gave them, for the record.
  Report given;
};

}  // namespace cropmap::pipeline

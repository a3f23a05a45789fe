#pragma once

#include "pipeline/batch/discovery.h"
#include "pipeline/region/region_job.h"

namespace cropmap::pipeline {

/// A batch's scenes, and what is to be done about each.
class Inventory {
 public:
  /// Reads only. Throws an InputError if there is no scene, or if the model or a shared file will not do.
  Inventory(const BatchOptions& options, const BatchFolder& folder, Progress& progress);

  std::vector<BatchScene>& scenes() { return found_.scenes; }
  const Discovery& found() const { return found_; }
  const inference::Contract& contract() const { return contract_; }
  const std::string& model_key() const { return model_key_; }
  void save_cache() const { cache_.save(); }

  /// Reads what other runs have made of a scene that is pending or claimed, and sets its status by that.
  void look_again(BatchScene& scene) const;
  /// Stands for a try at mapping it.
  std::string attempt_key(const BatchScene& scene) const;
  /// Whether the files that its keys stand for are still as they were.
  bool is_unchanged(const BatchScene& scene) const;
  /// Throws an Error if the model's file has been replaced.
  void check_model() const;

  /// Takes in the maps that are in the folder by now. The caller holds the region's lock.
  RegionRequest region_request();

 private:
  std::vector<io::StoredFile> files_of(const std::string& path);
  void assign_keys(BatchScene& scene);
  void check_cloud(BatchScene& scene) const;

  const BatchOptions& options_;
  const BatchFolder& folder_;
  double started_at_ = seconds_now();
  io::FolderIndex index_;
  InputCache cache_;
  std::vector<io::StoredFile> model_files_;
  inference::Contract contract_;
  std::string model_key_;
  std::string clip_key_;
  std::string zones_key_;
  /// By the path that an option names.
  std::map<std::string, std::vector<io::StoredFile>> option_files_;
  Discovery found_;
};

}  // namespace cropmap::pipeline

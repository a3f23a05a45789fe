#pragma once

#include "pipeline/batch/folder.h"
#include "pipeline/batch/scene.h"

namespace cropmap::pipeline {

/// The Slurm jobs of a batch folder. A scene that was submitted belongs to its task for as long as Slurm lists that.
class SlurmQueue {
 public:
  /// Asks Slurm only if jobs were submitted and not yet seen to end.
  SlurmQueue(const BatchFolder& folder, Progress& progress);

  /// Marks the pending scenes that a task has as claimed. With `blame`, one whose task has ended has failed.
  void mark(std::vector<BatchScene>& scenes, bool blame) const;
  /// So that later runs need not ask Slurm. The caller holds the lock on submitting, as for `submit`.
  void forget_if_ended() const;
  /// The job that is still to publish the region; empty if there is none.
  std::string region_job() const;

  /// Submits an array for the scenes, if there are any, and a job for the region after all that are queued.
  /// Returns the numbers of both. The caller holds the lock on submitting.
  Report submit(const std::vector<BatchScene*>& scenes, const BatchOptions& options);

 private:
  bool is_listed(const std::string& job) const { return std::ranges::count(listed_, job) > 0; }
  std::string sbatch(std::vector<std::string> words, const std::vector<std::string>& resources,
                     const std::string& script) const;
  void save() const;

  const BatchFolder& folder_;
  /// Job numbers come round again, so the name says whose a job is.
  std::string job_name_;
  /// By scene, such as "1234_5".
  std::map<std::string, std::string> tasks_;
  std::string region_job_;
  std::vector<std::string> listed_;
  bool all_ended_ = false;
};

}  // namespace cropmap::pipeline

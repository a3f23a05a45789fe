#include "pipeline/batch/slurm.h"

#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "pipeline/batch/child_process.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr const char* kQueue = "queue.cbor";
constexpr const char* kLogs = "slurm";
/// Slurm's default MaxArraySize allows no more.
constexpr std::size_t kMostTasks = 1000;

std::string for_the_shell(std::vector<std::string> words) {
  for (std::string& word : words) word = "'" + boost::replace_all_copy(word, "'", R"('\'')") + "'";
  return joined(words, " ");
}

/// `prelude` may set further arguments.
std::string script_for(Settings settings, const char* stage, const std::string& prelude) {
  settings["stage"] = {stage};
  const char* threads =
      settings.contains("threads") ? "" : R"( ${SLURM_CPUS_PER_TASK:+"--threads=$SLURM_CPUS_PER_TASK"})";
  std::vector<std::string> words{fs::read_symlink(kThisProgram), "batch"};
  std::ranges::move(as_words(settings), std::back_inserter(words));
  return std::format("#!/bin/sh\n{}exec {}{} \"$@\"\n", prelude, for_the_shell(words), threads);
}

}  // namespace

SlurmQueue::SlurmQueue(const BatchFolder& folder, Progress& progress)
    : folder_(folder), job_name_("cropmap-" + key_of(folder.root()).substr(0, 8)) {
  const Record stored = read_record(folder.state(kQueue));
  if (stored.is_null()) return;
  stored.at("name").get_to(job_name_);
  stored.at("tasks").get_to(tasks_);
  stored.at("region").get_to(region_job_);
  try {
    const auto take_line = [&](const std::string& line) {
      return line.find_first_not_of("0123456789_") == std::string::npos && !listed_.emplace_back(line).empty();
    };
    const auto ending =
        ChildProcess{
            {"squeue", "--all", "--noheader", "--array", "--format=%i", "--name=" + job_name_}, "", take_line, -1, 120}
            .run();
    if (!ending.succeeded()) throw Error("{}", ending.reason());
    all_ended_ = listed_.empty();
  } catch (const Error& failure) {
    throw_if_stop_requested();
    // A task that does start takes the scene's lock like any run, so nothing is done twice.
    progress.warn(std::format("Slurm's jobs for this folder are taken to have ended, since it could not be asked. {}",
                              failure.what()));
  }
}

void SlurmQueue::mark(std::vector<BatchScene>& scenes, bool blame) const {
  for (BatchScene& scene : scenes) {
    const auto task = tasks_.find(scene.id);
    if (task == tasks_.end()) continue;
    if (is_listed(task->second) && scene.status == Status::pending) {
      scene.set(Status::claimed, std::format("The Slurm job {} has it.", task->second));
    } else if (blame && scene.status == Status::pending) {
      scene.set(
          Status::failed,
          std::format(
              "The Slurm job {} ended without mapping it: it was cancelled, or ran out of time or memory. See {}.",
              task->second, folder_.root() / kLogs / (task->second + ".out")));
    }
  }
}

void SlurmQueue::forget_if_ended() const {
  if (all_ended_) fs::remove(folder_.state(kQueue));
}

std::string SlurmQueue::region_job() const { return is_listed(region_job_) ? region_job_ : ""; }

std::string SlurmQueue::sbatch(std::vector<std::string> words, const std::vector<std::string>& resources,
                               const std::string& script) const {
  words.insert(words.begin(), {"sbatch", "--requeue", "--open-mode=append"});
  for (const std::string& resource : resources) words.push_back("--" + resource);
  words.insert(words.end(), {"--parsable", "--job-name=" + job_name_, "--chdir=" + fs::current_path().string()});
  std::string job;
  const auto take_line = [&](const std::string& line) {
    const std::string number = line.substr(0, line.find(';'));
    return parse_number<unsigned>(number) && !(job = number).empty();
  };
  const auto ending = ChildProcess{words, script, take_line}.run();
  if (!ending.succeeded() || job.empty()) throw Error("Slurm refused the job. {}", ending.reason());
  return job;
}

void SlurmQueue::save() const {
  replace_record(folder_.state(kQueue), {{"name", job_name_}, {"tasks", tasks_}, {"region", region_job_}});
}

Report SlurmQueue::submit(const std::vector<BatchScene*>& scenes, const BatchOptions& options) {
  const SlurmOptions& slurm = options.slurm.value();  // NOLINT(bugprone-unchecked-optional-access): it throws
  fs::create_directories(folder_.root() / kLogs);
  const std::string output = "--output=" + boost::replace_all_copy((folder_.root() / kLogs).string(), "%", "%%");
  std::erase_if(tasks_, [&](const auto& task) { return !is_listed(task.second); });
  Report jobs{{"scenes_job", nullptr}};
  if (!scenes.empty()) {
    const std::size_t count = std::min(scenes.size(), kMostTasks);
    std::string prelude = "case $SLURM_ARRAY_TASK_ID in\n";
    for (std::size_t task = 0; task < count; ++task) {
      std::vector<std::string> words;
      for (std::size_t index = task; index < scenes.size(); index += count)
        words.push_back("--scene=" + scenes[index]->id);
      prelude += std::format("  {}) set -- {} ;;\n", task, for_the_shell(words));
    }
    const std::string array =
        sbatch({std::format("--array=0-{}{}", count - 1, options.jobs ? std::format("%{}", *options.jobs) : ""),
                output + "/%A_%a.out"},
               slurm.for_scenes, script_for(slurm.batch, "scenes", prelude + "esac\n"));
    for (std::size_t index = 0; index < scenes.size(); ++index) {
      listed_.push_back(tasks_[scenes[index]->id] = std::format("{}_{}", array, index % count));
      fs::remove(folder_.setback(scenes[index]->id));
    }
    jobs["scenes_job"] = array;
    save();
  }
  std::set<std::string> arrays;
  for (const auto& [id, task] : tasks_) arrays.insert(task.substr(0, task.find('_')));
  std::vector<std::string> words{output + "/%j.out"};
  if (!arrays.empty())
    words.push_back("--dependency=afterany:" + joined(std::vector(arrays.begin(), arrays.end()), ":"));
  jobs["region_job"] = region_job_ = sbatch(words, slurm.for_region, script_for(slurm.batch, "region", ""));
  save();
  return jobs;
}

}  // namespace cropmap::pipeline

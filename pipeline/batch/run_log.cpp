#include "pipeline/batch/run_log.h"

#include <unistd.h>

#include <fstream>

#include "core/error.h"
#include "io/file_lock.h"
#include "pipeline/report/facts.h"

namespace cropmap::pipeline {
namespace {

std::string run_name() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return std::format("{}:{}", host.data(), ::getpid());
}

}  // namespace

void RunLog::open(std::filesystem::path path) {
  path_ = std::move(path);
  write_held();
}

void RunLog::event(const char* level, const char* name, const Report& details) {
  Report line{{"time", time_now()}, {"level", level}, {"event", name}, {"run", run_name()}};
  line.update(details);
  remove_secrets(line);
  const std::scoped_lock lock(mutex_);
  held_ += as_text(line, -1);
  if (!path_.empty()) write_held();
}

void RunLog::write_held() try {
  // On NFS, appending is not atomic.
  const io::FileLock lock(path_, 5);
  const std::uintmax_t whole_lines = std::filesystem::file_size(path_);
  std::ofstream file(path_, std::ios::app);
  file << held_;
  file.close();
  if (file) {
    held_.clear();
    return;
  }
  const std::string cause = std::generic_category().message(errno);
  if (lock.held()) std::filesystem::resize_file(path_, whole_lines);
  throw Error("Could not write {}: {}", path_, cause);
} catch (const std::exception& failure) {
  user_.warn(failure.what());
}

void RunLog::scene_ended(const BatchScene& scene) {
  Report details{
      {"scene", scene.id}, {"status", to_string(scene.status)}, {"path", scene.path()}, {"seconds", scene.seconds}};
  if (!scene.reason.empty()) details["reason"] = scene.reason;
  event(scene.status == Status::failed ? "error" : "info", "scene", details);
  note(std::format("{}: {}{}{}", scene.id, to_string(scene.status), scene.reason.empty() ? "" : ". ", scene.reason));
}

void RunLog::note(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  user_.note(message);
}

void RunLog::warn(const std::string& message) {
  const std::scoped_lock lock(mutex_);
  user_.warn(message);
  event("warning", "warning", {{"message", message}});
}

void RunLog::advance(const std::string& task, double fraction) {
  const std::scoped_lock lock(mutex_);
  user_.advance(task, fraction);
}

}  // namespace cropmap::pipeline

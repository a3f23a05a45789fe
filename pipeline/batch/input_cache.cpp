#include "pipeline/batch/input_cache.h"

#include "core/error.h"
#include "io/dataset_files.h"
#include "pipeline/batch/child_process.h"
#include "pipeline/report/facts.h"

namespace cropmap::pipeline {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, objection, product, date, corners, resolution, failure)

namespace {

std::string survey_name(const io::FoundScene& scene, bool one_band_wanted) {
  Record parts{one_band_wanted, scene.form};
  for (const io::StoredFile& file : scene.files) parts.push_back({io::without_secrets(file.path), file.revision});
  return key_of(parts);
}

}  // namespace

InputCache::InputCache(std::filesystem::path path) : path_(std::move(path)), earlier_(read_record(path_)) {}

Record InputCache::fingerprint_of(const io::StoredFile& file) {
  const std::string name = key_of({io::without_secrets(file.path), file.revision});
  std::unique_lock lock(mutex_);
  if (used_.contains(name)) return used_[name];
  if (earlier_.contains(name)) return used_[name] = earlier_[name];
  lock.unlock();
  const auto [digest, of_all] = io::fingerprint_of(file);
  lock.lock();
  return used_[name] = Record::array({digest, of_all});
}

std::string InputCache::key_of_files(const std::vector<io::StoredFile>& files) {
  Record parts = Record::array();
  for (const io::StoredFile& file : files) {
    const Record print = fingerprint_of(file);
    parts.push_back({print[0], print[1] ? 0 : std::chrono::system_clock::to_time_t(file.changed)});
  }
  return key_of(parts);
}

std::string InputCache::identity_of(const std::vector<io::StoredFile>& files) {
  Record parts = Record::array();
  for (const io::StoredFile& file : files) parts.push_back(fingerprint_of(file)[0]);
  return key_of(parts);
}

std::vector<Survey> InputCache::surveys_of(const std::vector<io::FoundScene>& scenes, bool one_band_wanted,
                                           bool corners_wanted) {
  constexpr std::size_t kMostAtOnce = 200;
  constexpr double kStallSeconds = 600;
  std::vector<Survey> surveys(scenes.size());
  std::vector<std::string> names;
  std::vector<std::size_t> unknown;
  for (const io::FoundScene& scene : scenes) {
    const std::string& name = names.emplace_back(survey_name(scene, one_band_wanted));
    const bool enough = earlier_.contains(name) && (!corners_wanted || earlier_[name]["with_corners"] == true);
    if (enough) surveys[names.size() - 1] = used_[name] = earlier_[name];
    if (!enough) unknown.push_back(names.size() - 1);
  }
  for (std::size_t next = 0; next < unknown.size();) {
    ChildProcess child{.words = {kThisProgram, "batch-survey"}, .stall_seconds = kStallSeconds};
    if (one_band_wanted) child.words.emplace_back("--one-band");
    if (corners_wanted) child.words.emplace_back("--corners");
    const std::size_t end = std::min(unknown.size(), next + kMostAtOnce);
    for (std::size_t i = next; i < end; ++i)
      child.words.push_back(
          std::format("{}{}", static_cast<int>(scenes[unknown[i]].form), scenes[unknown[i]].files.front().path));
    child.take_line = [&](const std::string& line) {
      Record found = Record::parse(line, nullptr, false);
      if (!found.contains("failure") || next == end) return false;
      const std::size_t index = unknown[next++];
      surveys[index] = found;
      found["with_corners"] = corners_wanted || scenes[index].form != io::FoundScene::Form::archive;
      // The network may be back next time.
      if (surveys[index].failure.empty()) used_[names[index]] = found;
      return true;
    };
    const ChildProcess::Ending ending = child.run();
    if (next < end) surveys[unknown[next++]].failure = ending.reason();
  }
  return surveys;
}

void InputCache::save() const {
  if (used_ != earlier_) replace_record(path_, used_);
}

void print_surveys(const std::vector<std::string>& scenes, bool one_band_wanted, bool corners_wanted,
                   std::ostream& out) {
  for (const std::string& scene : scenes) {
    throw_if_stop_requested();
    Survey survey;
    try {
      survey = {io::survey_scene(static_cast<io::FoundScene::Form>(scene.front() - '0'), scene.substr(1),
                                 one_band_wanted, corners_wanted)};
    } catch (const std::exception& failure) {
      survey.failure = io::without_secrets(failure.what());
    }
    out << as_text(Record(survey), -1) << std::flush;
  }
}

}  // namespace cropmap::pipeline

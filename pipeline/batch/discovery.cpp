#include "pipeline/batch/discovery.h"

#include <oneapi/tbb/parallel_for.h>

#include <set>

#include "core/error.h"
#include "core/text.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;
using Form = io::FoundScene::Form;

/// Fit for the name of a folder, and for a line of a table.
std::string plain_name(std::string name) {
  constexpr std::size_t kLongest = 120;
  std::ranges::replace_if(
      name,
      [](unsigned char letter) {
        return letter < ' ' ||
               std::string_view(R"(/\:*?"<>|)").find(static_cast<char>(letter)) != std::string_view::npos;
      },
      '_');
  // It is not to end in the middle of a character.
  while (name.size() > kLongest &&
         (name.size() > kLongest + 4 || (static_cast<unsigned char>(name.back()) & 0xC0U) == 0x80U))
    name.pop_back();
  if (name.size() > kLongest) name.pop_back();
  return name.empty() || name.front() == '.' ? "_" + name : name;
}

bool is_within(const std::string& path, const fs::path& folder) {
  return (path + "/").starts_with((folder / "").string());
}

/// A file may be exported anew, or its name may pass to the next flight.
bool is_same_flight(const BatchScene& scene, const SceneRecord& record) {
  if (scene.corners.empty() || record.corners.empty()) return true;
  Box before;
  Box now;
  for (const Point corner : record.corners) before.add(corner);
  for (const Point corner : scene.corners) now.add(corner);
  const Point shared{std::min(before.high.x, now.high.x) - std::max(before.low.x, now.low.x),
                     std::min(before.high.y, now.high.y) - std::max(before.low.y, now.low.y)};
  return shared.x > 0 &&
         2 * shared.x * shared.y > std::min(before.size().x * before.size().y, now.size().x * now.size().y);
}

class Discoverer {
 public:
  Discoverer(const Search& search, io::FolderIndex& index, InputCache& cache, Progress& progress)
      : search_(search), options_(search.options), index_(index), cache_(cache), progress_(progress) {
    for (const std::string& id : search.folder.scene_ids()) {
      if (auto record = search.folder.read_scene(id)) records_[id] = std::move(*record);
    }
  }

  Discovery discover() {
    std::vector<io::StoredFile> files;
    for (const std::string& input : options_.inputs) gather(io::full_path(input), files);
    const std::set excluded(search_.excluded.begin(), search_.excluded.end());
    std::erase_if(files, [&](const io::StoredFile& file) {
      return excluded.contains(file.path) || is_within(file.path, search_.folder.root());
    });
    io::Findings found = io::find_scenes(std::move(files), index_, search_.model_bands <= 3);
    note_unknown_kinds(found);
    result_.passed_over = std::move(found.passed_over);

    std::vector<BatchScene> scenes = surveyed(std::move(found.scenes));
    for (BatchScene& scene : scenes) name_by_identity(scene);
    for (BatchScene& scene : scenes) name_otherwise(scene);
    keep_one_of_each(std::move(scenes));
    for (auto& [id, record] : records_) {
      BatchScene& scene = by_id_.try_emplace(id, BatchScene{.id = id, .status = Status::kept}).first->second;
      if (scene.status != Status::pending) {
        scene.date = record.date;
        scene.corners = record.corners;
      }
      scene.record = std::move(record);
    }
    for (auto& [id, scene] : by_id_) result_.scenes.push_back(std::move(scene));
    return std::move(result_);
  }

 private:
  void gather(const std::string& input, std::vector<io::StoredFile>& files) {
    if (is_within(input, search_.folder.root()))
      throw InputError("{} lies in the output folder, which is never an input. Give -o a folder of its own.", input);
    std::error_code ignored;
    const bool is_pattern = io::is_pattern(input) && !fs::exists(input, ignored);
    if (const auto file = is_pattern ? std::nullopt : io::find_file(input)) {
      files.push_back(*file);
      named_files_.insert(input);
      return;
    }
    try {
      std::ranges::move(is_pattern ? index_.files_matching(input, BatchFolder::is_one)
                                   : index_.files_below(input, BatchFolder::is_one),
                        std::back_inserter(files));
    } catch (const InputError& failure) {
      // One scene is moved away. With several, it is their disk or their server that is missing.
      const auto is_below = [&](const auto& entry) { return is_within(entry.second.path, io::without_secrets(input)); };
      if (std::ranges::count_if(records_, is_below) != 1) result_.unreadable.push_back({input, failure.what()});
    }
  }

  /// A file that the user named is not to vanish without a word.
  void note_unknown_kinds(io::Findings& found) {
    for (const io::PassedOver& file : found.passed_over) named_files_.erase(file.path);
    for (const io::FoundScene& scene : found.scenes) {
      for (const io::StoredFile& file : scene.files) named_files_.erase(file.path);
    }
    for (const std::string& path : named_files_)
      found.passed_over.push_back({path, "it is no kind of scene that a batch takes, or serves another purpose"});
  }

  std::vector<BatchScene> surveyed(std::vector<io::FoundScene> found) {
    std::vector<BatchScene> arriving;
    std::erase_if(found, [&](const io::FoundScene& input) {
      if (!may_be_arriving(input.files, options_.settle_seconds)) return false;
      arriving.push_back({.id = "", .input = input, .status = Status::arriving});
      return true;
    });
    const std::vector<Survey> surveys =
        cache_.surveys_of(found, search_.model_bands == 1, options_.dry_run || !options_.region.clip.empty());
    std::vector<BatchScene> scenes(found.size());
    tbb::parallel_for(std::size_t{0}, found.size(),
                      [&](std::size_t index) { scenes[index] = scene_of(found[index], surveys[index]); });
    std::erase_if(scenes, [&](const BatchScene& scene) {
      if (scene.status == Status::skipped) result_.passed_over.push_back({scene.path(), scene.reason});
      return scene.status == Status::skipped;
    });
    std::ranges::move(arriving, std::back_inserter(scenes));
    return scenes;
  }

  BatchScene scene_of(const io::FoundScene& input, const Survey& survey) const {
    BatchScene scene{.id = survey.product.empty() ? "" : plain_name(survey.product),
                     .input = input,
                     .date = survey.date,
                     .corners = survey.corners,
                     .resolution = survey.resolution};
    // Flights are mostly filed by their date.
    if (scene.date.empty())
      scene.date = io::date_in(fs::path(scene.path()).parent_path().filename().string() + "/" + input.name);
    if (!survey.failure.empty()) {
      scene.set(Status::failed, survey.failure);
    } else if (!survey.objection.empty()) {
      const bool promised = input.form == Form::archive && input.name.starts_with("GF");
      scene.set(promised ? Status::failed : Status::skipped,
                promised ? std::format("{} holds no Gaofen delivery.", input.path) : survey.objection);
    } else {
      try {
        scene.identity = cache_.identity_of(input.files);
      } catch (const InputError& failure) {
        scene.set(Status::failed, failure.what());
      }
    }
    return scene;
  }

  void name_by_identity(BatchScene& scene) {
    for (const auto& [id, record] : records_) {
      if (scene.id.empty() && record.identity == scene.identity) scene.id = id;
    }
    taken_.insert(scene.id);
  }

  void name_otherwise(BatchScene& scene) const {
    if (!scene.id.empty() || !scene.input) return;
    for (const auto& [id, record] : records_) {
      if (!taken_.contains(id) && record.path == scene.path() && is_same_flight(scene, record)) scene.id = id;
    }
    if (!scene.id.empty()) return;
    scene.id = plain_name(scene.input->name);
    if (scene.input->form == Form::delivery || (scene.input->form == Form::archive && scene.id.starts_with("GF")))
      return;
    scene.id += "-" + (scene.identity.empty() ? key_of(scene.path()) : scene.identity).substr(0, 8);
  }

  void keep_one_of_each(std::vector<BatchScene> scenes) {
    // An archive has a checksum, where a folder may be half unpacked.
    const auto rank = [&](const BatchScene& scene) {
      const auto record = records_.find(scene.id);
      return std::tuple(scene.status == Status::pending,
                        record != records_.end() && record->second.identity == scene.identity,
                        scene.input && scene.input->form == Form::archive);
    };
    std::ranges::stable_sort(scenes, std::greater{}, rank);
    for (const BatchScene& scene : scenes) {
      const auto [entry, is_first] = by_id_.emplace(scene.id, scene);
      if (is_first) continue;
      const BatchScene& first = entry->second;
      result_.passed_over.push_back({scene.path(), std::format("it is the same product as {}", first.path())});
      if (std::get<2>(rank(scene)) == std::get<2>(rank(first)) && scene.status == Status::pending &&
          scene.identity != first.identity)
        progress_.warn(
            std::format("{} and {} are the same product, yet differ. The first is used.", first.path(), scene.path()));
    }
  }

  const Search& search_;
  const BatchOptions& options_;
  io::FolderIndex& index_;
  InputCache& cache_;
  Progress& progress_;
  std::map<std::string, SceneRecord> records_;
  std::set<std::string> named_files_;
  std::set<std::string> taken_;
  std::map<std::string, BatchScene> by_id_;
  Discovery result_;
};

}  // namespace

Discovery discover(const Search& search, io::FolderIndex& index, InputCache& cache, Progress& progress) {
  return Discoverer(search, index, cache, progress).discover();
}

bool may_be_arriving(const std::vector<io::StoredFile>& files, double settle_seconds) {
  // A server's clock may be a little ahead, but a time far in the future is just wrong.
  return std::ranges::any_of(files, [&](const io::StoredFile& file) {
    return std::abs(std::chrono::duration<double>(std::chrono::system_clock::now() - file.changed).count()) <
           settle_seconds;
  });
}

}  // namespace cropmap::pipeline

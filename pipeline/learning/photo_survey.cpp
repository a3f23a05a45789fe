#include "pipeline/learning/photo_survey.h"

#include <map>

#include "core/text.h"
#include "io/csv.h"
#include "io/digest.h"
#include "io/folders.h"
#include "io/staging.h"
#include "postprocess/disjoint_sets.h"
#include "tiling/stream.h"
#include "training/photos/duplicates.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

/// Each photo's entry in the column that groups them. A row may name it with or without its folders and extension.
std::vector<std::string> read_groups(const std::vector<Example>& examples, const TrainOptions& options) {
  const std::string column = lower_case(trimmed(options.photos.group_by));
  const std::string path = options.photos.groups.empty()
                               ? io::entry_called(options.scenes.front(), {"files.csv"}).string()
                               : options.photos.groups;
  if (path.empty())
    throw InputError("--group-by needs a files.csv in {}, or a table given as --groups.", options.scenes.front());
  std::map<std::string, std::string> groups;
  for (const io::CsvRecord& row : io::read_csv_with_any(path, {{"file", column}, {"name", column}})) {
    std::string name = lower_case(row["file"].empty() ? row["name"] : row["file"]);
    std::ranges::replace(name, '\\', '/');
    if (groups.emplace(name, label_key(row[column])).first->second != label_key(row[column]))
      throw InputError("{}, row {}: '{}' is listed before with another {}.", path, row.row, name, column);
  }
  const auto group_of = [&](const Example& example) {
    for (std::string_view rest = example.scene; !rest.empty();
         rest.remove_prefix(std::min(rest.size() - 1, rest.find('/')) + 1)) {
      for (const std::string& name : {std::string(rest), fs::path(rest).replace_extension().string()}) {
        if (const auto found = groups.find(lower_case(name)); found != groups.end() && !found->second.empty())
          return found->second;
      }
    }
    throw InputError("{} gives no {} for {}.", path, column, example.scene);
  };
  std::vector<std::string> names(examples.size());
  std::ranges::transform(examples, names.begin(), group_of);
  return names;
}

}  // namespace

std::string photo_digest(const std::string& path) { return io::sha256_of_file(path).substr(0, 16); }

fs::path scratch_for(const TrainOptions& options) {
  const std::string& given = options.gathering.scene.scratch;
  return given.empty() ? io::nearest_existing(fs::absolute(options.output.path).parent_path()) : fs::path(given);
}

void warn_of_skipped(const Report& skipped, Progress& progress) {
  constexpr std::size_t kMostWarnings = 10;
  for (std::size_t index = 0; index < std::min(kMostWarnings, skipped.size()); ++index)
    progress.warn(std::format("{} is left out. {}", skipped[index]["file"].get<std::string>(),
                              skipped[index]["reason"].get<std::string>()));
  if (skipped.size() > kMostWarnings)
    progress.warn(std::format("{} more files are left out. --json lists them all.", skipped.size() - kMostWarnings));
}

PhotoSurvey survey_photos(const DataSet& data, const TrainOptions& options, io::Fit fit, int side,
                          const std::function<void(std::size_t, const io::Photo&)>& see, Progress& progress) {
  const std::vector<Example> examples = data.all();
  const std::vector<std::string> named_groups =
      options.photos.group_by.empty() ? std::vector<std::string>() : read_groups(examples, options);
  training::DuplicateFinder finder(scratch_for(options), examples.size());
  const auto read = [&](std::size_t number) {
    std::pair<SurveyedPhoto, std::string> result{{examples[number], number}, {}};
    try {
      const io::Photo photo = io::read_photo(examples[number].scene, fit, side);
      result.first.digest = photo_digest(examples[number].scene);
      result.first.extent = photo.extent;
      finder.add(number, photo.within(training::DuplicateFinder::kSide));
      if (see) see(number, photo);
    } catch (const InputError& reason) {
      result.second = reason.what();
    }
    return result;
  };
  PhotoSurvey survey;
  tiling::stream(examples.size(), read, [&](const std::pair<SurveyedPhoto, std::string>& result) {
    const auto& [photo, reason] = result;
    if (reason.empty()) survey.photos.push_back(photo);
    if (!reason.empty()) survey.skipped.push_back({{"file", photo.example.scene}, {"reason", reason}});
    progress.advance("Reading photos", static_cast<double>(photo.number + 1) / static_cast<double>(examples.size()));
  });
  warn_of_skipped(survey.skipped, progress);
  if (survey.photos.empty()) throw InputError("None of the {} photos can be read.", examples.size());

  const std::vector<int> originals = finder.originals(progress);
  postprocess::DisjointSets groups(examples.size());
  std::map<std::string, int> first_of_group;
  for (int number = 0; number < std::ssize(examples); ++number) {
    groups.join(number, originals[number]);
    if (!named_groups.empty()) groups.join(number, first_of_group.emplace(named_groups[number], number).first->second);
  }
  for (SurveyedPhoto& photo : survey.photos) {
    photo.original = originals[photo.number];
    photo.lot.group = groups.root(static_cast<int>(photo.number));
    if (photo.number >= data.examples.size())
      photo.lot.part = photo.number < data.examples.size() + data.validation.size() ? training::Part::validation
                                                                                    : training::Part::test;
  }
  return survey;
}

}  // namespace cropmap::pipeline

#include "pipeline/learning/photo_sharing.h"

#include <map>
#include <set>

#include "core/text.h"

namespace cropmap::pipeline {
namespace {

using inference::Contract;
using training::LabelledGround;
using training::Part;
using Parts = std::vector<std::optional<Part>>;

/// Says how many copies there are, and warns of those that contradict each other.
Report report_duplicates(const std::vector<SurveyedPhoto>& photos, bool by_class, Progress& progress) {
  std::map<int, std::vector<const SurveyedPhoto*>> by_original;
  for (const SurveyedPhoto& photo : photos) by_original[photo.original].push_back(&photo);
  Report groups = Report::array();
  std::vector<std::string> contradicted;
  for (const auto& [original, copies] : by_original) {
    if (copies.size() == 1) continue;
    Report& files = groups.emplace_back(Report::array());
    for (const SurveyedPhoto* copy : copies) {
      files.push_back(copy->example.scene);
      if (by_class && copy->lot.counts != copies[0]->lot.counts)
        contradicted.push_back(std::format("{} and {}", copies[0]->example.scene, copy->example.scene));
    }
  }
  const std::size_t count = photos.size() - by_original.size();
  progress.note(std::format("{} of the {} photos are duplicates or near duplicates of others{}.", count, photos.size(),
                            count == 0 ? "" : ", and each stays on the side of its original"));
  if (!contradicted.empty())
    progress.warn(std::format("These seem to be one photo in two classes: {}.", listed(contradicted)));
  return {{"duplicates", count}, {"duplicate_groups", groups}};
}

training::Split split_by(const Parts& parts, const LabelledGround& ground, const std::vector<SurveyedPhoto>& photos,
                         const Contract& earlier) {
  const auto only = [&](Part part) {
    LabelledGround some = ground;
    std::erase_if(some.cells, [&](const training::Cell& cell) {
      const bool was_learnt = std::ranges::binary_search(earlier.trained_photos, photos[cell.scene].digest);
      return parts[cell.scene] != part || (part == Part::test && was_learnt);
    });
    return some;
  };
  training::Split split{only(Part::training), only(Part::validation), "the validation part", only(Part::test)};
  if (split.training.cells.empty() || split.validation.cells.empty())
    throw InputError("These {} photos are too few, or too much alike, to keep some for validation.", photos.size());
  if (split.test && split.test->cells.empty()) split.test.reset();
  std::set<std::string> digests;
  for (std::size_t index = 0; index < photos.size(); ++index) {
    if (parts[index] != Part::test) digests.insert(photos[index].digest);
  }
  // A test photo may have an exact copy among those that were left out.
  for (std::size_t index = 0; index < photos.size(); ++index) {
    if (parts[index] == Part::test) digests.erase(photos[index].digest);
  }
  digests.insert(earlier.trained_photos.begin(), earlier.trained_photos.end());
  split.trained_photos = {digests.begin(), digests.end()};
  return split;
}

}  // namespace

Material shared_out(Material material, const LabelledGround& ground, PhotoSurvey survey, const TrainOptions& options,
                    const Contract& earlier, Progress& progress) {
  std::vector<SurveyedPhoto>& photos = survey.photos;
  for (SurveyedPhoto& photo : photos) photo.lot.counts.resize(ground.classes);
  for (const training::Cell& cell : ground.cells) training::add_to(photos[cell.scene].lot.counts, cell.counts);
  material.facts = {{"scenes", photos.size()}, {"label_shifts", Report::array()}, {"skipped", survey.skipped}};
  material.facts.update(report_duplicates(photos, ground.cell_size == 1, progress));

  std::vector<training::PhotoLot> lots(photos.size());
  std::ranges::transform(photos, lots.begin(), &SurveyedPhoto::lot);
  for (const Parts& parts : training::split_photos(lots, options.photos.shares.value_or(std::array{7.0, 1.0, 2.0}),
                                                   options.folds, options.recipe.seed.value_or(0))) {
    const training::Split& split = material.splits.emplace_back(split_by(parts, ground, photos, earlier));
    if (options.folds > 1 && !split.test)
      throw InputError("These {} photos are too few for {} folds.", photos.size(), options.folds);
    if (const auto absent = class_names(split.training, material.contract.legend, false); !absent.empty())
      progress.warn(
          std::format("These classes have no photo to train on, so they cannot be learnt: {}.", listed(absent)));
    const auto count = [&](std::optional<Part> part) { return std::ranges::count(parts, part); };
    material.facts["splits"].push_back({{"train", count(Part::training)},
                                        {"validation", count(Part::validation)},
                                        {"test", count(Part::test)},
                                        {"left_out", count(std::nullopt)}});
    if (count(std::nullopt) > 0)
      progress.warn(
          std::format("{} photos are left out, since their copies or their groups are held out.", count(std::nullopt)));
  }
  for (const SurveyedPhoto& photo : photos) material.files.emplace_back(photo.example.scene);
  return material;
}

}  // namespace cropmap::pipeline

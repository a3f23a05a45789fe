#include "pipeline/learning/photo_material.h"

#include <map>
#include <set>

#include "core/text.h"
#include "inference/networks/backbones/backbone.h"
#include "io/folders.h"
#include "io/legend_file.h"
#include "io/photo_source.h"
#include "io/record_file.h"
#include "io/text_file.h"
#include "pipeline/learning/photo_survey.h"
#include "training/photos/duplicates.h"

namespace cropmap::pipeline {
namespace {

using inference::Contract;
using training::LabelledGround;
using training::Part;
using Parts = std::vector<std::optional<Part>>;

/// Normalised as ImageNet's photos were for the published weights.
Contract photo_contract(int size) {
  Contract contract;
  contract.bands = io::picture_info("", {}).bands;
  for (const auto& [mean, deviation] : {std::pair(0.485, 0.229), std::pair(0.456, 0.224), std::pair(0.406, 0.225)})
    contract.statistics.push_back({255 * mean, 255 * deviation, 0, 255});
  contract.kind = ValueKind::colour8;
  contract.photo_size = size;
  return contract;
}

Contract classifier_contract(const TrainOptions& options, const inference::Network& network, const Contract& earlier) {
  const inference::Device& device = options.recipe.device;
  std::string backbone = earlier.backbone.empty() ? training::default_backbone(network, device) : earlier.backbone;
  if (!options.backbone.empty()) backbone = inference::find_backbone(options.backbone).name;
  if (!earlier.backbone.empty() && backbone != earlier.backbone)
    throw InputError("{} has the backbone {}. Leave --backbone out.", options.earlier, earlier.backbone);
  int size = earlier.photo_size > 0 ? earlier.photo_size : training::default_photo_size(network, backbone, device);
  if (options.recipe.from_paper) size = training::paper_recipe(network).sampling.chip_size;
  Contract contract = photo_contract(options.photos.size.value_or(size));
  contract.backbone = backbone;
  const int multiple = backbone.empty() ? network.size_multiple : inference::find_backbone(backbone).size_multiple;
  if (!inference::is_classifier_size(contract.photo_size) || contract.photo_size % multiple != 0)
    throw InputError("{} needs --size to be a multiple of {}, from 64 to 1024.",
                     backbone.empty() ? network.name : backbone, multiple);
  return contract;
}

/// Leaves out the photos of the folders that a given legend does not list.
Legend legend_for_folders(DataSet& data, const std::string& given, Progress& progress) {
  std::set<std::string> names;
  for (const Example& example : data.all()) names.insert(example.labels);
  const std::string path = given.empty() ? data.classes : given;
  const Legend legend = path.empty() ? legend_from_labels({names.begin(), names.end()}) : io::read_legend(path);
  std::erase_if(names, [&](const std::string& name) { return class_of(legend, name).has_value(); });
  if (!names.empty())
    progress.warn(std::format("{} does not list these folders, so they are left out: {}.", path,
                              listed({names.begin(), names.end()})));
  for (auto* list : {&data.examples, &data.validation, &data.test})
    std::erase_if(*list, [&](const Example& example) { return names.contains(example.labels); });
  return legend;
}

/// A classes.txt names the values of the masks, from 0, a line each.
Legend legend_for_masks(const TrainOptions& options, const DataSet& data) {
  const std::string& given = options.gathering.reference.classes;
  const std::string& folder = options.scenes.front();
  std::string path = given.empty() ? data.classes : given;
  if (path.empty() && std::filesystem::is_directory(folder)) path = io::entry_called(folder, {"classes.txt"});
  if (path.empty()) return {};
  if (!lower_case(path).ends_with("classes.txt") || !given.empty()) return io::read_legend(path);
  const Legend legend = inference::legend_in_order(split_list(io::read_text_file(path), '\n'));
  validate(legend, path);
  return legend;
}

training::LabelledScene stored_photo(const std::shared_ptr<io::RecordFile>& store, const SurveyedPhoto& photo, int side,
                                     int index) {
  SourceInfo info = io::picture_info(photo.example.scene, {0, 0, side, side});
  const SourcePtr image = make_source(info, [store, side, number = photo.number](const Window& window) {
    Picture picture(side, side);
    store->read(number, picture.values.data());
    return picture.read(window);
  });
  info.bands.resize(1);
  return {image, make_source(info, [index](const Window& window) {
            Block labels(window, 1);
            std::ranges::fill(labels.values, static_cast<float>(index));
            std::ranges::fill(labels.valid, 1);
            return labels;
          })};
}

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

/// `ground` has a scene for each photo of the `survey`.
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

}  // namespace

ReferenceOptions for_photos(ReferenceOptions options, const std::vector<Example>& examples) {
  if (!options.unlabelled && lower_case(examples.front().labels).ends_with(".json"))
    options.unlabelled = Unlabelled::background;
  return options;
}

Material from_class_folders(const TrainOptions& options, const inference::Network& network, const Contract& earlier,
                            Progress& progress) {
  Material material{classifier_contract(options, network, earlier)};
  Contract& contract = material.contract;
  DataSet data = list_class_folders(options.scenes, progress);
  if (!options.validation_scenes.empty())
    data.validation = list_class_folders(options.validation_scenes, progress).all();
  contract.legend = legend_for_folders(data, options.gathering.reference.classes, progress);
  const int side = contract.photo_size;
  const auto store = std::make_shared<io::RecordFile>(scratch_for(options), 3UL * side * side, data.all().size());
  const auto keep = [&](std::size_t number, const io::Photo& photo) {
    store->write(number, photo.squared(side).values.data());
  };
  const PhotoSurvey survey = survey_photos(data, options, io::Fit::squared, side, keep, progress);

  LabelledGround ground{{}, static_cast<int>(contract.legend.size()), {}, 1};
  for (const SurveyedPhoto& photo : survey.photos) {
    const int index = class_of(contract.legend, photo.example.labels).value_or(0);
    ground.cells.push_back({static_cast<int>(ground.scenes.size()), centre_pixel({0, 0, side, side}),
                            training::ClassCounts(ground.classes)});
    ground.cells.back().counts[index] = 1;
    ground.scenes.push_back(stored_photo(store, photo, side, index));
  }
  if (const auto present = class_names(ground, contract.legend, true); present.size() < 2)
    throw InputError("{} has photos of only one class, '{}'. It needs a folder for each of two or more.",
                     options.scenes.front(), present.front());
  return shared_out(material, normalised(ground, contract), survey, options, earlier, progress);
}

Material from_masked_photos(const TrainOptions& options, DataSet data, const Contract& earlier, Progress& progress) {
  constexpr int kUsualSize = 1024;
  GatherOptions gathering = options.gathering;
  if (!options.validation_scenes.empty()) {
    data.validation = list_data(options.validation_scenes,
                                options.validation_labels.empty() ? options.labels : options.validation_labels,
                                gathering.scene, progress)
                          .all();
  }
  require_labels(data.all());
  const Legend legend = legend_for_masks(options, data);
  PhotoSurvey survey =
      survey_photos(data, options, io::Fit::within, training::DuplicateFinder::kSide, nullptr, progress);
  int longest = 0;
  std::vector<Example> examples;
  for (const SurveyedPhoto& photo : survey.photos) {
    longest = std::max({longest, photo.extent.width, photo.extent.height});
    examples.push_back(photo.example);
  }
  Material material{photo_contract(
      options.photos.size.value_or(earlier.photo_size > 0 ? earlier.photo_size : std::min(longest, kUsualSize)))};
  if (longest > material.contract.photo_size) material.contract.steps = {io::kShrunkStep};
  gathering.scene.photo_size = material.contract.photo_size;
  gathering.reference = for_photos(gathering.reference, examples);
  Gatherer gatherer(gathering, 0, options.output.path.parent_path(), progress);
  const LabelledGround ground = normalised(gatherer.gather(examples, legend), material.contract);
  std::set<std::string> gathered;
  for (const training::LabelledScene& scene : ground.scenes) gathered.insert(scene.image->info().name);
  std::erase_if(survey.photos, [&](const SurveyedPhoto& photo) { return !gathered.contains(photo.example.scene); });
  material.contract.legend = gatherer.contract().legend;
  material.labels_are_complete = gatherer.labels_are_complete();
  material.files = gatherer.files();
  return shared_out(material, ground, survey, options, earlier, progress);
}

}  // namespace cropmap::pipeline

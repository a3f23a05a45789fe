#include "pipeline/learning/photo_material.h"

#include <set>

#include "core/text.h"
#include "inference/networks/backbones/backbone.h"
#include "io/folders.h"
#include "io/legend_file.h"
#include "io/photo_source.h"
#include "io/record_file.h"
#include "io/text_file.h"
#include "pipeline/learning/photo_sharing.h"
#include "training/photos/duplicates.h"

namespace cropmap::pipeline {
namespace {

using inference::Contract;
using training::LabelledGround;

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

/// `legend` has a class for each value of the masks in `folder`, where a classes.txt may name them.
Legend named_by_file(Legend legend, const std::string& folder) {
  constexpr std::size_t kMostUnnamed = 20;
  const std::filesystem::path path =
      std::filesystem::is_directory(folder) ? io::entry_called(folder, {"classes.txt"}) : "";
  if (path.empty() && legend.size() > kMostUnnamed) {
    throw InputError(
        "The masks of {} hold {} different values, as they do when saved as JPEG or with smoothed edges. If those are "
        "all classes, list them with --classes.",
        folder, legend.size());
  }
  if (path.empty()) return legend;
  const std::vector<std::string> names = split_list(io::read_text_file(path), '\n');
  std::vector<std::string> values(legend.size());
  std::ranges::transform(legend, values.begin(), [](const MapClass& entry) { return entry.labels.front(); });
  if (names.size() != legend.size() || values.back() != std::to_string(legend.size() - 1)) {
    throw InputError(
        "{} has {} lines, which name the values from 0, and the masks hold {}. Mend it, or give --classes a legend.",
        path, names.size(), listed(values));
  }
  for (std::size_t index = 0; index < names.size(); ++index) legend[index].name = names[index];
  validate(legend, path);
  return legend;
}

bool are_drawings(const std::vector<Example>& examples) {
  return lower_case(examples.front().labels).ends_with(".json");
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

}  // namespace

ReferenceOptions for_photos(ReferenceOptions options, const std::vector<Example>& examples) {
  if (!options.unlabelled && are_drawings(examples)) options.unlabelled = Unlabelled::background;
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
  const std::string classes = gathering.reference.classes.empty() ? data.classes : gathering.reference.classes;
  const Legend legend = classes.empty() ? Legend() : io::read_legend(classes);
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
  if (legend.empty() && !are_drawings(examples))
    material.contract.legend = named_by_file(material.contract.legend, options.scenes.front());
  material.labels_are_complete = gatherer.labels_are_complete();
  material.files = gatherer.files();
  return shared_out(material, ground, survey, options, earlier, progress);
}

}  // namespace cropmap::pipeline

#include "pipeline/learning/data_set.h"

#include <map>
#include <ranges>
#include <regex>

#include "core/text.h"
#include "io/folders.h"
#include "io/photo.h"
#include "io/scene_finder.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;
using io::entry_called;

bool is_plain_folder(const std::string& path) {
  return fs::is_directory(path) && !io::is_raster_folder(path) &&
         lower_case(fs::path(path).extension().string()) != ".gdb";
}

struct Name {
  /// What an image and its labels have in common.
  std::string key;
  /// As in field_mask.png.
  bool says_mask = false;
  bool is_image = false;
  bool is_shapes = false;
};

Name name_of(const fs::path& file) {
  static const std::regex pattern(
      R"((.+?)([_.-](?:masks?|labels?|gt))?\.(?:(tiff?|png|jpe?g|bmp|webp|vrt|img|tar\.gz|tgz|zip)|(json|geojson|gpkg|shp)))");
  const std::string name = lower_case(file.filename().string());
  std::smatch match;
  if (!std::regex_match(name, match, pattern)) return {};
  return {match[1], match[2].matched, match[3].matched, match[4].matched};
}

using LabelFiles = std::multimap<std::string, fs::path>;

/// Among the images, only a name or a format tells a label file.
LabelFiles label_files_in(const fs::path& folder, bool among_images) {
  LabelFiles files;
  for (const fs::path& file : io::files_under(folder, 0)) {
    const Name name = name_of(file);
    if (name.is_shapes || (name.is_image && (name.says_mask || !among_images))) files.emplace(name.key, file);
  }
  return files;
}

std::string labels_for(const fs::path& image, const LabelFiles& files) {
  const auto [first, end] = files.equal_range(name_of(image).key);
  if (first == end) return "";
  if (std::next(first) != end)
    throw InputError("Both {} and {} could be the labels of {}. Move one away.", first->second,
                     std::next(first)->second, image);
  return first->second;
}

/// Empty if no image has labels.
std::vector<Example> pairs_in(const fs::path& folder, const std::string& given_labels, Progress& progress) {
  fs::path images = entry_called(folder, {"images", "image", "imgs", "img", "jpegimages"});
  if (images.empty()) images = folder;
  fs::path labels =
      given_labels.empty() ? entry_called(folder, {"masks", "mask", "labels", "annotations"}) : fs::path(given_labels);
  if (labels.empty()) labels = images;
  const LabelFiles files = label_files_in(labels, fs::equivalent(labels, images));
  std::vector<Example> pairs;
  std::vector<std::string> unpaired;
  for (const fs::path& image : io::files_under(images, 0)) {
    if (const Name name = name_of(image); !name.is_image || name.says_mask) continue;
    if (std::string own = labels_for(image, files); own.empty()) {
      unpaired.push_back(image.filename());
    } else {
      pairs.push_back({image, std::move(own)});
    }
  }
  if (!pairs.empty() && !unpaired.empty())
    progress.warn(std::format("{} images have no file of their name in {}, and are left out: {}.", unpaired.size(),
                              labels, listed(unpaired)));
  return pairs;
}

/// The folder itself, unless it holds several.
std::vector<Example> scenes_in(const std::string& folder, const std::string& labels, const SceneOptions& options,
                               Progress& progress) {
  io::FolderIndex index;
  std::vector<io::StoredFile> files = index.files_below(io::full_path(folder), [](const fs::path&) { return false; });
  std::vector<fs::path> others = options.for_another(labels).named_files();
  others.emplace_back(options.fusion.pan);
  std::erase_if(files, [&](const io::StoredFile& file) {
    std::error_code ignored;
    return std::ranges::any_of(others,
                               [&](const fs::path& other) { return fs::equivalent(other, file.path, ignored); });
  });
  const std::vector<io::FoundScene> found = io::find_scenes(std::move(files), index, false).scenes;
  // Beside deliveries or band files, a lone raster is a mask, an index or the like.
  const auto is_raster = [](const io::FoundScene& scene) { return scene.form == io::FoundScene::Form::raster; };
  const bool only_rasters = std::ranges::all_of(found, is_raster);
  std::vector<Example> examples;
  std::vector<std::string> passed_over;
  for (const io::FoundScene& scene : found) {
    if (is_raster(scene) && (!only_rasters || io::band_count_of(scene.path) == 1)) {
      passed_over.push_back(scene.name);
    } else {
      examples.push_back({scene.path, labels});
    }
  }
  if (examples.size() > 1 && !passed_over.empty())
    progress.warn(std::format("These rasters in {} are not taken for scenes, unless they are named one by one: {}.",
                              folder, listed(passed_over)));
  return examples.size() > 1 ? examples : std::vector<Example>{{folder, labels}};
}

void append(std::vector<Example>& to, const std::vector<Example>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

void add_folder(const std::string& folder, const std::string& labels, DataSet& set, Progress& progress) {
  const fs::path training = labels.empty() ? entry_called(folder, {"train"}) : fs::path();
  const std::vector<Example> pairs = pairs_in(training.empty() ? fs::path(folder) : training, labels, progress);
  if (pairs.empty() && !labels.empty())
    throw InputError("No image in {} has a file of its name in {}.", folder, labels);
  append(set.examples, pairs.empty() ? std::vector<Example>{{folder, ""}} : pairs);
  if (!pairs.empty() && set.classes.empty()) set.classes = entry_called(folder, {"classes.csv"});
  if (training.empty()) return;
  if (const fs::path found = entry_called(folder, {"val", "valid", "validation"}); !found.empty())
    append(set.validation, pairs_in(found, "", progress));
  if (const fs::path found = entry_called(folder, {"test"}); !found.empty())
    append(set.test, pairs_in(found, "", progress));
}

}  // namespace

DataSet list_data(const std::vector<std::string>& paths, const std::vector<std::string>& labels,
                  const SceneOptions& options, Progress& progress) {
  if (labels.size() > 1 && labels.size() != paths.size())
    throw InputError(
        "There are {} scenes and {} files of labels. Give one for all the scenes, or one for each in their order.",
        paths.size(), labels.size());
  DataSet set;
  for (std::size_t index = 0; const std::string& path : paths) {
    const std::string own = labels.empty() ? "" : labels[index++ % labels.size()];
    const bool by_name = is_plain_folder(own);
    if (!is_plain_folder(path)) {
      set.examples.push_back({path, by_name ? labels_for(path, label_files_in(own, false)) : own});
    } else if (by_name || own.empty()) {
      add_folder(path, own, set, progress);
    } else {
      append(set.examples, scenes_in(path, own, options, progress));
    }
  }
  const bool for_one = !options.fusion.pan.empty() || !options.later_dates.empty() ||
                       !options.geometry.control_points.empty() || !options.radiometry.gains.empty() ||
                       options.radiometry.aerosol_depth || !options.radiometry.panels.empty();
  if (for_one && set.examples.size() > 1)
    throw InputError(
        "--pan, --stack, --gcps, --gains, --aot and --panels are for one scene, and there are {}. Run cropmap prepare "
        "on each first.",
        set.examples.size());
  return set;
}

DataSet list_class_folders(const std::vector<std::string>& paths, Progress& progress) {
  DataSet set;
  const auto add = [&](const fs::path& folder, std::vector<Example>& examples) {
    std::vector<std::string> loose;
    for (const fs::path& photo : folder.empty() ? std::vector<fs::path>() : io::photos_under(folder)) {
      const fs::path below = photo.lexically_relative(folder);
      if (below.has_parent_path()) {
        examples.push_back({photo, *below.begin()});
      } else {
        loose.push_back(below);
      }
    }
    if (!loose.empty() && !examples.empty())
      progress.warn(
          std::format("These files of {} lie in no class's folder, and are left out: {}.", folder, listed(loose)));
  };
  for (const std::string& path : paths) {
    if (!fs::is_directory(path))
      throw InputError("{} is not a folder. Give one that has a folder of photos for each class.", path);
    const std::size_t before = set.all().size();
    const fs::path training = entry_called(path, {"train", "training"});
    add(training.empty() ? fs::path(path) : training, set.examples);
    if (!training.empty()) {
      add(entry_called(path, {"val", "valid", "validation"}), set.validation);
      add(entry_called(path, {"test", "testing"}), set.test);
    }
    if (set.all().size() == before)
      throw InputError("{} has no folders with photos. Put each class's photos in a folder of its name.", path);
    if (set.classes.empty()) set.classes = entry_called(path, {"classes.csv"});
  }
  return set;
}

std::vector<Example> DataSet::all() const {
  std::vector<Example> list = examples;
  append(list, validation);
  append(list, test);
  return list;
}

std::vector<Example> DataSet::last_split(Progress& progress) const {
  if (test.empty() && validation.empty()) return examples;
  progress.note(std::format("Scoring the folder {}.", test.empty() ? "val" : "test"));
  return test.empty() ? validation : test;
}

bool are_photos(const std::vector<Example>& examples, const SceneOptions& options) {
  constexpr std::size_t kLookedAt = 10;
  const bool described = !options.raster.band_names.empty() || options.raster.scale || options.resolution ||
                         !options.indices.empty() ||
                         options.for_another("").named_files().size() + options.later_dates.size() > 0;
  return !described && std::ranges::any_of(examples | std::views::take(kLookedAt),
                                           [](const Example& example) { return io::is_plain_photo(example.scene); });
}

void require_labels(const std::vector<Example>& examples) {
  for (const Example& example : examples) {
    if (example.labels.empty())
      throw InputError(
          "{} has no labels. Give --labels a file, or a folder with masks or LabelMe files that are named after the "
          "images.",
          example.scene);
  }
}

}  // namespace cropmap::pipeline

#include "io/scene_finder.h"

#include <regex>
#include <set>

#include "core/text.h"
#include "io/archive.h"
#include "io/band_files.h"
#include "io/dataset_files.h"
#include "io/delivery.h"
#include "io/folders.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;
using Form = FoundScene::Form;

fs::path plain_path(const StoredFile& file) { return without_secrets(file.path); }

bool matches(const fs::path& name, const std::regex& pattern) {
  return std::regex_search(lower_case(name.string()), pattern);
}

/// The project whose final mosaic lies in `folder`; empty if that is no such folder.
fs::path project_of(const fs::path& folder, const fs::path& file) {
  if (folder.filename() == "odm_orthophoto" ||
      (folder.filename() == "map" && file.filename().string().starts_with("result")))
    return folder.parent_path();
  return folder.string().ends_with("/4_index/reflectance") ? folder.parent_path().parent_path() : fs::path();
}

bool is_band_file(const StoredFile& file) {
  static const std::regex numbered(R"((^|[^a-z])b(and)?[ _-]?\d\d?$)");
  const fs::path path = plain_path(file);
  return is_tiff(path) && (band_in_file_name(path) != Band{} || matches(path.stem(), numbered));
}

class SceneFinder {
 public:
  SceneFinder(FolderIndex& index, bool colour_wanted) : index_(index), colour_wanted_(colour_wanted) {}

  Findings find(const std::vector<StoredFile>& files) {
    for (const StoredFile& file : files) projects_.insert(project_of(plain_path(file).parent_path(), plain_path(file)));
    projects_.erase(fs::path());
    std::map<fs::path, std::vector<StoredFile>> images;
    for (const StoredFile& file : files) {
      const fs::path path = plain_path(file);
      if (is_archive(path)) {
        found_.scenes.push_back({Form::archive,
                                 file.path,
                                 (lower_case(path.stem().extension().string()) == ".tar" ? path.stem() : path).stem(),
                                 {file}});
      } else if (!is_image(file) || is_intermediate(path)) {
        continue;
      } else if (const auto member = as_delivery_member(path)) {
        add_delivery(file, *member);
      } else if (is_by_product(path) && !(colour_wanted_ && is_colour_rendering(path))) {
        found_.passed_over.push_back(
            {file.path, "its name marks it as a preview, a surface model or another by-product"});
      } else {
        images[path.parent_path()].push_back(file);
      }
    }
    for (auto& [folder, own] : images) add_images(folder, std::move(own));
    drop_parts_of_mosaics();
    drop_simulated_truths();
    return std::move(found_);
  }

 private:
  bool is_image(const StoredFile& file) {
    static const std::regex always(R"(\.(tiff?|vrt|img|jp2|ntf|pix)$)");
    static const std::regex with_side_file(R"(\.(jpe?g|png|dat|bsq|bil|bip)$)");
    static const std::regex placing(R"(\.(jgw|pgw|wld|hdr)$)");
    const fs::path path = plain_path(file);
    if (matches(path.extension(), always)) return true;
    if (!matches(path.extension(), with_side_file) || as_delivery_member(fs::path(path).replace_extension(".tif")))
      return false;
    return std::ranges::any_of(dataset_files(file, index_),
                               [](const StoredFile& other) { return matches(other.path, placing); });
  }

  /// What a photogrammetry program made on its way to the mosaic.
  bool is_intermediate(const fs::path& path) const {
    static const std::regex stage(
        R"(^(odm_(?!orthophoto/odm_orthophoto\.tif$)|images/|opensfm/|submodels/|[1-3]_|4_index/(?!reflectance/[^/]*$)|map/.*/))");
    for (fs::path folder = path.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
      if (projects_.contains(folder)) return matches(path.lexically_relative(folder), stage);
    }
    return false;
  }

  /// A pair is known by its multispectral image, and a lone panchromatic one is left to fail by name.
  void add_delivery(const StoredFile& image, const DeliveryMember& member) {
    static const std::regex side_file(R"(\.(xml|rpb)$)");
    FoundScene scene{Form::delivery, image.path, member.scene_name(), {image}};
    for (const StoredFile& file : index_.files_starting(plain_path(image).parent_path() / member.product)) {
      const auto other = as_delivery_member(file.path);
      if (other && other->product == member.product && other->is_pan != member.is_pan) {
        if (member.is_pan) return;
        scene.files.push_back(file);
      }
      if (matches(file.path, side_file) && !file.path.ends_with(".aux.xml")) scene.files.push_back(file);
    }
    found_.scenes.push_back(std::move(scene));
  }

  void add_images(const fs::path& folder, std::vector<StoredFile> images) {
    constexpr int kFewestBands = 3;
    const fs::path project = project_of(folder, plain_path(images.front()));
    if (std::ranges::count_if(images, is_band_file) >= kFewestBands) {
      FoundScene scene{Form::band_files, folder, (project.empty() ? folder : project).filename(), {}};
      for (const StoredFile& file : images) {
        if (is_band_file(file)) std::ranges::move(dataset_files(file, index_), std::back_inserter(scene.files));
      }
      std::erase_if(images, is_band_file);
      found_.scenes.push_back(std::move(scene));
    }
    for (const StoredFile& file : images) {
      found_.scenes.push_back({Form::raster, file.path, project.empty() ? plain_path(file).stem() : project.filename(),
                               dataset_files(file, index_)});
    }
  }

  void drop_parts_of_mosaics() {
    std::set<std::string> parts;
    for (const FoundScene& scene : found_.scenes) {
      for (std::size_t i = 1; scene.form == Form::raster && i < scene.files.size(); ++i)
        parts.insert(scene.files[i].path);
    }
    std::erase_if(found_.scenes, [&](const FoundScene& scene) { return parts.contains(scene.files.front().path); });
  }

  /// `simulate` leaves the true image beside its delivery.
  void drop_simulated_truths() {
    std::set<fs::path> truths;
    for (const FoundScene& scene : found_.scenes) {
      if (scene.form == Form::archive || scene.form == Form::delivery)
        truths.insert(fs::path(scene.path).replace_filename("truth.tif"));
    }
    std::erase_if(found_.scenes, [&](const FoundScene& scene) { return truths.contains(scene.path); });
  }

  FolderIndex& index_;
  bool colour_wanted_;
  std::set<fs::path> projects_;
  Findings found_;
};

}  // namespace

Findings find_scenes(std::vector<StoredFile> files, FolderIndex& index, bool colour_wanted) {
  std::ranges::sort(files, {}, &StoredFile::path);
  files.erase(std::ranges::unique(files, {}, &StoredFile::path).begin(), files.end());
  return SceneFinder(index, colour_wanted).find(files);
}

}  // namespace cropmap::io

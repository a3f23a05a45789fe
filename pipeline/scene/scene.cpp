#include "pipeline/scene/scene.h"

#include "core/error.h"
#include "core/held_source.h"
#include "io/crs.h"
#include "io/photo_source.h"
#include "io/region_file.h"
#include "pipeline/scene/single_date.h"
#include "preprocess/bands.h"
#include "preprocess/masks.h"
#include "preprocess/radiometry.h"

namespace cropmap::pipeline {
namespace {

bool has_valid_pixel(const Source& source, const Window& within) {
  bool found = false;
  visit_scattered(within, 256, [&](const Window& patch) { return !(found = source.read(patch).any_valid()); });
  return found;
}

void add_later_dates(Scene& scene, const SceneOptions& options, Progress& progress) {
  const SourcePtr first = scene.image;
  std::vector<SourcePtr> dates{first};
  for (const std::string& path : options.later_dates) {
    const Scene later = open_date(options.for_another(path), first, progress);
    const SourceInfo& own = later.image->info();
    const bool placed = first->grid().georeferenced() == later.own_grid.georeferenced();
    if (!placed || (!first->grid().georeferenced() && first->grid().window() != later.own_grid.window())) {
      throw InputError("{} and {} differ in size or georeferencing, so --stack cannot line them up.", options.path,
                       path);
    }
    if (own.kind != first->info().kind && own.kind != ValueKind::unknown && first->info().kind != ValueKind::unknown) {
      throw InputError("{} holds {} values and {} holds {}. --stack takes dates of one kind.", options.path,
                       to_string(first->info().kind), path, to_string(own.kind));
    }
    if (!later.encoding || !scene.encoding || later.encoding->scale != scene.encoding->scale) scene.encoding.reset();
    scene.preparation["later_dates"].push_back(later.preparation);
    dates.push_back(preprocess::described(later.image, [date = static_cast<int>(dates.size()) + 1](SourceInfo& info) {
      for (Band& band : info.bands) band = {name_on_date(band.name, date), band.wavelength_nm, info.day_of_year};
    }));
  }
  scene.image = preprocess::described(preprocess::stacked(dates), [&](SourceInfo& info) {
    info.steps.push_back(std::format("stack of {} dates", dates.size()));
    info.stored_as_integers = std::ranges::all_of(
        dates, [](const SourcePtr& date) { return date->info().stored_as_integers && date->info().scale == 1; });
  });
  if (!has_valid_pixel(*scene.image, first->grid().window()))
    throw InputError("The dates of --stack have no observed ground in common with {}.", options.path);
}

Region open_clip(const std::string& path, const SourcePtr& image, Progress& progress) {
  const Region clip = io::open_region(path, image->info(), progress);
  if (clip.bounds.empty() || !has_valid_pixel(*preprocess::only_within(image, clip.inside), clip.bounds)) {
    const Grid& grid = image->grid();
    const Point centre = grid.transform(centre_of(grid.window()));
    throw InputError(
        "The boundary {} misses the observed ground of {}, which lies around ({:.8g}, {:.8g}) in {}. Check that --clip "
        "covers it and declares the right CRS.",
        path, image->info().name, centre.x, centre.y, io::crs_name(grid.crs));
  }
  return clip;
}

}  // namespace

Scene Scene::clipped() const {
  if (!clip) return *this;
  const SourcePtr part = cropped(preprocess::only_within(image, clip->inside), clip->bounds);
  return {part, own_grid, std::nullopt, encoding, preparation};
}

SourcePtr Scene::rounded_image() const { return encoding ? preprocess::rounded(image, *encoding) : image; }

Scene open_scene(const SceneOptions& options, Progress& progress) {
  if (options.photo_size > 0) {
    const SourcePtr photo = io::open_photo_source(options.path, options.photo_size);
    return {photo, photo->grid()};
  }
  // Unpacking a delivery takes a while, and a mistyped name should not wait for it.
  for (const std::string& path :
       {options.geometry.dem, options.geometry.reference_image, options.clouds.mask, options.clip}) {
    if (!path.empty()) io::check_opens(path);
  }
  Scene scene = open_date(options, nullptr, progress);
  if (!options.later_dates.empty()) add_later_dates(scene, options, progress);
  if (!options.clip.empty()) scene.clip = open_clip(options.clip, scene.image, progress);
  scene.image = preprocess::described(scene.image, [&](SourceInfo& info) {
    if (scene.clip) std::ranges::copy(scene.clip->inside->info().files, std::back_inserter(info.files));
    std::ranges::copy(options.named_files(), std::back_inserter(info.files));
  });
  return scene;
}

Encoding encoding_for(const Source& image) {
  const SourceInfo& info = image.info();
  double low = kInfinity;
  double high = -kInfinity;
  for (auto band = info.bands.begin(); const BandStatistics& values : preprocess::sample_statistics(image, 1U << 18U)) {
    if (is_index(*band++)) continue;
    low = std::min(low, values.low);
    high = std::max(high, values.high);
  }
  const bool counts = info.stored_as_integers && info.scale == 1;
  const bool known_reflectance = info.kind == ValueKind::toa || info.kind == ValueKind::surface;
  if (counts && low >= 0) return {Encoding::Type::uint16, 1};
  if (!counts && high <= 2 && (known_reflectance || (low >= 0 && high >= 0.02))) return {Encoding::Type::uint16, 1e-4};
  return {Encoding::Type::float32, 1};
}

}  // namespace cropmap::pipeline

#include "pipeline/scene/single_date.h"

#include <cmath>

#include "core/error.h"
#include "io/region_file.h"
#include "pipeline/scene/fusion.h"
#include "pipeline/scene/sky.h"
#include "preprocess/bands.h"
#include "preprocess/masks.h"

namespace cropmap::pipeline {
namespace {

using preprocess::Response;

/// Runs the cheap passes over the whole scene, and chains the stages that they set up.
class DateOpener {
 public:
  DateOpener(const SceneOptions& options, const SourcePtr& first_date, Progress& progress)
      : options_(options),
        progress_(progress),
        inputs_(open_inputs(options, progress)),
        geometry_(inputs_, options.geometry, first_date, scene_.preparation, progress),
        steps_(geometry_.steps()) {
    const auto& metres = options.resolution;
    scene_.own_grid = metres ? geometry_.grid_at({*metres, *metres}) : geometry_.own_grid();
    grid_ = first_date ? first_date->grid() : grid_for_model();
    if (grid_.transform != geometry_.own_grid().transform && !first_date) {
      steps_.push_back(std::format("cubic resampling to {:.4g} m", grid_.resolution().value_or(0)));
    }
  }

  Scene open() {
    const auto calibration = Calibration::of(inputs_, geometry_, options_.radiometry, scene_.preparation, progress_);
    const Sky sky = survey_sky(inputs_, geometry_, calibration, options_, scene_.preparation, progress_);
    if (inputs_.is_delivery) calibrate(calibration, sky);
    if (!options_.radiometry.panels.empty()) calibrate_by_panels();

    SourcePtr image = inputs_.pan ? sharpen(sky) : bands_on(grid_);
    if (!scene_.encoding && (inputs_.pan || geometry_.ground()))
      scene_.encoding = encoding_for(*inputs_.colours.front());
    if (sky.detected) image = preprocess::without(image, preprocess::mask_on(sky.detected, grid_));
    if (!options_.clouds.mask.empty()) image = preprocess::without(image, open_mask(image->info()));
    if (scene_.preparation.contains("clouds") || !options_.clouds.mask.empty()) steps_.emplace_back("cloud masking");

    scene_.image = preprocess::described(image, [&](SourceInfo& info) {
      if (inputs_.is_delivery || inputs_.colours.size() > 1) info.name = options_.path;
      std::ranges::copy(steps_, std::back_inserter(info.steps));
      std::ranges::copy(geometry_.files(), std::back_inserter(info.files));
    });
    const ValueKind kind = scene_.image->info().kind;
    if (options_.radiometry.reflectance.value_or(kind) != kind && !inputs_.is_delivery && !options_.model_pixel_size) {
      progress_.note(std::format("{} is not a raw Gaofen delivery, so its values are used as stored.", options_.path));
    }
    if (!options_.indices.empty()) scene_.image = preprocess::with_indices(scene_.rounded_image(), options_.indices);
    return scene_;
  }

 private:
  Grid grid_for_model() const {
    const std::optional<Point>& own = scene_.own_grid.pixel_size;
    const std::optional<Point>& wanted = options_.model_pixel_size;
    if (!wanted) return scene_.own_grid;
    if (!own) {
      progress_.warn(
          std::format("{} has no georeferencing, so it is taken to have the model's resolution.", options_.path));
      return scene_.own_grid;
    }
    const auto close = [](double side, double other) { return std::abs((side / other) - 1) <= 0.05; };
    if (close(own->x, wanted->x) && close(own->y, wanted->y)) return scene_.own_grid;
    progress_.note(std::format("Resampling pixels of {:.3g} x {:.3g} m to the model's {:.3g} x {:.3g} m.", own->x,
                               own->y, wanted->x, wanted->y));
    return geometry_.grid_at(*wanted);
  }

  void calibrate(const std::optional<Calibration>& calibration, const Sky& sky) {
    ValueKind kind = options_.radiometry.reflectance.value_or(ValueKind::surface);
    SourcePtr& colours = inputs_.colours.front();
    std::vector<Response> responses(colours->band_count());
    if (calibration && kind != ValueKind::dn) {
      steps_.emplace_back("radiometric calibration");
      responses = kind == ValueKind::toa ? calibration->to_top_of_atmosphere()
                                         : calibration->to_surface(sky.overview, options_.radiometry.aerosol_depth,
                                                                   steps_, scene_.preparation, progress_);
    }
    // The counts are no concern of the user's, so --scale sets the units of the result.
    const double scale = options_.raster.scale.value_or(1);
    scene_.encoding = {Encoding::Type::uint16, (kind == ValueKind::dn ? 1 : 1e-4) * scale};
    for (Response& response : responses)
      response = {response.gain * scale, response.offset * scale, response.albedo / scale};
    if (scale != 1) kind = ValueKind::unknown;
    if (kind != ValueKind::dn) colours = preprocess::converted(colours, responses, kind);
  }

  void calibrate_by_panels() {
    const std::vector<Response> lines = pipeline::calibrate_by_panels(
        options_.radiometry.panels, *bands_on(geometry_.own_grid()), scene_.preparation, progress_);
    for (auto line = lines.begin(); SourcePtr& image : inputs_.colours) {
      const auto first = std::exchange(line, line + image->band_count());
      image = preprocess::converted(image, {first, line}, ValueKind::surface);
    }
    scene_.encoding = {Encoding::Type::uint16, 1e-4};
    steps_.emplace_back("panel calibration");
  }

  SourcePtr bands_on(const Grid& grid) const {
    std::vector<SourcePtr> images = inputs_.colours;
    for (SourcePtr& image : images) image = geometry_.on_grid(image, grid);
    return preprocess::stacked(images);
  }

  SourcePtr sharpen(const Sky& sky) {
    const SourcePtr colours =
        inputs_.colours.size() == 1 ? inputs_.colours.front() : bands_on(inputs_.colours.front()->grid());
    const Fusion fusion = fit_fusion(geometry_.place(colours), geometry_.place(inputs_.pan), sky.hidden,
                                     options_.fusion, scene_.preparation, progress_);
    if (fusion.coregistered) steps_.emplace_back("co-registration");
    steps_.push_back(scene_.preparation["sharpening"]["variant"].get<std::string>() + " Gram-Schmidt sharpening");
    return preprocess::sharpened(fusion.colours_on(grid_), geometry_.on_grid(inputs_.pan, grid_), fusion.sharpening);
  }

  SourcePtr open_mask(const SourceInfo& image) const {
    const Region mask = io::open_region(options_.clouds.mask, image, progress_);
    if (mask.bounds.empty())
      progress_.warn(std::format("The mask {} marks nothing on the scene.", options_.clouds.mask));
    return mask.inside;
  }

  const SceneOptions& options_;
  Progress& progress_;
  Scene scene_;
  SceneInputs inputs_;
  SceneGeometry geometry_;
  std::vector<std::string> steps_;
  Grid grid_;
};

}  // namespace

Scene open_date(const SceneOptions& options, const SourcePtr& first_date, Progress& progress) {
  return DateOpener(options, first_date, progress).open();
}

}  // namespace cropmap::pipeline

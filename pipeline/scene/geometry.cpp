#include "pipeline/scene/geometry.h"

#include <cmath>

#include "core/error.h"
#include "io/control_points.h"
#include "io/ground.h"
#include "preprocess/registration.h"
#include "preprocess/warp.h"

namespace cropmap::pipeline {
namespace {

double to_significant_digits(double value, int digits) {
  const double factor = std::pow(10, digits - 1 - std::floor(std::log10(value)));
  return std::round(value * factor) / factor;
}

SourcePtr finest_of(const SceneInputs& inputs) {
  if (inputs.pan) return inputs.pan;
  // Band files are often a hair apart in resolution, which is no reason to prefer one.
  SourcePtr finest = inputs.colours.front();
  for (const SourcePtr& image : inputs.colours) {
    if (image->grid().resolution().value_or(1) < 0.9 * finest->grid().resolution().value_or(1)) finest = image;
  }
  return finest;
}

Point centre_in_degrees(const SourceInfo& image, const Rpc& rpc) {
  const Point centre = rpc.locate(centre_of(image.grid.window()), rpc.height_offset);
  if (!centre.finite() || std::abs(centre.y) > 90)
    throw InputError("The RPC of {} is damaged: it places the image nowhere.", image.name);
  return centre;
}

}  // namespace

SceneGeometry::SceneGeometry(const SceneInputs& inputs, const GeometryOptions& options, const SourcePtr& first_date,
                             Report& report, Progress& progress)
    : finest_(finest_of(inputs)), crs_(finest_->grid().crs) {
  // A delivery's multispectral RPC gives the ground's mean height, where the panchromatic one may give just 0.
  const SourcePtr sensed = inputs.colours.front()->info().rpc ? inputs.colours.front() : finest_;
  const std::optional<Rpc>& rpc = sensed->info().rpc;
  if (rpc) crs_ = io::utm_crs_at(centre_in_degrees(sensed->info(), *rpc));
  if (first_date ? crs_.empty() != first_date->grid().crs.empty() : crs_.empty() && !options.crs.empty()) {
    throw InputError("{} has no CRS, so it cannot be {}. Set its own with gdal_edit -a_srs.",
                     crs_.empty() ? finest_->info().name : first_date->info().name,
                     first_date ? "stacked with a scene that has" : "reprojected");
  }
  if (!options.crs.empty()) crs_ = io::parse_crs(options.crs);
  if (first_date) crs_ = first_date->grid().crs;
  projected_anew_ = finest_->info().rpc || !io::same_crs(crs_, finest_->grid().crs);

  if (rpc) {
    ground_.emplace(sensed, crs_, options, report["geometry"], progress);
    files_ = ground_->files();
    steps_.emplace_back("orthorectification");
  } else if (options.needs_rpc()) {
    progress.warn(
        std::format("{} has no RPC to apply, so --dem, --height, --gcps and --reference-image have no effect on it.",
                    sensed->info().name));
  }
  if (projected_anew_ && !rpc) steps_.emplace_back("reprojection");
  lay_out(inputs.camera);
  if (!rpc) return;

  remove_bias(options, first_date, report["geometry"], progress);
  if (bias_) lay_out(inputs.camera);
}

void SceneGeometry::remove_bias(const GeometryOptions& options, const SourcePtr& first_date, Report& report,
                                Progress& progress) {
  if (!options.control_points.empty()) {
    correct_by_points(options.control_points, report, progress);
  } else if (first_date) {
    if (!correct_by_image(first_date, report, progress)) {
      progress.warn(std::format("{} could not be matched to the first date, so the two may lie tens of metres apart.",
                                finest_->info().name));
    }
  } else if (!options.reference_image.empty()) {
    const SourcePtr reference = io::open_raster(options.reference_image, {}, progress);
    std::ranges::copy(reference->info().files, std::back_inserter(files_));
    if (reference->grid().crs.empty() || !correct_by_image(reference, report, progress)) {
      throw InputError(
          "{} could not be matched to the scene. --reference-image needs a CRS and the same ground, within 300 m. "
          "Give --dem if the ground is high, or --gcps instead.",
          options.reference_image);
    }
  }
}

PlacedImage SceneGeometry::place(const SourcePtr& image) const {
  const std::optional<Rpc>& rpc = image->info().rpc;
  if (!rpc || !ground_) return {image, placement_in(crs_, image->grid())};
  const Placement placement = ground_->placement_of(*rpc);
  return {image, bias_ ? corrected_on_ground(placement, bias_) : placement};
}

SourcePtr SceneGeometry::on_grid(const SourcePtr& image, const Grid& grid) const {
  const Grid& own = image->grid();
  const bool there = !image->info().rpc && own.transform == grid.transform && own.window() == grid.window() &&
                     io::same_crs(own.crs, grid.crs);
  return there ? image : preprocess::warped(place(image), grid);
}

double SceneGeometry::resolution_of(const SourcePtr& image) const {
  const Placement placement = place(image).placement;
  Grid local{0, 0, {}, crs_, {}};
  const Point centre = centre_of(image->grid().window());
  local.transform = tangent_at({}, 1, [&](Point pixel) { return placement.place(centre + pixel, 0); });
  local.pixel_size = io::ground_pixel_size(local);
  const double resolution = local.resolution().value_or(1);
  if (!std::isnormal(resolution))
    throw InputError("{} has no place in {}. Check --crs.", image->info().name, io::crs_name(crs_));
  return resolution;
}

void SceneGeometry::lay_out(const io::SatelliteCamera& camera) {
  own_grid_ = finest_->grid();
  if (!projected_anew_) return;
  const Placement placement = place(finest_).placement;
  const Window extent = finest_->grid().window();
  footprint_ = {};
  for (const Point pixel : lattice_over(extent, placement.relief ? 65 : 9)) {
    if (pixel.x == 0 || pixel.y == 0 || pixel.x == extent.width || pixel.y == extent.height)
      footprint_.add(placement.ground_of(pixel));
  }
  // A camera's scenes all get one resolution, however far aside it looked.
  const double measured = resolution_of(finest_);
  const double metres =
      camera.resolution
          ? *camera.resolution * std::exp2(std::max(0.0, std::round(std::log2(measured / *camera.resolution) - 0.2)))
          : to_significant_digits(measured, 2);
  own_grid_ = io::grid_over(footprint_, crs_, {metres, metres});
}

Grid SceneGeometry::grid_at(Point metres) const {
  if (!projected_anew_) return own_grid_.with_pixel_size(metres);
  return io::grid_over(footprint_, crs_, {to_significant_digits(metres.x, 3), to_significant_digits(metres.y, 3)});
}

double SceneGeometry::metres_per_unit() const {
  return own_grid_.resolution().value_or(1) / std::sqrt(std::abs(own_grid_.transform.determinant()));
}

void SceneGeometry::correct_by_points(const std::string& path, Report& report, Progress& progress) {
  if (!ground_) return;
  const Placement placement = place(finest_).placement;
  const double metres_per_pixel = resolution_of(finest_);
  std::vector<preprocess::Shift> shifts;
  Box extent = footprint_;
  for (const auto& [pixel, degrees, height] : io::read_control_points(path)) {
    const Point place = ground_->to_degrees().backward(degrees);
    if (!height)
      progress.warn(std::format(
          "Control points of {} without a height are taken to lie on the ground that --dem or --height gives.", path));
    const double rise = height ? ground_->rise_of(degrees, *height) : placement.rise_at(place);
    shifts.push_back({place, placement.place(pixel, rise) - place});
    extent.add(place);
    if (!shifts.back().by.finite() ||
        length(shifts.back().by) * metres_per_unit() > std::max(2000.0, 100 * metres_per_pixel)) {
      throw InputError(
          "Control point {} of {} lies over 2 km from where the RPC puts it. Check that longitude and latitude are "
          "not swapped, and that column and row are of {}.",
          shifts.size(), path, finest_->info().name);
    }
  }
  const preprocess::ShiftField field(shifts, extent, false, 1.5 * metres_per_pixel / metres_per_unit());
  double worst = 0;
  for (const auto& [at, by] : field.shifts())
    worst = std::max(worst, length(by - field(at)) * metres_per_unit() / metres_per_pixel);
  bias_ = field;
  steps_.emplace_back("bias removal by control points");
  report.update({{"bias_m", length(field.mean()) * metres_per_unit()},
                 {"control_points", field.shifts().size()},
                 {"largest_residual_pixels", worst}});
  progress.note(std::format("{} control points move the scene by {:.1f} m, and then lie within {:.2f} pixels.",
                            field.shifts().size(), length(field.mean()) * metres_per_unit(), worst));
  if (const std::size_t dropped = shifts.size() - field.shifts().size(); dropped > 0 || worst > 3) {
    progress.warn(
        std::format("The control points in {} disagree: {} were left out, and the rest lie within {:.1f} pixels.", path,
                    dropped, worst));
  }
}

bool SceneGeometry::correct_by_image(const SourcePtr& reference, Report& report, Progress& progress) {
  constexpr double kFarthestMetres = 300;
  const double metres =
      std::max({2 * resolution_of(finest_), reference->grid().resolution().value_or(0), kFarthestMetres / 150});
  const int radius = std::max(12, static_cast<int>(kFarthestMetres / metres) + 2);
  const auto field = preprocess::register_to({reference, placement_in(crs_, reference->grid())}, place(finest_),
                                             grid_at({metres, metres}), radius);
  if (!field) return false;
  bias_ = *field;
  steps_.emplace_back("bias removal by a reference image");
  const double moved = length(field->mean()) * metres_per_unit();
  const double residual = field->residual() * metres_per_unit();
  report.update({{"bias_m", moved}, {"matches", field->shifts().size()}, {"residual_m", residual}});
  progress.note(std::format("{} matches with {} move the scene by {:.1f} m, with a residual of {:.2f} m.",
                            field->shifts().size(), reference->info().name, moved, residual));
  return true;
}

}  // namespace cropmap::pipeline

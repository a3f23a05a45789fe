#include "pipeline/scene/fusion.h"

#include <oneapi/tbb/parallel_for.h>

#include "core/error.h"
#include "preprocess/band_alignment.h"
#include "preprocess/bands.h"
#include "preprocess/fusion_quality.h"
#include "preprocess/registration.h"
#include "preprocess/warp.h"

namespace cropmap::pipeline {
namespace {

using preprocess::Site;

/// How many panchromatic pixels span a multispectral one.
double ratio_of(const Site& site) { return std::sqrt(std::abs(site.to_other.determinant())); }

std::optional<preprocess::ShiftField> coregister(const std::vector<Site>& sites, const PlacedImage& colours,
                                                 const PlacedImage& pan, Report& report, Progress& progress) {
  auto field = preprocess::coregister(sites, colours.source->grid().window(), pan.source);
  report = {{"applied", field.has_value()}};
  if (!field) {
    progress.warn(std::format("{} and {} share too little texture to be co-registered, so no shift is applied.",
                              colours.source->info().name, pan.source->info().name));
    return field;
  }
  const double ratio = ratio_of(sites.front());
  double largest = 0;
  for (const preprocess::Shift& shift : field->shifts())
    largest = std::max(largest, length((*field)(shift.at)) * ratio);
  // From where the multispectral image shows a thing to where it should.
  const Point mean = field->mean() * ratio;
  report.update({{"shift_pan_pixels", {mean.x, mean.y}},
                 {"largest_shift_pan_pixels", largest},
                 {"residual_pan_pixels", field->residual() * ratio},
                 {"matches", field->shifts().size()}});
  progress.note(std::format(
      "The multispectral image is moved by {:.2f} panchromatic pixels on average and {:.2f} at most, with a "
      "residual of {:.2f} over {} matches.",
      length(mean), largest, field->residual() * ratio, field->shifts().size()));
  return field;
}

/// Each band on `grid`, resampled once, with its shift from the others taken out.
SourcePtr band_by_band(const PlacedImage& colours, const std::vector<Point>& shifts, const Grid& grid) {
  std::vector<SourcePtr> bands;
  for (const Point shift : shifts) {
    const SourcePtr band = preprocess::picked(colours.source, {static_cast<int>(bands.size())});
    bands.push_back(
        preprocess::warped({band, corrected_in_image(colours.placement, [shift](Point) { return shift; })}, grid));
  }
  return preprocess::stacked(bands);
}

/// Empty if the bands line up.
std::vector<Point> find_band_shifts(const std::vector<Site>& sites, const SourceInfo& image, Report& report,
                                    Progress& progress) {
  const std::vector<Point> shifts = preprocess::band_shifts(sites);
  for (int number = 1; const Point shift : shifts) {
    if (length(shift) > 0) {
      report["band_shifts"].push_back({{"band", number}, {"shift_pixels", {shift.x, shift.y}}});
      progress.note(std::format("Band {} of {} lies {:.2f} pixels off the others, and is moved.", number, image.name,
                                length(shift)));
    }
    ++number;
  }
  return report.contains("band_shifts") ? shifts : std::vector<Point>{};
}

void assess(const PlacedImage& colours, const PlacedImage& pan, const SourcePtr& hidden,
            preprocess::GramSchmidt variant, Report& report, Progress& progress) {
  std::optional<preprocess::FusionQuality> quality;
  // Large patches suit the protocol best, but may not fit between clouds.
  for (int size = 256; size >= 64 && !quality; size /= 2) {
    const std::vector<Site> sites = preprocess::sample_sites(colours, pan, hidden, size, 12);
    if (sites.empty()) break;
    quality = preprocess::assess_fusion(sites, pan.source,
                                        std::max(2, static_cast<int>(std::lround(ratio_of(sites.front())))), variant);
  }
  if (!quality) {
    progress.warn("The scene has no clear square of 52 multispectral pixels, so the sharpening cannot be assessed.");
    return;
  }
  report["quality"] = {
      {"ergas", quality->ergas}, {"sam_degrees", quality->sam_degrees}, {"q2n", quality->q2n}, {"hqnr", quality->hqnr}};
}

}  // namespace

SourcePtr Fusion::colours_on(const Grid& grid) const {
  return band_shifts.empty() ? preprocess::warped(colours, grid) : band_by_band(colours, band_shifts, grid);
}

Fusion fit_fusion(const PlacedImage& colours, const PlacedImage& pan, const SourcePtr& hidden,
                  const FusionOptions& options, Report& report, Progress& progress) {
  const std::string& name = colours.source->info().name;
  const std::string& pan_name = pan.source->info().name;
  const std::size_t area = colours.source->grid().window().area();
  const int count = area > (1U << 23U) ? 160 : 64;
  const int size = area > (1U << 18U) ? 64 : 40;
  std::vector<Site> sites = preprocess::sample_sites(colours, pan, hidden, size, count);
  if (!sites.empty() && ratio_of(sites.front()) < 0.99)
    throw InputError("{} has larger pixels than {}, so it cannot sharpen it.", pan_name, name);

  Fusion fusion{colours, {}};
  SourcePtr aligned = colours.source;
  if (options.coregister) fusion.band_shifts = find_band_shifts(sites, aligned->info(), report, progress);
  if (!fusion.band_shifts.empty()) {
    const Grid& own = colours.source->grid();
    aligned = band_by_band({colours.source, affine_placement(own.transform)}, fusion.band_shifts, own);
    sites = preprocess::sample_sites({aligned, colours.placement}, pan, hidden, size, count);
  }
  const auto field = options.coregister && !sites.empty()
                         ? coregister(sites, colours, pan, report["registration"], progress)
                         : std::nullopt;
  if (field) fusion.colours.placement = corrected_in_image(colours.placement, *field);
  fusion.coregistered = field.has_value();

  std::vector<preprocess::PairSample> samples(sites.size());
  tbb::parallel_for(std::size_t{0}, sites.size(), [&](std::size_t i) {
    const Window window = sites[i].patch.window;
    const Affine to_pan = sites[i].to_other_after(field ? (*field)(centre_of(window)) : Point{});
    samples[i] = {sites[i].patch, preprocess::seen_through(pan.source, to_pan, window, preprocess::Kernel::sensor)};
  });
  const preprocess::GramSchmidt variant = options.variant.value_or(preprocess::GramSchmidt::adaptive);
  const std::optional<preprocess::Sharpening> fit = preprocess::fit_sharpening(samples, variant);
  if (!fit) {
    throw InputError("{} and {} have no valid ground in common: they are of different scenes{}.", name, pan_name,
                     hidden ? ", or all of it is hidden. To keep clouds, add --clouds keep" : "");
  }
  if (const double explained = fit->r_squared.value_or(1); explained < preprocess::kLeastRSquared) {
    throw InputError(
        "{} explains only {:.0f}% of the variance of {}, so sharpening would ruin its colours. Check that both are "
        "of the same scene and line up, or add --sharpen none.",
        name, 100 * explained, pan_name);
  }
  fusion.sharpening = *fit;
  report["sharpening"] = {{"variant", variant == preprocess::GramSchmidt::classic ? "classic" : "adaptive"},
                          {"weights", fit->weights},
                          {"offset", fit->offset},
                          {"gains", fit->gains},
                          {"r_squared", or_null(fit->r_squared)}};
  if (options.assess) assess({aligned, fusion.colours.placement}, pan, hidden, variant, report, progress);
  return fusion;
}

}  // namespace cropmap::pipeline

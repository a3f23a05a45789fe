#include "pipeline/conform.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "preprocess/bands.h"

namespace cropmap::pipeline {
namespace {

using inference::Contract;

/// A sentence on how a scene differs from a model's training data, if it does.
using Mismatch = std::optional<std::string>;

bool is_anonymous(const Band& band) { return band.name.empty() && !band.wavelength_nm; }

/// Such as "@2", or empty for the first date.
std::string date_of(const Band& band) { return band.name.substr(std::min(band.name.find('@'), band.name.size())); }

/// The scene's bands that could be `wanted`: those of its name, or else the nearest in wavelength.
std::vector<int> candidates(const Band& wanted, const std::vector<Band>& bands) {
  constexpr double kNamedToleranceNm = 80;
  constexpr double kToleranceNm = 25;
  const auto distance = [&](const Band& band) {
    return band.wavelength_nm && wanted.wavelength_nm ? std::abs(*band.wavelength_nm - *wanted.wavelength_nm) : NAN;
  };
  std::vector<int> named;
  std::vector<int> nearest;
  for (int index = 0; const Band& band : bands) {
    // Names such as "B5" mean different light on different sensors, so a wavelength can overrule one.
    if (!wanted.name.empty() && band.name == wanted.name && !(distance(band) > kNamedToleranceNm))
      named.push_back(index);
    const bool same_date = date_of(band) == date_of(wanted);
    if (same_date && distance(band) <= (nearest.empty() ? kToleranceNm : distance(bands[nearest[0]])))
      nearest = {index};
    ++index;
  }
  return named.size() == 1 || nearest.empty() ? named : nearest;
}

std::vector<int> match_bands(const SourceInfo& scene, const std::vector<Band>& wanted, Progress& progress) {
  std::vector<int> indices(wanted.size());
  std::iota(indices.begin(), indices.end(), 0);
  if (std::ranges::all_of(wanted, is_anonymous)) {
    if (scene.bands.size() != wanted.size()) {
      throw InputError(
          "The model takes {} unnamed bands, and {} has {}. Train with --bands, or give an ONNX model --model-bands, "
          "so that bands can be picked by name.",
          wanted.size(), scene.name, scene.bands.size());
    }
    progress.warn(std::format(
        "The model's bands have no names, so {} must have them in the order of the training image.", scene.name));
    return indices;
  }
  if (scene.bands == wanted) return indices;
  for (auto index = indices.begin(); const Band& band : wanted) {
    const std::vector<int> found = candidates(band, scene.bands);
    if (found.size() != 1 || std::find(indices.begin(), index, found[0]) != index) {
      throw InputError(
          "The model needs the bands {}, and {} has {}: {} is {}. If the file has them, name its bands in order with "
          "--bands{}.",
          describe(wanted), scene.name, describe(scene.bands), describe({band}),
          found.size() > 1 ? "ambiguous" : "missing", !date_of(band).empty() ? "; further dates come by --stack" : "");
    }
    *index++ = found[0];
  }
  return indices;
}

Mismatch origin_mismatch(const SourceInfo& scene, const Contract& contract) {
  if (contract.simulated && !scene.simulated)
    return "The model was trained on simulated scenes, and this one is not simulated.";
  if (scene.kind == ValueKind::unknown || contract.kind == ValueKind::unknown || scene.kind == contract.kind) return {};
  return std::format("Its kind of values is {}, and the model's is {}.", to_string(scene.kind),
                     to_string(contract.kind));
}

Mismatch season_mismatch(const SourceInfo& scene, const Contract& contract) {
  constexpr int kLongestGapDays = 60;
  for (std::size_t band = 0; band < scene.bands.size(); ++band) {
    const bool later_date = !date_of(contract.bands[band]).empty();
    const std::optional<int> own = later_date ? scene.bands[band].day_of_year : scene.day_of_year;
    const std::optional<int> known = later_date ? contract.bands[band].day_of_year : contract.day_of_year;
    if (!own || !known) continue;
    if (const int apart = std::abs(*own - *known); std::min(apart, 365 - apart) <= kLongestGapDays) continue;
    return std::format("{} was taken on day {} of the year, and the model knows the season around day {}.",
                       later_date ? "Its band " + scene.bands[band].name : "It", *own, *known);
  }
  return {};
}

Mismatch resolution_mismatch(const Grid& grid, const Contract& contract) {
  if (!grid.pixel_size || !contract.pixel_size) return {};
  const double own = grid.resolution().value_or(0);
  const double wanted = std::sqrt(contract.pixel_size->x * contract.pixel_size->y);
  // Averaging fine pixels gives what a coarser sensor would see. Enlarging coarse ones adds no detail.
  if (own <= 2.5 * wanted && own >= wanted / 8) return {};
  return std::format("Its resolution is {:.3g} m, and the model's is {:.3g} m.{}", own, wanted,
                     own > wanted ? " If it has a panchromatic image, add --pan." : "");
}

/// All that is known of a model from elsewhere is that its normalised input had a size of about one.
Mismatch normalisation_mismatch(const std::vector<BandStatistics>& own, const std::vector<BandStatistics>& model) {
  constexpr double kLargestSize = 10;
  constexpr double kSmallestSpread = 0.002;
  // It normalises the values itself.
  if (std::ranges::all_of(model, [](const BandStatistics& band) { return band.mean == 0 && band.deviation == 1; }))
    return {};
  double size = 0;
  double spread = 0;
  for (std::size_t i = 0; i < own.size(); ++i) {
    size += std::hypot(own[i].mean - model[i].mean, own[i].deviation) / model[i].deviation /
            static_cast<double>(own.size());
    spread = std::max(spread, own[i].deviation / model[i].deviation);
  }
  if (size <= kLargestSize && spread >= kSmallestSpread) return {};
  return std::format(
      "Its first band has the values {:.5g} to {:.5g}, and the model's mean and std for that are {:.5g} and {:.5g}. If "
      "only the units differ, give --scale.",
      own[0].low, own[0].high, model[0].mean, model[0].deviation);
}

double magnitude(const std::vector<BandStatistics>& bands) {
  double sum = 0;
  for (const BandStatistics& band : bands) sum += std::abs(band.mean) + (band.deviation / 2);
  return sum;
}

Mismatch range_mismatch(const Source& scene, const Contract& contract) {
  // A photo may be as dark as it likes.
  if (contract.statistics.empty() || (contract.photo_size > 0 && scene.info().kind == ValueKind::colour8)) return {};
  constexpr double kLargestFactor = 3;
  constexpr double kLargestShiftDeviations = 5;
  const std::vector<BandStatistics> own = preprocess::sample_statistics(scene, 1U << 17U);
  if (contract.foreign) return normalisation_mismatch(own, contract.statistics);
  const double factor = magnitude(own) / magnitude(contract.statistics);
  double shift = 0;
  for (std::size_t i = 0; i < own.size(); ++i) {
    shift += std::abs(own[i].mean - contract.statistics[i].mean) / contract.statistics[i].deviation /
             static_cast<double>(own.size());
  }
  if (factor <= kLargestFactor && factor >= 1 / kLargestFactor && shift <= kLargestShiftDeviations) return {};

  const auto range = [](const std::vector<BandStatistics>& bands) {
    return std::format("{:.5g} to {:.5g}", std::ranges::min(bands, {}, &BandStatistics::low).low,
                       std::ranges::max(bands, {}, &BandStatistics::high).high);
  };
  std::string text =
      std::format("Its value range is {}, and the model's is {}.", range(own), range(contract.statistics));
  if (factor > 2e4 && factor < 5e4)
    return text + std::format(" If {:g} stands for 100%, give --scale 1/32768.", 32768 * scene.info().scale);
  const double decades = std::round(std::log10(factor));
  if (decades != 0 && std::abs(std::log10(factor) - decades) < 0.3) {
    text += std::format(" If only the units differ, give --scale {:g}.", scene.info().scale * std::pow(10, -decades));
  }
  return text;
}

}  // namespace

void require_same_units(const std::string& name, const std::vector<BandStatistics>& own, const std::string& other_name,
                        const std::vector<BandStatistics>& other) {
  // Water and snow differ by less, and bytes, counts and reflectance by more.
  constexpr double kLargestFactor = 25;
  const double factor = magnitude(own) / magnitude(other);
  if (factor <= kLargestFactor && factor >= 1 / kLargestFactor) return;
  throw InputError(
      "The values of {} are about {:.2g} times those of {}. Bring all scenes to the same units, with cropmap prepare "
      "--scale.",
      name, factor, other_name);
}

Contract contract_for(const Source& scene, std::size_t sampled_pixels) {
  const SourceInfo& info = scene.info();
  Contract contract;
  contract.bands = info.bands;
  contract.statistics = preprocess::sample_statistics(scene, sampled_pixels);
  contract.kind = info.kind;
  contract.steps = info.steps;
  contract.pixel_size = info.grid.pixel_size;
  contract.day_of_year = info.day_of_year;
  contract.simulated = info.simulated;
  return contract;
}

SceneOptions as_the_model_wants(SceneOptions options, const Contract& contract) {
  options.model_pixel_size = contract.pixel_size;
  if (!options.radiometry.reflectance && contract.kind != ValueKind::unknown && contract.kind != ValueKind::colour8) {
    options.radiometry.reflectance = contract.kind;
  }
  if (!options.fusion.variant && std::ranges::count(contract.steps, "classic Gram-Schmidt sharpening") > 0) {
    options.fusion.variant = preprocess::GramSchmidt::classic;
  }
  for (const Band& band : contract.bands) {
    if (is_index(band) && date_of(band).empty()) options.indices.push_back(band.name);
  }
  return options;
}

SourcePtr conform(const Scene& scene, const Contract& contract, bool allow_mismatch, Progress& progress) {
  const SourcePtr image =
      preprocess::picked(scene.rounded_image(), match_bands(scene.image->info(), contract.bands, progress));
  const SourceInfo& info = image->info();
  if (contract.foreign && !contract.pixel_size) {
    progress.warn("The model's resolution is unknown, so the scene keeps its own. --model-resolution gives it.");
  }
  const Mismatch resolution = resolution_mismatch(scene.own_grid, contract);
  std::string mismatches;
  // At a far coarser resolution, sampling the values would read the whole scene only to refuse it.
  for (const Mismatch& mismatch : {origin_mismatch(info, contract), season_mismatch(info, contract), resolution,
                                   resolution && !allow_mismatch ? Mismatch() : range_mismatch(*image, contract)}) {
    if (mismatch) mismatches += " " + *mismatch;
  }
  if (!mismatches.empty()) {
    const std::string message = std::format("{} does not fit the model.{}", info.name, mismatches);
    if (!allow_mismatch) throw InputError("{} To go on regardless, add --allow-mismatch.", message);
    progress.warn(message);
  }
  return image;
}

SourcePtr network_input(const Scene& scene, const Contract& contract, bool allow_mismatch, Progress& progress) {
  return preprocess::normalised(conform(scene, contract, allow_mismatch, progress), contract.statistics);
}

}  // namespace cropmap::pipeline

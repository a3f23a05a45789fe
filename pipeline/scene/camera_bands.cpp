#include "pipeline/scene/camera_bands.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "io/uav_camera.h"
#include "preprocess/bands.h"

namespace cropmap::pipeline {
namespace {

/// Stitching programs sort bands by wavelength, but a stack in MicaSense's own order has near-infrared before red edge.
void check_red_edge(const Source& image, const std::vector<Band>& bands) {
  const auto edge = std::ranges::find(bands, "rededge", &Band::name);
  const auto nir = std::ranges::find(bands, "nir", &Band::name);
  if (edge == bands.end() || nir == bands.end()) return;
  const std::vector<BandStatistics> statistics = preprocess::sample_statistics(image, 1U << 16U);
  // Raw counts depend on each band's exposure, and tell nothing.
  if (image.info().stored_as_integers && image.info().scale == 1) return;
  if (statistics[edge - bands.begin()].high > 1.15 * statistics[nir - bands.begin()].high) {
    throw InputError(
        "The bands of {} are not in order of wavelength: band {} is too bright for red edge. Name them with --bands.",
        image.info().name, edge - bands.begin() + 1);
  }
}

std::vector<Band> in_order_of_wavelength(const Source& image, std::vector<Band> bands, const std::string& camera,
                                         Progress& progress) {
  // Programs leave these out of the stack unless asked.
  for (const char* optional : {"thermal", "pan"}) {
    if (std::ssize(bands) > image.band_count())
      std::erase_if(bands, [&](const Band& band) { return band.name == optional; });
  }
  if (std::ssize(bands) != image.band_count()) {
    throw InputError("{} has {} unnamed bands, and the camera {} has {}. Name them in the file's order with --bands.",
                     image.info().name, image.band_count(), camera, describe(bands));
  }
  check_red_edge(image, bands);
  progress.note(std::format(
      "The bands of {} have no names, so they are taken in order of wavelength, as Metashape and Pix4Dfields "
      "write them: {}. --bands overrides this.",
      image.info().name, describe(bands)));
  return bands;
}

void complete(Band& band, const std::vector<Band>& known) {
  const auto match = std::ranges::find_if(known, [&](const Band& own) {
    if (!band.wavelength_nm) return own.name == band.name;
    return std::abs(own.wavelength_nm.value_or(0) - *band.wavelength_nm) <= 12;
  });
  if (match == known.end()) return;
  band.name = match->name;
  if (!band.wavelength_nm) band.wavelength_nm = match->wavelength_nm;
}

}  // namespace

std::vector<SourcePtr> with_camera_bands(std::vector<SourcePtr> images, const std::string& camera, Progress& progress) {
  if (camera.empty()) return images;
  const std::vector<Band> known = io::uav_camera(camera);
  for (SourcePtr& image : images) {
    std::vector<Band> bands = image->info().bands;
    if (images.size() == 1 && std::ranges::count(bands, Band{}) == std::ssize(bands)) {
      bands = in_order_of_wavelength(*image, known, camera, progress);
      if (image->info().stored_as_integers && image->info().scale == 1 && image->info().kind == ValueKind::unknown) {
        progress.note(
            "Its numbers are used as stored. If 32768 stands for 100%, as in Metashape, add --scale 1/32768.");
      }
    }
    for (Band& band : bands) {
      complete(band, known);
      if (!band.wavelength_nm && !is_index(band)) {
        throw InputError(
            "{} has the band {}, and the camera {} has only {}. Check --camera, or name the bands with --bands.",
            image->info().name, describe({band}), camera, describe(known));
      }
    }
    image = preprocess::described(image, [&](SourceInfo& info) { info.bands = bands; });
  }
  return images;
}

}  // namespace cropmap::pipeline

#include "training/corruptions.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <format>

#include "training/photometry.h"

namespace cropmap::training {
namespace {

using Bands = std::vector<Band>;
using Statistics = std::vector<BandStatistics>;

/// Uniform from -1 to 1.
float noise_at(int band, int x, int y) {
  constexpr std::size_t kLevels = 65535;
  const std::size_t hash = boost::hash_value(std::array{band, x, y});
  return (2 * static_cast<float>(hash & kLevels) / kLevels) - 1;
}

/// From -1 for the band of the shortest wavelength to 1 for that of the longest; by their order where none is known.
float warmth(const Bands& bands, int band) {
  const auto rank = [&](int index) {
    constexpr std::array<std::string_view, 5> kShortestFirst{"blue", "green", "red", "rededge", "nir"};
    const bool all_measured = std::ranges::all_of(bands, [](const Band& one) { return one.wavelength_nm.has_value(); });
    return std::tuple(all_measured ? bands[index].wavelength_nm : std::nullopt,
                      std::ranges::find(kShortestFirst, bands[index].name) - kShortestFirst.begin(), index);
  };
  float balance = 0;
  float others = 0;
  for (int other = 0; other < std::ssize(bands); ++other) {
    if (other == band || is_index(bands[other])) continue;
    balance += rank(other) < rank(band) ? 1 : -1;
    ++others;
  }
  return others == 0 ? 1 : balance / others;
}

}  // namespace

SourcePtr Corruption::applied_to(SourcePtr image, Statistics statistics) const {
  const SourceInfo info = image->info();
  return make_source(info, [*this, image = std::move(image), statistics = std::move(statistics)](const Window& window) {
    Block block = image->read(window.grown(reach));
    spoil(block, image->info().bands, statistics);
    return block.part(window);
  });
}

std::vector<Corruption> corruptions() {
  std::vector<Corruption> all;
  for (const float share : {0.05F, 0.15F}) {
    all.push_back({"noise", std::format("±{:.0f}% of the range", 100 * share), 0,
                   [=](Block& image, const Bands&, const Statistics& statistics) {
                     add_noise(image, statistics, [=](int band, int x, int y) { return share * noise_at(band, x, y); });
                   }});
  }
  for (const int side : {3, 5}) {
    all.push_back({"blur", std::format("box of {} pixels", side), side / 2,
                   [=](Block& image, const Bands&, const Statistics&) { box_blur(image, side); }});
  }
  for (const float factor : {2.0F, 4.0F}) {
    all.push_back({"sharpening", std::format("detail times {}", factor), blur_reach(1),
                   [=](Block& image, const Bands&, const Statistics&) { sharpen(image, factor); }});
  }
  for (const float share : {0.03F, 0.1F}) {
    all.push_back({"colour", std::format("{:.0f}% warmer", 100 * share), 0,
                   [=](Block& image, const Bands& bands, const Statistics&) {
                     brighten(image, bands, [&](int band) { return 1 + (share * warmth(bands, band)); });
                   }});
  }
  for (const int steps : {12, 4}) {
    all.push_back(
        {"distortion", std::format("{} steps of value", steps), 0,
         [=](Block& image, const Bands&, const Statistics& statistics) { posterise(image, statistics, steps); }});
  }
  return all;
}

}  // namespace cropmap::training

#pragma once

#include <functional>
#include <vector>

#include "core/block.h"
#include "inference/contract.h"

// Changes to a picture's look, for values in any unit and any number of bands. Invalid pixels neither change nor
// bleed into valid ones. Brightness and saturation leave indices alone, since they are no light.
namespace cropmap::training {

/// For each band, from the scale of `contract` to the units of the scene, or back.
void denormalise(Block& image, const inference::Contract& contract);
void normalise(Block& image, const inference::Contract& contract);

/// `factor` is asked for each band of light.
void brighten(Block& image, const std::vector<Band>& bands, const std::function<float(int band)>& factor);
/// Stretches each band about its mean in the block.
void change_contrast(Block& image, float factor);
/// Stretches each pixel's bands about their mean.
void saturate(Block& image, const std::vector<Band>& bands, float factor);

// These two take three bands from 0 to 255.
/// Turns each colour about the axis of the greys.
void turn_hue(Block& image, float radians);
/// CLAHE, on the mean of the bands.
void equalise_locally(Block& image, float clip_limit);

/// How far `blur` and `sharpen` look.
int blur_reach(float sigma);
void blur(Block& image, float sigma);
void box_blur(Block& image, int side);
/// Multiplies the detail that a blur of one pixel would take away.
void sharpen(Block& image, float factor);

/// `noise(band, column, row)` is a share of the band's usual range.
void add_noise(Block& image, const std::vector<BandStatistics>& statistics,
               const std::function<float(int, int, int)>& noise);
/// Rounds to so many steps across each band's usual range.
void posterise(Block& image, const std::vector<BandStatistics>& statistics, int steps);

}  // namespace cropmap::training

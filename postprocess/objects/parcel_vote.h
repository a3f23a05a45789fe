#pragma once

#include <memory>
#include <unordered_map>

#include "core/predictor.h"
#include "core/progress.h"
#include "core/source.h"
#include "tiling/tile_layout.h"

// One class for each of the user's parcels, however many tiles it spans. `parcels` has a number for each one's pixels.
namespace cropmap::postprocess {

/// The mean probabilities over each parcel's observed pixels, by its number.
using ParcelVotes = std::unordered_map<int, std::vector<float>>;

/// Runs `predictor` over the tiles of `image` that hold parcels.
ParcelVotes vote_in_parcels(const Source& image, const Source& parcels, const Predictor& predictor,
                            const tiling::TileLayout& layout, Progress& progress);

/// Answers with the votes within parcels, and asks `elsewhere` only for tiles that have other ground.
std::unique_ptr<Predictor> with_votes(ParcelVotes votes, SourcePtr parcels, std::unique_ptr<Predictor> elsewhere);

}  // namespace cropmap::postprocess

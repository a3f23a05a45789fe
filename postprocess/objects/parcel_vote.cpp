#include "postprocess/objects/parcel_vote.h"

#include <algorithm>
#include <numeric>

#include "tiling/stream.h"

namespace cropmap::postprocess {
namespace {

using Tallies = std::unordered_map<int, std::vector<double>>;

Tallies tally(const Block& probabilities, const Block& parcels) {
  Tallies tallies;
  for (std::size_t pixel = 0; pixel < parcels.valid.size(); ++pixel) {
    if ((parcels.valid[pixel] & probabilities.valid[pixel]) == 0) continue;
    std::vector<double>& sums =
        tallies.try_emplace(static_cast<int>(parcels.values[pixel]), probabilities.bands).first->second;
    for (int index = 0; index < probabilities.bands; ++index) sums[index] += probabilities.plane(index)[pixel];
  }
  return tallies;
}

class VotedParcels final : public Predictor {
 public:
  VotedParcels(ParcelVotes votes, SourcePtr parcels, std::unique_ptr<Predictor> elsewhere)
      : votes_(std::move(votes)), parcels_(std::move(parcels)), elsewhere_(std::move(elsewhere)) {}

  int class_count() const override { return elsewhere_->class_count(); }

  std::vector<Block> predict(std::span<const Block> tiles) const override {
    std::vector<Block> results;
    for (const Block& tile : tiles) {
      Block parcels = parcels_->read(tile.window);
      parcels.restrict_to(tile);
      Block& result =
          results.emplace_back(parcels.valid == tile.valid ? Block(tile.window, class_count())
                                                           : std::move(elsewhere_->predict({&tile, 1}).front()));
      result.valid = tile.valid;
      for (std::size_t pixel = 0; pixel < parcels.valid.size(); ++pixel) {
        if (parcels.valid[pixel] == 0) continue;
        const std::vector<float>& vote = votes_.at(static_cast<int>(parcels.values[pixel]));
        for (int index = 0; index < result.bands; ++index) result.plane(index)[pixel] = vote[index];
      }
    }
    return results;
  }

 private:
  ParcelVotes votes_;
  SourcePtr parcels_;
  std::unique_ptr<Predictor> elsewhere_;
};

}  // namespace

ParcelVotes vote_in_parcels(const Source& image, const Source& parcels, const Predictor& predictor,
                            const tiling::TileLayout& layout, Progress& progress) {
  Tallies totals;
  double finished = 0;
  tiling::stream(
      layout.count(),
      [&](std::size_t index) {
        const tiling::Tile tile = layout[index];
        const Block numbers = parcels.read(tile.finished);
        const Block input = numbers.any_valid() ? image.read(tile.input) : Block();
        return input.any_valid() ? tally(predictor.predict({&input, 1}).front().part(tile.finished), numbers)
                                 : Tallies();
      },
      [&](const Tallies& tallies) {
        for (const auto& [parcel, sums] : tallies) {
          std::vector<double>& total = totals.try_emplace(parcel, sums.size()).first->second;
          std::ranges::transform(total, sums, total.begin(), std::plus{});
        }
        progress.advance("Voting in parcels", ++finished / static_cast<double>(layout.count()));
      });
  ParcelVotes votes;
  for (const auto& [parcel, sums] : totals) {
    const double pixels = std::reduce(sums.begin(), sums.end());
    for (const double sum : sums) votes[parcel].push_back(static_cast<float>(sum / pixels));
  }
  return votes;
}

std::unique_ptr<Predictor> with_votes(ParcelVotes votes, SourcePtr parcels, std::unique_ptr<Predictor> elsewhere) {
  return std::make_unique<VotedParcels>(std::move(votes), std::move(parcels), std::move(elsewhere));
}

}  // namespace cropmap::postprocess

#include "tiling/symmetries.h"

#include <algorithm>

#include "core/symmetry.h"

namespace cropmap::tiling {
namespace {

class Averaged final : public Predictor {
 public:
  Averaged(std::unique_ptr<Predictor> upright, std::unique_ptr<Predictor> sideways)
      : upright_(std::move(upright)), sideways_(std::move(sideways)) {}

  int class_count() const override { return upright_->class_count(); }
  int batch_size() const override { return upright_->batch_size(); }

  std::vector<Block> predict(std::span<const Block> tiles) const override {
    std::vector<Block> sums = upright_->predict(tiles);
    for (unsigned number = 1; number < Symmetry::kCount; ++number) {
      const Symmetry symmetry{number};
      std::vector<Block> turned;
      for (const Block& tile : tiles) turned.push_back(symmetry.applied_to(tile));
      const Predictor& predictor = symmetry.transposes() && sideways_ ? *sideways_ : *upright_;
      for (auto sum = sums.begin(); const Block& prediction : predictor.predict(turned)) {
        std::ranges::transform(sum->values, symmetry.inverse().applied_to(prediction).values, sum->values.begin(),
                               std::plus{});
        ++sum;
      }
    }
    for (Block& sum : sums) {
      for (float& value : sum.values) value /= Symmetry::kCount;
    }
    return sums;
  }

 private:
  std::unique_ptr<Predictor> upright_;
  /// Null for square tiles.
  std::unique_ptr<Predictor> sideways_;
};

}  // namespace

std::unique_ptr<Predictor> over_symmetries(const std::function<std::unique_ptr<Predictor>(const Window&)>& make,
                                           const Window& tile) {
  return std::make_unique<Averaged>(make(tile),
                                    tile.width == tile.height ? nullptr : make({0, 0, tile.height, tile.width}));
}

}  // namespace cropmap::tiling

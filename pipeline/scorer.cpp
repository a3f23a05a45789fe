#include "pipeline/scorer.h"

#include "core/error.h"
#include "pipeline/scores.h"
#include "training/trained_ground.h"

namespace cropmap::pipeline {

Scorer::Scorer(Legend legend, const Legend& outputs)
    : legend_(std::move(legend)),
      matrix_(static_cast<int>(legend_.size())),
      unseen_(matrix_),
      ranking_(matrix_.classes()) {
  for (int index = 0; const MapClass& entry : legend_) index_of_.at(entry.value) = index++;
  for (const MapClass& entry : outputs) outputs_.push_back(index_of_.at(entry.value));
}

void Scorer::start(const SourceInfo& scene, const std::vector<inference::TrainedGround>& trained_on) {
  erase_trained_ = training::trained_ground_eraser(trained_on, scene);
  scene_name_ = scene.name;
  simulated_ = simulated_ || scene.simulated;
}

Block Scorer::unseen_in(const Window& window) const {
  Block block(window, 0);
  std::ranges::fill(block.valid, 1);
  if (erase_trained_) erase_trained_(block);
  return block;
}

void Scorer::add_point(const ClassBlock& map, Corner pixel, int value) {
  add(map, pixel, index_of_.at(value), unseen_in({pixel.x, pixel.y, 1, 1}).any_valid());
}

void Scorer::add_labels(const ClassBlock& map, const Block& labels) {
  if (!labels.any_valid()) return;
  const Block unseen = unseen_in(map.window);
  for (int y = map.window.y; y < map.window.bottom(); ++y) {
    for (int x = map.window.x; x < map.window.right(); ++x) {
      const std::size_t i = map.window.offset(x, y);
      if (labels.valid[i] != 0) add(map, {x, y}, static_cast<int>(labels.values[i]), unseen.valid[i] != 0);
    }
  }
}

void Scorer::add(const ClassBlock& map, Corner pixel, int truth, bool is_unseen) {
  const std::size_t i = map.window.offset(pixel.x, pixel.y);
  if (map.classes[i] == kNoClass || (!map.confidence.empty() && map.confidence[i] == kNoClass)) return;
  const int mapped = index_of_.at(map.classes[i]);
  matrix_.add(truth, mapped);
  if (is_unseen) unseen_.add(truth, mapped);
  const Block& probabilities = map.probabilities;
  if (probabilities.bands == 0 && !map.confidence.empty())
    ranking_.add_winner(truth, mapped, map.confidence[i] / 100.0);
  for (int band = 0; band < probabilities.bands; ++band) {
    ranking_.add(outputs_[band], probabilities.plane(band)[probabilities.window.offset(pixel.x, pixel.y)],
                 outputs_[band] == truth);
  }
}

Report Scorer::report(const std::string& labels) const {
  if (matrix_.total() == 0)
    throw InputError("The labels in {} miss the image: none covers a valid pixel of {}.", labels, scene_name_);
  Report scores = report_scores(matrix_, legend_, &ranking_);
  scores["simulated"] = simulated_;
  const std::int64_t trained = matrix_.total() - unseen_.total();
  scores["trained_on_share"] = static_cast<double>(trained) / static_cast<double>(matrix_.total());
  if (trained > 0 && unseen_.total() > 0) scores["not_trained_on"] = report_scores(unseen_, legend_);
  return scores;
}

}  // namespace cropmap::pipeline

#pragma once

#include "inference/contract.h"
#include "pipeline/learning/data_set.h"
#include "pipeline/reference.h"
#include "pipeline/scene/scene.h"
#include "training/ground_store.h"
#include "training/labelled_ground.h"

namespace cropmap::pipeline {

struct GatherOptions {
  /// For every scene. Neither its path counts nor that of `reference`.
  SceneOptions scene;
  ReferenceOptions reference;
  /// The bands to learn from; empty for all.
  std::vector<std::string> used_bands{};
  bool corrects_shifts = true;
  bool allow_mismatch = false;
};

/// The contract for a scene's `used_bands`, and those bands.
std::pair<inference::Contract, SourcePtr> first_contract(const Scene& scene, const std::vector<std::string>& used_bands,
                                                         std::size_t sampled_pixels);

/// Opens scenes one at a time, makes each fit the first, and keeps only its labelled ground. The values are not
/// normalised.
class Gatherer {
 public:
  /// `margin` pixels around the labels are kept too, in `folder` unless the options name another.
  Gatherer(GatherOptions options, int margin, const std::filesystem::path& folder, Progress& progress);

  /// Settles the contract. An empty `legend` is made from the labels. Throws an InputError if they cannot teach.
  training::LabelledGround gather(const std::vector<Example>& examples, const Legend& legend);
  /// Further ground under that contract.
  training::LabelledGround gather_more(const std::vector<Example>& examples, const SceneOptions& options);

  const inference::Contract& contract() const { return contract_; }
  /// Whether nearly all of the ground has a class, so that the labels' areas are the true ones.
  bool labels_are_complete() const { return unlabelled_ <= kLargestSilentShare; }
  const std::vector<std::filesystem::path>& files() const { return files_; }
  /// How the first scene's values were rounded, if they were computed, and what its preparation found.
  const std::optional<Encoding>& encoding() const { return encoding_; }
  const Report& details() const { return details_; }
  /// Each scene whose labels were moved.
  const Report& shifts() const { return shifts_; }

 private:
  static constexpr double kLargestSilentShare = 0.1;

  struct Kept {
    training::GroundStore::Scene ground;
    io::Labels labels;
    std::vector<BandStatistics> statistics;
    double unlabelled = 0;
    bool from_points = false;
  };

  std::vector<Kept> keep_all(const std::vector<Example>& examples, const SceneOptions& options);
  Kept keep(const Example& example, SceneOptions options, std::size_t among, Progress& progress);
  SourcePtr open_image(SceneOptions options, std::size_t sampled_pixels, Progress& progress);
  void correct_shift(Kept& kept);
  void check_coverage(double unlabelled, const std::string& where) const;
  training::LabelledGround survey(const std::vector<Kept>& scenes);

  GatherOptions options_;
  int margin_;
  training::GroundStore store_;
  Progress& progress_;
  inference::Contract contract_;
  Legend given_legend_;
  bool settled_ = false;
  double unlabelled_ = 0;
  std::vector<std::filesystem::path> files_;
  std::optional<Encoding> encoding_;
  Report details_;
  Report shifts_ = Report::array();
};

/// The names of the classes that `ground` has, or else of those that it lacks.
std::vector<std::string> class_names(const training::LabelledGround& ground, const Legend& legend, bool present);

}  // namespace cropmap::pipeline

#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/band.h"
#include "core/grid.h"
#include "core/legend.h"

namespace cropmap::inference {

/// What a model gives its answers for: each pixel of a tile, the centre of a patch, an image object, or a whole
/// photo.
enum class Task : std::uint8_t { segmentation, patches, objects, photos };

/// Whether its network gives one answer for each input.
constexpr bool answers_once(Task task) { return task == Task::patches || task == Task::photos; }

/// Something measured of each image object.
struct ObjectFeature {
  std::string name;
  /// Those of a model add up to one.
  double importance = 0;
};

/// Where a model's training labels lay, in the squares of a lattice.
struct TrainedGround {
  /// Empty for none. Coordinates then say nothing, and only the `scenes` count.
  std::string crs;
  /// From a square's column and row to map coordinates.
  Affine transform;
  /// A row, its first column, and the column after its last; sorted.
  std::vector<std::array<int, 3>> runs;
  /// Digests of the scenes that have no CRS.
  std::vector<std::string> scenes;
};

/// What a model was trained on and what it yields. Mapping makes a scene fit this, or refuses the scene.
struct Contract {
  static constexpr int kFormatVersion = 1;
  static constexpr int kDefaultTile = 256;
  static constexpr int kLargestPhotoSize = 4096;
  /// Where it stands in a model file.
  static constexpr const char* kMetadataKey = "cropmap";

  std::string network;
  int revision = 0;
  /// Only for a network that has a choice of them.
  std::string backbone;
  /// The network's modules that are switched off.
  std::vector<std::string> without;
  Task task = Task::segmentation;
  /// Only for patches.
  int patch_size = 0;
  /// Only for a model that was trained on photos. A classifier takes them as squares of this side, and for masks
  /// they are shrunk until no side is longer.
  int photo_size = 0;
  int tile_size = kDefaultTile;
  /// For patches and objects: how unlike two parts of an object may be, from the finest objects to the coarsest.
  std::vector<double> object_scales;
  /// Only for objects.
  std::vector<ObjectFeature> features;
  std::vector<Band> bands;
  /// Of the training data, a band each. Inputs are normalised by them, and invalid pixels filled with the mean.
  std::vector<BandStatistics> statistics;
  ValueKind kind = ValueKind::unknown;
  /// The preprocessing of the training data, in words.
  std::vector<std::string> steps;
  std::optional<Point> pixel_size;
  Legend legend;
  std::optional<int> day_of_year;
  /// One for each training that it has had.
  std::vector<TrainedGround> trained_on;
  /// Digests of the photos that trained or chose it, sorted.
  std::vector<std::string> trained_photos;
  double validation_mean_iou = 0;
  double validation_accuracy = 0;
  bool simulated = false;
  /// There were no labels, so those two say how well it agrees with its teacher.
  bool validated_on_teacher = false;
  /// Trained elsewhere. It has no scores, and its statistics are only the numbers that it normalises by.
  bool foreign = false;

  /// The only size that its network takes, or 0 if there is a choice.
  int input_side() const { return task == Task::photos ? photo_size : patch_size; }
};

nlohmann::ordered_json to_json(const Contract& contract);
/// Throws an InputError that names `origin` unless `text` is a sound contract of a known version.
Contract parse_contract(const std::string& text, const std::string& origin);

}  // namespace cropmap::inference

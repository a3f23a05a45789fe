#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace cropmap::inference {

enum class Precision : std::uint8_t { fp32, fp16, int8 };

std::string to_string(Precision precision);

/// What a lower precision changed on the validation ground, against float32.
struct PrecisionCost {
  static constexpr double kMostMeanIouLost = 0.003;
  static constexpr double kMostAreaMoved = 0.01;

  double mean_iou_lost = 0;
  /// The largest change in a class's mapped area, as a share of that area.
  double area_moved = 0;

  bool acceptable() const { return mean_iou_lost <= kMostMeanIouLost && area_moved <= kMostAreaMoved; }
};

/// The values that a convolution met in the training data, for each of its input channels.
struct InputRange {
  std::vector<float> highest;
  std::vector<float> mean;
};

/// What `train` has measured of lower precisions. It holds only for the weights that it was measured on.
struct PrecisionRecord {
  std::map<Precision, PrecisionCost> costs;
  /// Of the convolutions that may run in int8, by name.
  std::map<std::string, InputRange> ranges;
};

/// Each measured precision's cost, by its name.
nlohmann::ordered_json costs_to_json(const PrecisionRecord& record);
std::string to_text(const PrecisionRecord& record);
/// Throws an InputError that names `origin` if `text` is not what `to_text` writes.
PrecisionRecord parse_precision_record(const std::string& text, const std::string& origin);

/// The fastest precision that the record vouches for, unless one is `requested`. Throws an InputError if that one
/// cannot run.
Precision choose_precision(const PrecisionRecord& record, std::optional<Precision> requested, bool on_gpu);

}  // namespace cropmap::inference

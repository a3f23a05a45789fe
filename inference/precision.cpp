#include "inference/precision.h"

#include <nlohmann/json.hpp>

#include "core/error.h"

namespace cropmap::inference {

using Json = nlohmann::ordered_json;

std::string to_string(Precision precision) {
  if (precision == Precision::fp32) return "fp32";
  return precision == Precision::fp16 ? "fp16" : "int8";
}

Json costs_to_json(const PrecisionRecord& record) {
  Json json = Json::object();
  for (const auto& [precision, cost] : record.costs) {
    json[to_string(precision)] = {
        {"mean_iou_lost", cost.mean_iou_lost}, {"area_moved", cost.area_moved}, {"default", cost.acceptable()}};
  }
  return json;
}

std::string to_text(const PrecisionRecord& record) {
  Json ranges = Json::object();
  for (const auto& [name, range] : record.ranges) ranges[name] = {{"highest", range.highest}, {"mean", range.mean}};
  return Json{{"costs", costs_to_json(record)}, {"int8_ranges", ranges}}.dump();
}

PrecisionRecord parse_precision_record(const std::string& text, const std::string& origin) {
  try {
    const Json json = Json::parse(text);
    PrecisionRecord record;
    for (const Precision precision : {Precision::fp16, Precision::int8}) {
      if (const auto cost = json.at("costs").find(to_string(precision)); cost != json.at("costs").end()) {
        record.costs[precision] = {cost->at("mean_iou_lost"), cost->at("area_moved")};
      }
    }
    for (const auto& [name, range] : json.at("int8_ranges").items())
      record.ranges[name] = {range.at("highest"), range.at("mean")};
    return record;
  } catch (const Json::exception& failure) {
    throw InputError("{} is damaged: its record of precisions cannot be read: {}", origin, failure.what());
  }
}

Precision choose_precision(const PrecisionRecord& record, std::optional<Precision> requested, bool on_gpu) {
  const Precision lower = on_gpu ? Precision::fp16 : Precision::int8;
  if (!requested) return record.costs.contains(lower) && record.costs.at(lower).acceptable() ? lower : Precision::fp32;
  if (requested != Precision::fp32 && requested != lower) {
    throw InputError("--precision {} does not run on a {}. Use auto, fp32 or {}.", to_string(*requested),
                     on_gpu ? "GPU" : "CPU", to_string(lower));
  }
  if (requested == Precision::int8 && record.ranges.empty()) {
    throw InputError("--precision int8 needs a model that cropmap train has calibrated, and this one is not.");
  }
  return *requested;
}

}  // namespace cropmap::inference

#include "inference/contract.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "inference/networks/registry.h"

namespace cropmap::inference {
namespace {

using Json = nlohmann::ordered_json;

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <typename T>
std::optional<T> unless_null(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

constexpr std::array kTaskNames{"segmentation", "patch_classification", "object_classification",
                                "photo_classification"};

/// Files from before these keys existed have none of them.
void read_task(const Json& json, Contract& contract, const auto& require) {
  constexpr std::size_t kMostScales = 8;
  const auto* task = std::ranges::find(kTaskNames, json.at("task").get<std::string>());
  require(task != kTaskNames.end(), "task");
  contract.task = static_cast<Task>(task - kTaskNames.begin());
  json.at("network").value("without", Json::array()).get_to(contract.without);
  contract.backbone = json.at("network").value("backbone", "");
  contract.photo_size = json.value("photo_size", 0);
  require(contract.photo_size >= 0 && contract.photo_size <= Contract::kLargestPhotoSize &&
              (contract.task != Task::photos || is_classifier_size(contract.photo_size)),
          "photo size");
  json.value("trained_photos", Json::array()).get_to(contract.trained_photos);
  require(std::ranges::is_sorted(contract.trained_photos), "list of training photos");
  if (contract.task == Task::segmentation || contract.task == Task::photos) return;
  json.at("object_scales").get_to(contract.object_scales);
  const std::vector<double>& scales = contract.object_scales;
  require(!scales.empty() && scales.size() <= kMostScales && std::ranges::is_sorted(scales) && scales.front() > 1e-9 &&
              scales.back() < 1e9,
          "list of object scales");
  if (contract.task == Task::patches) {
    contract.patch_size = json.at("patch");
    require(is_patch_size(contract.patch_size), "patch");
    return;
  }
  for (const Json& feature : json.at("features"))
    contract.features.push_back({feature.at("name"), feature.at("importance")});
}

Json task_to_json(const Contract& contract) {
  Json json{{"network", {{"name", contract.network}, {"revision", contract.revision}}},
            {"task", kTaskNames.at(static_cast<std::size_t>(contract.task))}};
  if (!contract.without.empty()) json["network"]["without"] = contract.without;
  if (contract.task == Task::patches) json["patch"] = contract.patch_size;
  if (!contract.backbone.empty()) json["network"]["backbone"] = contract.backbone;
  if (contract.photo_size > 0) json["photo_size"] = contract.photo_size;
  if (!contract.object_scales.empty()) json["object_scales"] = contract.object_scales;
  for (const auto& [name, importance] : contract.features)
    json["features"].push_back({{"name", name}, {"importance", importance}});
  return json;
}

Contract from_json(const Json& json, const std::string& origin) {
  const auto require = [&](bool sound, const char* part) {
    if (!sound) throw InputError("{} is damaged: its contract has an impossible {}.", origin, part);
  };
  require(json.at("nodata_fill") == "mean", "nodata fill");

  Contract contract;
  contract.network = json.at("network").at("name");
  contract.revision = json.at("network").at("revision");
  read_task(json, contract, require);
  for (const Json& ground : json.value("trained_on", Json::array())) {
    contract.trained_on.push_back({ground.at("crs"), {ground.at("transform")}, ground.at("runs"), ground.at("scenes")});
    require(contract.trained_on.back().transform.determinant() != 0 &&
                std::ranges::is_sorted(contract.trained_on.back().runs),
            "training ground");
  }
  for (const Json& band : json.at("bands")) {
    contract.bands.push_back({band.at("name"), unless_null<double>(band.at("wavelength_nm"))});
    contract.bands.back().day_of_year = unless_null<int>(band.value("day_of_year", Json()));
    contract.statistics.push_back({band.at("mean"), band.at("deviation"), band.at("low"), band.at("high")});
    require(contract.statistics.back().deviation > 0, "deviation");
  }
  require(!contract.bands.empty(), "list of bands");
  const auto kind = parse_value_kind(json.at("values").get<std::string>());
  require(kind.has_value(), "kind of values");
  contract.kind = kind.value_or(ValueKind::unknown);
  json.at("preparation").get_to(contract.steps);
  if (const Json& size = json.at("pixel_size_m"); !size.is_null()) {
    contract.pixel_size = Point{size.at(0), size.at(1)};
    require(contract.pixel_size->x > 0 && contract.pixel_size->y > 0, "pixel size");
  }
  contract.tile_size = json.at("tile");
  require(contract.tile_size > 0, "tile");
  for (const Json& entry : json.at("legend")) {
    const auto colour = parse_colour(entry.at("color"));
    require(colour.has_value(), "colour");
    contract.legend.push_back({entry.at("value"), entry.at("name"), colour.value_or(Colour{}), entry.at("labels")});
  }
  validate(contract.legend, origin);
  contract.day_of_year = unless_null<int>(json.at("day_of_year"));
  contract.simulated = json.at("simulated");
  contract.validation_mean_iou = json.at("validation").at("mean_iou");
  contract.validation_accuracy = json.at("validation").at("overall_accuracy");
  contract.validated_on_teacher = json.at("validation").value("against", "labels") == "teacher";
  return contract;
}

}  // namespace

Json to_json(const Contract& contract) {
  const auto if_measured = [&](const Json& value) { return contract.foreign ? Json() : value; };
  Json bands = Json::array();
  for (std::size_t i = 0; i < contract.bands.size(); ++i) {
    const BandStatistics& statistics = contract.statistics[i];
    bands.push_back({{"name", contract.bands[i].name},
                     {"wavelength_nm", or_null(contract.bands[i].wavelength_nm)},
                     {"mean", statistics.mean},
                     {"deviation", statistics.deviation},
                     {"low", if_measured(statistics.low)},
                     {"high", if_measured(statistics.high)}});
    if (const auto& day = contract.bands[i].day_of_year) bands.back()["day_of_year"] = *day;
  }
  Json legend = Json::array();
  for (const MapClass& entry : contract.legend) {
    legend.push_back(
        {{"value", entry.value}, {"name", entry.name}, {"color", to_hex(entry.colour)}, {"labels", entry.labels}});
  }
  Json json{{"format", Contract::kFormatVersion}};
  json.update(task_to_json(contract));
  json.update({{"bands", bands},
               {"values", to_string(contract.kind)},
               {"preparation", contract.steps},
               {"nodata_fill", "mean"},
               {"pixel_size_m", contract.pixel_size ? Json{contract.pixel_size->x, contract.pixel_size->y} : Json()},
               {"tile", contract.tile_size},
               {"legend", legend},
               {"day_of_year", or_null(contract.day_of_year)},
               {"simulated", contract.simulated},
               {"validation", if_measured({{"mean_iou", contract.validation_mean_iou},
                                           {"overall_accuracy", contract.validation_accuracy},
                                           {"against", contract.validated_on_teacher ? "teacher" : "labels"}})}});
  for (const auto& [crs, transform, runs, scenes] : contract.trained_on)
    json["trained_on"].push_back({{"crs", crs}, {"transform", transform.terms}, {"runs", runs}, {"scenes", scenes}});
  if (!contract.trained_photos.empty()) json["trained_photos"] = contract.trained_photos;
  return json;
}

Contract parse_contract(const std::string& text, const std::string& origin) {
  try {
    const Json json = Json::parse(text);
    if (const int version = json.at("format"); version != Contract::kFormatVersion) {
      throw InputError("{} has model format {}, and this cropmap reads format {}. Use a newer cropmap.", origin,
                       version, Contract::kFormatVersion);
    }
    return from_json(json, origin);
  } catch (const Json::exception& failure) {
    throw InputError("{} is damaged: its contract cannot be read: {}", origin, failure.what());
  }
}

}  // namespace cropmap::inference

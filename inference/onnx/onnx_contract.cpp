#include "inference/onnx/onnx_contract.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "tiling/tile_layout.h"

namespace cropmap::inference {
namespace {

using Json = nlohmann::ordered_json;

/// Deepness divides every value by this before it standardises them.
constexpr double kDeepnessDivisor = 255;
constexpr double kCentimetres = 100;
constexpr std::int64_t kMostBands = 1024;
constexpr std::int64_t kLargestFixedBatch = 256;

Declaration from_deepness_keys(const OnnxFile& file) {
  const auto key = [&](const char* name, const char* alias = "") {
    const auto found = file.metadata.contains(name) ? file.metadata.find(name) : file.metadata.find(alias);
    return found == file.metadata.end() ? Json() : Json::parse(found->second);
  };
  const auto undivided = [](std::vector<double> numbers) {
    for (double& number : numbers) number *= kDeepnessDivisor;
    return numbers;
  };
  Declaration declared;
  if (file.metadata.contains("model_type") && file.metadata.at("model_type").starts_with('"')) {
    if (lower_case(key("model_type").get<std::string>()) != "segmentor") {
      throw InputError("{} is a {} model, and cropmap maps with a Segmentor.", file.path, key("model_type").dump());
    }
    declared.means = {0};
    declared.deviations = {kDeepnessDivisor};
  }
  if (const Json means = key("standardization_mean"), spreads = key("standardization_std");
      means.is_array() && spreads.is_array()) {
    declared.means = undivided(means);
    declared.deviations = undivided(spreads);
  }
  if (const Json names = key("class_names", "names"); !names.is_null()) {
    const Json& of_first_output = names.is_array() ? names.at(0) : names;
    std::vector<std::string> in_order(of_first_output.size());
    for (std::size_t i = 0; i < in_order.size(); ++i) of_first_output.at(std::to_string(i)).get_to(in_order[i]);
    declared.legend = legend_in_order(in_order);
  }
  if (const Json size = key("resolution"); !size.is_null()) declared.resolution_m = size.get<double>() / kCentimetres;
  if (const Json size = key("tile_size", "tiles_size"); !size.is_null()) declared.tile_size = size.get<int>();
  return declared;
}

void overrule(Declaration& known, const Declaration& later) {
  if (!later.bands.empty()) known.bands = later.bands;
  if (!later.means.empty()) known.means = later.means;
  if (!later.deviations.empty()) known.deviations = later.deviations;
  if (!later.legend.empty()) known.legend = later.legend;
  if (later.resolution_m) known.resolution_m = later.resolution_m;
  if (later.tile_size) known.tile_size = later.tile_size;
  if (later.kind) known.kind = later.kind;
}

void set_bands(const Declaration& declared, const OnnxFile& file, Contract& contract) {
  const std::size_t count = file.input[1] > 0 ? file.input[1] : std::max(declared.bands.size(), contract.bands.size());
  if (count == 0) throw InputError("{} does not say how many bands it takes. Name them with --model-bands.", file.path);
  if (!declared.bands.empty()) contract.bands = declared.bands;
  if (contract.bands.empty()) contract.bands.resize(count);
  if (contract.bands.size() != count) {
    throw InputError("{} takes {} bands, and {} are named.", file.path, count, contract.bands.size());
  }
  if (contract.foreign && (declared.means.empty() || declared.deviations.empty())) {
    throw InputError(
        "{} does not say how its input is normalised. Give --model-mean and --model-std, or mean and std in a side "
        "file: it is fed (value - mean) / std, so 0 and 1 leave the values as they are.",
        file.path);
  }
  contract.statistics.resize(count);
  const auto set = [&](const std::vector<double>& numbers, double BandStatistics::* member, const char* what) {
    if (numbers.size() > 1 && numbers.size() != count) {
      throw InputError("{} takes {} bands, and its {} has {} numbers.", file.path, count, what, numbers.size());
    }
    for (std::size_t i = 0; i < count && !numbers.empty(); ++i)
      contract.statistics[i].*member = numbers[i % numbers.size()];
  };
  set(declared.means, &BandStatistics::mean, "mean");
  set(declared.deviations, &BandStatistics::deviation, "std");
  if (std::ranges::any_of(declared.deviations, [](double deviation) { return deviation <= 0; })) {
    throw InputError("The std of {} must be above 0.", file.path);
  }
}

void set_legend(const Declaration& declared, const OnnxFile& file, Contract& contract) {
  // A single output channel is the score of the second of two classes.
  const std::int64_t channels = file.output[1];
  const auto count = static_cast<std::size_t>(std::max(channels, 2L));
  if (!declared.legend.empty()) contract.legend = declared.legend;
  if (channels == 1 && contract.legend.size() == 1)
    contract.legend = legend_in_order({"background", contract.legend[0].name});
  if (contract.legend.empty()) {
    if (channels == 0)
      throw InputError("{} does not say how many classes it gives. Name them with --model-classes.", file.path);
    std::vector<std::string> names(count);
    for (std::size_t i = 0; i < count; ++i) names[i] = std::format("class {}", i);
    contract.legend = legend_in_order(names);
  }
  if (channels > 0 && contract.legend.size() != count) {
    throw InputError("{} tells {} classes apart, and {} are named.", file.path, count, contract.legend.size());
  }
  validate(contract.legend, file.path);
}

void check_limits(const OnnxFile& file) {
  const auto [batch, bands, height, width] = file.input;
  if (height != width || width > tiling::TileLayout::kLargestTile) {
    throw InputError("{} takes only tiles of {} x {}. Export it for squares of up to {}, or for any size.", file.path,
                     width, height, tiling::TileLayout::kLargestTile);
  }
  if (batch > kLargestFixedBatch || bands > kMostBands || file.output[1] > std::int64_t{kNoClass}) {
    throw InputError("{} is past a limit: a fixed batch of {}, {} bands or {} classes.", file.path, kLargestFixedBatch,
                     kMostBands, kNoClass);
  }
}

}  // namespace

Legend legend_in_order(const std::vector<std::string>& names) {
  Legend legend;
  for (int value = 0; const std::string& name : names) {
    legend.push_back({value, name, default_colour(value), {}});
    ++value;
  }
  return legend;
}

std::map<std::string, std::string> onnx_metadata(const Contract& contract, double scale) {
  Json keys{{Contract::kMetadataKey, to_json(contract)},
            {"model_type", "Segmentor"},
            // Its manual spells this key one way, and its code the other.
            {"tile_size", contract.tile_size},
            {"tiles_size", contract.tile_size},
            {"tiles_overlap", std::min(50, divide_up(100 * tiling::TileLayout::kDefaultOverlap, contract.tile_size))},
            {"seg_thresh", 0.0}};
  for (int index = 0; const MapClass& entry : contract.legend)
    keys["class_names"][std::to_string(index++)] = entry.name;
  for (const BandStatistics& band : contract.statistics) {
    keys["standardization_mean"].push_back(band.mean / scale / kDeepnessDivisor);
    keys["standardization_std"].push_back(band.deviation / scale / kDeepnessDivisor);
  }
  if (const auto& size = contract.pixel_size) keys["resolution"] = kCentimetres * std::sqrt(size->x * size->y);
  // Deepness would take a classifier of patches for a Segmentor.
  if (contract.task != Task::segmentation) keys = {{Contract::kMetadataKey, to_json(contract)}};
  std::map<std::string, std::string> metadata;
  for (const auto& [key, value] : keys.items())
    metadata[key] = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  return metadata;
}

Contract contract_of(const OnnxFile& file, const std::vector<Declaration>& declarations) {
  check_limits(file);
  Contract contract;
  Declaration declared;
  if (const auto own = file.metadata.find(Contract::kMetadataKey); own != file.metadata.end()) {
    contract = parse_contract(own->second, file.path);
    if (contract.task == Task::objects)
      throw InputError("{} is damaged: its contract is not that of a network.", file.path);
  } else {
    contract.network = "onnx";
    contract.foreign = true;
    try {
      declared = from_deepness_keys(file);
    } catch (const Json::exception& failure) {
      throw InputError("The Deepness keys in the metadata of {} cannot be read: {}", file.path, failure.what());
    }
  }
  for (const Declaration& later : declarations) overrule(declared, later);
  set_bands(declared, file, contract);
  set_legend(declared, file, contract);
  if (const auto metres = declared.resolution_m) {
    if (*metres <= 0) throw InputError("The resolution of {} must be above 0.", file.path);
    contract.pixel_size = Point{*metres, *metres};
  }
  contract.kind = declared.kind.value_or(contract.kind);
  contract.tile_size = file.input[3] > 0 && contract.task == Task::segmentation
                           ? static_cast<int>(file.input[3])
                           : declared.tile_size.value_or(contract.tile_size);
  return contract;
}

}  // namespace cropmap::inference

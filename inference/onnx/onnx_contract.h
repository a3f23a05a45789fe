#pragma once

#include "inference/contract.h"
#include "inference/onnx/onnx_file.h"

// A contract to and from the metadata of an ONNX file, where it stands both as it is and in the keys of Deepness, the
// QGIS plugin.
namespace cropmap::inference {

/// What is known of a network from elsewhere. An empty member says nothing.
struct Declaration {
  std::vector<Band> bands;
  /// One for each band, or one for all.
  std::vector<double> means;
  std::vector<double> deviations;
  Legend legend;
  std::optional<double> resolution_m;
  std::optional<int> tile_size;
  std::optional<ValueKind> kind;
};

/// The classes 0, 1, 2 and so on.
Legend legend_in_order(const std::vector<std::string>& names);

/// Deepness reads a raster's stored numbers, which times `scale` are the model's values.
std::map<std::string, std::string> onnx_metadata(const Contract& contract, double scale);

/// From the file's metadata, overruled by each of `declarations` in turn. Throws an InputError if they leave the
/// normalisation open, or do not fit the network.
Contract contract_of(const OnnxFile& file, const std::vector<Declaration>& declarations);

}  // namespace cropmap::inference

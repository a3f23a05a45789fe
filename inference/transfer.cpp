#include "inference/transfer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "inference/networks/backbones/backbone.h"

namespace cropmap::inference {
namespace {

double length(const Array& array) {
  return std::sqrt(std::inner_product(array.values.begin(), array.values.end(), array.values.begin(), 0.0));
}

/// For each of `bands`, its index among `known`, or their number if it is not there. Bands without names go by order.
std::vector<std::size_t> namesakes(const std::vector<Band>& bands, const std::vector<Band>& known) {
  std::vector<std::size_t> indices;
  for (const Band& band : bands) {
    const std::size_t own = indices.size();
    const bool by_order = bands.size() == known.size() && (band.name.empty() || known[own].name.empty());
    const auto named = band.name.empty() ? known.end() : std::ranges::find(known, band.name, &Band::name);
    indices.push_back(by_order ? own : named - known.begin());
  }
  return indices;
}

Array for_other_bands(const Array& kernel, const std::vector<Band>& known, const std::vector<Band>& bands) {
  if (kernel.shape.size() != 4 || kernel.shape[1] != std::ssize(known)) return kernel;
  const auto taps = static_cast<std::size_t>(kernel.shape[2] * kernel.shape[3]);
  const std::vector<std::size_t> indices = namesakes(bands, known);
  // The sum over the bands stays about as large, which the norm behind it expects.
  const float scale = static_cast<float>(known.size()) / static_cast<float>(bands.size());
  Array result{{kernel.shape[0], std::ssize(bands), kernel.shape[2], kernel.shape[3]}, {}};
  for (std::size_t output = 0; output < kernel.values.size(); output += known.size() * taps) {
    for (const std::size_t index : indices) {
      const std::size_t first = index < known.size() ? index : 0;
      const std::size_t count = index < known.size() ? 1 : known.size();
      for (std::size_t tap = 0; tap < taps; ++tap) {
        float sum = 0;
        for (std::size_t band = first; band < first + count; ++band) sum += kernel.values[output + (band * taps) + tap];
        result.values.push_back(scale * sum / static_cast<float>(count));
      }
    }
  }
  return result;
}

void copy_known_classes(const Array& from, const Legend& known, const Legend& legend, Array& to) {
  const std::size_t size = to.values.size() / legend.size();
  for (std::size_t index = 0; index < legend.size(); ++index) {
    const auto found = std::ranges::find(known, label_key(legend[index].name),
                                         [](const MapClass& entry) { return label_key(entry.name); });
    if (found != known.end()) std::copy_n(&from.values[(found - known.begin()) * size], size, &to.values[index * size]);
  }
}

}  // namespace

void load_backbone(const Weights& published, const std::string& origin, Model& model) {
  const std::string prefix = kBackbonePrefix;
  const std::string stem = model.graph().stem().name + ".weight";
  // Imagery is so unlike ImageNet's photos that much has to be learnt anew, the norms' running statistics included.
  const bool as_published = model.contract.task == Task::photos;
  for (auto& [name, array] : model.weights) {
    if (!name.starts_with(prefix) || (!as_published && name.find(".running_") != std::string::npos)) continue;
    const std::string published_name = name.substr(prefix.size());
    const auto found = published.find(published_name);
    Array taken = found == published.end() ? Array() : found->second;
    if (name == stem) taken = for_other_bands(taken, {{"red"}, {"green"}, {"blue"}}, model.contract.bands);
    // A linear layer is a 1 x 1 convolution.
    if (taken.shape.size() == 2) taken.shape.resize(array.shape.size(), 1);
    if (taken.shape != array.shape) {
      throw InputError("{} does not hold this network's backbone: {} is missing or has another shape.", origin,
                       published_name);
    }
    const double fresh_length = length(array);
    array = std::move(taken);
    // A norm follows each kernel and cancels its scale, but Adam's steps are of a fixed size. Published kernels are
    // 10 to 20 times as long as fresh ones, and would learn that much more slowly than the rest of the network.
    if (const double own_length = length(array); !as_published && array.shape.size() > 1 && own_length > 0) {
      for (float& value : array.values) value *= static_cast<float>(fresh_length / own_length);
    }
  }
}

void load_earlier(const Model& earlier, Model& model) {
  const Graph graph = model.graph();
  for (auto& [name, array] : model.weights) {
    const auto found = earlier.weights.find(name);
    if (found == earlier.weights.end()) continue;
    if (name.starts_with(graph.head().name + ".")) {
      copy_known_classes(found->second, earlier.contract.legend, model.contract.legend, array);
    } else if (name == graph.stem().name + ".weight") {
      array = for_other_bands(found->second, earlier.contract.bands, model.contract.bands);
    } else if (found->second.shape == array.shape) {
      array = found->second;
    }
  }
}

}  // namespace cropmap::inference

#include "inference/onnx/onnx_module.h"

#include <fstream>
#include <numeric>
#include <set>

#include "core/error.h"
#include "inference/onnx/onnx.pb.h"
#include "inference/onnx/onnx_predictor.h"
#include "inference/onnx/onnx_writer.h"

namespace cropmap::inference {
namespace {

OnnxFile::Sizes sizes_of(const onnx::Port& port, const char* role, const std::filesystem::path& path) {
  const onnx::Port::TensorType& tensor = port.type().tensor();
  OnnxFile::Sizes sizes{};
  if (tensor.element() != onnx::FLOAT32 || (tensor.has_shape() && tensor.shape().dimensions_size() != 4)) {
    throw InputError(
        "The {} of {} is not float32 in batch x channels x height x width. cropmap maps with segmentation networks "
        "that give a score for each class and pixel.",
        role, path);
  }
  std::ranges::transform(tensor.shape().dimensions(), sizes.begin(),
                         [](const onnx::Port::Dimension& dimension) { return std::max(0L, dimension.size()); });
  return sizes;
}

OnnxFile read(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) throw InputError("{} does not exist.", path);
  std::ifstream stream(path, std::ios::binary);
  onnx::Model model;
  if (!model.ParseFromIstream(&stream) || model.graph().outputs().empty() || model.operator_sets().empty()) {
    throw InputError("{} is not an ONNX model, or is truncated or damaged.", path);
  }
  OnnxFile file{path, {}};
  for (const auto& property : model.metadata()) file.metadata[property.key()] = property.value();
  std::set<std::string> constants;
  for (const onnx::Tensor& constant : model.graph().constants()) {
    constants.insert(constant.name());
    file.parameters +=
        std::reduce(constant.sizes().begin(), constant.sizes().end(), 1UL, std::multiplies<std::size_t>{});
  }
  // Older exporters list the weights among the inputs.
  const auto is_fed = [&](const onnx::Port& port) { return !constants.contains(port.name()); };
  if (const auto inputs = std::ranges::count_if(model.graph().inputs(), is_fed); inputs != 1) {
    throw InputError("{} takes {} inputs, and cropmap gives a network one image.", path, inputs);
  }
  file.input = sizes_of(*std::ranges::find_if(model.graph().inputs(), is_fed), "input", path);
  file.output = sizes_of(model.graph().outputs(0), "output", path);
  return file;
}

}  // namespace

extern "C" const OnnxModule cropmap_onnx{read, serialise_as_onnx, make_onnx_predictor};

}  // namespace cropmap::inference

#include "pipeline/learning/starting_weights.h"

#include <regex>

#include "core/error.h"
#include "inference/safetensors.h"
#include "inference/transfer.h"
#include "io/model_hub.h"

namespace cropmap::pipeline {

namespace fs = std::filesystem;

std::string load_pretrained(const std::string& request, inference::Model& model, Progress& progress) {
  const inference::Network& network = model.network();
  const std::string published = model.published_weights();
  if (request == "none" || (request.empty() && published.empty())) return "none";
  if (published.empty()) throw InputError("{} has no backbone, so it takes no --pretrained weights.", network.name);

  const std::string& name = request.empty() ? published : request;
  const bool on_hub = request.empty() || (!fs::exists(name) && !name.ends_with(".safetensors") &&
                                          std::regex_match(name, std::regex(R"(\w[\w.-]*/\w[\w.-]*)")));
  try {
    const fs::path file = on_hub ? io::fetch_hub_weights(name, progress) : fs::path(name);
    inference::Model loaded = model;
    inference::load_backbone(inference::read_safetensors(file).tensors, file, loaded);
    loaded.graph().check(loaded.weights, file);
    model = std::move(loaded);
    return name;
  } catch (const Error& failure) {
    throw_if_stop_requested();
    if (!request.empty()) throw InputError("The pretrained weights {} cannot be had: {}", name, failure.what());
    progress.warn(
        std::format("Training from scratch, since the ImageNet weights {} cannot be had: {}", name, failure.what()));
    return "none";
  }
}

}  // namespace cropmap::pipeline

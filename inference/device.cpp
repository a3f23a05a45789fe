#include "inference/device.h"

#include <dlfcn.h>

#include "core/error.h"
#include "core/text.h"
#include "inference/torch/torch_module.h"

namespace cropmap::inference {
namespace {

/// Empty if the GPU of that index can be used.
std::string why_unusable(int index) {
  // Asking the driver first spares machines without one the loading of LibTorch.
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) return "no NVIDIA GPU was found";
  const std::optional<int> gpus = torch_module().gpu_count();
  if (!gpus) return "this build has no CUDA (./run build --cuda makes one that has)";
  if (*gpus == 0) return "no NVIDIA GPU was found";
  return index < *gpus ? "" : std::format("the last GPU is cuda:{}", *gpus - 1);
}

}  // namespace

std::string Device::describe() const {
  if (cuda_index) return "the GPU " + name();
  return why_no_gpu.empty() ? "the CPU" : "the CPU, since " + why_no_gpu;
}

Device choose_device(const std::string& request) {
  if (request == "cpu") return {};
  std::optional<int> index;
  if (request == "auto" || request == "cuda") index = 0;
  if (request.starts_with("cuda:")) index = parse_number<int>(request.substr(5));
  if (!index || *index < 0) throw InputError("--device takes auto, cpu, cuda or cuda:N, not '{}'.", request);
  const std::string obstacle = why_unusable(*index);
  if (obstacle.empty()) return {index};
  if (request != "auto") throw InputError("--device {} is not available: {}. Use --device cpu.", request, obstacle);
  return {std::nullopt, obstacle};
}

}  // namespace cropmap::inference

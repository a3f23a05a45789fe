#include "inference/device.h"

#include <ATen/detail/CUDAHooksInterface.h>

#include "core/error.h"
#include "core/text.h"

namespace cropmap::inference {

Device choose_device(const std::string& request) {
  if (request == "cpu") return {};
  const auto& cuda = at::detail::getCUDAHooks();
  const int gpus = cuda.hasCUDA() ? cuda.deviceCount() : 0;
  if (request == "auto") return gpus > 0 ? Device{0} : Device{};

  std::optional<int> index;
  if (request == "cuda") index = 0;
  if (request.starts_with("cuda:")) index = parse_number<int>(request.substr(5));
  if (!index || *index < 0) throw InputError("--device takes auto, cpu, cuda or cuda:N, not '{}'.", request);
  if (*index >= gpus) {
    throw InputError("--device {} is not available: {}. Use --device cpu.", request,
                     cuda.isBuilt() ? std::format("{} GPUs were found", gpus) : "this build's LibTorch has no CUDA");
  }
  return {index};
}

}  // namespace cropmap::inference

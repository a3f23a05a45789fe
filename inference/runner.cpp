#include "inference/runner.h"

#include "inference/cpu/cpu_predictor.h"
#include "inference/onnx/onnx_module.h"
#include "inference/torch/torch_module.h"

namespace cropmap::inference {

std::unique_ptr<Predictor> make_predictor(const Model& model, const Device& device, Precision precision,
                                          const Window& tile) {
  if (model.onnx) return onnx_module().make_predictor(model, device, tile);
  if (device.cuda_index) return torch_module().make_predictor(model, device, precision);
  if (precision == Precision::int8) return make_cpu_predictor(model, tile, fastest_int8());
  return make_cpu_predictor(model, tile, precision == Precision::fp16 ? Arithmetic::rounded_to_fp16 : Arithmetic::fp32);
}

}  // namespace cropmap::inference

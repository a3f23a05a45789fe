#include "pipeline/export_job.h"

#include "core/error.h"
#include "inference/onnx/onnx_contract.h"
#include "inference/onnx/onnx_module.h"
#include "io/staging.h"

namespace cropmap::pipeline {
namespace {

double prepared_scale(const inference::Contract& contract) {
  const bool reflectance = contract.kind == ValueKind::toa || contract.kind == ValueKind::surface;
  return reflectance && std::ranges::max(contract.statistics, {}, &BandStatistics::high).high < 2 ? 1e-4 : 1;
}

}  // namespace

Report export_model(const ExportOptions& options) {
  const auto& [path, tile_size, scale, output] = options;
  if (inference::looks_like_onnx(path)) throw InputError("{} is ONNX already. Give a model from cropmap train.", path);
  if (!inference::looks_like_onnx(output.path)) throw InputError("The output {} must end in .onnx.", output.path);
  inference::Model model = inference::load_model(path);
  if (model.contract.task == inference::Task::objects)
    throw InputError("{} is an {} model, and only neural networks are exported.", path, model.contract.network);
  if (model.contract.task == inference::Task::photos && tile_size)
    throw InputError("{} takes whole photos at the size that it learnt at. Leave --tile out.", path);
  model.contract.tile_size = tile_size.value_or(model.contract.tile_size);
  const io::Staging staging(output.path, output.overwrite, {path});
  const double stored_scale = scale.value_or(prepared_scale(model.contract));
  io::write_file(staging.path(),
                 inference::onnx_module().serialise(model, tile_size.has_value(),
                                                    inference::onnx_metadata(model.contract, stored_scale)));
  staging.commit();
  return {{"output", output.path}, {"network", model.contract.network}, {"scale", stored_scale}};
}

}  // namespace cropmap::pipeline

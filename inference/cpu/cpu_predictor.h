#pragma once

#include <functional>
#include <memory>

#include "core/predictor.h"
#include "inference/cpu/extent.h"
#include "inference/model.h"

namespace cropmap::inference {

enum class Arithmetic : std::uint8_t {
  fp32,
  /// Weights and every map rounded as a GPU would store them in half precision. For measuring what that costs.
  rounded_to_fp16,
  /// Every calibrated convolution in bytes.
  int8,
  /// Except those that Winograd's method does faster in floats on a processor without VNNI.
  int8_or_winograd,
};

/// The faster of the two kinds of int8 on this processor.
Arithmetic fastest_int8();

/// Is shown each input of each convolution, by its name and first channel, on the thread that predicts.
using InputWatcher = std::function<void(const op::Convolution&, std::size_t channel, const float*, cpu::Extent)>;

/// Runs tiles of the size of `tile` on oneDNN and cropmap's own kernels, each wholly on the thread that asks for it.
std::unique_ptr<Predictor> make_cpu_predictor(const Model& model, const Window& tile,
                                              Arithmetic arithmetic = Arithmetic::fp32, InputWatcher watcher = nullptr);

}  // namespace cropmap::inference

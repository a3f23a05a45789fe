#pragma once

#include "inference/device.h"
#include "inference/inspector.h"
#include "inference/model.h"

namespace cropmap::inference {

Inspector make_inspector(const Model& model, const Device& device);

}  // namespace cropmap::inference

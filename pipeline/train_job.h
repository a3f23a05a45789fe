#pragma once

#include "pipeline/learning/train_options.h"

namespace cropmap::pipeline {

/// Writes the model and, beside it, NAME.report.html. While it runs there is also the folder NAME.checkpoint.
Report train(const TrainOptions& options, Progress& user);

}  // namespace cropmap::pipeline

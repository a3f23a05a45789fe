#pragma once

#include "core/legend.h"
#include "pipeline/job.h"
#include "postprocess/accuracy.h"

namespace cropmap::pipeline {

/// `ranking` is null where no probabilities are known.
Report report_scores(const postprocess::ConfusionMatrix& matrix, const Legend& legend,
                     const postprocess::AveragePrecision* ranking = nullptr);

}  // namespace cropmap::pipeline

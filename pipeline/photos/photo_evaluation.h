#pragma once

#include "pipeline/evaluate_job.h"
#include "pipeline/learning/data_set.h"

namespace cropmap::pipeline {

/// The photos that neither trained nor chose the model. If there are none it is all of them, with a warning.
/// `facts` gets how many were left out, and the share of the rest that the model knows.
std::vector<Example> unseen_photos(std::vector<Example> examples, const inference::Contract& contract, Report& facts,
                                   Progress& progress);

/// `facts` gets the others, with the reasons. Throws an InputError if there is none.
std::vector<Example> readable_photos(const std::vector<Example>& examples, Report& facts, Progress& progress);

/// Scores a classifier on class folders.
Report evaluate_classifier(inference::Model model, const ModelEvaluation& options, Progress& user);

}  // namespace cropmap::pipeline

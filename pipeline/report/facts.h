#pragma once

#include "inference/contract.h"
#include "pipeline/job.h"
#include "postprocess/class_areas.h"

// What the STAC items and pages of scenes and regions both tell.
namespace cropmap::pipeline {

/// Without where the labels lay, which is long, and nothing to publish with a map.
Report public_contract(const inference::Contract& contract);

Report model_facts(const std::filesystem::path& path, const inference::Contract& contract);

/// The entries "areas" and "totals".
Report area_facts(const Legend& legend, const postprocess::ClassCovers& covers, const postprocess::Cover& unobserved,
                  std::int64_t low_confidence_pixels, const PixelAreas& areas);

/// In UTC, as 2021-04-20T03:10:00Z.
std::string time_now();

/// Takes the passwords and the queries of URLs out of every text.
void remove_secrets(Report& report);

/// As JSON that ends with a line break. An `indent` of -1 gives one line.
std::string as_text(const Report& report, int indent = 2);

}  // namespace cropmap::pipeline

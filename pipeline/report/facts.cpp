#include "pipeline/report/facts.h"

#include "core/error.h"
#include "io/digest.h"
#include "io/locations.h"
#include "pipeline/analysis/class_table.h"
#include "pipeline/analysis/outputs.h"

namespace cropmap::pipeline {

Report public_contract(const inference::Contract& contract) {
  Report json = inference::to_json(contract);
  json.erase("trained_on");
  json.erase("trained_photos");
  return json;
}

Report model_facts(const std::filesystem::path& path, const inference::Contract& contract) {
  return {{"path", path},
          {"sha256", io::sha256_of_file(path)},
          {"network", contract.network},
          {"revision", contract.revision},
          {"trained_on_simulated_scenes", contract.simulated},
          {"validation_mean_iou",
           contract.foreign || contract.validated_on_teacher ? Report() : Report(contract.validation_mean_iou)},
          {"contract", public_contract(contract)}};
}

Report area_facts(const Legend& legend, const postprocess::ClassCovers& covers, const postprocess::Cover& unobserved,
                  std::int64_t low_confidence_pixels, const PixelAreas& areas) {
  Report rows = as_report(class_table(legend, covers, areas));
  for (Report& row : rows) {
    const auto found = covers.find(row["class_value"]);
    row["confidence"] = found == covers.end() ? Report() : Report(found->second.confidence_sum / found->second.pixels);
  }
  Report totals;
  for (const auto& [name, cover] : {std::pair("mapped", total_of(covers)), std::pair("unobserved", unobserved)}) {
    totals[std::format("{}_ha", name)] = areas.known() ? Report(areas.for_people(cover.area)) : Report();
    totals[std::format("{}_pixels", name)] = static_cast<std::int64_t>(cover.pixels);
  }
  totals["low_confidence_pixels"] = low_confidence_pixels;
  return {{"areas", rows}, {"totals", totals}};
}

std::string time_now() {
  return std::format("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the report
void remove_secrets(Report& report) {
  if (report.is_string()) report = io::without_secrets(report);
  if (!report.is_structured()) return;
  for (Report& part : report) remove_secrets(part);
}

std::string as_text(const Report& report, int indent) {
  return report.dump(indent, ' ', false, Report::error_handler_t::replace) + '\n';
}

}  // namespace cropmap::pipeline

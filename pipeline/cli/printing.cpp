#include "pipeline/cli/printing.h"

#include <format>

#include "core/text.h"

namespace cropmap::pipeline::cli {
namespace {

std::string score(const Report& value) { return value.is_null() ? "-" : std::format("{:.3f}", value.get<double>()); }

/// The area under `stem` + "ha" or `stem` + "pixels"; empty if there is none.
std::string amount(const Report& row, const std::string& stem) {
  if (const Report hectares = row.value(stem + "ha", Report()); !hectares.is_null()) return area_text(hectares);
  const Report pixels = row.value(stem == "area_" ? "pixels" : stem + "pixels", Report());
  return pixels.is_null() ? "" : std::format("{:.0f} pixels", pixels.get<double>());
}

}  // namespace

void print_scores(const Report& scores, std::ostream& out) {
  static constexpr std::string_view kRow = "  {:<24}{:>10}{:>8}{:>8}{:>8}{:>8}{:>13}\n";
  out << std::format(kRow, "class", "precision", "recall", "F1", "IoU", "AP", "mapped/true");
  for (const Report& row : scores["classes"]) {
    out << std::format(kRow, row["class_name"].get<std::string>(), score(row["precision"]), score(row["recall"]),
                       score(row["f1"]), score(row["iou"]), score(row["ap"]), score(row["area_ratio"]));
  }
  out << std::format(kRow, "mean", score(scores["mean_precision"]), score(scores["mean_recall"]),
                     score(scores["mean_f1"]), score(scores["mean_iou"]), score(scores["mean_ap"]), "");
  const Report margin = scores.value("overall_accuracy_ci95", Report());
  out << std::format("  Overall accuracy {}{}, kappa {}, mean IoU {}\n", score(scores["overall_accuracy"]),
                     margin.is_null() ? "" : " ± " + score(margin), score(scores["kappa"]), score(scores["mean_iou"]));
  if (!scores.value("design", Report()).is_null())
    out << "  Each point is weighted by the ground that it stands for.\n";
}

void print_confusion(const Report& scores, std::ostream& out) {
  constexpr std::size_t kMostClasses = 16;
  if (scores["classes"].size() > kMostClasses) return;
  const std::size_t width = scores["pixels"].dump().size() + 3;
  out << std::format("\n  {:<28}", "true class, by mapped value");
  for (const Report& entry : scores["classes"]) out << std::format("{:>{}}", entry["class_value"].dump(), width);
  for (auto counts = scores["confusion_matrix"].begin(); const Report& entry : scores["classes"]) {
    out << std::format("\n  {:>3} {:<24}", entry["class_value"].dump(), entry["class_name"].get<std::string>());
    for (const Report& count : *counts++) out << std::format("{:>{}}", count.dump(), width);
  }
  out << '\n';
}

void print_areas(const Report& areas, std::ostream& out) {
  for (const Report& row : areas) {
    out << std::format("  {:<28}{:>18}{:>7.1f}%", row["class_name"].get<std::string>(), amount(row, "area_"),
                       100 * row["share"].get<double>());
    if (const std::string corrected = amount(row, "estimated_"); !corrected.empty())
      out << "   corrected: " << corrected;
    if (const std::string margin = amount(row, "ci95_"); !margin.empty()) out << " ± " << margin;
    out << '\n';
  }
}

void print_zone_summary(const Report& report, std::ostream& out) {
  if (!report.contains("zone_count")) return;
  out << std::format("Measured {} zones", report["zone_count"].dump());
  if (report.contains("zones_differing"))
    out << std::format(", of which {} differ from their declared crop", report["zones_differing"].dump());
  out << ".\n";
  for (const Report& row : report.value("zones", Report::array())) {
    const Report& key = row.front();
    out << std::format("  {:<24}{:>18} mapped{:>18} unobserved", key.is_string() ? key.get<std::string>() : key.dump(),
                       amount(row, "mapped_"), amount(row, "unobserved_"));
    if (!row["majority_class"].is_null())
      out << std::format("{:>6.0f}% {}", 100 * row["majority_share"].get<double>(),
                         row["majority_class"].get<std::string>());
    out << '\n';
  }
}

std::string cost_text(const Report& cost) {
  return std::format("{:+.2f} points of mean IoU, areas within {:.2f}%, so {} by default",
                     0 - (100 * cost["mean_iou_lost"].get<double>()), 100 * cost["area_moved"].get<double>(),
                     cost["default"] ? "allowed" : "not allowed");
}

}  // namespace cropmap::pipeline::cli

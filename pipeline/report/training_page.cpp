#include "pipeline/report/training_page.h"

#include <oneapi/tbb/parallel_for.h>

#include <format>

#include "core/text.h"
#include "io/pictures.h"
#include "io/qgis_style.h"
#include "pipeline/report/markup.h"
#include "pipeline/report/preview.h"
#include "pipeline/report/score_tables.h"
#include "pipeline/report/templates.h"
#include "postprocess/objects/tile_predictor.h"
#include "tiling/decision.h"

namespace cropmap::pipeline {
namespace {

using io::markup_text;

/// `readings` are pairs of a step and a value.
std::string chart(const char* title, const Report& readings, double steps) {
  if (readings.empty()) return "";
  Box box;
  for (const Report& reading : readings) box.add(Point{reading[0], reading[1]});
  const double range = std::max(box.size().y, 0.01);
  const auto place = [&](double step, double value) {
    return Point{50 + (420 * step / steps), 170 - (160 * (value - box.low.y) / range)};
  };
  std::string marks;
  for (const double share : {0.0, 0.5, 1.0}) {
    const double value = box.low.y + (share * range);
    const Point tick = place(share * steps, value);
    marks += std::format(
        R"(<line x1="50" x2="470" y1="{0:.0f}" y2="{0:.0f}"/><text x="44" y="{0:.0f}" dy="4" text-anchor="end">{1:.3f}</text>)"
        R"(<text x="{2:.0f}" y="192" text-anchor="middle">step {3:.0f}</text>)",
        tick.y, value, tick.x, share * steps);
  }
  std::string line;
  for (const Report& reading : readings) {
    const Point point = place(reading[0], reading[1]);
    line += std::format("{:.1f},{:.1f} ", point.x, point.y);
    if (readings.size() <= 30) marks += std::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"/>)", point.x, point.y);
  }
  return std::format(
      R"(<section><h2>{}</h2><svg viewBox="0 0 510 200" role="img">{}<polyline points="{}"/></svg></section>)", title,
      marks, line);
}

std::string feature_section(const Report& features) {
  constexpr std::size_t kShown = 15;
  std::string rows;
  for (std::size_t rank = 0; rank < std::min(kShown, features.size()); ++rank)
    rows += std::format("<tr><th>{}</th><td>{:.1f}%</td></tr>\n", markup_text(features[rank]["name"]),
                        100 * features[rank]["importance"].get<double>());
  return rows.empty() ? ""
                      : std::format(R"(<h2>The most important features</h2><table id="features">{}</table>)", rows);
}

std::string imagery_url(const Block& image, const std::vector<Band>& bands) {
  std::vector<std::uint8_t> colours;
  const std::array<int, 3> shown = bands_to_show(bands);
  for (std::size_t pixel = 0; pixel < image.valid.size(); ++pixel) {
    for (const int band : shown)
      colours.push_back(image.valid[pixel] == 0 ? 232
                                                : static_cast<std::uint8_t>(
                                                      std::clamp(120 + (45 * image.plane(band)[pixel]), 0.0F, 255.0F)));
  }
  return io::jpeg_url(image.window.width, image.window.height, colours);
}

std::string sample_figure(const training::LabelledScene& scene, const Window& window, const Predictor& predictor,
                          const inference::Contract& contract) {
  std::vector<std::array<std::uint8_t, 4>> palette(kNoClass + 1);
  std::ranges::transform(contract.legend, palette.begin(), [](const MapClass& entry) {
    return std::array<std::uint8_t, 4>{entry.colour[0], entry.colour[1], entry.colour[2], 255};
  });
  const Block image = scene.image->read(window);
  const Block labels = scene.labels->read(window);
  std::vector<std::uint8_t> truth(window.area());
  std::ranges::transform(labels.values, labels.valid, truth.begin(), [](float index, std::uint8_t valid) {
    return valid != 0 ? static_cast<std::uint8_t>(index) : kNoClass;
  });
  const ClassBlock map =
      tiling::most_probable(predictor.predict({&image, 1}).front(), window, tiling::numbered_in_order(contract.legend));
  return std::format(
      R"(<figure><img alt="Imagery" src="{}"><img alt="Labels" src="{}"><img alt="Prediction" src="{}">)"
      "<figcaption>{}</figcaption><figcaption>Labels</figcaption><figcaption>Prediction</figcaption></figure>\n",
      imagery_url(image, contract.bands), io::png_url(window.width, window.height, truth, palette),
      io::png_url(window.width, window.height, map.classes, palette),
      markup_text(std::filesystem::path(scene.image->info().name).filename()));
}

/// Around the best cell of each of the first few classes.
std::string sample_figures(const inference::Model& model, const inference::Device& device,
                           const training::LabelledGround& ground) {
  constexpr int kMostSamples = 6;
  if (model.contract.task == inference::Task::photos) return "";
  const int side = model.contract.task == inference::Task::patches ? 96 : 128;
  std::vector<const training::Cell*> cells;
  for (int index = 0; index < ground.classes && std::ssize(cells) < kMostSamples; ++index) {
    const training::Cell& cell =
        *std::ranges::max_element(ground.cells, {}, [&](const training::Cell& one) { return one.counts[index]; });
    if (cell.counts[index] > 0 && std::ranges::count(cells, &cell) == 0) cells.push_back(&cell);
  }
  const auto predictor =
      postprocess::make_tile_predictor(model, device, inference::Precision::fp32, {0, 0, side, side});
  std::vector<std::string> figures(cells.size());
  tbb::parallel_for(0UL, cells.size(), [&](std::size_t index) {
    const Window centre = centre_pixel(cells[index]->window);
    figures[index] = sample_figure(ground.scenes[cells[index]->scene], square_around(centre.x, centre.y, side),
                                   *predictor, model.contract);
  });
  return std::format(R"(<h2>Sample predictions in validation</h2><div id="samples">{}</div>)", joined(figures, ""));
}

std::string test_sentence(const Report& test) {
  if (test.is_null()) return "That ground also chose the model, so other ground may score lower.";
  return std::format(
      "On the test photos, which neither trained nor chose it, the mean IoU is <b>{}</b> and the accuracy <b>{}</b>.",
      score_text(test["mean_iou"]), score_text(test["overall_accuracy"]));
}

const char* balancing_sentence(const Report& report) {
  if (report["validated_on"] == "photos")
    return "cropmap evaluate shows the test photos' scores and the worst mistakes.";
  return report["before_balancing"].is_null() ? "The areas were not balanced. Where labels cover only part of the "
                                                "ground, their shares are not the true ones."
                                              : "Each class's score was offset to bring its mapped area near its "
                                                "labelled one, partly on this same ground.";
}

}  // namespace

std::string training_page(const Report& report, const Report& warnings, const inference::Model& model,
                          const inference::Device& device, const training::LabelledGround& validation) {
  const Report& scores = report["validation"];
  const Legend& legend = model.contract.legend;
  Report settings;
  for (const char* name : {"network", "without", "parameters", "pretrained", "scenes", "label_shifts", "recipe",
                           "device", "precision", "steps", "stopped_early", "folds", "seconds"})
    settings[name] = report[name];
  for (const char* name : {"backbone", "splits", "duplicates", "temperature"}) {
    if (!report.value(name, Report()).is_null()) settings[name] = report[name];
  }
  settings["bands"] = describe(model.contract.bands);
  return filled(
      training_template(),
      {{"title", markup_text(std::filesystem::path(report["output"].get<std::string>()).filename())},
       {"style", std::string(sheet_style())},
       {"ground", report.contains("splits") ? "photos" : "ground"},
       {"summary", std::format("<b>{}</b> has a mean IoU of <b>{}</b>, an accuracy of {} and a kappa of {} against the "
                               "{}, on {} {} from {}. {}",
                               markup_text(report["network"]), score_text(scores["mean_iou"]),
                               score_text(scores["overall_accuracy"]), score_text(scores["kappa"]),
                               markup_text(report["validated_against"]), scores["pixels"].dump(),
                               markup_text(report["validated_on"]), markup_text(report["held_out"]),
                               test_sentence(report["test"]))},
       {"warnings", warning_list(report["simulated"], warnings)},
       {"curves", chart("Training loss", report["curves"]["loss"], report["steps"]) +
                      chart(report["validated_on"] == "photos" ? "Validation: mean probability of the true class"
                                                               : "Validation mean IoU",
                            report["curves"]["mean_iou"], report["steps"])},
       {"scores", score_rows(scores, report["before_balancing"], legend)},
       {"balancing", balancing_sentence(report)},
       {"confusion", confusion_rows(scores, legend)},
       {"features", feature_section(report["features"])},
       {"samples", sample_figures(model, device, validation)},
       {"settings", as_markup(settings)}});
}

}  // namespace cropmap::pipeline

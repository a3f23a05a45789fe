#include "pipeline/report/photo_pages.h"

#include <format>

#include "io/qgis_style.h"
#include "pipeline/report/markup.h"
#include "pipeline/report/score_tables.h"
#include "pipeline/report/templates.h"

namespace cropmap::pipeline {
namespace {

using io::markup_text;

std::string page(const std::string& title, const std::string& summary, const Report& warnings,
                 const std::string& body) {
  return filled(photos_template(), {{"title", markup_text(title)},
                                    {"style", std::string(sheet_style())},
                                    {"summary", summary},
                                    {"warnings", warning_list(false, warnings)},
                                    {"body", body}});
}

std::string gallery(const std::vector<Card>& cards, const auto& wanted) {
  std::string figures = std::format(R"(<div class="gallery{}">)", cards.front().pictures.size() > 1 ? " pairs" : "");
  for (const Card& card : cards) {
    if (!wanted(card)) continue;
    figures += "<figure>";
    for (const std::string& url : card.pictures) figures += std::format(R"(<img loading="lazy" alt="" src="{}">)", url);
    figures +=
        std::format("<figcaption>{}<b>{}</b><br><bdi>{}</bdi></figcaption></figure>\n",
                    card.unsure ? "<mark>unsure</mark> " : "", markup_text(card.caption), markup_text(card.file));
  }
  return figures + "</div>\n";
}

std::string plot(const std::vector<Dot>& dots, const Legend& legend) {
  if (dots.empty()) return "";
  Box box;
  for (const Dot& dot : dots) box.add(dot.place);
  const double scale = 480 / std::max({box.size().x, box.size().y, 1e-9});
  std::string marks;
  for (const auto& [place, file, truth, wrong] : dots) {
    const Point at = ((place - box.low - (box.size() * 0.5)) * scale) + Point{250, 250};
    marks += std::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="5" style="fill:{}"{}><title>{}</title></circle>)", at.x,
                         at.y, to_hex(legend[truth].colour), wrong ? R"( class="wrong")" : "", markup_text(file));
  }
  return std::format(
      R"(<section><h2>The features, by t-SNE</h2><svg id="embedding" viewBox="0 0 500 500" role="img">{}</svg>)"
      R"(<p class="faint">{} photos in the colours of their true classes, with mistakes outlined. Near dots look alike to )"
      "the model; long distances mean nothing.</p></section>",
      marks, dots.size());
}

}  // namespace

std::string gallery_page(const Report& report, const Legend& legend, const std::vector<Card>& cards) {
  std::string rows;
  std::string sections;
  for (int index = 0; index < std::ssize(legend); ++index) {
    const auto count = std::ranges::count(cards, index, &Card::index);
    if (count == 0) continue;
    const std::string name = class_name_markup(legend[index]);
    rows += std::format(R"(<tr><th><a href="#class-{}">{}</a></th><td>{}</td></tr>)", index, name, count);
    sections += std::format(R"(<h2 id="class-{}">{}</h2>)", index, name) +
                gallery(cards, [&](const Card& card) { return card.index == index; });
  }
  std::string skipped;
  for (const Report& entry : report["skipped"])
    skipped += std::format("<li><bdi>{}</bdi>: {}</li>\n", markup_text(entry["file"]), markup_text(entry["reason"]));
  if (!skipped.empty())
    sections += std::format(R"(<h2>Files that could not be read</h2><ul id="skipped">{}</ul>)", skipped);
  const std::string summary = std::format(
      "{} photos, by the model {}. {}", cards.size(),
      markup_text(std::filesystem::path(report["model"].get<std::string>()).filename()),
      report.contains("unsure")
          ? std::format("It is unsure of {}. It knows only its own classes, and gives one of them to any picture.",
                        report["unsure"].dump())
          : "Diseased parts are tinted in their class's colour.");
  return page("Predictions", summary, Report::array(), std::format("<table>{}</table>\n{}", rows, sections));
}

std::string evaluation_page(const Report& scores, const Report& warnings, const Legend& legend,
                            const std::vector<Card>& mistakes, const std::vector<Dot>& dots) {
  const std::string summary = std::format(
      "On {} photos the accuracy is <b>{}</b>. The means over the classes are {} for precision, {} for recall and "
      "<b>{}</b> for F1.",
      scores["photos"].dump(), score_text(scores["overall_accuracy"]), score_text(scores["mean_precision"]),
      score_text(scores["mean_recall"]), score_text(scores["mean_f1"]));
  const std::string body = std::format(
      R"(<div class="row"><section><h2>Scores</h2><table id="scores">{}</table><h2>Confusion matrix</h2>)"
      R"(<table id="confusion">{}</table><p class="faint">Each row is a true class, and shows what it was taken for.</p>)"
      "</section>{}</div>\n<h2>The worst mistakes</h2>{}",
      score_rows(scores, {}, legend), confusion_rows(scores, legend), plot(dots, legend),
      mistakes.empty() ? "<p>There is none.</p>" : gallery(mistakes, [](const Card&) { return true; }));
  return page(std::filesystem::path(scores["model"].get<std::string>()).filename(), summary, warnings, body);
}

}  // namespace cropmap::pipeline

#include "pipeline/photos/photo_evaluation.h"

#include <oneapi/tbb/parallel_for.h>

#include <fstream>

#include "core/text.h"
#include "io/pictures.h"
#include "io/staging.h"
#include "pipeline/learning/photo_survey.h"
#include "pipeline/photos/diagnosis.h"
#include "pipeline/scores.h"
#include "pipeline/warning_log.h"
#include "postprocess/photos/embedding.h"

namespace cropmap::pipeline {
namespace {

constexpr const char* kPage = "report.html";

struct Verdict {
  std::string file;
  int truth = 0;
  /// Without its photo.
  Finding finding{};
  /// Only for some.
  std::vector<float> features{};

  bool is_wrong() const { return finding.ranking.front() != truth; }
};

std::vector<Verdict> list_verdicts(const std::vector<Example>& examples, const Legend& legend) {
  std::vector<Verdict> verdicts;
  for (const auto& [file, folder] : examples) {
    const std::optional<int> index =
        class_called(legend, folder) ? class_called(legend, folder) : class_of(legend, folder);
    if (!index) {
      std::vector<std::string> names(legend.size());
      std::ranges::transform(legend, names.begin(), &MapClass::name);
      throw InputError("The model has no class for the folder '{}', which holds {}. It has: {}.", folder, file,
                       listed(names));
    }
    verdicts.push_back({file, *index});
  }
  return verdicts;
}

/// The mean gap between how sure the model is and how often it is right, in ten bands of probability.
double calibration_error(const std::vector<Verdict>& verdicts) {
  constexpr int kBands = 10;
  std::array<double, kBands> gaps{};
  for (const Verdict& verdict : verdicts) {
    const double sureness = std::ranges::max(verdict.finding.probabilities);
    gaps.at(std::min(kBands - 1, static_cast<int>(kBands * sureness))) += sureness - (verdict.is_wrong() ? 0 : 1);
  }
  double total = 0;
  for (const double gap : gaps) total += std::abs(gap);
  return total / static_cast<double>(verdicts.size());
}

Report score(const std::vector<Verdict>& verdicts, const Legend& legend) {
  postprocess::ConfusionMatrix matrix(static_cast<int>(legend.size()));
  postprocess::AveragePrecision ranking(matrix.classes());
  for (const Verdict& verdict : verdicts) {
    matrix.add(verdict.truth, verdict.finding.ranking.front());
    for (int index = 0; index < matrix.classes(); ++index)
      ranking.add(index, verdict.finding.probabilities[index], index == verdict.truth);
  }
  Report scores = report_scores(matrix, legend, &ranking);
  scores.update(
      {{"photos", verdicts.size()}, {"calibration_error", calibration_error(verdicts)}, {"simulated", false}});
  return scores;
}

/// From the one whose true class got the least.
std::vector<Verdict> worst_mistakes(const std::vector<Verdict>& verdicts) {
  constexpr std::size_t kMost = 30;
  std::vector<Verdict> mistakes;
  std::ranges::copy_if(verdicts, std::back_inserter(mistakes), &Verdict::is_wrong);
  std::ranges::stable_sort(mistakes, {},
                           [](const Verdict& verdict) { return verdict.finding.probabilities[verdict.truth]; });
  mistakes.resize(std::min(kMost, mistakes.size()));
  return mistakes;
}

Card card_of(const Verdict& mistake, const Legend& legend) {
  const Picture picture = io::read_photo(mistake.file, io::Fit::within, Card::kPictureSide).within(Card::kPictureSide);
  return {mistake.file,
          mistake.truth,
          {io::jpeg_url(picture.width, picture.height, picture.values)},
          std::format("{} taken for {}", legend[mistake.truth].name,
                      chance_text(mistake.finding, mistake.finding.ranking.front(), legend))};
}

std::vector<Dot> dots_of(const std::vector<Verdict>& verdicts) {
  std::vector<Dot> dots;
  std::vector<std::vector<float>> features;
  for (const Verdict& verdict : verdicts) {
    if (verdict.features.empty()) continue;
    features.push_back(verdict.features);
    dots.push_back({{}, verdict.file, verdict.truth, verdict.is_wrong()});
  }
  for (auto dot = dots.begin(); const Point place : postprocess::embed(features)) (dot++)->place = place;
  return dots;
}

}  // namespace

std::vector<Example> unseen_photos(std::vector<Example> examples, const inference::Contract& contract, Report& facts,
                                   Progress& progress) {
  std::vector<Example> unseen = examples;
  tbb::parallel_for(0UL, unseen.size(), [&](std::size_t index) {
    throw_if_stop_requested();
    std::string& file = unseen[index].scene;
    if (std::ifstream(file) && std::ranges::binary_search(contract.trained_photos, photo_digest(file))) file.clear();
  });
  const std::size_t known = std::erase_if(unseen, [](const Example& example) { return example.scene.empty(); });
  facts.update({{"trained_on_left_out", unseen.empty() ? 0 : known}, {"trained_on_share", unseen.empty() ? 1.0 : 0.0}});
  if (unseen.empty()) {
    progress.warn("All of these photos trained or chose the model, so the scores flatter it.");
    return examples;
  }
  if (known > 0) progress.note(std::format("{} photos that trained or chose the model are left out.", known));
  return unseen;
}

std::vector<Example> readable_photos(const std::vector<Example>& examples, Report& facts, Progress& progress) {
  std::vector<Example> readable;
  Report skipped = Report::array();
  for (const Example& example : examples) {
    throw_if_stop_requested();
    try {
      io::read_photo(example.scene, io::Fit::within, Card::kPictureSide);
      readable.push_back(example);
    } catch (const InputError& reason) {
      skipped.push_back({{"file", example.scene}, {"reason", reason.what()}});
    }
  }
  warn_of_skipped(skipped, progress);
  facts["skipped"] = skipped;
  if (readable.empty()) throw InputError("None of the {} photos can be read.", examples.size());
  return readable;
}

Report evaluate_classifier(inference::Model model, const ModelEvaluation& options, Progress& user) {
  constexpr std::size_t kMostDots = 1000;
  WarningLog progress(user);
  if (!options.labels.empty() || options.robustness)
    throw InputError("{} classifies photos by their folders, so it takes neither --labels nor --robustness.",
                     options.model.file.path);
  std::optional<io::Staging> staging;
  if (options.output)
    staging.emplace(options.output->path, std::vector<std::string>{kPage}, options.output->overwrite,
                    options.model.file.files());
  const bool plots = staging && !model.onnx;
  const PhotoModel classifier(std::move(model), options.model, std::nullopt, plots);
  const Legend& legend = classifier.contract().legend;
  Report facts{{"model", options.model.file.path}, {"skipped", Report::array()}};
  std::vector<Verdict> verdicts =
      list_verdicts(unseen_photos(list_class_folders(options.scenes, progress).last_split(progress),
                                  classifier.contract(), facts, progress),
                    legend);
  std::vector<std::string> files(verdicts.size());
  std::ranges::transform(verdicts, files.begin(), &Verdict::file);
  const std::size_t step = (files.size() + kMostDots - 1) / kMostDots;
  const auto keep = [&](std::size_t number, const Finding& finding) {
    verdicts[number].finding = {finding.failure, {}, finding.probabilities, finding.ranking, {}};
    if (plots && finding.failure.empty() && number % step == 0)
      verdicts[number].features = classifier.inspect(finding).features;
  };
  classifier.run(files, keep, "Scoring", progress);
  for (const Verdict& verdict : verdicts) {
    if (!verdict.finding.failure.empty())
      facts["skipped"].push_back({{"file", verdict.file}, {"reason", verdict.finding.failure}});
  }
  warn_of_skipped(facts["skipped"], progress);
  std::erase_if(verdicts, [](const Verdict& verdict) { return !verdict.finding.failure.empty(); });
  if (verdicts.empty()) throw InputError("None of the {} photos can be read.", files.size());

  Report scores = score(verdicts, legend);
  scores.update(facts);
  scores["worst_mistakes"] = Report::array();
  std::vector<Card> cards;
  for (const Verdict& mistake : worst_mistakes(verdicts)) {
    const int answer = mistake.finding.ranking.front();
    scores["worst_mistakes"].push_back({{"file", mistake.file},
                                        {"true_class", legend[mistake.truth].name},
                                        {"class", legend[answer].name},
                                        {"probability", mistake.finding.probabilities[answer]}});
    if (staging) cards.push_back(card_of(mistake, legend));
  }
  if (!staging || !options.output) return scores;
  io::write_file(staging->path(), evaluation_page(scores, progress.warnings, legend, cards, dots_of(verdicts)));
  staging->commit();
  scores["report"] = options.output->path / kPage;
  return scores;
}

}  // namespace cropmap::pipeline

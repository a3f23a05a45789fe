#include <csignal>
#include <deque>
#include <fstream>
#include <thread>

#include "tests/support/region.h"

namespace cropmap::testing {
namespace {

namespace fs = std::filesystem;

void wait_until(const std::function<bool()>& condition) {
  for (const Stopwatch clock; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    if (clock.seconds() > 120) throw std::runtime_error("It never happened.");
  }
}

/// Waits for a child whose command line has `word`.
pid_t child_of(const Process& parent, const std::string& word, pid_t other_than = 0) {
  pid_t found = 0;
  wait_until([&] {
    std::error_code gone;
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc", gone)) {
      pid_t id = 0;
      pid_t parent_id = 0;
      std::string skipped;
      std::ifstream(entry.path() / "stat") >> id >> skipped >> skipped >> parent_id;
      std::string words;
      if (parent_id == parent.id() && id != other_than) std::getline(std::ifstream(entry.path() / "cmdline"), words);
      if (words.find(word) != std::string::npos) found = id;
    }
    return found != 0;
  });
  return found;
}

std::size_t count_in_log(const std::string& text) {
  std::istringstream log(read_text("out/log.jsonl"));
  std::size_t count = 0;
  for (std::string line; std::getline(log, line);)
    count += nlohmann::json::parse(line).dump().find(text) != std::string::npos ? 1 : 0;
  return count;
}

class Recovery : public InBatchFolder {
 protected:
  /// A network that looks far around each pixel, so that a tile that is blended otherwise shows.
  void SetUp() override {
    InBatchFolder::SetUp();
    inference::Model model = threshold_model();
    model.weights = model.graph().initial_weights(1);
    inference::save_model(model, "m.safetensors");
  }

  static void write_long_scene() { write_scene("in/long.tif", {{0, 0, 2200, 2200}}); }

  static void write_row_of_scenes(int first, int end) {
    for (int index = first; index < end; ++index)
      write_scene(std::format("in/{}.tif", index), {{100 * index, 0, 160, 300}, patchwork, {index % 3 * 2.0, 0}});
  }

  static bool has_checkpoint() {
    std::error_code changing;
    for (fs::recursive_directory_iterator entry("out/.batch/work", changing), end; !changing && entry != end;
         entry.increment(changing)) {
      if (entry->path().filename() == "mark" && entry.depth() == 2) return true;
    }
    return false;
  }

  static void expect_the_same_as_unbroken() {
    const std::string scene =
        "/scenes/" + run_json(batch_words("", "unbroken"))["scenes"][0]["scene"].get<std::string>();
    EXPECT_EQ(contents_of_region("out"), contents_of_region("unbroken"));
    EXPECT_EQ(imagery_in("out" + scene + "/report.html"), imagery_in("unbroken" + scene + "/report.html"));
    EXPECT_TRUE(fs::is_empty("out/.batch/work"));
  }
};

TEST_F(Recovery, AKilledRunCarriesOnFromInsideAScene) {
  write_long_scene();
  const Process killed(batch_words("--checkpoint 0.1 --threads 1"));
  const pid_t worker = child_of(killed, "batch-scene");
  wait_until(has_checkpoint);
  killed.signal(SIGKILL);
  killed.wait();
  wait_until([&] { return !fs::exists(std::format("/proc/{}/cwd", worker)); });
  EXPECT_TRUE(fs::is_empty("out/scenes"));
  batch();
  EXPECT_EQ(count_in_log("resumed"), 1);
  expect_the_same_as_unbroken();
}

TEST_F(Recovery, SignalsStopItCleanlyAndLoseNothing) {
  write_long_scene();
  for (const int signal : {SIGTERM, SIGINT}) {
    fs::remove_all("out");
    const Process stopped(batch_words("--threads 1"));
    const pid_t worker = child_of(stopped, "batch-scene");
    wait_until([] {
      return std::ranges::any_of(files_here(), [](const std::string& file) {
        return file.ends_with("/tiles") && fs::file_size(file) > 100'000;
      });
    });
    // A terminal or Slurm signals every process.
    if (signal == SIGINT) kill(worker, signal);
    stopped.signal(signal);
    EXPECT_EQ(stopped.wait().exit_code, 1);
    EXPECT_THAT(files_here(), ::testing::Each(::testing::Not(HasSubstr("scratch"))));
    EXPECT_EQ(count_in_log("\"failed\""), 0);
    batch();
    EXPECT_EQ(count_in_log("resumed"), 1);
    expect_the_same_as_unbroken();
  }
}

TEST_F(Recovery, FiftyKillsAtRandomMomentsLeaveTheOldMapOrTheNew) {
  write_row_of_scenes(0, 2);
  run_json(batch_words("", "start"));
  const auto restart = [] {
    fs::remove_all("out");
    fs::copy("start", "out", fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  };
  restart();
  const std::string before = contents_of_region("out");
  write_row_of_scenes(2, 4);
  write_scene("in/1.tif", {{100, 0, 160, 300}, patchwork, {2, 0}, "2021-04-20"});
  double seconds = batch()["seconds"];
  const std::string after = contents_of_region("out");

  restart();
  for (int kills = 0, attempt = 0; kills < 50; ++attempt) {
    const Process process(batch_words("--checkpoint 0.01"));
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds * noise(9, attempt, 0)));
    process.signal(SIGKILL);
    const Result result = process.wait();
    ASSERT_THAT(result.exit_code, ::testing::AnyOf(-1, 0)) << result.errors;
    kills += result.exit_code == -1 ? 1 : 0;
    // The moments follow the pace of the machine, so that most runs are killed and some get through.
    seconds *= result.exit_code == -1 ? 1.03 : 0.85;
    const std::string now = contents_of_region("out");
    ASSERT_TRUE(now == after || (now == before && result.exit_code != 0)) << "after attempt " << attempt;
    for (const fs::directory_entry& scene : fs::directory_iterator("out/scenes")) {
      for (const char* file : {"classes.tif", "confidence.tif"}) read_band(scene.path() / file);
      read_features(scene.path() / "fields.gpkg");
    }
    if (now == after) {
      ASSERT_EQ(batch()["region"], "unchanged");
      restart();
    }
  }
  batch();
  EXPECT_EQ(contents_of_region("out"), after);
}

TEST_F(Recovery, ASceneThatWasBetweenItsOldAndNewFolderComesBackWithoutItsInput) {
  write_row_of_scenes(0, 2);
  const std::string id = scene_in(batch(), "1")["scene"];
  fs::create_directories("out/.batch/work/" + id);
  fs::rename("out/scenes/" + id, "out/.batch/work/" + id + "/ready");
  fs::remove("in/1.tif");
  EXPECT_EQ(batch()["region"], "unchanged");
}

TEST_F(Recovery, ASceneThatCrashesHangsOrRunsOutOfMemoryDoesNotStopTheRest) {
  write_long_scene();
  write_row_of_scenes(20, 21);
  for (const auto& [signal, cause] :
       {std::pair(SIGSEGV, "crashed with SIGSEGV"), {SIGSTOP, "no progress"}, {SIGKILL, "lack of memory"}}) {
    fs::remove_all("out");
    const Process process(batch_words(signal == SIGSTOP ? "--json --stall 0.1" : "--json"));
    const pid_t worker = child_of(process, "checkpoint-folder=" + fs::absolute("out/.batch/work/long").string());
    kill(worker, signal);
    if (signal == SIGKILL) kill(child_of(process, "work/long", worker), signal);
    const Result result = process.wait();
    EXPECT_EQ(result.exit_code, 3);
    const nlohmann::json report = nlohmann::json::parse(result.out);
    EXPECT_THAT(scene_in(report, "long")["reason"], HasSubstr(cause));
    EXPECT_EQ(report["region"], "published");
  }
  EXPECT_EQ(scene_in(batch(), "long")["status"], "mapped");
}

TEST_F(Recovery, ASceneThatIsStoppedWithoutItsRunKeepsItsCheckpoint) {
  write_long_scene();
  const Process process(batch_words("--checkpoint 0.1 --threads 1"));
  const pid_t worker = child_of(process, "batch-scene");
  wait_until(has_checkpoint);
  kill(worker, SIGTERM);
  EXPECT_EQ(process.wait().exit_code, 3);
  batch();
  EXPECT_EQ(count_in_log("resumed"), 1);
}

TEST_F(Recovery, AModelThatIsReplacedDuringARunIsNotTakenForTheOldOne) {
  write_long_scene();
  const Process process(batch_words("--threads 1"));
  child_of(process, "batch-scene");
  inference::save_model(threshold_model(), "new.safetensors");
  fs::rename("new.safetensors", "m.safetensors");
  EXPECT_THAT(process.wait().errors, HasSubstr("changed during the run"));
  EXPECT_TRUE(fs::is_empty("out/scenes"));
}

TEST_F(Recovery, OverlappingRunsDoEachSceneOnce) {
  write_row_of_scenes(0, 8);
  std::deque<Process> runs;
  for (int count = 0; count < 4; ++count) runs.emplace_back(batch_words());
  for (const Process& process : runs) {
    const Result result = process.wait();
    EXPECT_EQ(result.exit_code, 0) << result.errors;
  }
  EXPECT_EQ(count_in_log(R"("status":"mapped")"), 8);
  EXPECT_EQ(count_in_log(R"("event":"published")"), 1);
  expect_the_same_as_unbroken();
}

}  // namespace
}  // namespace cropmap::testing

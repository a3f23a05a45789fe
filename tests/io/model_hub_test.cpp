#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <format>
#include <thread>

#include "inference/safetensors.h"
#include "tests/support/program.h"

namespace cropmap::testing {
namespace {

constexpr const char* kCommit = "0123456789abcdef0123456789abcdef01234567";

/// Answers requests on the loopback interface with the given responses, in order.
class FakeHub {
 public:
  explicit FakeHub(std::vector<std::string> responses) {
    sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
    socklen_t length = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(socket_, generic, length) != 0 || listen(socket_, 4) != 0 || getsockname(socket_, generic, &length) != 0) {
      throw std::runtime_error("cannot listen on loopback");
    }
    port_ = ntohs(address.sin_port);
    thread_ = std::jthread([this, responses = std::move(responses)] {
      for (const std::string& response : responses) answer(response);
      shutdown(socket_, SHUT_RDWR);
    });
  }
  FakeHub(const FakeHub&) = delete;
  FakeHub& operator=(const FakeHub&) = delete;
  ~FakeHub() { shutdown(socket_, SHUT_RDWR); }

  std::vector<std::string> environment() const {
    return {std::format("HF_ENDPOINT=http://127.0.0.1:{}", port_), "HF_HOME=hf"};
  }

 private:
  void answer(const std::string& response) const {
    const int client = accept(socket_, nullptr, nullptr);
    if (client < 0) return;
    std::array<char, 4096> request{};
    recv(client, request.data(), request.size(), 0);
    send(client, response.data(), response.size(), MSG_NOSIGNAL);
    close(client);
  }

  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  int port_ = 0;
  std::jthread thread_;
};

class ModelHub : public InTemporaryFolder {
 protected:
  static Result train(const FakeHub& hub, const std::string& more = "") {
    const auto left = [](int x, int) { return x % 32 < 16; };
    write_raster("scene.tif", {utm_grid(64, 64), 4}, crop_where(left));
    write_raster("labels.tif", {utm_grid(64, 64)}, [&](int, int x, int y) { return left(x, y); });
    return Process(
               "train scene.tif --labels labels.tif --network maf-recnet --minutes 0.001 --learning-rate 1e-9 "
               "-o m.safetensors --overwrite --json " +
                   more,
               hub.environment())
        .wait();
  }
};

TEST_F(ModelHub, DownloadsOnceIntoTheStandardCacheAndStartsFromThoseWeights) {
  inference::Weights published;
  for (const auto& [name, array] : inference::maf_recnet().build({3, 2}).initial_weights(99)) {
    if (name.starts_with("encoder.")) published[name.substr(8)] = array;
  }
  // Loading brings a kernel back to the length of a fresh one.
  for (float& value : published["layer3.1.conv2.weight"].values) value *= 10;
  inference::write_safetensors("published.safetensors", {}, published);
  const std::string bytes = read_text("published.safetensors");
  const FakeHub hub({std::format("HTTP/1.0 302 Found\r\nX-Repo-Commit: {}\r\nLocation: /blob\r\n\r\n", kCommit),
                     "HTTP/1.0 200 OK\r\n\r\n",
                     std::format("HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n{}", bytes.size(), bytes)});
  for (int time = 0; time < 2; ++time) {
    EXPECT_THAT(train(hub).out, HasSubstr(R"("pretrained": "timm/resnet18.a1_in1k")"));
  }
  EXPECT_EQ(read_text("hf/hub/models--timm--resnet18.a1_in1k/refs/main"), kCommit);
  EXPECT_TRUE(read_text(std::format("hf/hub/models--timm--resnet18.a1_in1k/snapshots/{}/model.safetensors", kCommit)) ==
              bytes);
  EXPECT_NEAR(inference::load_model("m.safetensors").weights["encoder.layer3.1.conv2.weight"].values[5],
              published["layer3.1.conv2.weight"].values[5] / 10, 2e-5);
}

TEST_F(ModelHub, ABrokenDownloadIsNotCachedAndTrainingStartsFromScratch) {
  const FakeHub hub({std::format("HTTP/1.0 200 OK\r\nX-Repo-Commit: {}\r\n\r\n", kCommit),
                     "HTTP/1.0 200 OK\r\nContent-Length: 999\r\n\r\ncut"});
  const Result result = train(hub);
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.errors, HasSubstr("Training from scratch"));
  EXPECT_FALSE(std::filesystem::exists("hf"));
}

TEST_F(ModelHub, WeightsThatWereAskedForByNameMustBeHad) {
  const FakeHub hub({"HTTP/1.0 200 OK\r\nX-Repo-Commit: ../../elsewhere\r\n\r\n"});
  const Result result = train(hub, "--pretrained someone/weights");
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.errors, HasSubstr("did not answer as a model hub"));
}

}  // namespace
}  // namespace cropmap::testing

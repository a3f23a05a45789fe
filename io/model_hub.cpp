#include "io/model_hub.h"

#include <curl/curl.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <optional>

#include "core/error.h"
#include "core/text.h"
#include "io/staging.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* kWeightsFile = "model.safetensors";

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets variables
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

fs::path cache_folder() {
  if (const auto folder = variable("HF_HUB_CACHE")) return *folder;
  if (const auto home = variable("HF_HOME")) return fs::path(*home) / "hub";
  if (const auto caches = variable("XDG_CACHE_HOME")) return fs::path(*caches) / "huggingface/hub";
  if (const auto home = variable("HOME")) return fs::path(*home) / ".cache/huggingface/hub";
  throw Error("neither HF_HOME nor HOME is set, so there is no cache to put them in");
}

/// The libcurl that cropmap is built with knows only its own bundle, which lacks an organisation's certificates.
std::optional<std::string> certificate_bundle() {
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}) {
    if (auto bundle = variable(name)) return bundle;
  }
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}) {
    if (fs::exists(bundle)) return bundle;
  }
  return std::nullopt;
}

/// It becomes the name of a folder, so nothing else will do.
bool is_commit(const std::string& text) {
  return text.size() == 40 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

struct Download {
  std::string commit;
  std::string bytes;
};

Download download(const std::string& url) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl.get(), option, value); };
  Download result;
  std::array<char, CURL_ERROR_SIZE> reason{};
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_ERRORBUFFER, reason.data());
  set(CURLOPT_CONNECTTIMEOUT, 15L);
  set(CURLOPT_LOW_SPEED_LIMIT, 1000L);
  set(CURLOPT_LOW_SPEED_TIME, 60L);
  set(CURLOPT_MAXFILESIZE_LARGE, curl_off_t{1'000'000'000});
  set(CURLOPT_WRITEDATA, &result.bytes);
  set(
      CURLOPT_WRITEFUNCTION, +[](const char* data, std::size_t /*size*/, std::size_t count, void* bytes) {
        static_cast<std::string*>(bytes)->append(data, count);
        return stop_requested() ? 0 : count;
      });
  if (const auto bundle = certificate_bundle()) set(CURLOPT_CAINFO, bundle->c_str());
  if (const auto folder = variable("SSL_CERT_DIR")) set(CURLOPT_CAPATH, folder->c_str());
  const auto perform = [&] {
    if (curl_easy_perform(curl.get()) != CURLE_OK) throw Error("the download failed: {}", reason.data());
  };

  set(CURLOPT_NOBODY, 1L);
  perform();
  // The hub names the commit before it redirects to a file server, and some mirrors do so only in answer to HEAD.
  long redirects = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_REDIRECT_COUNT, &redirects);
  for (int request = 0; request <= redirects && result.commit.empty(); ++request) {
    curl_header* header = nullptr;  // NOLINT(misc-const-correctness): libcurl takes no pointer to const
    if (curl_easy_header(curl.get(), "X-Repo-Commit", 0, CURLH_HEADER, request, &header) == CURLHE_OK) {
      result.commit = header->value;
    }
  }
  if (!is_commit(result.commit)) throw Error("the server did not answer as a model hub does");
  set(CURLOPT_HTTPGET, 1L);
  perform();
  return result;
}

void store(const fs::path& path, const std::string& bytes) {
  const Staging staging(path, true, {});
  write_file(staging.path(), bytes);
  staging.commit();
}

}  // namespace

fs::path fetch_hub_weights(const std::string& repository, Progress& progress) {
  const fs::path folder = cache_folder() / ("models--" + joined(split_list(repository, '/'), "--"));
  const auto snapshot = [&](const std::string& commit) { return folder / "snapshots" / commit / kWeightsFile; };
  std::string cached_commit;
  std::ifstream(folder / "refs/main") >> cached_commit;
  if (is_commit(cached_commit) && fs::exists(snapshot(cached_commit))) return snapshot(cached_commit);

  const std::string offline = lower_case(variable("HF_HUB_OFFLINE").value_or(""));
  if (offline == "1" || offline == "true" || offline == "yes" || offline == "on") {
    throw Error("they are not in {}, and HF_HUB_OFFLINE is set", cache_folder());
  }
  std::string endpoint = variable("HF_ENDPOINT").value_or("https://huggingface.co");
  if (endpoint.ends_with('/')) endpoint.pop_back();
  progress.note(std::format("Downloading {}.", repository));
  const auto [commit, bytes] = download(std::format("{}/{}/resolve/main/{}", endpoint, repository, kWeightsFile));
  store(snapshot(commit), bytes);
  store(folder / "refs/main", commit);
  return snapshot(commit);
}

}  // namespace cropmap::io

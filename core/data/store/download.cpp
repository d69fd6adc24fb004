#include "core/data/store/download.h"

#include <curl/curl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>
#include <stdexcept>

#include "core/base/error.h"
#include "core/base/folder_lock.h"
#include "core/base/places.h"
#include "core/io/byte_source.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

constexpr curl_off_t kMaxDownloadBytes = curl_off_t{1} << 30;
constexpr long kPatienceSeconds = 60;

std::string md5_of(const fs::path& path) {
  constexpr std::int64_t kBlockBytes = 1 << 20;
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (EVP_DigestInit(context.get(), EVP_md5()) != 1) throw std::runtime_error("OpenSSL offers no MD5 here.");
  const ByteSource file = ByteSource::of_file(path);
  for (std::int64_t done = 0; done < file.size(); done += kBlockBytes) {
    const std::string block = file.from(done).head(kBlockBytes);
    EVP_DigestUpdate(context.get(), block.data(), block.size());
  }
  std::array<unsigned char, 16> sum{};
  EVP_DigestFinal(context.get(), sum.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(sum, ""));
}

int report_progress(void* progress, curl_off_t total, curl_off_t done, curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  (*static_cast<const DownloadProgress*>(progress))(done, total);
  return 0;
}

void fetch(const std::string& url, const fs::path& path, const DownloadProgress& progress) {
  const auto write_error = [&] { return fs::filesystem_error("write", path, {errno, std::generic_category()}); };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "wbe"), std::fclose);
  if (!file) throw write_error();
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  std::array<char, CURL_ERROR_SIZE> cause{};
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl.get(), option, value); };
  if (const auto authorities = bundled_file("ssl/cacert.pem")) set(CURLOPT_CAINFO, authorities->c_str());
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kPatienceSeconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, kPatienceSeconds);
  set(CURLOPT_MAXFILESIZE_LARGE, kMaxDownloadBytes);
  set(CURLOPT_USERAGENT, "stagecraft");
  set(CURLOPT_ERRORBUFFER, cause.data());
  set(CURLOPT_WRITEDATA, file.get());
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, report_progress);
  set(CURLOPT_XFERINFODATA, &progress);
  const CURLcode code = curl_easy_perform(curl.get());
  if (code != CURLE_OK && code != CURLE_WRITE_ERROR) {
    throw std::runtime_error(
        fmt::format("{}: cannot be downloaded: {}. Check the network and try again, or give a mirror with --from.", url,
                    cause[0] != 0 ? cause.data() : curl_easy_strerror(code)));
  }
  if (std::fflush(file.get()) != 0 || code != CURLE_OK || fsync(fileno(file.get())) != 0) throw write_error();
}

}  // namespace

bool download(const std::string& url, const std::string& md5, const fs::path& file,
              const DownloadProgress& progress) try {
  const FolderLock lock(file.parent_path());
  if (fs::is_regular_file(file) && md5_of(file) == md5) return false;
  const fs::path draft = file.string() + ".part";
  try {
    fetch(url, draft, progress);
    if (const std::string sum = md5_of(draft); sum != md5) {
      throw std::runtime_error(fmt::format(
          "{}: has the MD5 checksum {}, not {}, so it was not kept. Try again, or give a mirror with --from.", url, sum,
          md5));
    }
    fs::rename(draft, file);
  } catch (...) {
    fs::remove(draft);
    throw;
  }
  return true;
} catch (const fs::filesystem_error& error) {
  reject("{}: cannot be written: {}. Make room there, or set XDG_DATA_HOME to another folder.", error.path1().string(),
         error.code().message());
}

}  // namespace stagecraft

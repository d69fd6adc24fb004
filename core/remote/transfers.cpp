#include "core/remote/transfers.h"

#include <fstream>
#include <sstream>
#include "core/base/files.h"
#include "core/base/hash.h"

namespace stagecraft {
namespace {

struct FileChanged : std::exception {};

}  // namespace

void for_each_piece(const Shipment& shipment,
                    const std::function<void(const std::string& name, std::string_view)>& use) {
  std::string piece(kMostPayload, '\0');
  for (const auto& [name, content] : shipment) {
    const auto* path = std::get_if<std::filesystem::path>(&content);
    const std::unique_ptr<std::istream> stream =
        path != nullptr ? std::unique_ptr<std::istream>(std::make_unique<std::ifstream>(*path, std::ios::binary))
                        : std::make_unique<std::istringstream>(std::get<std::string>(content));
    do {
      stream->read(piece.data(), std::ssize(piece));
      if (!*stream && !stream->eof())
        reject("{}: cannot be read. Check the path and its permissions.", path != nullptr ? path->string() : name);
      use(name, std::string_view(piece).substr(0, stream->gcount()));
    } while (*stream);
  }
}

void add_to_shipment(Shipment& shipment, const std::string& name, const std::filesystem::path& path) {
  constexpr int kDeepest = 32;
  if (Json::parse(dump_json(name)) != name)
    reject("{}: its name is not UTF-8, so it cannot be copied. Rename it.", path.string());
  if (is_file(path)) shipment[name] = path;
  if (!std::filesystem::is_directory(path)) return;
  if (std::ranges::count(name, '/') > kDeepest)
    reject("{}: lies too deep to be copied. Does a link lead in a circle?", path.string());
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (const std::string own = entry.path().filename(); !own.starts_with('.'))
      add_to_shipment(shipment, fmt::format("{}/{}", name, own), entry.path());
  }
}

std::filesystem::path upload_place(Server& server) {
  return std::filesystem::path(server.settled().runs) / kOwnFolder / "files" / "0";
}

std::string upload(Server& server, const Shipment& shipment, const Activity& activity) {
  std::uint64_t sum = 0;
  double total = 0, sent = 0;
  for_each_piece(shipment, [&](const std::string& name, std::string_view piece) {
    sum = hash_text(piece, hash_text(name, sum));
    total += static_cast<double>(piece.size());
  });
  const Json hash{{"hash", fmt::format("{:016x}", sum)}};
  const std::string place = upload_place(server).replace_filename(hash["hash"].get<std::string>());
  if (server.ask("has", hash).json.at("has") == true) return place;

  // Many small files travel together, since each question waits for its answer.
  constexpr std::size_t kMostParts = 2000;
  Packet packet;
  const auto send = [&] {
    sent += static_cast<double>(packet.payload.size());
    server.ask("write", std::exchange(packet.json, {}), std::exchange(packet.payload, {}));
    if (activity)
      activity("Copying " + shipment.begin()->first.substr(0, shipment.begin()->first.find('/')),
               total > 0 ? std::min(1.0, sent / total) : 1);
  };
  std::uint64_t sent_sum = 0;
  for_each_piece(shipment, [&](const std::string& name, std::string_view piece) {
    if (packet.payload.size() + piece.size() > kMostPayload || packet.json["parts"].size() == kMostParts) send();
    packet.json["parts"].push_back({{"name", name}, {"size", piece.size()}});
    packet.payload += piece;
    sent_sum = hash_text(piece, hash_text(name, sent_sum));
  });
  send();
  if (sent_sum != sum) reject("{} changed while it was copied. Try again.", shipment.begin()->first);
  server.ask("keep", hash);
  return place;
}

std::optional<std::string> download(Server& server, const std::string& remote, const std::filesystem::path& local,
                                    const std::function<void(double)>& progress) try {
  Json facts;
  write_file(local, [&](std::ostream& file) {
    for (std::size_t offset = 0; facts.is_null() || offset < facts.at("size");) {
      const Packet part = server.ask("read", {{"path", remote}, {"offset", offset}});
      if (offset == 0) facts = part.json.at("file");
      if (facts.is_null() || part.json.at("file") != facts) throw FileChanged();
      if (part.payload.empty() && offset < facts.at("size"))
        refuse("on-target", "On {}: {}", server.name(), remote + ": cannot be read.");
      file << part.payload;
      offset += part.payload.size();
      if (progress) progress(static_cast<double>(part.payload.size()));
    }
  });
  return facts.at("stamp");
} catch (const FileChanged&) {
  return std::nullopt;
}

void download_growth(Server& server, const std::string& remote, const std::filesystem::path& local) {
  // A resumed run cuts its metrics back and writes them again, with other times.
  constexpr std::uintmax_t kOverlap = 512;
  const std::uintmax_t size = is_file(local) ? std::filesystem::file_size(local) : 0;
  std::uintmax_t offset = size - std::min(size, kOverlap);
  std::string known(size - offset, '\0');
  std::ifstream(local, std::ios::binary)
      .seekg(static_cast<std::streamoff>(offset))
      .read(known.data(), std::ssize(known));
  for (bool more = true; more; known.clear()) {
    const std::string part = server.ask("read", {{"path", remote}, {"offset", offset}}).payload;
    if (!part.starts_with(known)) {
      std::filesystem::remove(local);
      return download_growth(server, remote, local);
    }
    if (!(std::ofstream(local, std::ios::binary | std::ios::app) << part.substr(known.size()) << std::flush))
      reject("{}: cannot be written. Is the disk full?", local.string());
    offset += part.size();
    more = part.size() == kMostPayload;
  }
}

}  // namespace stagecraft

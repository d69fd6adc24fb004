#include "core/remote/install.h"

#include "core/base/child_process.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/places.h"
#include "core/remote/transfers.h"

namespace stagecraft {
namespace {

// One line, for the sake of login shells such as csh.
constexpr const char* kUnpack =
    R"sh(mkdir -p -- "$0.part" && cd -- "$0.part" && echo stagecraft-ready && if tar -xzf - --strip-components=1 --no-same-owner && bin/stagecraft --version >&2; then cd - >/dev/null && mv -T -- "$0.part" "$0"; else cd - >/dev/null; rm -rf -- "$0.part"; exit 1; fi)sh";

std::filesystem::path own_package(const Activity& activity) {
  // A package has the program as PREFIX/lib/stagecraft/bin/stagecraft, beside its libraries.
  if (!is_packaged())
    refuse("no-package", "This build is no package. Make one with `./run package`, and give its headless archive.");
  const std::filesystem::path prefix = own_program().parent_path() / "../../..",
                              file = cache_folder() / "package.tar.gz";
  if (activity) activity("Packing", -1);
  std::filesystem::create_directories(file.parent_path());
  const ChildResult packed =
      run_child({"tar", "-C", prefix, "--use-compress-program=gzip -1n", "--sort=name", "--exclude=stagecraft-gui",
                 "--exclude=stagecraft-askpass", "--exclude=*[qQ]t6*", "--exclude=fonts", "-cf", file,
                 "./bin/stagecraft", "./lib/stagecraft", "./share/doc/stagecraft"});
  if (packed.status != 0) reject("{}: cannot be written. Is the disk full?", file.string());
  return file;
}

}  // namespace

bool is_packaged() { return bundled_file("bin/hydra_pmi_proxy").has_value(); }

std::string install_on(const Target& target, const std::filesystem::path& archive, const std::string& place,
                       const Activity& activity) {
  constexpr double kLongWait = 600;
  const std::filesystem::path file = archive.empty() ? own_package(activity) : archive;
  if (!is_file(file)) reject("{}: cannot be read. Check the path.", file.string());
  const Shipment package{{"package", file}};
  std::uint64_t hash = 0;
  for_each_piece(package, [&](const std::string&, std::string_view piece) { hash = hash_text(piece, hash); });
  const std::string folder = fmt::format("{}/stagecraft-{:016x}", from_home(place), hash);
  RemoteShell shell(target, Prompts::allowed, fmt::format(R"(test -x "$0/bin/stagecraft" && exit; {})", kUnpack),
                    folder);
  std::optional<std::string> line = shell.talk().hear_line(kLongWait);
  while (line && !line->ends_with("stagecraft-ready")) line = shell.talk().hear_line(kLongWait);
  if (bool listens = line.has_value()) {
    double sent = 0;
    const auto total = static_cast<double>(std::filesystem::file_size(file));
    for_each_piece(package, [&](const std::string&, std::string_view piece) {
      listens = listens && shell.talk().say(piece);
      if (listens && activity) activity("Installing", (sent += static_cast<double>(piece.size())) / total);
    });
  }
  if (shell.end(kLongWait) != 0)
    refuse("install-failed", "Stagecraft cannot be installed on {}: {}", target.name, shell.complaint());
  return folder + "/bin/stagecraft";
}

}  // namespace stagecraft

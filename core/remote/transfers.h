#pragma once

#include <filesystem>
#include <map>
#include <variant>
#include "core/base/activity.h"
#include "core/remote/server.h"

namespace stagecraft {

/// By their paths within one folder: files of this machine, and texts.
using Shipment = std::map<std::string, std::variant<std::filesystem::path, std::string>>;

/// Adds a file under that name, or a folder's files below it, but for hidden ones.
void add_to_shipment(Shipment& shipment, const std::string& name, const std::filesystem::path& path);

/// In pieces that fit a packet. An empty file has one too.
void for_each_piece(const Shipment& shipment,
                    const std::function<void(const std::string& name, std::string_view)>& use);

/// Returns the folder on the target that has this content. It is copied only if there is none.
std::string upload(Server& server, const Shipment& shipment, const Activity& activity);
/// A folder as deep as those, for the relative paths in a plan that is yet to be uploaded.
std::filesystem::path upload_place(Server& server);

/// Replaces `local` in one step, and returns the stamp of what was copied. Nothing if the file changed meanwhile.
std::optional<std::string> download(Server& server, const std::string& remote, const std::filesystem::path& local,
                                    const std::function<void(double bytes)>& progress = {});
/// For a file that grows: fetches only its new end, unless its earlier part has changed too.
void download_growth(Server& server, const std::string& remote, const std::filesystem::path& local);

}  // namespace stagecraft

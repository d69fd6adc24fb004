#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <fmt/ranges.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/io/tensor_type.h"

/// The content of small files in the formats that data comes in.
namespace stagecraft::testing {

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline std::string npy(const std::string& code, const Shape& shape, const std::string& elements, bool fortran = false) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}{}), }}  \n", code, fortran ? "True" : "False",
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  return std::string("\x93NUMPY\1\0", 8) + bytes_of<std::uint16_t>({static_cast<std::uint16_t>(header.size())}) +
         header + elements;
}

inline std::string idx(const Shape& shape, const std::string& elements, char type = 8) {
  std::string file{0, 0, type, static_cast<char>(shape.size())};
  for (const std::int64_t size : shape) {
    for (const int shift : {24, 16, 8, 0}) file += static_cast<char>(size >> shift);
  }
  return file + elements;
}

/// A CIFAR batch of fewer than 256 images, as Python 2 pickled it.
inline std::string cifar_pickle(const std::string& key, const std::string& labels, const std::string& pixels) {
  using namespace std::string_literals;
  std::string file =
      "\x80\2}q\1(U\4datacnumpy.core.multiarray\n_reconstruct\nq\2cnumpy\nndarray\nK\0\x85U\1b\x87R(K\1K"s;
  file += static_cast<char>(labels.size());
  file += "M\0\x0c\x86"s + "cnumpy\ndtype\nU\2u1K\0K\1\x87R(K\3U\1|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\0tb\x89T"s;
  file += bytes_of<std::uint32_t>({static_cast<std::uint32_t>(pixels.size())}) + pixels + "tbU";
  file += static_cast<char>(key.size()) + key + "](";
  for (const char label : labels) file += {'K', label};
  return file + "eu.";
}

using Files = std::vector<std::pair<std::string, std::string>>;  ///< names and contents

/// `format` and `filter` are libarchive's names, and `options` its options.
inline std::string pack(const Files& files, const char* format, const char* filter = nullptr,
                        const char* options = "") {
  std::string packed;
  archive* writer = archive_write_new();
  archive_write_set_format_by_name(writer, format);
  if (filter != nullptr) archive_write_add_filter_by_name(writer, filter);
  archive_write_set_options(writer, options);
  archive_write_set_bytes_in_last_block(writer, 1);
  const auto append = [](archive*, void* to, const void* bytes, std::size_t count) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(bytes), count);
    return static_cast<la_ssize_t>(count);
  };
  archive_write_open(writer, &packed, nullptr, append, nullptr);
  for (const auto& [name, content] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return packed;
}

inline std::string zip(const Files& files, bool deflate = false) {
  return pack(files, "zip", nullptr, deflate ? "compression=deflate" : "compression=store");
}
inline std::string tar_gz(const Files& files) { return pack(files, "gnutar", "gzip"); }
inline std::string gzip(const std::string& content) { return pack({{"", content}}, "raw", "gzip"); }

}  // namespace stagecraft::testing

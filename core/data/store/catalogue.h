#pragma once

#include <array>
#include <filesystem>
#include <string_view>

namespace stagecraft {

/// A data set that `--data` knows by name.
struct NamedData {
  std::string_view name;
  std::string_view description;
  // The rest is empty for generated data.
  std::string_view address;  ///< of the folder that its makers publish it in
  std::string_view file;
  std::string_view md5;  ///< as published beside the file

  bool generated() const { return file.empty(); }
  /// Where the download is kept: in $XDG_DATA_HOME/stagecraft/data.
  std::filesystem::path path() const;
  bool ready() const;
};

inline constexpr std::array<NamedData, 4> kNamedData{{
    {"shapes", "Generated figures: 3x32x32, 10 classes"},
    {"tokens", "Generated sentences for language models: 64 tokens"},
    {"cifar10", "CIFAR-10 by Krizhevsky, Nair and Hinton: 3x32x32, 10 classes", "https://www.cs.toronto.edu/~kriz",
     "cifar-10-python.tar.gz", "c58f30108f718f92721af3b95e74349a"},
    {"cifar100", "CIFAR-100 by Krizhevsky, Nair and Hinton: 3x32x32, 100 classes", "https://www.cs.toronto.edu/~kriz",
     "cifar-100-python.tar.gz", "eb9058c3a382ffc7106e4002c42a8d85"},
}};

/// Null for an unknown name. Case and hyphens do not count: "CIFAR-10" is "cifar10".
const NamedData* find_named_data(std::string_view name);

}  // namespace stagecraft

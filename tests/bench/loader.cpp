// bench_loader DATA THREADS BATCH STEPS: prints the images a second that the loader gives a GPU's trainer, augmented.
#include "core/data/loader.h"

#include <fmt/format.h>

#include "core/base/clock.h"

int main(int count, char** words) try {
  using namespace stagecraft;
  if (count != 5) throw std::runtime_error("usage: bench_loader DATA THREADS BATCH STEPS");
  const auto data = open_dataset(words[1], {.flip = true});
  const double start = clock_seconds();
  Loader loader(data, {.batch = std::stoi(words[3]),
                       .shuffle = true,
                       .augment = true,
                       .threads = std::stoi(words[2]),
                       .form = SampleForm::bytes});
  double images = 0;
  for (int step = std::stoi(words[4]); step > 0; --step) images += loader.next().samples;
  fmt::print("{}\n", images / (clock_seconds() - start));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}

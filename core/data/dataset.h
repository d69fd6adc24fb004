#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/diagnostic.h"
#include "core/data/target_values.h"
#include "core/io/tensor_type.h"
#include "core/settings/image_settings.h"

namespace stagecraft {

struct Recipe;

enum class Split { train, test };

struct HostTensor {
  TensorType type;
  bool channels_last = false;  ///< the shape is N,C,H,W but the bytes are in N,H,W,C order
  std::vector<std::byte> bytes;
  std::vector<int> lengths;  ///< per sample, of rows of tokens that may be cut before their padding; else empty
};

/// One of the tensors that make up a sample.
struct Field {
  std::string name;     ///< "inputs", "targets", or the name of a model input
  TensorType type;      ///< of one sample, without the batch axis; of the whole tensor if it is shared
  bool shared = false;  ///< it has no batch axis, and every batch gets all of it
};

/// It decides which of the data options apply.
enum class DataKind {
  tokens,   ///< a text, or generated sentences
  tensors,  ///< whose values are used as they are
  images,
  figures,  ///< generated images
};

struct DataSpec {
  std::vector<Field> inputs;
  std::optional<Field> targets;
  std::int64_t classes = 0;  ///< for targets that are whole numbers, the largest of either split plus one; else 0
  TargetValues target_values;
  std::int64_t train_samples = 0;
  std::int64_t test_samples = 0;
  std::int64_t vocabulary = 0;           ///< for tokens, the largest input of either split plus one; else 0
  std::vector<std::string> class_names;  ///< empty if the data does not say
  bool bytes_as_tokens = false;          ///< the data is a text
  bool next_token = false;               ///< each target is the token after its input
  bool may_skip = false;                 ///< a sample may turn out to be unreadable
  std::vector<Diagnostic> notes;         ///< what the user should know of how the data is read
  DataKind kind = DataKind::tokens;
  std::optional<ImageSettings> images;
  /// Training samples by class, those held out included; empty unless each sample has one class.
  std::vector<std::int64_t> class_counts;
  bool held_out = false;  ///< the test samples were taken from data without a split
  /// Reads the data to hash its content. Empty for generated data.
  std::function<std::uint64_t()> fingerprint;

  bool ragged = false;                ///< micro-batches differ in length, and the inputs' types are of the longest
  std::vector<std::string> examples;  ///< of tokenized text: a few samples, decoded

  std::int64_t samples(Split split) const { return split == Split::train ? train_samples : test_samples; }
};

/// Zeroed room for that many samples of the field, or for all of it if it is shared.
HostTensor allocate_batch(const Field& field, int samples);

struct SkippedSample {
  std::int64_t index = 0;
  std::string message;  ///< names the file and the cause
};

/// What turns a byte of an image into a model's input: byte * factor + offset, by channel.
struct PixelScale {
  std::vector<float> factors, offsets;
  DType type = DType::float32;
};

/// How inputs are wanted. Data that would gain nothing by the last two gives the first.
enum class SampleForm {
  plain,
  bytes,   ///< images before they are normalised, which is a quarter of the size
  unread,  ///< only the targets matter, so the batch may have no inputs
};

struct Batch {
  int samples = 0;
  std::vector<HostTensor> inputs;  ///< as in DataSpec::inputs
  std::optional<HostTensor> targets;
  std::vector<SkippedSample> skipped;     ///< left out, and not counted in `samples`
  std::optional<PixelScale> pixel_scale;  ///< if the inputs are SampleForm::bytes
  std::vector<std::string> names;         ///< per sample: its file or text, if the data has one
};

/// Those of the first input, without padding; 0 for data that has none.
std::int64_t tokens_in(const Batch& batch, const DataSpec& spec);

class Dataset {
 public:
  virtual ~Dataset() = default;
  virtual const DataSpec& spec() const = 0;
  /// With a seed, each sample is augmented by a draw that depends only on that seed and its index. Unreadable samples
  /// are left out. Several threads may call this at once.
  Batch load(Split split, std::span<const std::int64_t> indices, std::optional<std::uint64_t> augmentation_seed,
             SampleForm form = SampleForm::plain) const {
    return read(split, indices, augmentation_seed, form);
  }

 private:
  virtual Batch read(Split split, std::span<const std::int64_t> indices, std::optional<std::uint64_t> augmentation_seed,
                     SampleForm form) const = 0;
};

/// What the model and the recipe ask for, as far as that is known before the data is open.
struct DataRequest {
  /// The model's inputs. A tensor file gives these by name, and images are brought to the first one's channels and
  /// size. Empty for a model that adapts to the data.
  std::vector<Field> inputs;
  bool needs_targets = true;
  bool wants_tokens = false;  ///< a model that adapts to the data takes tokens rather than images

  // As in Recipe. What is left open follows from the data and the model.
  std::vector<double> mean;
  std::vector<double> deviation;
  std::optional<int> image_size;
  std::optional<double> test_share;
  std::optional<int> sequence_length;
  std::optional<bool> flip;
  std::int64_t ignore_index = -100;
  std::uint64_t seed = 0;  ///< chooses the test samples of data that comes without a split

  std::optional<ImageSettings> images;  ///< a run's or a model's, in place of what would follow from the data
  bool as_version_2 = false;            ///< see RunRecord::began_in_version_2
  bool unlabelled = false;              ///< it is to be predicted: where it has no labels, they are 0
  bool of_run = false;                  ///< it is a run's, or is read for one
  bool pads_to_longest = false;         ///< the model's result depends on the length of its rows
};

/// What the recipe asks for, with nothing of a model.
DataRequest data_request_of(const Recipe& recipe);

/// `source` is a data set's name, a folder or a file; an existing path wins over a name.
/// Throws InputError if it cannot be used.
std::shared_ptr<const Dataset> open_dataset(const std::string& source, const DataRequest& request = {});

}  // namespace stagecraft

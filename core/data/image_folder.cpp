#include "core/data/image_folder.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/data/decode.h"
#include "core/data/hold_out.h"
#include "core/data/image_listing.h"
#include "core/data/labelled_images.h"
#include "core/data/preprocess.h"

namespace stagecraft {
namespace {

constexpr std::size_t kSurveyedImages = 64;
constexpr double kCaltechTestShare = 0.2;

/// Judged from evenly spaced files, so that opening a large set stays quick.
ImageSize natural_size(const std::filesystem::path& root, const std::vector<ImageFile>& files) {
  const std::size_t count = std::min(files.size(), kSurveyedImages);
  std::optional<ImageSize> size;
  std::string fault;
  bool alike = true;
  for (std::size_t i = 0; i < count; ++i) {
    try {
      const ImageSize other = read_image_size(files[i * files.size() / count].path);
      if (!size) size = other;
      alike = alike && other.height == size->height && other.width == size->width;
      size->channels = std::max(size->channels, other.channels);
    } catch (const InputError& error) {
      fault = error.what();
    }
  }
  if (!size) reject("{}: of {} images tried, none can be read. The last was {}", root.string(), count, fault);
  return alike ? *size : ImageSize{size->channels, Preparation::kUsualSide, Preparation::kUsualSide};
}

class ImageFolder final : public LabelledImages {
 public:
  ImageFolder(ImageListing listing, const Preparation& preparation, const DataRequest& request,
              std::vector<std::string> notes)
      : LabelledImages(preparation.settings(), request,
                       {.classes = std::ssize(listing.classes),
                        .train_samples = std::ssize(listing.train),
                        .test_samples = std::ssize(listing.test),
                        .class_names = listing.classes,
                        .may_skip = true,
                        .notes = std::move(notes)}),
        listing_(std::move(listing)),
        preparation_(preparation) {}

 private:
  std::int64_t load_sample(Split split, std::int64_t index, std::optional<std::uint64_t> seed,
                           std::span<float> pixels) const override {
    const ImageFile& file = (split == Split::train ? listing_.train : listing_.test)[index];
    ImageSize original;
    Image image =
        read_image(file.path, [&](ImageSize size) { return preparation_.spare_detail(original = size, seed); });
    preparation_.apply(std::move(image), original, seed, pixels);
    return file.target;
  }

  ImageListing listing_;
  Preparation preparation_;
};

}  // namespace

std::shared_ptr<const Dataset> open_image_folder(const std::filesystem::path& root, const DataRequest& request) {
  ImageListing listing = list_images(root);
  const Preparation preparation(natural_size(root, listing.train), request, root.string(), true);
  const double share = request.test_share.value_or(listing.caltech ? kCaltechTestShare : 0);
  std::vector<std::string> notes;
  if (listing.test.empty() && !request.test_share && !listing.caltech) {
    notes.emplace_back(
        "The data has no test or val folder with classes. To evaluate, hold some out: --test-share 0.1.");
  }
  if (listing.classes.size() == 1) {
    notes.push_back(fmt::format(
        "The data has one class, '{}', so there is nothing to tell apart. Give the folder that has one for each class.",
        listing.classes[0]));
  }
  std::vector<int> targets;
  for (const ImageFile& file : listing.train) targets.push_back(file.target);
  return hold_out(std::make_shared<ImageFolder>(std::move(listing), preparation, request, std::move(notes)), share,
                  request.seed, targets);
}

}  // namespace stagecraft

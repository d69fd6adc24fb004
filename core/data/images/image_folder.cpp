#include "core/data/images/image_folder.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/data/codecs/decode.h"
#include "core/data/fingerprint.h"
#include "core/data/hold_out.h"
#include "core/data/images/image_finder.h"
#include "core/data/images/image_listing.h"
#include "core/data/images/labelled_images.h"
#include "core/data/images/preprocess.h"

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
  if (!size)
    refuse("no-readable-image", "{}: of {} images tried, none can be read. The last was {}", root.string(), count,
           fault);
  return alike ? *size : ImageSize{size->channels, Preparation::kUsualSide, Preparation::kUsualSide};
}

/// Copies of CIFAR as image files are known by the names of their classes.
bool is_cifar(const std::vector<std::string>& classes) {
  constexpr std::string_view kCifar10 = "airplane automobile bird cat deer dog frog horse ship truck";
  constexpr std::string_view kCifar100 =
      "apple aquarium_fish baby bear beaver bed bee beetle bicycle bottle bowl boy bridge bus butterfly camel can "
      "castle "
      "caterpillar cattle chair chimpanzee clock cloud cockroach couch crab crocodile cup dinosaur dolphin elephant "
      "flatfish forest fox girl hamster house kangaroo keyboard lamp lawn_mower leopard lion lizard lobster man "
      "maple_tree motorcycle mountain mouse mushroom oak_tree orange orchid otter palm_tree pear pickup_truck "
      "pine_tree "
      "plain plate poppy porcupine possum rabbit raccoon ray road rocket rose sea seal shark shrew skunk skyscraper "
      "snail snake spider squirrel streetcar sunflower sweet_pepper table tank telephone television tiger tractor "
      "train "
      "trout tulip turtle wardrobe whale willow_tree wolf woman worm";
  const std::string names = lower_case(fmt::format("{}", fmt::join(classes, " ")));
  return names == kCifar10 || names == kCifar100;
}

DataSpec spec_of(const std::shared_ptr<const ImageListing>& listing, const DataRequest& request) {
  DataSpec spec{.classes = std::ssize(listing->classes),
                .train_samples = std::ssize(listing->train),
                .test_samples = std::ssize(listing->test),
                .class_names = listing->classes,
                .may_skip = true,
                .notes = listing->notes,
                .kind = DataKind::images,
                .class_counts = std::vector<std::int64_t>(listing->classes.size()),
                .fingerprint = [listing] { return fingerprint_of(*listing); }};
  for (const ImageFile& file : listing->train) ++spec.class_counts[file.target];
  if (request.of_run) return spec;
  if (listing->test.empty() && !request.test_share && !listing->caltech) {
    spec.notes.emplace_back(
        diagnose("no-test-folder",
                 "The data has no test or val folder with classes. To evaluate, hold some out: @test-share=0.1."));
  }
  if (spec.classes == 1) {
    spec.notes.push_back(diagnose(
        "one-class-note",
        "The data has one class, '{}', so there is nothing to tell apart. Give the folder that has one for each class.",
        spec.class_names[0]));
  }
  return spec;
}

class ImageFolder final : public LabelledImages {
 public:
  ImageFolder(const std::shared_ptr<const ImageListing>& listing, const Preparation& preparation,
              const DataRequest& request)
      : LabelledImages(preparation.settings(), request, spec_of(listing, request)),
        listing_(listing),
        preparation_(preparation),
        to_srgb_(request.as_version_2) {}

 private:
  void load_pixels(Split split, std::int64_t index, std::optional<std::uint64_t> seed,
                   const PixelSink& sink) const override {
    ImageSize original;
    const auto need = [&](ImageSize size) { return preparation_.need_of(original = size, seed); };
    Image image = read_image(file_of(split, index).path, need, to_srgb_);
    sink.put(preparation_.apply(std::move(image), original, seed));
  }

  std::int64_t class_of(Split split, std::int64_t index) const override { return file_of(split, index).target; }

  std::string name_of(Split split, std::int64_t index) const override { return file_of(split, index).path; }

  const ImageFile& file_of(Split split, std::int64_t index) const {
    return (split == Split::train ? listing_->train : listing_->test)[index];
  }

  std::shared_ptr<const ImageListing> listing_;
  Preparation preparation_;
  bool to_srgb_;
};

}  // namespace

std::shared_ptr<const Dataset> open_loose_images(const std::filesystem::path& path, const DataRequest& request) {
  const auto listing = std::make_shared<ImageListing>(ImageListing{.classes = {""}});
  ImageFinder finder(/*as_version_2=*/false);
  for (std::string& file : is_file(path) ? std::vector{path.string()} : finder.images_of_class(path))
    listing->train.push_back({std::move(file)});
  listing->notes = finder.notes();
  if (listing->train.empty()) return nullptr;
  return std::make_shared<ImageFolder>(
      listing, Preparation(natural_size(path, listing->train), request, path.string(), false), request);
}

std::shared_ptr<const Dataset> open_image_folder(const std::filesystem::path& root, const DataRequest& request) {
  const auto listing = std::make_shared<const ImageListing>(list_images(root, request.as_version_2));
  const Preparation preparation(natural_size(root, listing->train), request, root.string(),
                                request.as_version_2 || is_cifar(listing->classes));
  std::vector<int> targets;
  for (const ImageFile& file : listing->train) targets.push_back(file.target);
  return hold_out(std::make_shared<ImageFolder>(listing, preparation, request),
                  request.test_share.value_or(listing->caltech ? kCaltechTestShare : 0), request.seed, targets);
}

}  // namespace stagecraft

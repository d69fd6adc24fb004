#include "core/run/checkpoint.h"

#include <algorithm>

#include "core/base/durable.h"
#include "core/base/hash.h"
#include "core/base/run_layout.h"
#include "core/io/json.h"
#include "core/settings/choices.h"

namespace stagecraft {
namespace {

namespace fs = std::filesystem;

constexpr int kCheckpointVersion = 2;  // one without shards is still version 1
constexpr const char* kProgressTensor = "stagecraft/progress";
constexpr const char* kChecksumTensor = "stagecraft/checksum";
constexpr std::int64_t kPieceBytes = 1 << 22;
constexpr std::int64_t kMaxProgressBytes = 1 << 20;

/// The file's checksum is the sum of these. It is the same in every version, so that damage is told from a newer file.
std::uint64_t hash_of(const NamedType& tensor,
                      const std::function<std::span<const std::byte>(std::int64_t at, std::int64_t size)>& piece_of) {
  const auto& [name, type] = tensor;
  std::uint64_t hash = hash_text(fmt::format("{} {} {}", name, name_of(type.dtype), format_shape(type.shape)));
  for (std::int64_t at = 0; at < type.bytes(); at += kPieceBytes) {
    const auto piece = piece_of(at, std::min(kPieceBytes, type.bytes() - at));
    hash = hash_text({reinterpret_cast<const char*>(piece.data()), piece.size()}, hash);
  }
  return hash;
}

std::string format_progress(const Progress& progress) {
  OrderedJson json = format_header("checkpoint", progress.shards.empty() ? 1 : kCheckpointVersion);
  if (!progress.shards.empty()) json["shards"] = progress.shards;
  json["step"] = progress.step;
  json["loss"] = progress.loss;
  json["elapsed_seconds"] = progress.elapsed_seconds;
  json["optimizer"] = word_of(progress.optimizer);
  json["batch"] = progress.batch;
  json["train_samples"] = progress.train_samples;
  json["seed"] = progress.seed;
  json["metrics"] = progress.metrics;
  json["loss_scale"] = progress.loss_scale.scale;
  json["steps_at_loss_scale"] = progress.loss_scale.good_steps;
  json["skipped_steps"] = progress.loss_scale.skipped_steps;
  if (const BestScore& best = progress.best; best.evaluated_step > 0) {
    json["best"] = {{"step", best.step},
                    {"loss", best.loss},
                    {"evaluations_since", best.evaluations_since},
                    {"evaluated_step", best.evaluated_step}};
  }
  return dump_json(json);
}

Progress read_progress(const SafetensorsFile& file, const std::string& path) {
  const TensorType* type = file.find(kProgressTensor);
  if (type == nullptr || type->bytes() > kMaxProgressBytes) reject("{}: is not a checkpoint. Check the path.", path);
  std::string text(type->bytes(), ' ');
  file.read(kProgressTensor, 0, std::as_writable_bytes(std::span(text)));
  const Json json = parse_json(text, path);
  check_header(json, "checkpoint", kCheckpointVersion, path);
  const Members members(json, path);
  Progress progress{.step = members.required<std::int64_t>("step"),
                    .batch = members.required<int>("batch"),
                    .train_samples = members.required<std::int64_t>("train_samples"),
                    .seed = members.required<std::uint64_t>("seed")};
  if (progress.step < 0) reject("{}: its step is {}. Check the file.", path, progress.step);
  members.read("loss", progress.loss);
  members.read("elapsed_seconds", progress.elapsed_seconds);
  members.read("metrics", progress.metrics);
  members.read("shards", progress.shards);
  members.read("loss_scale", progress.loss_scale.scale);
  members.read("steps_at_loss_scale", progress.loss_scale.good_steps);
  members.read("skipped_steps", progress.loss_scale.skipped_steps);
  const Members best = members.object("best");
  best.read("step", progress.best.step);
  best.read("loss", progress.best.loss);
  best.read("evaluations_since", progress.best.evaluations_since);
  best.read("evaluated_step", progress.best.evaluated_step);
  progress.optimizer = choice_of<Optimizer>(members.required<std::string>("optimizer"), plain_text(members.where()));
  return progress;
}

SafetensorsFile open_checked(const fs::path& path) try {
  SafetensorsFile file(path);
  std::uint64_t stored = 0, checksum = 0;
  const TensorType* type = file.find(kChecksumTensor);
  if (type == nullptr || type->bytes() != sizeof stored) reject("{}: is damaged: it has no checksum.", path.string());
  file.read(kChecksumTensor, 0, std::as_writable_bytes(std::span(&stored, 1)));
  std::vector<std::byte> piece;
  for (const NamedType& tensor : file.tensors()) {
    if (tensor.name == kChecksumTensor) continue;
    checksum += hash_of(tensor, [&](std::int64_t at, std::int64_t size) {
      piece.resize(size);
      file.read(tensor.name, at, piece);
      return std::span(piece);
    });
  }
  if (checksum != stored) reject("{}: is damaged: its checksum does not match.", path.string());
  return file;
} catch (const InputError& error) {
  throw DamagedCheckpoint(error.what());
}

/// The best checkpoint lies beside the folder of the others.
Checkpoint with_shards(const fs::path& path, SafetensorsFile (*open)(const fs::path&)) {
  const SafetensorsFile first = open(path);
  Checkpoint checkpoint{read_progress(first, path.string()), first};
  const fs::path folder = path.filename() == kBestFile ? path.parent_path() / kCheckpointFolder : path.parent_path();
  for (const fs::path shard : checkpoint.progress.shards) {
    const fs::path place = folder / shard.parent_path().filename() / shard.filename();
    const SafetensorsFile file = open(place);
    if (read_progress(file, place.string()).step != checkpoint.progress.step)
      throw DamagedCheckpoint(fmt::format("{}: is a shard of another checkpoint.", place.string()));
    checkpoint.tensors = checkpoint.tensors.joined_with(file);
  }
  return checkpoint;
}

}  // namespace

void write_checkpoint(const fs::path& path, const Progress& progress, std::vector<NamedType> tensors,
                      const std::function<std::span<const std::byte>(std::size_t)>& bytes_of,
                      const std::function<void()>& before_commit) {
  const std::size_t given = tensors.size();
  const std::string text = format_progress(progress);
  std::uint64_t checksum = 0;
  tensors.push_back({kProgressTensor, {DType::uint8, {std::ssize(text)}}});
  tensors.push_back({kChecksumTensor, {DType::uint8, {sizeof checksum}}});
  const auto hashed = [&](std::size_t i) -> std::span<const std::byte> {
    if (i > given) return std::as_bytes(std::span(&checksum, 1));
    const auto bytes = i < given ? bytes_of(i) : std::as_bytes(std::span(text));
    checksum += hash_of(tensors[i], [&](std::int64_t at, std::int64_t size) { return bytes.subspan(at, size); });
    return bytes;
  };
  write_durably(path, [&](const fs::path& draft) {
    write_safetensors(draft, tensors, hashed);
    if (before_commit) before_commit();
  });
}

bool is_checkpoint(const SafetensorsFile& file) {
  return file.find(kProgressTensor) != nullptr || file.find(kChecksumTensor) != nullptr;
}

Checkpoint read_checkpoint(const fs::path& path) { return with_shards(path, open_checked); }

Checkpoint read_checkpoint_unchecked(const fs::path& path) {
  return with_shards(path, [](const fs::path& it) { return SafetensorsFile(it); });
}

}  // namespace stagecraft

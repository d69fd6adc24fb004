#include "app/cli/engine/doctor.h"

#include <fmt/ranges.h>

#include "core/base/indices.h"
#include "core/base/units.h"
#include "core/device/backend.h"
#include "core/device/cpu_backend.h"
#include "core/device/cuda/cuda_backend.h"
#include "core/device/mpi/mpi_cluster.h"
#include "core/engine/probes/kernel_check.h"
#include "core/engine/probes/links.h"
#include "core/plan/validity.h"

namespace stagecraft::cli {
namespace {

constexpr double kProbeBytes = 32 << 20;

OrderedJson text_or_null(const std::string& text) { return text.empty() ? OrderedJson() : OrderedJson(text); }

OrderedJson own_process() {
  const CudaVersions cuda = cuda_versions();
  OrderedJson json{{"host", host_name()},
                   {"cores", core_count()},
                   {"versions",
                    {{"libtorch", libtorch_version()},
                     {"mpi", text_or_null(mpi_version())},
                     {"cuda", text_or_null(cuda.runtime)},
                     {"cudnn", text_or_null(cuda.cudnn)},
                     {"nccl", text_or_null(cuda.nccl)},
                     {"driver", text_or_null(cuda.driver)},
                     {"driver_cuda", text_or_null(cuda.driver_cuda)}}},
                   {"why_no_cuda", text_or_null(gpu_count() > 0 ? "" : why_no_gpu())},
                   {"gpus", OrderedJson::array()}};
  for (const Gpu& gpu : list_gpus()) {
    json["gpus"].push_back({{"name", gpu.name},
                            {"uuid", gpu.uuid},
                            {"capability", fmt::format("{}.{}", gpu.capability / 10, gpu.capability % 10)},
                            {"memory_bytes", gpu.memory},
                            {"peers", gpu.peers}});
  }
  return json;
}

std::string process_text(const OrderedJson& process, int rank) {
  const auto word = [](const OrderedJson& it) { return it.is_null() ? "none" : it.get<std::string>(); };
  std::string text =
      fmt::format("Process {} on {}, {} cores\n", rank, word(process["host"]), process["cores"].get<int>());
  for (const auto& [key, name] : {std::pair("libtorch", "LibTorch"),
                                  {"mpi", "MPI"},
                                  {"cuda", "CUDA"},
                                  {"cudnn", "cuDNN"},
                                  {"nccl", "NCCL"},
                                  {"driver", "Driver"},
                                  {"driver_cuda", "Driver's CUDA"}}) {
    text += fmt::format("  {:<15}{}\n", name, word(process["versions"][key]));
  }
  if (process["gpus"].empty()) text += fmt::format("  CUDA is unavailable: {}.\n", word(process["why_no_cuda"]));
  for (int index = 0; index < count_of(process["gpus"]); ++index) {
    const OrderedJson& gpu = process["gpus"][index];
    const auto peers = gpu["peers"].get<std::vector<int>>();
    text += fmt::format("  GPU {:<11}{}, {}, compute capability {}, peer access to {}\n", index, word(gpu["name"]),
                        format_bytes(gpu["memory_bytes"].get<double>()), word(gpu["capability"]),
                        peers.empty() ? "none" : fmt::to_string(fmt::join(peers, ", ")));
  }
  return text;
}

void add_devices(const Backend& backend, Report& report) {
  const Machine machine = backend.machine();
  const std::vector<std::string> gpus = gpus_of(backend), processors = backend.cluster().gather(machine.device);
  report.text += fmt::format("\nDevices, on the {} back end\n", machine.backend);
  for (int device = 0; device < backend.devices(); ++device) {
    const int rank = backend.process_of(device);
    const std::string gpu = gpus.empty() ? "" : gpus[device];
    report.json["devices"].push_back({{"process", rank}, {"gpu", text_or_null(gpu)}});
    report.text += fmt::format("  {:<3}in process {}: {}\n", device, rank, gpu.empty() ? processors[rank] : gpu);
  }
}

void add_links(const std::vector<LinkSpeed>& links, Report& report) {
  constexpr std::array kKinds{"upload", "copy", "message", "reduction"};
  if (!links.empty()) report.text += fmt::format("\nLinks, measured with {}\n", format_bytes(kProbeBytes));
  for (const LinkSpeed& link : links) {
    const char* kind = kKinds[static_cast<std::size_t>(link.kind)];
    const auto device = [](int it) { return it < 0 ? OrderedJson() : OrderedJson(it); };
    report.json["links"].push_back({{"kind", kind},
                                    {"from", device(link.from)},
                                    {"to", device(link.to)},
                                    {"bytes_per_second", link.bytes_per_second}});
    const std::string ends = link.to < 0     ? "over all"
                             : link.from < 0 ? fmt::format("host to {}", link.to)
                                             : fmt::format("{} to {}", link.from, link.to);
    report.text += fmt::format("  {:<11}{:<12}{:>8.2f} GB/s\n", kind, ends, link.bytes_per_second / 1e9);
  }
}

}  // namespace

void run_doctor(const Arguments& arguments, const std::shared_ptr<Cluster>& cluster, Console& console) {
  check_options(arguments.given().options);
  const auto choices = cluster->gather(choose_backend(arguments.given().options.backend.value_or("auto")));
  const std::string kind = contains(choices, "cpu") ? "cpu" : "cuda";
  Report report{{{"processes", OrderedJson::array()},
                 {"backend", kind},
                 {"devices", OrderedJson::array()},
                 {"links", OrderedJson::array()}}};
  for (const std::string& process : cluster->gather(own_process().dump())) {
    report.json["processes"].push_back(OrderedJson::parse(process));
    report.text += process_text(report.json["processes"].back(), count_of(report.json["processes"]) - 1);
  }
  // A hang, or a failure in another process, must not hide what is known. JSON has to come whole.
  const auto print_text_so_far = [&] {
    if (!arguments.json) console.result(report);
    report.text.clear();
  };
  print_text_so_far();
  try {
    const auto backend =
        make_backend(kind, cluster, arguments.given().options.devices.value_or(default_device_count(kind, *cluster)));
    add_devices(*backend, report);
    print_text_so_far();
    check_own_kernels(*backend);
    add_links(measure_links(*backend, kProbeBytes), report);
  } catch (const std::exception&) {
    console.result(report);
    throw;
  }
  console.result(report);
}

}  // namespace stagecraft::cli

#include "core/estimate/machine_file.h"

#include "tests/support/rejects.h"

namespace stagecraft::testing {
namespace {

Hardware machine_from(const std::string& members) {
  return parse_machine(R"({"format": "stagecraft-machine", "version": 1, )" + members + "}", "m.json");
}

TEST(MachineFile, EveryPresetComesBackFromItsFile) {
  for (const Hardware& preset : machine_presets()) {
    const Hardware read = parse_machine(format_machine(load_machine(preset.name)), "m.json");
    EXPECT_EQ(format_machine(read), format_machine(preset));
    EXPECT_EQ(read.memory, preset.memory);
    EXPECT_DOUBLE_EQ(read.device->bf16_flops, preset.device->bf16_flops);
    EXPECT_DOUBLE_EQ(read.network->latency, preset.network->latency);
  }
}

TEST(MachineFile, ChangesAPresetOrKeepsTheProfilesTimes) {
  const Hardware cluster = machine_from(R"("device": "h100", "devices": 64, "network": {"bandwidth": "50 GB/s"})");
  EXPECT_EQ(cluster.devices, 64);
  EXPECT_EQ(cluster.node_devices, 8);
  EXPECT_EQ(cluster.network->bandwidth, 50e9);
  EXPECT_EQ(cluster.link->bandwidth, 450e9);
  EXPECT_EQ(machine_from(R"("device": "h100", "link": {"latency_us": 3})").link->bandwidth, 450e9);

  const Profile profile =
      on_machine(uniform_profile(2, {1, 2, 3}, 0.5), machine_from(R"("speeds": [1, 2], "memory": 1e9)"));
  EXPECT_FALSE(profile.machine.estimated);
  EXPECT_EQ(profile.costs[0].nodes[1].weight_grad, 3);
  EXPECT_EQ(profile.machine.devices, 2);
  EXPECT_EQ(profile.machine.network_latency, 0.5);
}

TEST(MachineFile, NamesWhatIsWrong) {
  EXPECT_THAT([] { load_machine("h1000"); }, Rejects("The presets are: t4, "));
  EXPECT_THAT([] { machine_from(R"("device": "h1000")"); }, Rejects("m.json: \"device\" is 'h1000'"));
  EXPECT_THAT([] { machine_from(R"("memroy": 1)"); }, Rejects("\"memroy\" is not a key"));
  EXPECT_THAT([] { machine_from(R"("memory": "80 Gigs")"); }, Rejects("\"memory\" is '80 Gigs'"));
  EXPECT_THAT([] { machine_from(R"("link": {"bandwidth": 0})"); }, Rejects("link: \"bandwidth\" is 0"));
  EXPECT_THAT([] { machine_from(R"("devices": 3, "speeds": [1, 2])"); }, Rejects("2 \"speeds\" for 3"));
  EXPECT_THAT([] { machine_from(R"("device": {"fp32_tflops": 10})"); }, Rejects("needs"));
  EXPECT_THAT([] { machine_from(R"("link": {"bandwidth": "10 gb/s"})"); }, Rejects("bits or bytes"));
  // Networks are sold in bits, and reading those as bytes would be wrong eight times over.
  for (const char* rate : {"200 Gb/s", "200Gbit/s", "200 Gbps"})
    EXPECT_EQ(machine_from(fmt::format(R"("network": {{"bandwidth": "{}"}})", rate)).network->bandwidth, 25e9);
}

}  // namespace
}  // namespace stagecraft::testing

// Inputs of the kinds that the fuzzers have found faults with.

#include <gtest/gtest.h>

#include "core/base/files.h"
#include "tests/support/rejects.h"
#include "tests/support/scratch.h"
#include "tests/support/small_export.h"

namespace stagecraft::testing {
namespace {

/// Opens the small export with one value changed.
auto with_changed(const std::string& pointer, const Json& value) {
  return [=] {
    Json all = small_export();
    all[Json::json_pointer(pointer)] = value;
    const Scratch folder;
    write_file(folder / "m.pt2", zip_export(all));
    return open_export(folder / "m.pt2");
  };
}

const std::string kModule = "/model/graph_module";

TEST(FuzzFindings, AnExportsIntegersAreNoFractions) {
  EXPECT_FALSE(with_changed("/model/schema_version/major", 8)().dag.nodes.empty());
  for (const std::string& place :
       {std::string("/model/schema_version/major"), kModule + "/graph/tensor_values/x/dtype",
        kModule + "/graph/tensor_values/x/sizes/1/as_int", kModule + "/graph/nodes/1/inputs/1/arg/as_ints/0"}) {
    EXPECT_THAT(with_changed(place, -1e300), Rejects("it has -1e+300 where an integer belongs"));
  }
}

TEST(FuzzFindings, AnExportsInputsAndOutputsHaveAKind) {
  for (const char* place : {"/signature/input_specs/0", "/signature/output_specs/0"}) {
    EXPECT_THAT(with_changed(kModule + place, Json::object()), Rejects("of no known kind"));
  }
}

TEST(FuzzFindings, AnExportCannotNameTheEnginesOwnOperators) {
  for (const char* target : {"stagecraft::block", "torch.ops.stagecraft.store.default"}) {
    EXPECT_THAT(with_changed(kModule + "/graph/nodes/0/target", target), Rejects("it is not PyTorch's"));
  }
}

TEST(FuzzFindings, AViewMayHaveAnAbsentResult) {
  const Json results = Json::parse(R"([{"as_none": true}, {"as_tensor": {"name": "b"}}])");
  EXPECT_EQ(with_changed(kModule + "/graph/nodes/1/outputs", results)().dag.nodes.size(),
            with_changed(kModule + "/graph/nodes/1/outputs/0", results[1])().dag.nodes.size());
}

}  // namespace
}  // namespace stagecraft::testing

#include <gtest/gtest.h>

#include <numeric>

#include "core/data/dataset.h"
#include "core/data/loader.h"
#include "core/io/safetensors.h"
#include "tests/data/samples.h"
#include "tests/support/rejects.h"
#include "tests/support/scratch.h"

namespace stagecraft::testing {
namespace {

struct Stored {
  std::string name;
  Shape shape;
  Integers values;  ///< counting from 0 if left out
  DType dtype = DType::int64;
};

DataRequest integers() { return {.inputs = {{"inputs", {DType::int64}}}}; }

class TensorFile : public ::testing::Test {
 protected:
  std::shared_ptr<const Dataset> open(std::vector<Stored> tensors, const DataRequest& request = integers()) const {
    std::vector<NamedType> types;
    for (Stored& tensor : tensors) {
      types.push_back({tensor.name, {tensor.dtype, tensor.shape}});
      if (!tensor.values.empty()) continue;
      tensor.values.resize(types.back().type.elements());
      std::iota(tensor.values.begin(), tensor.values.end(), 0);
    }
    const auto path = scratch_ / "data.safetensors";
    write_safetensors(path, types, [&](std::size_t i) {
      return std::as_bytes(std::span(tensors[i].values)).first(types[i].type.bytes());
    });
    return open_dataset(path.string(), request);
  }
  auto opening(const std::vector<Stored>& tensors, const DataRequest& request = integers()) const {
    return [=, this] { open(tensors, request); };
  }

  Scratch scratch_;
};

TEST_F(TensorFile, GathersSamplesOfEitherSplitUnchanged) {
  const auto data = open({{"inputs", {3, 2}},
                          {"targets", {3}, {4, -100, 1}},
                          {"test_inputs", {1, 2}, {70, 71}},
                          {"test_targets", {1}, {6}}});
  EXPECT_EQ(data->spec().inputs[0].type, (TensorType{DType::int64, {2}}));
  EXPECT_EQ(data->spec().train_samples, 3);
  EXPECT_EQ(data->spec().test_samples, 1);
  EXPECT_EQ(data->spec().classes, 7);
  EXPECT_EQ(data->spec().target_values.lowest, 0);

  const Batch batch = data->load(Split::train, Integers{2, 0}, 123);
  EXPECT_EQ(batch.inputs[0].type.shape, (Shape{2, 2}));
  EXPECT_FALSE(batch.inputs[0].channels_last);
  EXPECT_EQ(values_of<std::int64_t>(batch.inputs[0]), (Integers{4, 5, 0, 1}));
  EXPECT_EQ(targets_of(batch), (Integers{1, 4}));
  EXPECT_EQ(values_of<std::int64_t>(data->load(Split::test, Integers{0}, {}).inputs[0]), (Integers{70, 71}));
}

TEST_F(TensorFile, FindsTheRangeOfIntegerTargetsOnly) {
  EXPECT_EQ(open({{"inputs", {2}}, {"targets", {2}, {-3, -100}}})->spec().target_values.lowest, -3);
  EXPECT_EQ(open({{"inputs", {2}}, {"targets", {2, 50'000}}})->spec().classes, 100'000);
  EXPECT_EQ(open({{"inputs", {2}}, {"targets", {2}, {0xc803}, DType::uint8}})->spec().classes, 201);
  EXPECT_EQ(open({{"inputs", {2}}, {"targets", {2}, {}, DType::float64}})->spec().classes, 0);
}

TEST_F(TensorFile, GivesInputsByNameAndSharedOnesWhole) {
  const DataRequest request{.inputs = {{"mask", {DType::int64}, true}, {"b", {DType::int64}}, {"a", {DType::int64}}},
                            .needs_targets = false};
  const auto data = open({{"a", {100}}, {"b", {100, 2}}, {"mask", {3}}, {"test_a", {1}}, {"test_b", {1, 2}}}, request);
  EXPECT_FALSE(data->spec().targets);
  for (const Split split : {Split::train, Split::test}) {
    const Batch batch = Loader(data, {.split = split, .batch = 100}).next();
    EXPECT_EQ(values_of<std::int64_t>(batch.inputs[0]), (Integers{0, 1, 2}));
    EXPECT_EQ(batch.inputs[1].type.shape, (Shape{data->spec().samples(split), 2}));
    EXPECT_EQ(values_of<std::int64_t>(batch.inputs[2]).back(), data->spec().samples(split) - 1);
  }
}

TEST_F(TensorFile, ASingleInputMayBeCalledInputs) {
  const DataRequest request{.inputs = {{.name = "x"}}};
  EXPECT_EQ(open({{"inputs", {2}}, {"targets", {2}}}, request)->spec().inputs[0].name, "inputs");
  EXPECT_EQ(open({{"inputs", {2}}, {"x", {2, 3}}, {"targets", {2}}}, request)->spec().inputs[0].type.shape, Shape{3});
  EXPECT_THAT(opening({{"rows", {2}}}, request), Rejects("no tensor 'inputs' or 'x'; it holds 'rows'"));
  EXPECT_THAT(opening({{"inputs", {2}}, {"y", {2}}}, {.inputs = {{.name = "x"}, {.name = "y"}}}),
              Rejects("no tensor 'x'"));
}

TEST_F(TensorFile, TakesTheUsualNamesAndSaysWhichTheTargetsHad) {
  const auto data = open({{"x_train", {2}}, {"labels", {2}, {3, 1}}, {"x_val", {1}}, {"val_labels", {1}, {2}}});
  EXPECT_EQ(data->spec().target_values.name, "labels");
  EXPECT_EQ(data->spec().class_counts, (Integers{0, 1, 0, 1}));
  EXPECT_EQ(targets_of(data->load(Split::test, Integers{0}, {})), Integers{2});
  EXPECT_EQ(open({{"inputs", {2}}, {"labels", {2}}, {"targets", {2}}})->spec().target_values.name, "");
}

TEST_F(TensorFile, InputsGetTheModelsTypeAndTargetsKeepTheirs) {
  // 1 and -2.5 in each type.
  const std::vector<Stored> forms{{"inputs", {2}, {0xc100'3c00}, DType::float16},
                                  {"inputs", {2}, {0xc020'3f80}, DType::bfloat16},
                                  {"inputs", {2}, {0x3ff0LL << 48, -(0x3ffcLL << 48)}, DType::float64}};
  const auto batch_of = [&](const Stored& inputs, DType wanted) {
    return open({inputs, {"targets", {2, 1}, {1}, DType::boolean}}, {.inputs = {{"x", {wanted}}}})
        ->load(Split::train, Integers{0, 1}, {});
  };
  for (const Stored& inputs : forms) {
    EXPECT_EQ(values_of<float>(batch_of(inputs, DType::float32).inputs[0]), (std::vector<float>{1, -2.5}));
    EXPECT_EQ(values_of<std::uint32_t>(batch_of(inputs, DType::float16).inputs[0]).at(0), 0xc100'3c00);
    EXPECT_EQ(values_of<std::uint32_t>(batch_of(inputs, DType::bfloat16).inputs[0]).at(0), 0xc020'3f80);
    EXPECT_EQ(batch_of(inputs, DType::float32).targets->type, (TensorType{DType::boolean, {2, 1}}));
  }
  EXPECT_THAT([&] { batch_of({"inputs", {2}, {1, 1LL << 40}}, DType::int32); }, Rejects("too large for int32"));
}

TEST_F(TensorFile, ChannelsComeFirstUnlessTheModelTakesThemLast) {
  const auto shape_for = [&](const Shape& stored, const Shape& wanted) {
    DataRequest request;
    if (!wanted.empty()) request.inputs = {{"x", {DType::float32, wanted}}};
    return open({{"inputs", stored}, {"targets", {2}}}, request)->spec().inputs[0].type.shape;
  };
  EXPECT_EQ(shape_for({2, 5, 6, 3}, {}), (Shape{3, 5, 6}));
  EXPECT_EQ(shape_for({2, 5, 6, 3}, {3, 8, 8}), (Shape{3, 5, 6}));
  EXPECT_EQ(shape_for({2, 5, 6, 3}, {5, 6, 3}), (Shape{5, 6, 3}));
  EXPECT_EQ(shape_for({2, 5, 6, 13}, {13, 5, 6}), (Shape{13, 5, 6}));
  EXPECT_EQ(shape_for({2, 5, 6}, {1, 5, 6}), (Shape{1, 5, 6}));
  EXPECT_EQ(shape_for({2, 3, 5, 3}, {}), (Shape{3, 5, 3}));
  EXPECT_EQ(shape_for({2, 3, 5, 3}, {3, 8, 8}), (Shape{3, 5, 3}));
}

TEST_F(TensorFile, TheFingerprintFollowsWhatIsRead) {
  const auto fingerprint = [&](const std::vector<Stored>& tensors) { return open(tensors)->spec().fingerprint(); };
  const std::uint64_t first = fingerprint({{"inputs", {2, 2}}, {"targets", {2}}});
  EXPECT_EQ(fingerprint({{"y", {2}}, {"unused", {5}}, {"x", {2, 2}}}), first);
  EXPECT_NE(fingerprint({{"inputs", {2, 2}, {0, 1, 2, 4}}, {"targets", {2}}}), first);
  EXPECT_NE(fingerprint({{"inputs", {2, 2}}, {"targets", {2}, {1, 0}}}), first);
  EXPECT_NE(fingerprint({{"inputs", {2, 1, 2}}, {"targets", {2}}}), first);
}

TEST_F(TensorFile, NamesWhatIsMissing) {
  EXPECT_THAT(opening({}), Rejects("data.safetensors: has no tensor 'inputs'; it holds nothing"));
  EXPECT_THAT(opening({{"inputs", {2}}, {"kinds", {2}}}), Rejects("no tensor 'targets'; it holds 'inputs', 'kinds'"));
  EXPECT_THAT(opening({{"inputs", {2}}, {"targets", {2}}, {"test_inputs", {2}}}), Rejects("no tensor 'test_targets'"));
  EXPECT_THAT(opening({{"inputs", {2}}, {"targets", {2}}, {"test_targets", {2}}}), Rejects("no tensor 'test_inputs'"));
}

TEST_F(TensorFile, RefusesTensorsThatDisagreeOrAreEmpty) {
  EXPECT_THAT(opening({{"inputs", {2}}, {"targets", {3}}}), Rejects("'inputs' has 2 samples but 'targets' has 3"));
  EXPECT_THAT(opening({{"inputs", {2, 4}}, {"targets", {2}}, {"test_inputs", {2, 4}, {}, DType::float32}}),
              Rejects("'test_inputs' holds float32 4 where 'inputs' holds int64 4"));
  EXPECT_THAT(opening({{"inputs", {0, 4}}, {"targets", {0}}}), Rejects("no training samples"));
  EXPECT_THAT(opening({{"inputs", {}}}), Rejects("'inputs' is a scalar"));
  EXPECT_THAT(opening({{"inputs", {1'000'000'000'000, 0}}}), Rejects("samples of 'inputs' are empty"));
}

}  // namespace
}  // namespace stagecraft::testing

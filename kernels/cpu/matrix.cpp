// Any convolution as a matrix product. Each output pixel has a row of patches: the inputs that its filter covers.
//
//     output = patches weights'      patches' gradient = gradient weights      weights' gradient += gradient' patches
//
// Patches are made a block tile at a time. Those of a 1x1 filter, and so of a linear layer, are the input itself.

#include "kernels/cpu/method.h"
#include "kernels/cpu/panels.h"

namespace stagecraft::kernels::cpu {
namespace {

/// Up to this size, threads share a weight gradient by pixels rather than by channels.
constexpr Index kSmallWeights = 1 << 17;

/// Of one group.
Panels weight_panels(const Kernel& kernel) {
  const int patch = static_cast<int>(kernel.shape.patch()), outputs = kernel.shape.out_channels / kernel.shape.groups;
  const int width = kernel.tiling.thread.channels;
  return kernel.product == Product::forward ? Panels{patch, outputs, width} : Panels{outputs, patch, width};
}

/// The taps of a filter at this output that lie within the image.
Range taps_inside(const Axis& axis, int output) {
  const int first = output * axis.stride - axis.padding;
  const int begin = std::min(axis.filter, first < 0 ? pieces_of(-first, axis.dilation) : 0);
  return {begin, std::clamp(first < axis.size ? pieces_of(axis.size - first, axis.dilation) : 0, begin, axis.filter)};
}

class Patches {
 public:
  Patches(const Cores& cores, const Convolution& shape, int group)
      : routines_(*cores.routines), shape_(shape), channels_(shape.in_channels / shape.groups), group_(group) {}

  Rows<const float> gather(const float* input, Range pixels) const {
    const Rows<float> patches = room(Buffer::right, pixels);
    if (shape_.is_pointwise()) {
      routines_.copy(within(input, pixels), patches, pixels.size(), channels_);
      return {patches.data, patches.stride};
    }
    for_runs(
        pixels, [&](Index row) { std::fill_n(patches[row], shape_.patch(), 0.0F); },
        [&](Index row, Index in_patch, Index in_image, const Run& run) {
          routines_.copy({input + in_image, run.image_stride}, {patches[row] + in_patch, run.patch_stride}, run.count,
                         run.floats);
        });
    return {patches.data, patches.stride};
  }

  void scatter_add(Rows<float> patches, Range pixels, float* image) const {
    for_runs(
        pixels, [](Index) {},
        [&](Index row, Index in_patch, Index in_image, const Run& run) {
          routines_.add({patches[row] + in_patch, run.patch_stride}, {image + in_image, run.image_stride}, run.count,
                        run.floats);
        });
  }

  Rows<float> room(Buffer buffer, Range pixels) const {
    const Index stride = spread(shape_.patch());
    return {scratch(buffer, pixels.size() * stride), stride};
  }

  /// For a pointwise filter.
  template <typename Float>
  Rows<Float> within(Float* image, Range pixels) const {
    return {image + pixels.begin * shape_.in_channels + group_ * channels_, shape_.in_channels};
  }

 private:
  struct Run {
    Index count, floats, patch_stride, image_stride;
  };

  /// Calls `at_border` for a patch that lies partly outside the image, and `visit` for the runs of it that lie inside.
  template <typename AtBorder, typename Visit>
  void for_runs(Range pixels, const AtBorder& at_border, const Visit& visit) const {
    const Axis &rows = shape_.rows, &columns = shape_.columns;
    const Index pixel = shape_.in_channels, image_row = pixel * columns.size, patch_row = channels_ * columns.filter;
    const int width = columns.output(), height = rows.output();
    int x = static_cast<int>(pixels.begin % width), y = static_cast<int>(pixels.begin / width % height);
    Index sample = pixels.begin / width / height;
    for (Index row = 0; row < pixels.size(); ++row) {
      const Range down = taps_inside(rows, y), across = taps_inside(columns, x);
      if (down.size() < rows.filter || across.size() < columns.filter) at_border(row);
      const Index in_patch = down.begin * patch_row + across.begin * channels_;
      const Index in_image =
          (sample * rows.size + Index{y} * rows.stride - rows.padding + down.begin * rows.dilation) * image_row +
          (Index{x} * columns.stride - columns.padding + across.begin * columns.dilation) * pixel + group_ * channels_;
      if (shape_.groups == 1 && columns.dilation == 1 && down.size() * across.size() > 0) {
        visit(row, in_patch, in_image, Run{down.size(), across.size() * pixel, patch_row, rows.dilation * image_row});
      } else {
        for (Index i = 0; i < down.size() && across.size() > 0; ++i) {
          visit(row, in_patch + i * patch_row, in_image + i * rows.dilation * image_row,
                Run{across.size(), channels_, channels_, columns.dilation * pixel});
        }
      }
      if (++x < width) continue;
      x = 0;
      if (++y < height) continue;
      y = 0;
      ++sample;
    }
  }

  const Routines& routines_;
  const Convolution& shape_;
  Index channels_;
  Index group_;
};

/// For a pointwise filter. Other filters compute so much for each pixel that fetching hardly counts.
Upcoming pixels_after(Range block, const Convolution& shape, const float* input, const float* output) {
  if (!shape.is_pointwise() || shape.groups > 1) return {};
  return {stretch_of(after(block), {input, shape.in_channels}), stretch_of(after(block), {output, shape.out_channels})};
}

/// result = rows weights + bias, for some of the columns.
void multiply_by_weights(const Cores& cores, const Kernel& kernel, int group, Rows<const float> rows, Index count,
                         Range columns, const Operands& operands, Rows<float> result, const Upcoming& upcoming) {
  const Panels panels = weight_panels(kernel);
  const float* weights = operands.weights + panels.panel_floats() * panels.count() * group;
  for_pieces(columns, kernel.tiling.block.channels, panels.width, [&](Range block) {
    cores.routines->multiply(
        {.rows = static_cast<int>(count),
         .columns = static_cast<int>(block.size()),
         .depth = panels.depth,
         .a = rows,
         .b = {weights + block.begin * panels.depth, panels.width},
         .b_panel = panels.panel_floats(),
         .c = {result.data + block.begin, result.stride},
         .bias = operands.bias != nullptr ? operands.bias + Index{group} * panels.columns + block.begin : nullptr,
         .tile_rows = kernel.tiling.thread.rows,
         .tile_columns = panels.width,
         .upcoming = during(block, {0, panels.columns}, upcoming)});
  });
}

/// Of the output, or of its gradient.
template <typename Float>
Rows<Float> output_rows(const Convolution& shape, Float* output, int group, Range pixels) {
  return {output + pixels.begin * shape.out_channels + group * (shape.out_channels / shape.groups), shape.out_channels};
}

template <typename Work>
void for_pixel_blocks(const Kernel& kernel, Range pixels, const Work& work) {
  for_pieces(pixels, kernel.tiling.block.rows, kernel.tiling.thread.rows, [&](Range block) {
    for (int group = 0; group < kernel.shape.groups; ++group) work(block, group);
  });
}

void matrix_forward(const Cores& cores, const Kernel& kernel, const Operands& operands) {
  const Convolution& shape = kernel.shape;
  const Panels panels = weight_panels(kernel);
  share_out(cores, shape.output_pixels(), kernel.tiling.block.rows, panels.columns, panels.width,
            [&](Range pixels, Range columns) {
              for_pixel_blocks(kernel, pixels, [&](Range block, int group) {
                const Patches patches(cores, shape, group);
                const auto rows = shape.is_pointwise() ? patches.within(operands.input, block)
                                                       : patches.gather(operands.input, block);
                multiply_by_weights(cores, kernel, group, rows, block.size(), columns, operands,
                                    output_rows(shape, operands.result, group, block),
                                    pixels_after(block, shape, operands.input, operands.result));
              });
            });
}

void matrix_input_gradient(const Cores& cores, const Kernel& kernel, const Operands& operands) {
  const Convolution& shape = kernel.shape;
  const Panels panels = weight_panels(kernel);
  if (shape.is_pointwise()) {
    return share_out(cores, shape.output_pixels(), kernel.tiling.block.rows, panels.columns, panels.width,
                     [&](Range pixels, Range columns) {
                       for_pixel_blocks(kernel, pixels, [&](Range block, int group) {
                         multiply_by_weights(cores, kernel, group, output_rows(shape, operands.gradient, group, block),
                                             block.size(), columns, operands,
                                             Patches(cores, shape, group).within(operands.result, block),
                                             pixels_after(block, shape, operands.result, operands.gradient));
                       });
                     });
  }
  // Patches overlap, so a thread takes whole samples.
  const Index outputs = shape.output_pixels() / shape.samples;
  const Index image = shape.input_pixels() / shape.samples * shape.in_channels;
  share_out(cores, shape.samples, 1, [&](Range samples) {
    Index cleared = samples.begin;
    for_pixel_blocks(kernel, {samples.begin * outputs, samples.end * outputs}, [&](Range block, int group) {
      const Patches patches(cores, shape, group);
      const Rows<float> gradients = patches.room(Buffer::result, block);
      multiply_by_weights(cores, kernel, group, output_rows(shape, operands.gradient, group, block), block.size(),
                          {0, panels.columns}, operands, gradients, {});
      for (; cleared * outputs < block.end; ++cleared) std::fill_n(operands.result + cleared * image, image, 0.0F);
      patches.scatter_add(gradients, block, operands.result);
    });
  });
}

/// Whether rows of this stride can be used where they lie: they fall into enough of a cache's sets.
bool spreads_well(Index stride) { return stride % 128 != 0; }

void matrix_weight_gradient(const Cores& cores, const Kernel& kernel, const Operands& operands) {
  const Convolution& shape = kernel.shape;
  const Tiling& tiling = kernel.tiling;
  const Index outputs = shape.out_channels / shape.groups, patch = shape.patch();
  const auto add = [&](Range pixels, Range channels, float* sum) {
    for_pieces(pixels, tiling.block.columns, 1, [&](Range block) {
      for (int group = 0; group < shape.groups; ++group) {
        const Patches maker(cores, shape, group);
        const Rows<const float> patches = shape.is_pointwise() && patch % 16 == 0 && spreads_well(shape.in_channels)
                                              ? maker.within(operands.input, block)
                                              : maker.gather(operands.input, block);
        Rows<const float> gradients = output_rows(shape, operands.gradient + channels.begin, group, block);
        if (!spreads_well(shape.out_channels)) {
          const Rows<float> copy{scratch(Buffer::left, block.size() * spread(channels.size())),
                                 spread(channels.size())};
          cores.routines->copy(gradients, copy, block.size(), channels.size());
          gradients = {copy.data, copy.stride};
        }
        for_pieces({0, patch}, tiling.block.channels, tiling.thread.channels, [&](Range columns) {
          cores.routines->multiply(
              {.rows = static_cast<int>(channels.size()),
               .columns = static_cast<int>(columns.size()),
               .depth = static_cast<int>(block.size()),
               .a = gradients,
               .a_transposed = true,
               .b = {patches.data + columns.begin, patches.stride},
               .b_panel = tiling.thread.channels,
               .c = {sum + (group * outputs + channels.begin) * patch + columns.begin, patch},
               .add = true,
               .tile_rows = tiling.thread.rows,
               .tile_columns = tiling.thread.channels,
               .upcoming = during(columns, {0, patch}, pixels_after(block, shape, operands.input, operands.gradient))});
        });
      }
    });
  };
  if (shape.out_channels * patch <= kSmallWeights) {
    share_out_sum(cores, shape.output_pixels(), operands.result, shape.out_channels * patch,
                  [&](Range pixels, float* sum) { add(pixels, {0, outputs}, sum); });
  } else {
    share_out(cores, outputs, 1, [&](Range channels) { add({0, shape.output_pixels()}, channels, operands.result); });
  }
}

void run_matrix(const Cores& cores, const Kernel& kernel, const Operands& operands) {
  (kernel.product == Product::forward          ? matrix_forward
   : kernel.product == Product::input_gradient ? matrix_input_gradient
                                               : matrix_weight_gradient)(cores, kernel, operands);
}

Index matrix_packed_floats(const Kernel& kernel) {
  if (kernel.product == Product::weight_gradient) return 0;
  const Panels panels = weight_panels(kernel);
  return panels.panel_floats() * panels.count() * kernel.shape.groups;
}

void pack_matrix(const Cores& cores, const Kernel& kernel, const float* weights, float* packed) {
  const Panels panels = weight_panels(kernel);
  const bool forward = kernel.product == Product::forward;
  const Index patch = kernel.shape.patch();
  share_out(cores, Index{kernel.shape.groups} * panels.count(), 1, [&](Range range) {
    for (Index i = range.begin; i < range.end; ++i) {
      const float* of_group = weights + i / panels.count() * panels.depth * panels.columns;
      panels.pack(cores, static_cast<int>(i % panels.count()), of_group, forward ? 1 : patch, forward ? patch : 1,
                  packed + i * panels.panel_floats());
    }
  });
}

void add_matrix_candidates(const Cores& cores, const Convolution& shape, Product product,
                           std::vector<Candidate>& list) {
  // Large weights that a dense product can read where they lie are not worth two packed copies.
  const bool is_plain = shape.is_pointwise() && shape.groups == 1;
  if (shape.is_depthwise() || shape.transposed ||
      (is_plain && (shape.widened || shape.out_channels * shape.patch() > kSmallWeights)))
    return;
  const int patch = static_cast<int>(shape.patch()), outputs = shape.out_channels / shape.groups;
  const auto pixels = static_cast<double>(shape.output_pixels());
  const double weights = static_cast<double>(patch) * outputs;
  const int columns = product == Product::forward ? outputs : patch;
  for (const Tile& tile : register_tiles(cores, columns)) {
    for (const int size : {48, 96, 240}) {
      const double block = std::min<double>(size, pixels), blocks = pixels / block;
      // As many columns as keep a block's operands within half of a core's own cache.
      const int channels = std::min(round_up((48 << 10) / size, tile.channels), round_up(columns, tile.channels));
      const bool sums = product == Product::weight_gradient;
      const double cycles = sums ? multiply_cycles(cores, tile, outputs, columns, block)
                                 : multiply_cycles(cores, tile, block, columns, weights / columns);
      const double moves = move_cycles(block * (patch + outputs), block * (patch + outputs)) +
                           move_cycles(sums ? weights : weights / 2, weights);
      list.push_back({{Algorithm::matrix, sums ? Tile{outputs, size, channels} : Tile{size, 1, channels}, tile},
                      shape.groups * blocks * (cycles + moves)});
    }
  }
}

}  // namespace

const Method kMatrixMethod{add_matrix_candidates, run_matrix, matrix_packed_floats, pack_matrix, nullptr};

}  // namespace stagecraft::kernels::cpu

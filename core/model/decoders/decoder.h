#pragma once

#include "core/model/decoders/decoder_config.h"
#include "core/model/graph.h"

namespace stagecraft {

/// What the decoder is fed: `input_ids` and `labels`, which it shifts by itself.
struct DecoderInputs {
  std::int64_t length = 0;
  bool any_length = false;  ///< up to that
  bool has_mask = false;    ///< an `attention_mask`, which padding on the right does without
};

/// The model with its loss, not yet normalised. Throws InputError if it has too few positions for the length.
Graph build_decoder(const DecoderConfig& config, const DecoderInputs& inputs);

}  // namespace stagecraft

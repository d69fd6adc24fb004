"""Hugging Face models of a few thousand parameters, with a tokenizer of whole words, in folders as users have them."""

import tokenizers
import torch
import transformers

WORDS = "the a film meal trip was good bad fine awful very not and user assistant ? . :".split()  # noqa: SIM905
SPECIAL = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>"}
VOCABULARY = {word: index for index, word in enumerate([*SPECIAL.values(), *WORDS])}
CHAT_TEMPLATE = (
    "{% for it in messages %}{{ it.role }} : {{ it.content }} </s> {% endfor %}"
    "{% if add_generation_prompt %}assistant : {% endif %}"
)
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.2}
TOKENS = {"vocab_size": len(VOCABULARY), "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
SGD = "--optimizer sgd --lr 0.1 --lr-schedule constant --clip-norm off --no-shuffle"


def tokenizer(ends="$A", **options):
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(VOCABULARY, "<unk>"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    core.post_processor = tokenizers.processors.TemplateProcessing(ends, special_tokens=[("<s>", 1), ("</s>", 2)])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, **SPECIAL, **options)


def tiny(kind, head, **settings):
    """Without dropout."""
    config = transformers.AutoConfig.for_model(kind, **SIZES | settings)
    for key, value in config.to_dict().items():
        if "drop" in key and isinstance(value, float):
            setattr(config, key, 0.0)
    return getattr(transformers, f"AutoModelFor{head}").from_config(config).train()


def saved(model, preprocessor=None, folder="base", **options):
    model.save_pretrained(folder, **options)
    if preprocessor is not None:
        preprocessor.save_pretrained(folder)
    return model


def sentences(count, shortest=2, longest=9):
    lengths = torch.randint(shortest, longest, (count,)).tolist()
    return [" ".join(WORDS[it] for it in torch.randint(13, (length,))) for length in lengths]


def step_through(model, batches, optimizer=None):
    optimizer = optimizer or torch.optim.SGD([it for it in model.parameters() if it.requires_grad], 0.1)
    for batch in batches:
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    return model


def assert_same_weights(got, wanted):
    torch.testing.assert_close(got.state_dict(), wanted.state_dict(), rtol=1e-3, atol=2e-5)

"""The models of the speed benchmark, with a batch for each."""

# mypy: disable-error-code="import-not-found"

from typing import Any, NamedTuple

import torch
import torchvision

CLASSES, LENGTH = 10, 128


class Workload(NamedTuple):
    model: Any
    inputs: Any
    targets: Any
    adamw: bool


def small_image_chain(name: str) -> Any:
    """torchvision's model for 32x32 images, as a chain that may be cut anywhere."""
    pooled = [torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten()]
    if name == "vgg16":
        layers = torchvision.models.vgg16_bn(init_weights=False).features
        starts = [i for i, it in enumerate(layers) if isinstance(it, torch.nn.Conv2d)]
        blocks = [layers[begin:end] for begin, end in zip(starts, [*starts[1:], None], strict=True)]
        return torch.nn.Sequential(*blocks, torch.nn.Sequential(*pooled, torch.nn.Linear(512, CLASSES)))
    if name == "mobilenet_v2":
        model = torchvision.models.mobilenet_v2(num_classes=CLASSES, dropout=0)
        model.features[0][0].stride = model.features[2].conv[1][0].stride = (1, 1)
        return torch.nn.Sequential(*model.features, torch.nn.Sequential(*pooled, model.classifier))
    model = torchvision.models.get_model(name, num_classes=CLASSES)
    stem = torchvision.ops.Conv2dNormActivation(3, 64)
    body = [block for i in range(1, 5) for block in getattr(model, f"layer{i}")]
    return torch.nn.Sequential(stem, *body, torch.nn.Sequential(*pooled, model.fc))


class OnTokens(torch.nn.Sequential):  # type: ignore[misc]
    def forward(self, tokens: Any) -> Any:
        return self[0](tokens).logits


def text_workload(name: str) -> Workload:
    import transformers

    if name == "bert_base":
        model, batch = transformers.BertForSequenceClassification(transformers.BertConfig()), 8
    elif name == "distilgpt2":
        model, batch = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=6, use_cache=False)), 8
    else:
        smol = transformers.LlamaConfig(hidden_size=576, num_attention_heads=9, num_key_value_heads=3, use_cache=False)
        smol.update({"vocab_size": 49152, "intermediate_size": 1536, "num_hidden_layers": 30})
        smol.tie_word_embeddings = True
        model, batch = transformers.LlamaForCausalLM(smol), 4
    inputs, targets = torch.randint(1, model.config.vocab_size, (2, batch, LENGTH))
    return Workload(OnTokens(model), inputs, targets[:, 0] % 2 if name == "bert_base" else targets, adamw=True)


def workload(name: str) -> Workload:
    if name in ("bert_base", "distilgpt2", "llama_135m"):
        return text_workload(name)
    if name == "vit_small":
        sizes = {"num_layers": 12, "num_heads": 6, "hidden_dim": 384, "mlp_dim": 1536, "num_classes": CLASSES}
        model, batch, side = torchvision.models.VisionTransformer(image_size=224, patch_size=16, **sizes), 16, 224
    elif name in ("resnet50_224", "efficientnet_b0", "convnext_tiny"):
        model = torchvision.models.get_model(name.removesuffix("_224"), num_classes=CLASSES)
        batch, side = 16 if name == "convnext_tiny" else 32, 224
    else:
        model, batch, side = small_image_chain(name), 128, 32
    return Workload(model, torch.randn(batch, 3, side, side), torch.randint(CLASSES, (batch,)), adamw=batch == 16)

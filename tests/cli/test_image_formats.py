"""Each kind of image file gives the pixels that PIL, and so torchvision, reads from it."""

import struct
from pathlib import Path

import numpy as np
import pytest
import torch
from harness import ask, export
from PIL import Image, PngImagePlugin
from safetensors.torch import load_file
from torch import nn

WIDTH, HEIGHT = 11, 17


def noise(mode="RGB", size=(WIDTH, HEIGHT), seed=0):
    values = np.random.default_rng(seed).integers(256, size=(*size[::-1], 4), dtype=np.uint8)
    image = Image.fromarray(values)
    return image if mode == "RGBA" else image.convert("RGB").convert(mode)


def saved(name, image, **options):
    image.save(name, **options)
    return name


def bmp(name, bits, method, pixels, table=b"", height=HEIGHT):
    """What PIL reads but does not write. `table` is the palette, or the masks."""
    header = struct.pack("<IiiHHII16x", 40, WIDTH, height, 1, bits, method, len(pixels)) + table
    Path(name).write_bytes(struct.pack("<2sI4xI", b"BM", 14 + len(header + pixels), 14 + len(header)) + header + pixels)
    return name


def webp_files():
    return [
        saved("lossless.webp", noise(), lossless=True),
        saved("lossy.webp", noise(), quality=80),
        saved("alpha.webp", noise("RGBA"), lossless=True, exact=True),
        saved("moving.webp", noise(), save_all=True, append_images=[noise(seed=1)], lossless=True),
    ]


def tiff_files():
    turned = [noise(size=(HEIGHT, WIDTH) if way > 4 else (WIDTH, HEIGHT)) for way in range(9)]
    return [
        *(saved(f"{mode}.tif", noise(mode)) for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK")),
        *(saved(f"{how}.tiff", noise(), compression=how) for how in ("tiff_lzw", "tiff_adobe_deflate", "packbits")),
        saved("fax.tif", noise("1"), compression="group4"),
        saved("pages.tif", noise(), save_all=True, append_images=[noise(seed=1)]),
        *(saved(f"way{way}.tif", turned[way], tiffinfo={274: way}) for way in range(2, 9)),
    ]


def gif_and_png_files():
    linear = PngImagePlugin.PngInfo()
    linear.add(b"gAMA", struct.pack(">I", 100_000))
    return [
        saved("plain.gif", noise(), interlace=False),
        saved("grey.gif", noise("L"), transparency=3),
        saved("moving.gif", noise(), save_all=True, append_images=[noise(seed=1)]),
        saved("linear.png", noise(), pnginfo=linear),
        saved("one_bit.png", noise("1")),
    ]


def bmp_files():
    random = np.random.default_rng(0).bytes
    runs8, runs4 = b"\3\5\0\5\1\2\3\4\5\0\3\7\0\0", b"\3\x5a\0\4\x12\x34\4\x7f\0\0"
    return [
        *(saved(f"{mode}.bmp", noise(mode)) for mode in ("1", "L", "P", "RGB", "RGBA")),
        bmp("four.bmp", 4, 0, random(8 * HEIGHT), random(64)),
        bmp("top_down.bmp", 16, 0, random(24 * HEIGHT), height=-HEIGHT),
        bmp("fields.bmp", 16, 3, random(24 * HEIGHT), struct.pack("<III", 0xF800, 0x7E0, 0x1F)),
        bmp("runs8.bmp", 8, 1, runs8 * HEIGHT + b"\0\1", random(1024)),
        bmp("runs4.bmp", 4, 2, runs4 * HEIGHT + b"\0\1", random(64)),
    ]


def pixels_read(files, width=WIDTH, height=HEIGHT):
    """Each file is a class. After one step from zero, a linear layer's weights tell the images."""
    for index, name in enumerate(files):
        Path(f"images/{index:02}").mkdir(parents=True)
        Path(f"images/{index:02}/{name}").write_bytes(Path(name).read_bytes())
    model = nn.Sequential(nn.Flatten(), nn.Linear(3 * width * height, len(files) + 1, bias=False))
    nn.init.zeros_(model[1].weight)
    export(model, {"inputs": torch.zeros(2, 3, height, width)})
    options = f"--batch {len(files)} --lr {len(files)} --steps 1 --devices 1 --no-augment --mean 0 --std 1"
    result = ask(f"train model.pt2 --data images {options} --out run")
    assert result["skipped_images"] == 0, result["log"]
    weights = load_file("run/weights.safetensors")["1.weight"]
    return 255 * (weights[:-1] - weights[-1]).view(-1, 3, height, width).permute(0, 2, 3, 1).numpy()


def assert_as_pil(files, *size):
    def in_pil(name):
        # Given a name, PIL maps an uncompressed TIFF into memory, which loses its orientation.
        with open(name, "rb") as file:
            return np.asarray(Image.open(file).convert("RGB"))

    errors = {
        name: np.abs(got - in_pil(name)).max() for name, got in zip(files, pixels_read(files, *size), strict=True)
    }
    assert max(errors.values()) < 1.1, errors


def test_files_of_every_kind():
    assert_as_pil([*webp_files(), *tiff_files(), *gif_and_png_files(), *bmp_files()])


def test_an_interlaced_gif():
    assert_as_pil(
        [saved("rows.gif", noise(size=(16, 19)), interlace=True), saved("a.png", noise(size=(16, 19)))], 16, 19
    )


def test_sixteen_bits_of_a_tiff_are_scaled_to_eight():
    grey = np.asarray(noise("L"))
    files = [saved("deep.tif", Image.fromarray(grey.astype(np.uint16) * 257)), saved("a.png", noise())]
    assert pixels_read(files)[0, ..., 1] == pytest.approx(grey, abs=0.1)


def test_truncated_files_are_named_and_counted():
    Path("images/a").mkdir(parents=True)
    noise().save("images/a/whole.png")
    names = [saved(f"cut.{kind}", noise()) for kind in ("webp", "tif", "gif", "bmp")]
    for name in names:
        content = Path(name).read_bytes()
        Path("images/a", name).write_bytes(content[: len(content) - 60])
        Path("images/a", f"short_{name}").write_bytes(content[:20])
    export(nn.Sequential(nn.Flatten(), nn.Linear(3 * WIDTH * HEIGHT, 2)), {"inputs": torch.zeros(2, 3, HEIGHT, WIDTH)})
    result = ask("eval model.pt2 --data images")
    assert (result["test_samples"], result["skipped_images"]) == (1, 8)
    assert all(f"{name}: cannot be decoded" in result["log"] for name in names)

"""Writes image files of every kind, each beside the planes that Pillow and torchvision make of it."""

import struct
import sys
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps
from torchvision import transforms  # type: ignore[import-untyped, unused-ignore]

RANDOM = np.random.default_rng(1)


def noise(mode: str, width: int = 37, height: int = 22) -> Image.Image:
    return Image.frombytes(mode, (width, height), RANDOM.bytes(4 * width * height))


def save_planes(image: Image.Image, file: Path) -> None:
    file.write_bytes(struct.pack(">ii", image.height, image.width) + b"".join(band.tobytes() for band in image.split()))


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(colour: int, depth: int, interlaced: bool, transparent: bool) -> bytes:
    """Pillow cannot write most depths, or interlacing. Random bytes under any filter are a valid image."""
    width, height = 13, 11
    samples = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[colour]
    adam7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]
    rows = b""
    for x, y, step_x, step_y in adam7 if interlaced else [(0, 0, 1, 1)]:
        for row in range(y, height, step_y):
            rows += bytes([row % 5]) + RANDOM.bytes((len(range(x, width, step_x)) * samples * depth + 7) // 8)
    parts = [chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced))]
    parts.append(chunk(b"gAMA", struct.pack(">I", 100000)))
    if colour == 3:
        parts.append(chunk(b"PLTE", RANDOM.bytes(3 * min(2**depth, 200))))
    if transparent and colour < 4:
        parts.append(chunk(b"tRNS", b"\0\1" * samples))
    packed = zlib.compress(rows)
    parts += [chunk(b"IDAT", packed[:9]), chunk(b"IDAT", packed[9:]), chunk(b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


def write_encoded(folder: Path) -> None:
    for colour, depths in {0: [1, 2, 4, 8, 16], 2: [8, 16], 3: [1, 2, 4, 8], 4: [8, 16], 6: [8, 16]}.items():
        for depth in depths:
            for variant in range(4):
                (folder / f"{colour}-{depth}-{variant}.png").write_bytes(
                    png(colour, depth, variant > 1, variant % 2 > 0)
                )
    for mode in ["L", "RGB", "CMYK"]:
        for sampling in range(3):
            for progressive in [False, True]:
                file = folder / f"{mode}-{sampling}-{progressive}.jpg"
                noise(mode).save(file, subsampling=sampling, progressive=progressive)
    cmyk = bytearray((folder / "CMYK-0-False.jpg").read_bytes())
    cmyk[cmyk.index(b"Adobe") + 11] = 2
    (folder / "ycck.jpg").write_bytes(cmyk)
    noise("RGB").save(folder / "untransformed.jpg", keep_rgb=True)
    noise("RGB").save(folder / "restarts.jpg", restart_marker_blocks=1)
    noise("RGB").save(folder / "xmp.jpg", xmp=b'<rdf:Description tiff:Orientation="6"/>')
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()
    for suffix in ["png", "jpg"]:
        noise("RGB").save(folder / f"profile.{suffix}", icc_profile=profile)
        for orientation in range(10):
            exif = Image.Exif()
            exif.endian = "<>"[orientation % 2]
            exif[0x0112] = orientation
            noise("RGB").save(folder / f"turned-{orientation}.{suffix}", exif=exif)
    for suffix, modes in {"bmp": "1 L P RGB", "gif": "L P", "tiff": "1 L P RGB RGBA"}.items():
        for mode in modes.split():
            (noise("RGB").quantize(60) if mode == "P" else noise(mode)).save(folder / f"{mode}.{suffix}")
    noise("RGB").save(folder / "lzw.tiff", compression="tiff_lzw")
    noise("RGB").save(folder / "lossless.webp", lossless=True)
    exif[0x0112] = 6
    for suffix in ["webp", "tiff"]:
        noise("RGB").save(folder / f"turned.{suffix}", exif=exif, lossless=True)
    for file in list(folder.iterdir()):
        upright = ImageOps.exif_transpose(Image.open(file))
        if upright.mode == "I;16":
            # Pillow would clip it at 255.
            upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
        save_planes(upright.convert("RGB"), folder / f"{file.name}.RGB")
        save_planes(upright.convert("L"), folder / f"{file.name}.GREY")


def write_resized(folder: Path) -> None:
    sizes = [(1, 1), (3, 700), (700, 3), (500, 375), *RANDOM.integers(1, 90, (60, 2)).tolist()]
    for index, (width, height) in enumerate(sizes):
        image = noise("RGB", width, height)
        side, other = RANDOM.integers(1, 64, 2).tolist()
        crop = int(RANDOM.integers(1, side + 1))
        name = f"{index}-{side}"
        save_planes(image, folder / f"{name}.source")
        save_planes(transforms.Resize((side, other))(image), folder / f"{name}.exact")
        save_planes(transforms.CenterCrop((crop, side))(transforms.Resize(side)(image)), folder / f"{name}.cropped")


if __name__ == "__main__":
    write_encoded(Path(sys.argv[1]))
    write_resized(Path(sys.argv[1]))

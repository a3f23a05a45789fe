"""Benchmarks of co-registration and sharpening."""

from pathlib import Path

import cv2
import numpy as np
from harness import Bench, Word, cropmap, print_header, print_row, read_raster, timed, write_raster
from rasterio.transform import from_origin


def reduced(image: np.ndarray, sigma: float) -> np.ndarray:
    """Blurred, and sampled at the centre of each square of four by four pixels."""
    soft = np.stack([cv2.GaussianBlur(band, (0, 0), sigma, borderType=cv2.BORDER_REFLECT) for band in image])
    return np.mean([soft[:, row::4, column::4] for row in (1, 2) for column in (1, 2)], axis=0)


def write_pair(bench: Bench, colours: np.ndarray, pan: np.ndarray, offset: tuple[float, float] = (0, 0)) -> list[Path]:
    """On grids that nest, with the multispectral one placed `offset` of its pixels too far left and up."""
    grids = from_origin(5e5 - 4 * offset[0], 4e6 + 4 * offset[1], 4, 4), from_origin(5e5, 4e6, 1, 1)
    return [
        write_raster(bench.work / name, image.astype("float32"), crs="EPSG:32649", transform=grid)
        for name, image, grid in zip(("ms.tif", "pan.tif"), (colours, pan), grids, strict=True)
    ]


def real_pair(bench: Bench) -> tuple[np.ndarray, np.ndarray]:
    return read_raster(bench.data / "pan-ms-china-vhr/ms.tif"), read_raster(bench.data / "pan-ms-china-vhr/pan.tif")


def sharpening(bench: Bench) -> None:
    """Score sharpening under Wald's protocol on the real pair, with an 8-pixel border trimmed."""
    reference, fine = real_pair(bench)
    colours, pan = write_pair(bench, reduced(reference, 1.976), reduced(fine, 2.48))
    out = bench.work / "sharp.tif"

    def score(title: str) -> None:
        found, wanted = (image[:, 8:-8, 8:-8] for image in (read_raster(out), reference))
        ergas = 25 * np.sqrt((((found - wanted) ** 2).mean((1, 2)) / wanted.mean((1, 2)) ** 2).mean())
        cosines = (found * wanted).sum(0) / np.linalg.norm(found, axis=0) / np.linalg.norm(wanted, axis=0)
        print_row(title, f"{ergas:.3f}", f"{np.degrees(np.arccos(cosines.clip(-1, 1))).mean():.3f}")
        out.unlink()

    print_header("Method", "ERGAS", "SAM, degrees")
    timed("gdalwarp", "-overwrite", "-r", "cubic", "-tr", 1, 1, colours, out)
    score("Cubic upsampling")
    timed("gdal_pansharpen", pan, colours, out)
    score("gdal_pansharpen")
    timed("oty", "sharpen", "--pan", pan, "--multispectral", colours, "--out-file", out, "--no-build-ovw")
    score("orthority")
    for variant in ("classic", "adaptive"):
        cropmap("prepare", colours, "--pan", pan, "--sharpen", variant, "-o", out)
        score(f"cropmap, {variant}")
    colours, pan = write_pair(bench, reference, fine)
    own = cropmap("info", colours, "--pan", pan, "--quality", "--coregister", "none").report["details"]["quality"]
    print_row("cropmap, adaptive, by its own `--quality`", f"{own['ergas']:.3f}", f"{own['sam_degrees']:.3f}")


def registration(bench: Bench) -> None:
    """Inject shifts of up to 3 multispectral pixels, and measure the error of those found in panchromatic pixels."""

    def found(*scene: Word) -> np.ndarray:
        return np.array(cropmap("info", *scene).report["details"]["registration"]["shift_pan_pixels"])

    def in_simulation(seed: int, shift: np.ndarray) -> np.ndarray:
        options: list[Word] = ["--size", 2048, "--no-truth", "--seed", 100 + seed, f"--shift={shift[0]},{shift[1]}"]
        folder = bench.delivery(f"shifted-{seed}", *options)
        return found(folder, "--dem", folder / "dem.tif")

    def in_real_pair(shift: np.ndarray) -> np.ndarray:
        colours, pan = write_pair(bench, *real_pair(bench), (shift[0], shift[1]))
        return found(colours, "--pan", pan)

    shifts = np.random.default_rng(0).uniform(-3, 3, (10, 2))
    own = in_real_pair(np.zeros(2))
    print_header("Scene", "Shifts", "Mean error", "Largest error")
    for title, results in (
        ("Simulated GF-2 with hills, haze and cloud", [in_simulation(*case) for case in enumerate(shifts)]),
        ("The real pair, less its own shift", [in_real_pair(shift) - own for shift in shifts]),
    ):
        errors = np.hypot(*(np.array(results) - 4 * shifts).T)
        print_row(title, len(errors), f"{errors.mean():.3f}", f"{errors.max():.3f}")

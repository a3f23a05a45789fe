"""Benchmarks of where orthorectified pixels land."""

import json
from pathlib import Path

import numpy as np
import rasterio
from harness import Bench, Word, cropmap, print_header, print_row, read_raster, timed, write_raster
from rasterio.rpc import RPC
from rasterio.transform import from_origin
from rasterio.warp import transform


def write_ramp(bench: Bench, rpc: RPC, width: int, height: int) -> Path:
    """An image whose two bands hold each pixel's own column and row, so that a warp shows what it read."""
    rows, columns = np.mgrid[:height, :width].astype("float32") + 0.5
    return write_raster(bench.work / "ramp.tif", np.stack([columns, rows]), rpcs=rpc)


def compare(bench: Bench, title: str, ramp: Path, ours: list[Word], theirs: list[str]) -> None:
    own, peer = bench.work / "own.tif", bench.work / "peer.tif"
    cropmap("prepare", ramp, *ours, "-o", own)
    with rasterio.open(own) as raster, rasterio.open(ramp) as source:
        grid: list[Word] = ["-t_srs", str(raster.crs), "-te", *raster.bounds, "-ts", raster.width, raster.height]
        size = np.array([source.width, source.height])[:, None, None]
    settings = [word for option in [*theirs, "RPC_DEM_APPLY_VDATUM_SHIFT=FALSE"] for word in ("-to", option)]
    kernel = ["-r", "bilinear", "-wo", "XSCALE=1", "-wo", "YSCALE=1", "-dstnodata", "nan"]
    timed("gdalwarp", "-overwrite", "-rpc", "-et", 0, *kernel, *settings, *grid, ramp, peer)
    expected = read_raster(peer)
    inside = ((expected > 4) & (expected < size - 4)).all(0)
    distances = np.hypot(*(read_raster(own) - expected))[inside]
    print_row(title, f"{inside.sum():,}", f"{distances.mean():.4f}", f"{distances.max():.4f}")


def geometry(bench: Bench) -> None:
    """Measure the distance from gdalwarp -rpc -et 0, in the image's pixels."""
    print_header("Image and ground", "Pixels compared", "Mean", "Largest")
    folder = bench.data / "quickbird-rpc-dem"
    with rasterio.open(folder / "qb2_basic1b.tif") as image:
        ramp = write_ramp(bench, image.rpcs, image.width, image.height)
    dem = folder / "dem.tif"
    compare(bench, "QuickBird, flat", ramp, ["--height", 400], ["RPC_HEIGHT=400"])
    geoid = cropmap("info", ramp, "--dem", dem).report["details"]["geometry"]["geoid_m"]
    compare(
        bench,
        "QuickBird, its DEM as ellipsoid heights",
        ramp,
        ["--dem", dem, "--heights", "ellipsoid"],
        [f"RPC_DEM={dem}"],
    )
    compare(
        bench,
        f"QuickBird, its DEM; GDAL told the geoid is {geoid:.1f} m",
        ramp,
        ["--dem", dem],
        [f"RPC_DEM={dem}", f"RPC_HEIGHT={geoid}"],
    )

    size = 2000
    for side_file in sorted(bench.data.glob("gf2-side-files/GF2*/*.rpb")):
        blank = write_raster(bench.work / "blank.tif", np.zeros((1, 1, 1), "uint8"))
        blank.with_suffix(".rpb").write_bytes(side_file.read_bytes())
        with rasterio.open(blank) as image:
            rpc = image.rpcs
        # The far corner, where the polynomials bend most.
        rpc.samp_off, rpc.line_off = size - 0.9 * rpc.samp_off, size - 0.85 * rpc.line_off
        rows, columns = np.mgrid[:1800, :1800]
        hills = 600 + 300 * np.sin(columns / 23) * np.cos(rows / 31) + 15 * np.sin(columns / 1.3 + rows / 1.7)
        corner = from_origin(rpc.long_off - 0.25, rpc.lat_off + 0.25, 1 / 3600, 1 / 3600)
        dem = write_raster(bench.work / "hills.tif", hills[None].astype("float32"), crs="EPSG:4326", transform=corner)
        title = f"GF-2 {side_file.stem.split('_')[2]} {side_file.stem[-4:]}, made-up hills"
        compare(
            bench,
            title,
            write_ramp(bench, rpc, size, size),
            ["--dem", dem, "--heights", "ellipsoid"],
            [f"RPC_DEM={dem}"],
        )


def control(bench: Bench) -> None:
    """Find QuickBird's control points in its orthoimage, and measure the error in the image's pixels."""
    folder = bench.data / "quickbird-rpc-dem"
    collection = json.loads((folder / "gcps.geojson").read_text(encoding="utf-8"))
    points = collection["features"]
    # Three of the points lie outside the image, so the ramp is made larger.
    margin = 400
    with rasterio.open(folder / "qb2_basic1b.tif") as image:
        rpc = image.rpcs
        rpc.samp_off, rpc.line_off = rpc.samp_off + margin, rpc.line_off + margin
        ramp = write_ramp(bench, rpc, image.width + 2 * margin, 3 * margin)
    for point in points:
        point["properties"]["ji"] = [position + margin for position in point["properties"]["ji"]]

    def error(index: int, used: list[int]) -> float:
        longitude, latitude, height = points[index]["geometry"]["coordinates"]
        chosen, out = bench.work / "gcps.geojson", bench.work / "own.tif"
        chosen.write_text(json.dumps(collection | {"features": [points[i] for i in used]}), encoding="utf-8")
        correction: list[Word] = ["--gcps", chosen] if used else []
        cropmap("prepare", ramp, "--height", height, *correction, "-o", out)
        with rasterio.open(out) as raster:
            (x,), (y,) = transform("EPSG:4326", raster.crs, [longitude], [latitude])
            position = np.array(~raster.transform * (x, y)) - 0.5
        (column, row), (right, down) = np.divmod(position, 1)
        around = read_raster(out)[:, int(row) : int(row) + 2, int(column) : int(column) + 2]
        found = np.array([1 - down, down]) @ around @ np.array([1 - right, right])
        return float(np.hypot(*(found - 0.5 - points[index]["properties"]["ji"])))

    print_header("Point", "No correction", "With all five", "With the other four")
    everyone = list(range(len(points)))
    for index in everyone:
        errors = (error(index, used) for used in ([], everyone, [i for i in everyone if i != index]))
        print_row(points[index]["properties"]["id"], *(f"{pixels:.2f}" for pixels in errors))

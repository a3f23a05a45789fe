"""Made-up class maps and parcels in 1 m pixels, for the benchmarks of polygons and tables."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import rasterio
from harness import Bench
from osgeo import ogr, osr
from rasterio.transform import from_origin

SIDE = 10240
CLASSES = 6
LEFT, TOP = 600_000, 4_200_000
# From columns, rows and a source of chance to classes.
Painter = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def plots(x: np.ndarray, y: np.ndarray, random: np.random.Generator, size: float) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates in plots, which are tilted, bent and a little ragged."""
    ragged = random.random((len(y), x.size), "float32") * 0.6
    across = 0.96 * x + 0.28 * y + 9 * np.sin(y / 130) + ragged
    down = 0.96 * y - 0.28 * x + 9 * np.sin(x / 170) + ragged
    return across / (1.25 * size) + SIDE, down / (0.8 * size) + SIDE


def fields(x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> np.ndarray:
    across, down = plots(x, y, random, 27.5)
    crops = np.random.default_rng(0).integers(0, CLASSES, (512, 1024), "uint8")
    classes = crops[across.astype(int) % 512, down.astype(int) % 1024]
    return np.where(random.random(classes.shape, "float32") < 0.002, (classes + 1) % CLASSES, classes)


def holes(x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> np.ndarray:
    across, down = plots(x, y, random, 32.4)
    return (across % 1 < 0.8) & (down % 1 < 0.7)


def speckle(x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return random.integers(0, CLASSES, (len(y), x.size))


def class_map(bench: Bench, paint: Painter, side: int = SIDE) -> Path:
    path = bench.work / f"{paint.__name__}-{side}.tif"
    if path.exists():
        return path
    random = np.random.default_rng(1)
    place = {"crs": "EPSG:32650", "transform": from_origin(LEFT, TOP, 1, 1), "nodata": 255}
    layout = {"tiled": True, "blockxsize": 512, "blockysize": 512, "compress": "deflate", "zlevel": 1}
    with rasterio.open(path.with_suffix(".part"), "w", "GTiff", side, side, 1, dtype="uint8", **place, **layout) as out:
        for top in range(0, side, 512):
            rows = np.arange(top, min(side, top + 512), dtype="float32")[:, None]
            pixels = paint(np.arange(side, dtype="float32"), rows, random).astype("uint8")
            out.write(pixels, 1, window=((top, top + len(rows)), (0, side)))
    return path.with_suffix(".part").rename(path)


def zones(bench: Bench, count: int, vertices: int) -> Path:
    """Blobs that fill a lattice over a map of the usual side."""
    path = bench.work / f"zones-{count}.gpkg"
    if path.exists():
        return path
    random = np.random.default_rng(2)
    across = int(np.ceil(np.sqrt(count)))
    angles = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    ogr.UseExceptions()
    with ogr.GetDriverByName("GPKG").CreateDataSource(path) as file:
        layer = file.CreateLayer("zones", osr.SpatialReference(epsg=32650), ogr.wkbPolygon)
        layer.StartTransaction()
        for index in range(count):
            radii = 0.4 + 0.09 * random.random(vertices) * min(1, 100 / vertices)
            x = LEFT + (index % across + 0.5 + radii * np.cos(angles)) * SIDE / across
            y = TOP - (index // across + 0.5 + radii * np.sin(angles)) * SIDE / across
            ring = ",".join(f"{x[i]} {y[i]}" for i in (*range(vertices), 0))
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometry(ogr.CreateGeometryFromWkt(f"POLYGON(({ring}))"))
            layer.CreateFeature(feature)
        layer.CommitTransaction()
    return path

"""The peer of cropmap stats --zones: each zone's covered pixels and class shares, by exactextract, as JSON."""

import json
import sys
from pathlib import Path

from exactextract import exact_extract

raster, zones, out, strategy = sys.argv[1:]
rows = (row["properties"] for row in exact_extract(raster, zones, ["count", "unique", "frac"], strategy=strategy))
table = [[row["count"], row["unique"].tolist(), row["frac"].tolist()] for row in rows]
Path(out).write_text(json.dumps(table), encoding="utf-8")

"""Makes the map, parcel table and sample that the other tests here open. Arguments: the program and a folder."""

import subprocess
import sys
from pathlib import Path

NAMES = ["其他 other", "小麦 <b>&amp;</b>", '</table><script>document.title="x"</script>', "{{title}} 'town'"]
COLOURS = ["#bdbdbd", "#1a9641", "#2c7bb6", "#d7191c"]

if __name__ == "__main__":
    program, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(exist_ok=True)
    quoted = (name.replace('"', '""') for name in NAMES)
    rows = (f'{value},"{name}",{COLOURS[value]},{value or "*"}\n' for value, name in enumerate(quoted))
    (folder / "names.csv").write_text("value,name,color,labels\n" + "".join(rows), encoding="utf-8")
    for words in (
        "simulate --sensor pair --size 1100x800 --seed 3 -o sim",
        "train sim/truth.tif --labels sim/labels.tif --classes names.csv --network lite --epochs 1 -o m.safetensors",
        "map sim/truth.tif --model m.safetensors -o map",
        "batch sim/truth.tif --model m.safetensors --settle 0 -o region",
        "vectorize map/classes.tif -o fields.shp",
        "stats map/classes.tif --zones map/fields.gpkg -o zones.gpkg",
        "sample map/classes.tif -o points.gpkg",
    ):
        subprocess.run([program, *words.split(), "--quiet", "--overwrite"], cwd=folder, check=True)

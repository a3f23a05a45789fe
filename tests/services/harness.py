"""What the tests against real services share: simulated deliveries, a model, and a local run to compare with."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

PROGRAM, FOLDER = sys.argv[1], Path(sys.argv[2])
OPTIONS = ["--model", FOLDER / "m.safetensors", "--height", "200", "--settle", "0"]


def skip(reason):
    print(f"Skipped: {reason}")
    sys.exit(77)


def enter_namespaces(*flags):
    """Starts this script again where nothing else sees its servers and mounts, and they end when it does."""
    if "CROPMAP_ISOLATED" in os.environ:
        return
    words = ["unshare", *flags, "--pid", "--fork", "--kill-child", "--mount-proc"]
    if subprocess.run([*words, "true"], capture_output=True).returncode != 0:
        skip("making namespaces needs root.")
    sys.exit(subprocess.run([*words, sys.executable, *sys.argv], env=os.environ | {"CROPMAP_ISOLATED": "1"}).returncode)


def run(*words, **options):
    return subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)


def batch(*words, exit_code=0, **options):
    result = run(PROGRAM, "batch", *words, *OPTIONS, "--json", **options)
    assert result.returncode == exit_code, (result.returncode, result.stderr, result.stdout)
    return json.loads(result.stdout) if result.stdout else result.stderr


def wait_until(condition, seconds=180):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "It never happened."
        time.sleep(0.05)
    return result


def fresh(name):
    shutil.rmtree(FOLDER / name, ignore_errors=True)
    (FOLDER / name).mkdir()
    return FOLDER / name


def rows_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def contents_of(out):
    """The fingerprint of the pixels, the areas, and where each scene was put."""
    areas = json.loads(run(PROGRAM, "stats", out / "classes.vrt", "--json", check=True).stdout)["areas"]
    run(PROGRAM, "sample", out / "classes.vrt", "-o", out.parent / "sample.csv", "--overwrite", check=True)
    return (
        rows_of(out.parent / "sample.csv")[0]["map_id"],
        areas,
        rows_of(out / "areas.csv"),
        rows_of(out / "scenes.csv"),
    )


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    for index, bias in enumerate(("0,0", "20,-15", "-30,10")):
        words = ["--size", 768, "--place", f"{113.997 + 0.004 * index},37.5", f"--bias={bias}", "--relief", 0]
        run(PROGRAM, "simulate", *words, *["--unpacked"] * (index == 2), "-o", FOLDER / f"in/{index}", check=True)
    labelled = FOLDER / "in/0"
    data = [labelled / "truth.tif", "--labels", labelled / "labels.tif"]
    run(PROGRAM, "train", *data, "--network", "lite", "--epochs", 3, "-o", FOLDER / "m.safetensors", check=True)
    assert batch(FOLDER / "in", "-o", FOLDER / "local")["counts"]["mapped"] == 3

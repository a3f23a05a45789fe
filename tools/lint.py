"""Checks formatting, the folder order, ruff, mypy and clang-tidy. Run it as ./run lint."""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# A folder may include only itself and those before it.
FOLDERS = ["core", "tiling", "io", "preprocess", "inference", "postprocess", "training", "pipeline", "tests"]
# Libraries whose headers stay within certain folders.
CONFINED = {r"ATen/|c10/|torch/": {"inference", "training"}, r"gdal|ogr|cpl_|curl/|io/gdal\.h": {"io", "tests"}}


def includes(path: Path) -> list[str]:
    return re.findall(r'^#include [<"](.+?)[>"]', path.read_text(encoding="utf-8"), re.MULTILINE)


def check_folder_order(files: list[Path]) -> bool:
    faults = []
    for path in files:
        name = path.relative_to(ROOT)
        folder = name.parts[0]
        for included in includes(path):
            later = included.split("/")[0] in FOLDERS[FOLDERS.index(folder) + 1 :]
            stray = any(re.match(pattern, included) and folder not in homes for pattern, homes in CONFINED.items())
            if later or stray:
                faults.append(f"{name}: {folder}/ may not include {included}")
    print(*faults, sep="\n", end="\n" if faults else "")
    return not faults


def with_own_headers(source: Path) -> list[Path]:
    found = [source]
    for path in found:
        found += [ROOT / name for name in includes(path) if (ROOT / name).is_file() and ROOT / name not in found]
    return found


def tidy(source: Path, command: str, cache: Path) -> bool:
    """Remembers a pass by all that it depends on. The command names the environment, and so its headers and tools."""
    digest = hashlib.sha256(command.replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", ROOT / "tests/.clang-tidy", *with_own_headers(source)]:
        digest.update(path.read_bytes())
    passed = cache / digest.hexdigest()
    if passed.exists():
        return True
    result = subprocess.run(["clang-tidy", "--quiet", "-p", ROOT / "build", source], capture_output=True, text=True)
    if result.returncode == 0:
        passed.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def check_tidy(files: list[Path], cache: Path) -> bool:
    database = json.loads((ROOT / "build/compile_commands.json").read_text(encoding="utf-8"))
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in database}
    sources = [path for path in files if path.suffix == ".cpp"]
    if unbuilt := [str(path) for path in sources if path not in commands]:
        print("In no CMake target:", *unbuilt)
        return False
    cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda source: tidy(source, commands[source], cache), sources))
    return all(verdicts)


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where results are remembered")
    parser.add_argument("--fix", action="store_true", help="reformat files instead of failing on their format")
    options = parser.parse_args()
    files = sorted(path for folder in FOLDERS for path in (ROOT / folder).rglob("*") if path.suffix in {".cpp", ".h"})

    results = {
        "clang-format": succeeds("clang-format", *(["-i"] if options.fix else ["--dry-run", "--Werror"]), *files),
        "folder order": check_folder_order(files),
        "ruff format": succeeds("ruff", "format", "--no-cache", *([] if options.fix else ["--check"]), "."),
        "ruff": succeeds("ruff", "check", "--no-cache", *(["--fix"] if options.fix else []), "."),
        "mypy": succeeds("mypy", "--cache-dir", options.cache / "mypy", "bench", "tools"),
        "clang-tidy": check_tidy(files, options.cache / "clang-tidy"),
    }
    for name, passed in results.items():
        print(f"{name}: {'passed' if passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())

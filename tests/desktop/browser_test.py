"""Works a map's report in headless Chromium. Argument: make_map.py's folder."""

import csv
import html
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from make_map import NAMES

PROBE = """<script>window.onload = () => {
  const picture = document.querySelector("#map img");
  const seen = {
    title: document.title,
    legend: [...document.querySelectorAll("#legend tr")].map((row) => [...row.cells].map((cell) => cell.textContent)),
    sizes: [...document.images].map((image) => [image.naturalWidth, image.naturalHeight]),
    fitted: picture.width,
    warnings: element("warnings").textContent,
  };
  element("zoom-in").click();
  element("show-doubts").click();
  element("swipe").value = 20;
  element("swipe").dispatchEvent(new Event("input"));
  seen.zoomed = picture.width;
  seen.doubts = getComputedStyle(element("doubts")).display;
  seen.clip = getComputedStyle(element("map")).clipPath;
  document.body.textContent = JSON.stringify(seen);
};</script>"""

browser = shutil.which("chromium") or shutil.which("google-chrome")
if not browser:
    print("Skipped: install Chromium.")
    sys.exit(77)

folder = Path(sys.argv[1])
page = (folder / "map/report.html").read_text(encoding="utf-8")
assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)"', page))
probed = folder / "probed.html"
probed.write_text(page + PROBE, encoding="utf-8")
# Its sandbox does not start as root, which CI is.
options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={folder / 'chromium'}"]
shown = subprocess.run([browser, *options, "--dump-dom", probed.as_uri()], capture_output=True, check=True, timeout=120)
seen = json.loads(html.unescape(re.search("<body>(.*)</body>", shown.stdout.decode(), re.DOTALL)[1]))

with (folder / "map/areas.csv").open(encoding="utf-8-sig") as file:
    shares = [f"{float(row['share']):.1%}" for row in csv.DictReader(file)]
assert seen["title"] == "truth_crops", seen
assert [(row[0], row[2]) for row in seen["legend"]] == list(zip(NAMES, shares, strict=True)), seen
assert seen["sizes"] == [[1100, 800]] * 3, seen
assert abs(seen["zoomed"] - 2 * seen["fitted"]) <= 2 < seen["fitted"], seen
assert seen["doubts"] == "block" and "20%" in seen["clip"], seen
assert "simulated" in seen["warnings"], seen

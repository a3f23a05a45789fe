"""Makes tables/gf2_atmosphere.json with 6SV 1.1 (conda-forge: sixs), in about eight minutes on two cores.

The response file is a CSV with the columns wavelength_nm, pms1_blue, pms1_green, pms1_red, pms1_nir and pms1_pan.
"""

import argparse
import csv
import json
import math
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

BANDS = ("blue", "green", "red", "nir", "pan")
PROFILES = ("tropical", "midlatitude summer", "midlatitude winter", "subarctic summer", "subarctic winter")
AXES: dict[str, list[float]] = {
    "altitude_km": [0, 2, 4.5],
    "aerosol_depth": [0, 0.2, 0.5, 1.0, 1.6],
    "sun_zenith": [0, 20, 38, 53, 63, 70, 75],
    "view_zenith": [0, 12, 24, 36],
    "relative_azimuth": [0, 50, 115, 180],
    "air_mass": [2, 2.7, 3.7, 5.2],
}
Printout = dict[str, list[float]]


def run_6s(
    spectrum: str,
    altitude: float = 0,
    depth: float = 0,
    angles: tuple[float, float, float] = (30, 0, 0),
    profile: str = "midlatitude summer",
) -> Printout:
    """The numbers on each line that 6S prints, by the line's label. The aerosol is continental."""
    sun, view, azimuth = angles
    aerosol = f"1\n0\n{depth}" if depth else "0\n-1"
    card = f"0\n{sun} 0 {view} {azimuth} 7 15\n{PROFILES.index(profile) + 1}\n{aerosol}\n{-altitude}\n-1000\n"
    card += f"{spectrum}\n0\n0\n0\n0.2\n0\n-0.2\n"
    text = subprocess.run("sixs", input=card, capture_output=True, text=True, check=True).stdout
    lines = re.findall(r"^\*\s+(\w[^:\n]*):([-\d. ]+)\*$", text, re.MULTILINE)
    return {" ".join(label.replace('"', "").split()): [float(x) for x in numbers.split()] for label, numbers in lines}


def whole_band(responses: Path, band: str) -> str:
    with responses.open(encoding="utf-8") as file:
        curve = {int(row["wavelength_nm"]): float(row[f"pms1_{band}"]) for row in csv.DictReader(file)}
    steps = [400 + 2.5 * step for step in range(241)]
    return "1\n0.4 1.0\n" + "\n".join(f"{(curve[math.floor(nm)] + curve[math.ceil(nm)]) / 2:.5f}" for nm in steps)


def stand_in(band: str) -> tuple[str, float]:
    """One wavelength with the band's Rayleigh depth, and the factor that gives it the band's aerosol depth.

    It scatters as the band does, and 6S takes an eighth of the time for it.
    """
    rayleigh, aerosol, _ = run_6s(band, depth=1)["optical depth total"]
    # 6S knows wavelengths in steps of 2.5 nm, and gives no number for a few of them.
    guess = round(220 * (0.0978 / rayleigh) ** 0.245)
    lines = [f"-1\n{step * 0.0025:.4f}" for step in range(guess - 3, guess + 4)]
    line = min(lines, key=lambda own: abs(run_6s(own).get("optical depth total", [math.inf])[0] - rayleigh))
    return line, aerosol / run_6s(line, depth=1)["optical depth total"][1]


def over(*axes: str) -> list[tuple[float, ...]]:
    return list(product(*(AXES[axis] for axis in axes)))


def scattering(band: str, pool: ThreadPoolExecutor) -> dict[str, list[float]]:
    line, factor = stand_in(band)

    def case(altitude: float, depth: float, sun: float = 0, view: float = 0, azimuth: float = 0) -> tuple[float, ...]:
        return altitude, depth, sun, view, azimuth if sun and view else 0

    air = ("altitude_km", "aerosol_depth")
    everything = over(*air, "sun_zenith", "view_zenith", "relative_azimuth")
    cases = sorted({case(*entry) for entry in everything})
    printouts = pool.map(lambda c: run_6s(line, c[0], c[1] * factor, (c[2], c[3], c[4])), cases)
    runs = dict(zip(cases, printouts, strict=True))
    return {
        "path": [runs[case(*entry)]["reflectance I"][2] for entry in everything],
        "down": [runs[case(*entry)]["total sca."][0] for entry in over(*air, "sun_zenith")],
        "up": [runs[case(h, depth, 0, view)]["total sca."][1] for h, depth, view in over(*air, "view_zenith")],
        "albedo": [runs[case(*entry)]["spherical albedo"][2] for entry in over(*air)],
    }


def absorption(band: str) -> dict[str, dict[str, list[float]]]:
    runs = {
        profile: [
            run_6s(band, altitude, 0, (math.degrees(math.acos(1 / (mass - 1))), 0, 0), profile)
            for altitude, mass in over("altitude_km", "air_mass")
        ]
        for profile in PROFILES
    }
    return {
        name: {profile: [run[label][2] for run in runs[profile]] for profile in PROFILES}
        for name, label in (("gas", "global gas. trans."), ("ozone", "ozone"))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("responses", type=Path, help="GF-2's spectral responses, at every nanometre")
    parser.add_argument("table", type=Path, help="the file to write")
    options = parser.parse_args()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        spectra = {name: whole_band(options.responses, name) for name in BANDS}
        bands = [{"name": name, **scattering(band, pool), **absorption(band)} for name, band in spectra.items()]
    options.table.write_text(json.dumps({"axes": AXES, "bands": bands}, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

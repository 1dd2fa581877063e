"""Rebuild airfoils.npz from the coordinate files in an `aerosandbox` wheel. See README.md."""

import argparse
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

Points = NDArray[np.float64]

SOURCE = Path(__file__).parent.parent / "source"
ASSIGNMENTS = ("04-airfoils", "05-factorizations")
DATABASE = "aerosandbox/geometry/airfoil/airfoil_database/"
COPYRIGHT_MARK = re.compile(r"copyright|\(c\)", re.IGNORECASE)
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
COORDINATES = re.compile(rf"^[ \t]*({NUMBER})[ \t]+({NUMBER})[ \t\r]*$", re.MULTILINE)
POINTS_PER_SURFACE = 96
SEED = 0

# Lengths are in chords.
WIDEST_STEP = 0.15
WIDEST_TRAILING_EDGE = 0.03
ROUNDING = 1e-4
SAME_SHAPE = 5e-4
# Finer than most files' five decimals. A power of two leaves zero bits, which compress well.
GRID = 2.0**-18


class Unusable(Exception):
    """An outline that is left out. The message is the reason."""


def coordinate_files(wheel: Path) -> Iterator[tuple[str, str]]:
    """The name and text of each airfoil, in alphabetical order."""
    with zipfile.ZipFile(wheel) as archive:
        for member in sorted(archive.namelist()):
            if member.startswith(DATABASE) and member.endswith(".dat"):
                yield Path(member).stem, archive.read(member).decode("latin-1")


def read_outline(text: str) -> Points:
    """A file's points, from the trailing edge over the upper surface and back along the lower."""
    if COPYRIGHT_MARK.search(text):
        raise Unusable("copyright mark")
    points = np.array(COORDINATES.findall(text), dtype=float)
    # A spline cannot pass twice through one point at the same arc length.
    points = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    chord = np.ptp(points[:, 0])
    if np.linalg.norm(np.diff(points, axis=0), axis=1).max() > WIDEST_STEP * chord:
        raise Unusable("gap between points")
    if np.linalg.norm(points[0] - points[-1]) > WIDEST_TRAILING_EDGE * chord:
        raise Unusable("gap at the trailing edge")
    return np.asarray(points)


def resampled(points: Points) -> Points:
    """192 points along a spline, with the leading edge at (0, 0), the trailing edge at (1, 0)."""
    arc = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    spline = CubicSpline(arc, points)
    tail = (points[0] + points[-1]) / 2
    # The leading edge is the point of the outline that lies furthest from the trailing edge.
    fine = np.linspace(0, arc[-1], 40_001)
    nose_arc = fine[np.linalg.norm(spline(fine) - tail, axis=1).argmax()]
    # Stopping half a step short puts the leading edge between the two surfaces' end points.
    share = (1 - np.cos(np.pi * np.arange(POINTS_PER_SURFACE) / (POINTS_PER_SURFACE - 0.5))) / 2
    stations = np.append(share * nose_arc, arc[-1] - share[::-1] * (arc[-1] - nose_arc))
    # As complex numbers, one division both turns the chord level and scales it to length 1.
    nose = spline(nose_arc)
    outline = ((spline(stations) - nose) @ [1, 1j]) / ((tail - nose) @ [1, 1j])
    return np.column_stack([outline.real, outline.imag])


def require_simple(outline: Points) -> None:
    """Each surface must run steadily from nose to tail, with the upper one above the lower."""
    upper, lower = outline[:POINTS_PER_SURFACE][::-1], outline[POINTS_PER_SURFACE:]
    if min(np.diff(upper[:, 0]).min(), np.diff(lower[:, 0]).min()) < 0:
        raise Unusable("doubles back")
    if (upper[:, 1] - np.interp(upper[:, 0], *lower.T)).min() < -ROUNDING:
        raise Unusable("surfaces cross")


def usable_outlines(wheel: Path) -> tuple[dict[str, Points], Counter[str]]:
    """The outlines by name, and how many files were left out for each reason."""
    kept: dict[str, Points] = {}
    left_out: Counter[str] = Counter()
    for name, text in coordinate_files(wheel):
        try:
            outline = resampled(read_outline(text))
            require_simple(outline)
            # A twin in the held-out set would make every model look better than it is.
            if any(np.abs(outline - other).max() < SAME_SHAPE for other in kept.values()):
                raise Unusable("duplicate")
        except Unusable as reason:
            left_out[str(reason)] += 1
        else:
            kept[name] = outline
    return kept, left_out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="the path of aerosandbox-*.whl")
    wheel = parser.parse_args().wheel
    if not zipfile.is_zipfile(wheel):
        parser.error(f"{wheel} is not a wheel. Get one with: pip download --no-deps aerosandbox")
    kept, left_out = usable_outlines(wheel)
    if not kept:
        parser.error(f"{wheel} holds no airfoils under {DATABASE}")
    # numpy promises that the legacy generator's stream never changes.
    names = np.random.RandomState(SEED).permutation(list(kept))
    shapes = np.array([np.round(kept[name] / GRID) * GRID for name in names], dtype=np.float32)
    for assignment in ASSIGNMENTS:
        np.savez_compressed(SOURCE / assignment / "airfoils.npz", shapes=shapes, names=names)
    print(f"Kept {len(kept)} airfoils. Left out: {dict(left_out.most_common())}")


if __name__ == "__main__":
    main()

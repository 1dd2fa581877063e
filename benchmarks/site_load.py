"""Times the course's site under a simulated class.

`rush` runs the real `autograder serve`, with confined judges. `pages` times each page alone.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from load.pages import pages
from load.rush import rush

RUSH = {
    "students": (500, "who hand in during the rush"),
    "seconds": (120, "within which they do"),
    "wait": (75, "seconds at most, after that, for the first results that are left"),
    "markers": (5, "who mark meanwhile"),
    "pause": (2, "seconds, on average, for which a marker reads an answer"),
    "repeaters": (4, "who hand in again and again, half of them with a slow cell"),
    "idle": (5, "uploads to the idle site"),
    "trickle": (6, "uploads, three seconds apart, with the repeaters and without"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    modes = parser.add_subparsers(dest="mode", required=True)
    mode = modes.add_parser("rush")
    for name, (default, text) in RUSH.items():
        mode.add_argument(f"--{name}", type=int, default=default, help=f"{text} ({default})")
    mode = modes.add_parser("pages")
    mode.add_argument("--classes", type=int, nargs="+", default=[10, 500, 2000], metavar="N")
    mode.add_argument("--cpu", action="store_true", help="give CPU time, for a busy machine")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.mode == "rush":
            rush(Path(scratch), options)
        else:
            pages(
                Path(scratch),
                options.classes,
                time.process_time if options.cpu else time.perf_counter,
            )

"""Prints copydetect's rankings of a folder as JSON. It runs in copydetect's own environment.

Its defaults are for long programs, so shorter noise thresholds are tried too. The folder `given`
is its boilerplate. Prose is compared unfiltered, as the filter would drop it.
"""

import json
import sys
from pathlib import Path

import numpy as np
from copydetect import CopyDetector

KEPT = 100


def measures(folder, extension, noise):
    detector = CopyDetector(
        test_dirs=[str(folder / "work")],
        boilerplate_dirs=[str(folder / "given")],
        extensions=[extension],
        noise_t=noise,
        guarantee_t=noise,
        disable_filtering=extension == "txt",
        silent=True,
        autoopen=False,
        out_file=str(folder / "report.html"),
    )
    detector.run()
    order = np.ix_(np.argsort(detector.test_files), np.argsort(detector.ref_files))
    shares = detector.similarity_matrix[order]
    overlap = detector.token_overlap_matrix[order]
    return {"larger share": shares.max(2), "smaller share": shares.min(2), "overlap": overlap}


def rankings(folder):
    names = [path.stem for path in sorted((folder / "work").glob("*.py"))]
    rows, columns = np.triu_indices(len(names), 1)
    prose = measures(folder, "txt", 25) if any(folder.glob("work/*.txt")) else {}
    for noise in (15, 25, 40):
        for measure, code in measures(folder, "py", noise).items():
            words = prose.get(measure, 0)
            mixes = {"code": code, "code + prose": code + words}
            mixes["code or prose"] = np.maximum(code, words)
            for mix, scores in mixes.items():
                best = np.argsort(-scores[rows, columns], kind="stable")[:KEPT]
                pairs = [(names[rows[n]], names[columns[n]]) for n in best]
                yield f"noise {noise}, {measure}, {mix}", pairs


if __name__ == "__main__":
    print(json.dumps(dict(rankings(Path(sys.argv[1])))))

"""Tracking raster archives, beside tobac: ``python -m benchmarks.tracking [identities|speed|growth]``."""

import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np

import sthelix_geo as sx
from benchmarks.measure import best_of, compare, process, real_data
from sthelix_geo import synthetic


def identities(folder: Path, seeds: range = range(1000, 1020)) -> None:
    """The scene and its score are kept beside the real data."""
    scene = runpy.run_path(str(real_data().parent / "tools/crossing_scene.py"))
    for curved in (False, True):
        scores = []
        for seed in seeds:
            scene["make"](seed, folder / "scene", curved)
            sx.build(folder / "scene", threshold=30, max_speed=70, output=folder / "out.gpkg", overwrite=True)
            scores.append(scene["score_file"](folder / "scene", folder / "out.gpkg"))
        (idf1, switches), worst = np.mean(scores, axis=0), min(scores)[0]
        print(
            f"{'Curved' if curved else 'Straight'} paths: IDF1 {idf1:.3f} (worst {worst:.3f}), {switches:.1f} switches"
        )


def speed(folder: Path) -> None:
    build = ["-m", "sthelix_geo", "build", "--overwrite", "-o", folder / "out.gpkg"]
    fmi, brisbane = real_data() / "radar-fmi-large", real_data() / "radar-bom-brisbane"
    ours, memory = process([*build, fmi, "--threshold=124", "--nodata=255", "--min-area=1e7"], 5)
    decoding = process(["-m", "benchmarks.tobac_run", "decode", "fmi", fmi], 5)[0]
    print(f"Finnish composites: {ours:.2f} s in {memory:.0f} MB, {ours / decoding:.2f}× merely decoding them")
    for route in ("quick", "usual"):
        peer, peak = process(["-m", "benchmarks.tobac_run", route, "fmi", fmi], 1)
        compare("Finnish composites", ours, f"tobac's {route} route in {peak:.0f} MB", peer)
    peer = process(["-m", "benchmarks.tobac_run", "quick", "brisbane", brisbane])[0]
    compare("Brisbane", process([*build, brisbane, "--threshold=2"])[0], "tobac's quick route", peer)


def growth(folder: Path) -> None:
    def cost(frames: int, cells: int, size: int) -> tuple[float, float]:
        source = folder / f"{frames}-{cells}"
        synthetic.radar(source, frames, cells=cells, size=size)
        outlines = len(sx.build(source, threshold=10).outlines)
        return best_of(lambda: sx.build(source, threshold=10), 2), outlines

    base = cost(30, 200, 1000)
    for title, (seconds, outlines) in (("frames", cost(300, 200, 1000)), ("objects", cost(30, 2000, 3162))):
        print(f"Ten times the {title}: {outlines / base[1]:.1f}× the outlines in {seconds / base[0]:.1f}× the time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (identities, speed, growth):
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part(Path(scratch))

"""Strands against SLIC supervoxels, mean shift against scikit-learn, and snakes against known outlines.

Name parts to run only those: ``python -m benchmarks.video command patches tennis shift speed scaling blob storms``.
"""

import shutil
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import rasterio
from scipy import ndimage
from skimage.segmentation import slic
from sklearn.cluster import MeanShift
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from benchmarks.measure import best_of, compare, process, real_data
from sthelix_geo import follow, mean_shift, strands
from sthelix_geo.options.video import ClipOptions
from sthelix_geo.synthetic.clips import Patch, drifting_blob, moving_patches
from sthelix_geo.video.clips.opening import open_clip
from sthelix_geo.video.segmentation.features import stack_features
from sthelix_geo.video.segmentation.shots import stills
from tests.support.clip_files import drawn, ious


def _tennis(part: str) -> np.ndarray:
    paths = sorted((real_data() / "video-davis-tennis" / part).iterdir())
    return np.array([cv2.imread(str(path))[..., ::-1] for path in paths])


def patches() -> None:
    """Random pairs: one colour moving apart, or two colours side by side; half of them over a panning ground."""
    errors = []
    for seed in range(200, 240):
        random = np.random.default_rng(seed)
        turn, speed, radius = random.uniform(0, 2 * np.pi), random.uniform(1.5, 3.5), random.uniform(9, 16)
        along, aside = np.array([np.cos(turn), np.sin(turn)]), np.array([-np.sin(turn), np.cos(turn)])
        ways, colours = ([1, 1], [(210, 60, 50), (60, 90, 220)]) if seed % 2 else ([1, -1], [(220, 180, 60)] * 2)
        pair = [
            Patch(
                tuple([80, 60] + side * radius * aside - 5.5 * way * speed * along),
                tuple(way * speed * along),
                radius,
                colour,
            )
            for side, way, colour in zip((1, -1), ways, colours, strict=True)
        ]
        pan = tuple(random.uniform(-2, 2, 2) * (seed % 4 > 1))
        pictures, truth = moving_patches(pair, pan=pan, texture=random.uniform(0, 16), seed=seed)
        found = strands(pictures)
        ids = [np.bincount(found.labels()[truth == number]).argmax() for number in (1, 2)]
        rows = found.strands.set_index("id").loc[ids]
        off = np.column_stack([rows.v_east, -rows.v_north]) - [patch.velocity for patch in pair]
        errors.append([ids[0] != ids[1], np.hypot(*off.T).max() / speed, np.abs(rows.radius_m / radius - 1).max()])
    two, velocity, size = np.array(errors).T
    print(f"Patches: two strands in {two.sum():.0f} of {len(two)} scenes")
    for name, error, bound in (("velocity", velocity, 0.05), ("radius", size, 0.1)):
        print(
            f"  {name}: median error {np.median(error):.1%}, worst {error.max():.1%}; {sum(error <= bound)} in bounds"
        )


def _best_union(labels: np.ndarray, mask: np.ndarray) -> float:
    sizes, inside = np.bincount(labels.ravel()), np.bincount(labels.ravel(), mask.ravel())
    order = np.argsort(-inside / np.maximum(sizes, 1))
    return float((np.cumsum(inside[order]) / (mask.sum() + np.cumsum((sizes - inside)[order]))).max())


def tennis() -> None:
    pictures, masks = _tennis("frames"), _tennis("masks").any(axis=3)
    for starts in ((0, 14, 28), (0, 12, 24), (5, 19, 23)):
        windows = [slice(start, start + 12) for start in starts]
        ours = [strands(pictures[window], count=200).labels() for window in windows]
        print(f"Tennis, 12 frames from {starts}:")
        runs = {"strands": ours} | {
            f"SLIC, compactness {c}": [slic(pictures[w], 200, c) for w in windows] for c in (10, 20, 30)
        }
        for name, labels in runs.items():
            score = np.mean([_best_union(one, masks[window]) for one, window in zip(labels, windows, strict=True)])
            print(f"  {name}: IoU {score:.3f} from {np.mean([len(np.unique(one)) for one in labels]):.0f} segments")


def shift() -> None:
    clip = open_clip(_tennis("frames")[:12], ClipOptions())
    stack = list(stills(clip, (48, 87), True, 1))
    features = stack_features([one.small.picture for one in stack], [one.flow for one in stack], clip.steps, 1)
    blobs = make_blobs(50_000, 7, centers=20, center_box=(-20, 20), random_state=7)[0]
    for name, points, radius in (("20 blobs", blobs, 4.0), ("tennis features", features.reshape(-1, 7)[:50_000], 1.5)):
        ours = partial(mean_shift, points, radius=radius, threads=1)
        found, peer = ours(), MeanShift(bandwidth=radius, bin_seeding=True)
        compare(
            f"Mean shift, {name}, one thread", best_of(ours, 5), "scikit-learn", best_of(partial(peer.fit, points), 1)
        )
        agreement = adjusted_rand_score(peer.labels_, found.labels)
        print(f"  {len(found.centres)} and {len(peer.cluster_centers_)} clusters; adjusted Rand index {agreement:.4f}")
        for large in (radius, 2 * radius):
            hierarchy, single = (
                best_of(partial(ours, radius=large, first_radius=first, pool=0), 1) for first in (radius / 4, large)
            )
            compare(f"  Without pooling, the hierarchy up to {large:g}", hierarchy, "one pass", single)


def speed() -> None:
    pictures = _tennis("frames")
    strands(pictures[:4])
    peer = best_of(partial(slic, pictures, 200), 2)
    compare("40 tennis frames to strands and helixes", best_of(partial(strands, pictures), 2), "SLIC", peer)
    compare("  on one thread", best_of(partial(strands, pictures, threads=1), 1), "SLIC", peer)


@contextmanager
def _long_clip() -> Iterator[str]:
    """400 frames: the tennis clip, played to and fro."""
    paths = sorted((real_data() / "video-davis-tennis/frames").iterdir())
    with tempfile.TemporaryDirectory() as folder:
        for frame in range(400):
            shutil.copyfile(paths[39 - abs(frame % 78 - 39)], f"{folder}/{frame}.png")
        yield folder


def command() -> None:
    """This comes first, since a child process counts its parent's peak memory as its own."""
    with _long_clip() as folder, tempfile.TemporaryDirectory() as out:
        for last, repeats in ((40, 3), (400, 1)):
            outputs = ["-o", Path(out, "out.gpkg"), "--labels", Path(out, "labels.tif"), "--overwrite"]
            seconds, peak = process(["-m", "sthelix_geo", "strands", folder, "--last", last, *outputs], repeats)
            print(f"sthelix strands, {last} frames, with labels: {seconds:.3g} s, peak {peak:.0f} MB")


def scaling() -> None:
    """Working memory is the peak of Python's and NumPy's allocations, beyond what the result holds."""
    with _long_clip() as folder:
        strands(folder, last=20)
        for last in (40, 400):
            began, used = time.perf_counter(), time.process_time()
            strands(folder, last=last)
            seconds, used = time.perf_counter() - began, time.process_time() - used
            tracemalloc.start()
            found = strands(folder, last=last)
            held, peak = np.array(tracemalloc.get_traced_memory()) / 1e6
            tracemalloc.stop()
            print(
                f"{last} frames, {len(found.outlines):,} outlines: {seconds:.3g} s, {used:.3g} s of processor; ", end=""
            )
            print(f"working memory {peak - held:.0f} MB")


def blob() -> None:
    for noise in (0.3, 0.6):
        scores, thresholds, prongs = [], [], 0
        for seed in range(100, 110):
            pictures, truth = drifting_blob(noise=noise, seed=seed)
            scores.append(ious(follow(pictures, drawn(truth[0])).outlines, truth).sum() / len(truth))
            masks = (pictures > level for level in np.linspace(pictures.min(), pictures.max(), 30))
            thresholds.append(max((mask & truth).sum() / (mask | truth).sum() for mask in masks))
            pictures, truth = drifting_blob(noise=noise, seed=seed, velocity=(0, 0), deform=0)
            prongs += len(follow(pictures, drawn(truth[0])).prongs)
        print(f"Blob, noise {noise}: mean IoU {np.mean(scores):.3f}, worst clip {min(scores):.3f}; ", end="")
        print(f"best threshold {max(thresholds):.2f}; {prongs} prongs from 10 still clips")
    print(f"  {best_of(partial(follow, pictures, drawn(truth[0]))) / len(truth) * 1000:.0f} ms a frame")


def _cell_histories(cells: np.ndarray, length: int) -> Iterator[tuple[int, np.ndarray]]:
    """Cells of 100 km² or more, followed by overlap, whose area never jumps by half: they neither split nor merge."""
    for start in range(0, len(cells) - length, 2):
        for number in np.flatnonzero(np.bincount(cells[start].ravel()) >= 400)[1:]:
            masks = [cells[start] == number]
            for later in cells[start + 1 : start + length]:
                # The storms travel about 20 pixels east and 12 south in a step.
                under = np.bincount(later[np.roll(masks[-1], (12, 20), (0, 1))], minlength=2)[1:]
                following = later == under.argmax() + 1
                if under.max() < masks[-1].sum() / 3 or not 2 / 3 < following.sum() / masks[-1].sum() < 3 / 2:
                    break
                masks.append(following)
            else:
                yield start, np.array(masks)


def storms() -> None:
    source = real_data() / "radar-bom-brisbane"
    clip = open_clip(source, ClipOptions(variable="precipitation"))
    cells = np.array([ndimage.label(rain[..., 0] >= 2, np.ones((3, 3)))[0] for rain in clip.read()])
    transform, scores = rasterio.Affine(*clip.grid.affine), []
    for start, masks in _cell_histories(cells, 5):
        outlines = follow(
            source, drawn(masks[0], transform), variable="precipitation", first=start + 1, last=start + 5
        ).outlines
        scores.append(ious(outlines.assign(frame=outlines.frame - start), masks, transform)[1:].sum() / 4)
    print(
        f"{len(scores)} Brisbane cells, 40 minutes on: IoU with the 2 mm contour, mean {np.mean(scores):.2f}, ", end=""
    )
    print(f"from {min(scores):.2f} to {max(scores):.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (command, patches, tennis, shift, speed, scaling, blob, storms)}
    for name in sys.argv[1:] or parts:
        parts[name]()

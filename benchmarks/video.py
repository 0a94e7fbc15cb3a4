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
from typing import NamedTuple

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
from sthelix_geo.video.segmentation.features import FEATURE_COUNT, stack_features
from sthelix_geo.video.segmentation.shots import shot_frames
from tests.support.clip_files import drawn, ious

BYTES_PER_MB = 1e6
MS_PER_S = 1000

RED = (210, 60, 50)
BLUE = (60, 90, 220)
YELLOW = (220, 180, 60)
SCENE_CENTRE = np.array([80, 60])
STEPS_TO_CENTRE = 5.5  # the patches pass it half way through their 12 frames
VELOCITY_BOUND = 0.05
RADIUS_BOUND = 0.1

WINDOW_FRAMES = 12
SEGMENTS = 200
SHIFT_POINTS = 50_000
SHIFT_FRAME_SHAPE = (48, 87)  # 12 frames of this size have just over that many pixels
SHORT_CLIP_FRAMES = 40
LONG_CLIP_FRAMES = 400

RAIN_MM = 2
LARGE_CELL_PIXELS = 400  # 100 km²
STORM_SHIFT_PIXELS = (12, 20)  # the storms travel about this far south and east in a step
STORM_FRAMES = 5


def _tennis_paths(part: str) -> list[Path]:
    return sorted((real_data() / "video-davis-tennis" / part).iterdir())


def _tennis(part: str) -> np.ndarray:
    """The frames or the masks, as RGB."""
    return np.array([cv2.imread(str(path))[..., ::-1] for path in _tennis_paths(part)])


class _PairScore(NamedTuple):
    """How well two patches were found. Each error is relative, and is that of the worse patch."""

    are_two_strands: bool
    velocity_error: float
    radius_error: float


def patches() -> None:
    """Random pairs: one colour moving apart, or two colours side by side; half of them over a panning ground."""
    scores = [_score_pair(seed) for seed in range(200, 240)]
    told_apart = sum(score.are_two_strands for score in scores)
    print(f"Patches: two strands in {told_apart} of {len(scores)} scenes")
    _print_errors("velocity", [score.velocity_error for score in scores], VELOCITY_BOUND)
    _print_errors("radius", [score.radius_error for score in scores], RADIUS_BOUND)


def _score_pair(seed: int) -> _PairScore:
    random = np.random.default_rng(seed)
    direction = random.uniform(0, 2 * np.pi)
    speed = random.uniform(1.5, 3.5)
    radius = random.uniform(9, 16)
    pan = random.uniform(-2, 2, 2)
    texture = random.uniform(0, 16)
    is_panning = seed % 4 > 1
    move_together = seed % 2 == 1

    velocity = speed * np.array([np.cos(direction), np.sin(direction)])
    aside = radius * np.array([-np.sin(direction), np.cos(direction)])
    if move_together:
        pair = [_passing(aside, velocity, radius, RED), _passing(-aside, velocity, radius, BLUE)]
    else:
        pair = [_passing(aside, velocity, radius, YELLOW), _passing(-aside, -velocity, radius, YELLOW)]
    pictures, truth = moving_patches(pair, pan=tuple(pan) if is_panning else (0, 0), texture=texture, seed=seed)

    found = strands(pictures)
    labels = found.labels()
    ids = [np.bincount(labels[truth == number]).argmax() for number in (1, 2)]
    rows = found.strands.set_index("id").loc[ids]
    misses = np.column_stack([rows.v_east, -rows.v_north]) - [patch.velocity for patch in pair]
    return _PairScore(
        are_two_strands=ids[0] != ids[1],
        velocity_error=np.hypot(*misses.T).max() / speed,
        radius_error=np.abs(rows.radius_m / radius - 1).max(),
    )


def _passing(offset: np.ndarray, velocity: np.ndarray, radius: float, colour: tuple[int, int, int]) -> Patch:
    """A patch that passes the scene's centre at this offset."""
    start = SCENE_CENTRE + offset - STEPS_TO_CENTRE * velocity
    return Patch(tuple(start), tuple(velocity), radius, colour)


def _print_errors(name: str, errors: list[float], bound: float) -> None:
    in_bounds = sum(error <= bound for error in errors)
    print(f"  {name}: median error {np.median(errors):.1%}, worst {max(errors):.1%}; {in_bounds} in bounds")


def tennis() -> None:
    """How well the player can be put together from strands, and from as many supervoxels."""
    pictures = _tennis("frames")
    masks = _tennis("masks").any(axis=3)
    for starts in ((0, 14, 28), (0, 12, 24), (5, 19, 23)):
        windows = [slice(start, start + WINDOW_FRAMES) for start in starts]
        truth = [masks[window] for window in windows]
        print(f"Tennis, {WINDOW_FRAMES} frames from {starts}:")
        ours = [strands(pictures[window], count=SEGMENTS).labels() for window in windows]
        _print_segmentations("strands", ours, truth)
        for compactness in (10, 20, 30):
            theirs = [slic(pictures[window], SEGMENTS, compactness) for window in windows]
            _print_segmentations(f"SLIC, compactness {compactness}", theirs, truth)


def _print_segmentations(name: str, segmentations: list[np.ndarray], masks: list[np.ndarray]) -> None:
    scores = [_best_union_iou(labels, mask) for labels, mask in zip(segmentations, masks, strict=True)]
    counts = [len(np.unique(labels)) for labels in segmentations]
    print(f"  {name}: IoU {np.mean(scores):.3f} from {np.mean(counts):.0f} segments")


def _best_union_iou(labels: np.ndarray, mask: np.ndarray) -> float:
    """The highest IoU with the mask that any union of segments reaches."""
    sizes = np.bincount(labels.ravel())
    inside = np.bincount(labels.ravel(), mask.ravel())
    outside = sizes - inside
    purest_first = np.argsort(-inside / np.maximum(sizes, 1))
    intersections = np.cumsum(inside[purest_first])
    unions = mask.sum() + np.cumsum(outside[purest_first])
    return float((intersections / unions).max())


def shift() -> None:
    blobs, _ = make_blobs(SHIFT_POINTS, FEATURE_COUNT, centers=20, center_box=(-20, 20), random_state=7)
    _compare_mean_shift("20 blobs", blobs, radius=4.0)
    _compare_mean_shift("tennis features", _tennis_features(), radius=1.5)


def _tennis_features() -> np.ndarray:
    clip = open_clip(_tennis("frames")[:WINDOW_FRAMES], ClipOptions())
    frames = list(shot_frames(clip, SHIFT_FRAME_SHAPE, ignore_cuts=True, threads=1))
    pictures = [frame.small.picture for frame in frames]
    flows = [frame.flow for frame in frames]
    features = stack_features(pictures, flows, clip.steps, motion_weight=1)
    return features.reshape(-1, FEATURE_COUNT)[:SHIFT_POINTS]


def _compare_mean_shift(name: str, points: np.ndarray, radius: float) -> None:
    ours = partial(mean_shift, points, radius=radius, threads=1)
    found = ours()
    peer = MeanShift(bandwidth=radius, bin_seeding=True)
    ours_s = best_of(ours, 5)
    peer_s = best_of(partial(peer.fit, points), 1)
    compare(f"Mean shift, {name}, one thread", ours_s, "scikit-learn", peer_s)
    agreement = adjusted_rand_score(peer.labels_, found.labels)
    print(f"  {len(found.centres)} and {len(peer.cluster_centers_)} clusters; adjusted Rand index {agreement:.4f}")
    for last_radius in (radius, 2 * radius):
        unpooled = partial(ours, radius=last_radius, pool=0)
        hierarchy_s = best_of(partial(unpooled, first_radius=radius / 4), 1)
        one_pass_s = best_of(partial(unpooled, first_radius=last_radius), 1)
        compare(f"  Without pooling, the hierarchy up to {last_radius:g}", hierarchy_s, "one pass", one_pass_s)


def speed() -> None:
    pictures = _tennis("frames")
    strands(pictures[:4])  # loads the kernels
    peer_s = best_of(partial(slic, pictures, SEGMENTS), 2)
    all_threads_s = best_of(partial(strands, pictures), 2)
    compare(f"{len(pictures)} tennis frames to strands and helixes", all_threads_s, "SLIC", peer_s)
    one_thread_s = best_of(partial(strands, pictures, threads=1), 1)
    compare("  on one thread", one_thread_s, "SLIC", peer_s)


@contextmanager
def _long_clip() -> Iterator[str]:
    """A folder with the tennis clip, played forwards and backwards again and again."""
    paths = _tennis_paths("frames")
    there_and_back = paths + paths[-2:0:-1]
    with tempfile.TemporaryDirectory() as folder:
        for frame in range(LONG_CLIP_FRAMES):
            shutil.copyfile(there_and_back[frame % len(there_and_back)], f"{folder}/{frame}.png")
        yield folder


def command() -> None:
    """This comes first, since a child process counts its parent's peak memory as its own."""
    with _long_clip() as folder, tempfile.TemporaryDirectory() as out:
        outputs = ["-o", Path(out, "out.gpkg"), "--labels", Path(out, "labels.tif"), "--overwrite"]
        for last, repeats in ((SHORT_CLIP_FRAMES, 3), (LONG_CLIP_FRAMES, 1)):
            seconds, peak_mb = process(["-m", "sthelix_geo", "strands", folder, "--last", last, *outputs], repeats)
            print(f"sthelix strands, {last} frames, with labels: {seconds:.3g} s, peak {peak_mb:.0f} MB")


def scaling() -> None:
    """Working memory is the peak of Python's and NumPy's allocations, beyond what the result holds."""
    with _long_clip() as folder:
        strands(folder, last=20)  # loads the kernels
        for last in (SHORT_CLIP_FRAMES, LONG_CLIP_FRAMES):
            wall_start = time.perf_counter()
            processor_start = time.process_time()
            strands(folder, last=last)
            wall_s = time.perf_counter() - wall_start
            processor_s = time.process_time() - processor_start

            tracemalloc.start()
            found = strands(folder, last=last)
            held_bytes, peak_bytes = tracemalloc.get_traced_memory()
            tracemalloc.stop()
            working_mb = (peak_bytes - held_bytes) / BYTES_PER_MB
            print(
                f"{last} frames, {len(found.outlines):,} outlines: {wall_s:.3g} s, {processor_s:.3g} s of processor; "
                f"working memory {working_mb:.0f} MB"
            )


def blob() -> None:
    """A blob that no threshold isolates: how well it is followed, and whether a still one gives prongs."""
    for noise in (0.3, 0.6):
        snake_scores = []
        threshold_scores = []
        false_prongs = 0
        for seed in range(100, 110):
            pictures, truth = drifting_blob(noise=noise, seed=seed)
            outlines = follow(pictures, drawn(truth[0])).outlines
            snake_scores.append(ious(outlines, truth).sum() / len(truth))  # a lost frame scores 0
            threshold_scores.append(_best_threshold_iou(pictures, truth))
            pictures, truth = drifting_blob(noise=noise, seed=seed, velocity=(0, 0), deform=0)
            false_prongs += len(follow(pictures, drawn(truth[0])).prongs)
        print(
            f"Blob, noise {noise}: mean IoU {np.mean(snake_scores):.3f}, worst clip {min(snake_scores):.3f}; "
            f"best threshold {max(threshold_scores):.2f}; {false_prongs} prongs from {len(snake_scores)} still clips"
        )
    clip_s = best_of(partial(follow, pictures, drawn(truth[0])))
    print(f"  {clip_s / len(truth) * MS_PER_S:.0f} ms a frame")


def _best_threshold_iou(pictures: np.ndarray, truth: np.ndarray) -> float:
    scores = []
    for threshold in np.linspace(pictures.min(), pictures.max(), 30):
        mask = pictures > threshold
        scores.append((mask & truth).sum() / (mask | truth).sum())
    return max(scores)


def storms() -> None:
    """Rain cells, drawn at a contour and followed, against that contour on later frames."""
    source = real_data() / "radar-bom-brisbane"
    clip = open_clip(source, ClipOptions(variable="precipitation"))
    eight_neighbours = np.ones((3, 3))
    cells = np.array([ndimage.label(rain[..., 0] >= RAIN_MM, eight_neighbours)[0] for rain in clip.read()])
    transform = rasterio.Affine(*clip.grid.affine)
    scores = []
    for start, masks in _cell_histories(cells):
        drawing = drawn(masks[0], transform)
        helixes = follow(source, drawing, variable="precipitation", first=start + 1, last=start + STORM_FRAMES)
        outlines = helixes.outlines.assign(frame=helixes.outlines.frame - start)
        later_ious = ious(outlines, masks, transform)[1:]
        scores.append(later_ious.sum() / (STORM_FRAMES - 1))
    print(
        f"{len(scores)} Brisbane cells, 40 minutes on: IoU with the {RAIN_MM} mm contour, mean {np.mean(scores):.2f}, "
        f"from {min(scores):.2f} to {max(scores):.2f}"
    )


def _cell_histories(cells: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """The first frame and the masks of each large cell that neither splits nor merges for `STORM_FRAMES`."""
    for start in range(0, len(cells) - STORM_FRAMES, 2):
        sizes = np.bincount(cells[start].ravel())
        large_cells = np.flatnonzero(sizes >= LARGE_CELL_PIXELS)[1:]  # 0 is the dry ground
        for number in large_cells:
            masks = [cells[start] == number]
            for later_cells in cells[start + 1 : start + STORM_FRAMES]:
                successor = _successor(masks[-1], later_cells)
                if successor is None:
                    break
                masks.append(successor)
            if len(masks) == STORM_FRAMES:
                yield start, np.array(masks)


def _successor(mask: np.ndarray, later_cells: np.ndarray) -> np.ndarray | None:
    """The cell a step later. None if no cell covers a third of it, or if its area jumps by half."""
    expected = np.roll(mask, STORM_SHIFT_PIXELS, axis=(0, 1))
    overlaps = np.bincount(later_cells[expected], minlength=2)[1:]
    successor = later_cells == overlaps.argmax() + 1
    growth = successor.sum() / mask.sum()
    if overlaps.max() < mask.sum() / 3 or not 2 / 3 < growth < 3 / 2:
        return None
    return successor


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (command, patches, tennis, shift, speed, scaling, blob, storms)}
    for name in sys.argv[1:] or parts:
        parts[name]()

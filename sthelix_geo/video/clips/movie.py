"""Video files, decoded by OpenCV."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from sthelix_geo.errors import InputError, need, warn

SUFFIXES = frozenset(
    [
        ".3gp",
        ".avi",
        ".flv",
        ".gif",
        ".m2ts",
        ".m4v",
        ".mkv",
        ".mov",
        ".mp4",
        ".mpeg",
        ".mpg",
        ".mts",
        ".mxf",
        ".ogv",
        ".ts",
        ".webm",
        ".wmv",
    ]
)


def opencv() -> Any:
    return need("cv2", "Working with video", "opencv-python-headless")


class Movie:
    """The first ``most`` frames of a video. Its header is only an estimate, so they are counted."""

    def __init__(self, path: Path, most: int) -> None:
        cv2 = opencv()
        self.path = path
        with self._opened() as capture:
            rate, promised = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
            found, picture = capture.read()
            if not found:
                raise InputError(f"{path} holds no frame that can be decoded. Check that it plays, or convert it.")
            stamps = [capture.get(cv2.CAP_PROP_POS_MSEC)]
            while len(stamps) < most and capture.grab():
                stamps.append(capture.get(cv2.CAP_PROP_POS_MSEC))
        self.shape: tuple[int, int] = picture.shape[:2]
        self._stamps = np.array(stamps)
        self._stamped = bool((np.diff(stamps) > 0.001).all())
        steady = np.arange(len(stamps)) / (rate if 0 < rate < 1e5 else 1)
        self.seconds = (self._stamps - stamps[0]) / 1000 if self._stamped else steady
        if len(stamps) < most and rate > 0 and self.seconds[-1] * rate + 3 < 0.9 * promised:
            warn(f"{path.name} ends after {len(stamps):,} of its {promised:,.0f} frames. It may be damaged.")

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        cv2 = opencv()
        # An absolute path cannot be mistaken for an address or a device.
        capture = cv2.VideoCapture(str(self.path.resolve()))
        try:
            yield capture
        finally:
            capture.release()

    def read(self, frames: np.ndarray) -> Iterator[np.ndarray]:
        """Some frames, in rising order, as RGB."""
        cv2 = opencv()
        wanted = set(frames.tolist())
        with self._opened() as capture:
            for index in count(self._seek(capture, int(frames[0]))):
                found, picture = capture.retrieve() if index in wanted else (True, None)
                if found and picture is not None:
                    yield cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
                if found and index == frames[-1]:
                    return
                if not (found and capture.grab()):
                    raise InputError(f"{self.path} breaks off at frame {index + 1:,}. Give `last` to stop before it.")

    def _seek(self, capture: Any, frame: int) -> int:
        """Grab a frame at or before this one, and say which. A seek lands only roughly, so its time stamp tells."""
        cv2 = opencv()
        if self._stamped and frame > 32:
            capture.set(cv2.CAP_PROP_POS_MSEC, self._stamps[frame - 8])
            if capture.grab():
                landed = np.flatnonzero(np.abs(self._stamps[: frame + 1] - capture.get(cv2.CAP_PROP_POS_MSEC)) < 5e-4)
                if len(landed):
                    return int(landed[0])
            capture.open(str(self.path.resolve()))
        capture.grab()
        return 0

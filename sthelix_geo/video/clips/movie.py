"""Video files, decoded by OpenCV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sthelix_geo.errors import InputError, need, warn

VIDEO_ENDINGS = frozenset(
    {
        ".3gp",
        ".avi",
        ".flv",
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
    }
)

_MS_PER_S = 1000
_LEAST_FRAME_GAP_MS = 0.001  # time stamps that do not rise by more than this cannot tell frames apart
_SAME_STAMP_MS = _LEAST_FRAME_GAP_MS / 2
_MAX_FRAME_RATE = 1e5  # frames a second: a header that claims more is taken to have no rate

# The header's number of frames is an estimate, so a video counts as cut short only well below it.
_COMPLETE_SHARE = 0.9
_SPARE_FRAMES = 3

_DECODE_UP_TO_FRAME = 32  # so near the start, frames are simply decoded in turn
_SEEK_MARGIN_FRAMES = 8  # a seek lands only roughly, so it aims this far before the frame


def opencv() -> Any:
    """The module ``cv2``, which is an optional extra."""
    return need("cv2", "Working with video", "opencv-python-headless")


class Movie:
    """The first ``max_frames`` frames of a video. They are counted, since its header gives only an estimate."""

    def __init__(self, path: Path, max_frames: int) -> None:
        cv2 = opencv()
        self.path = path
        with self._opened() as capture:
            rate = capture.get(cv2.CAP_PROP_FPS)
            promised_frames = capture.get(cv2.CAP_PROP_FRAME_COUNT)
            decoded, picture = capture.read()
            if not decoded:
                raise InputError(f"{path} holds no frame that can be decoded. Check that it plays, or convert it.")
            stamps_ms = [capture.get(cv2.CAP_PROP_POS_MSEC)]
            while len(stamps_ms) < max_frames and capture.grab():
                stamps_ms.append(capture.get(cv2.CAP_PROP_POS_MSEC))

        self._stamps_ms = np.array(stamps_ms)
        self._has_stamps = bool((np.diff(stamps_ms) > _LEAST_FRAME_GAP_MS).all())
        self.shape: tuple[int, int] = picture.shape[:2]
        self.seconds = self._frame_seconds(rate)
        """The time of each frame since the first."""
        if len(stamps_ms) < max_frames and rate > 0:
            self._warn_if_cut_short(rate, promised_frames)

    def read(self, frames: np.ndarray) -> Iterator[np.ndarray]:
        """Some frames, by their rising indexes from 0, as RGB."""
        cv2 = opencv()
        wanted = set(frames.tolist())
        with self._opened() as capture:
            index = self._seek(capture, int(frames[0]))
            while True:
                if index in wanted:
                    decoded, picture = capture.retrieve()
                    if not decoded:
                        break
                    yield cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
                if index == frames[-1]:
                    return
                if not capture.grab():
                    break
                index += 1
        raise InputError(f"{self.path} breaks off at frame {index + 1:,}. Give `last` to stop before it.")

    def _frame_seconds(self, rate: float) -> np.ndarray:
        if self._has_stamps:
            return (self._stamps_ms - self._stamps_ms[0]) / _MS_PER_S
        frames_per_s = rate if 0 < rate < _MAX_FRAME_RATE else 1
        return np.arange(len(self._stamps_ms)) / frames_per_s

    def _warn_if_cut_short(self, rate: float, promised_frames: float) -> None:
        # This goes by the duration, since a video of varying rate has fewer frames than its header implies.
        frames_by_duration = self.seconds[-1] * rate
        if frames_by_duration + _SPARE_FRAMES < _COMPLETE_SHARE * promised_frames:
            found = len(self.seconds)
            warn(f"{self.path.name} ends after {found:,} of its {promised_frames:,.0f} frames. It may be damaged.")

    def _opencv_name(self) -> str:
        """An absolute path, which cannot be mistaken for an address or a device."""
        return str(self.path.resolve())

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        capture = opencv().VideoCapture(self._opencv_name())
        try:
            yield capture
        finally:
            capture.release()

    def _seek(self, capture: Any, frame: int) -> int:
        """Grab a frame at or before this one, and return its index."""
        cv2 = opencv()
        if self._has_stamps and frame > _DECODE_UP_TO_FRAME:
            capture.set(cv2.CAP_PROP_POS_MSEC, self._stamps_ms[frame - _SEEK_MARGIN_FRAMES])
            if capture.grab():
                # Only the time stamp tells where the seek landed.
                landed_ms = capture.get(cv2.CAP_PROP_POS_MSEC)
                offsets_ms = np.abs(self._stamps_ms[: frame + 1] - landed_ms)
                matches = np.flatnonzero(offsets_ms < _SAME_STAMP_MS)
                if len(matches):
                    return int(matches[0])
            capture.open(self._opencv_name())  # the seek failed or went too far, so start again
        capture.grab()
        return 0

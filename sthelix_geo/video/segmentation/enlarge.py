"""Labels found at the working size, carried to a frame's full size along its own colour edges."""

import numpy as np

from sthelix_geo._core.compiled import kernel
from sthelix_geo.video.clips.movie import opencv

_LIKE = 20.0  # in 8-bit RGB


def shrink(rgb: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    cv2 = opencv()
    return rgb if rgb.shape[:2] == shape else cv2.resize(rgb, shape[::-1], interpolation=cv2.INTER_AREA)


def enlarge(labels: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """Each pixel of ``rgb`` takes the label that the small pixels near it, and like it, vote for. 0 has no vote."""
    if labels.shape == rgb.shape[:2]:
        return labels
    cv2 = opencv()
    width = 2 * int(rgb.shape[1] / labels.shape[1] / 4) + 1
    # Detail that the clustering never saw would only fray the borders.
    return _vote(cv2.blur(rgb, (width, width)), shrink(rgb, labels.shape), labels.astype(np.int32))


@kernel(cost_us=10_000)
def _vote(rgb: np.ndarray, small: np.ndarray, labels: np.ndarray) -> np.ndarray:
    height, width = rgb.shape[:2]
    rows, columns = labels.shape
    large = np.empty((height, width), np.int32)
    voters, names, totals = np.empty((9, 6)), np.empty(9, np.int64), np.empty(9)
    for row in range(rows):
        top, bottom = (2 * row * height + rows - 1) // (2 * rows), (2 * (row + 1) * height + rows - 1) // (2 * rows)
        for column in range(columns):
            left = (2 * column * width + columns - 1) // (2 * columns)
            right = (2 * (column + 1) * width + columns - 1) // (2 * columns)
            count = named = 0
            for r in range(max(row - 1, 0), min(row + 2, rows)):
                for c in range(max(column - 1, 0), min(column + 2, columns)):
                    if labels[r, c]:
                        names[named], name = labels[r, c], 0
                        while names[name] != labels[r, c]:
                            name += 1
                        named = max(named, name + 1)
                        voters[count, :3] = small[r, c]
                        voters[count, 3], voters[count, 4], voters[count, 5] = r + 0.5, c + 0.5, name
                        count += 1
            if named < 2:
                large[top:bottom, left:right] = names[0] if named else 0
                continue
            for y in range(top, bottom):
                for x in range(left, right):
                    totals[:] = 0.0
                    for v in range(count):
                        unlike = 0.0
                        for k in range(3):
                            unlike += (float(rgb[y, x, k]) - voters[v, k]) ** 2
                        far = ((y + 0.5) * (rows / height) - voters[v, 3]) ** 2
                        far += ((x + 0.5) * (columns / width) - voters[v, 4]) ** 2
                        totals[int(voters[v, 5])] += max(2.5 - far, 0.01) ** 2 / (1 + unlike / _LIKE**2) ** 2
                    large[y, x] = names[np.argmax(totals[:named])]
    return large

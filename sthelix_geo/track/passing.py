"""Whether objects that are in one blob are only passing each other, or have merged.

They are passing while they keep their shapes, move past each other, and together still explain the outline. Loosening
a threshold here keeps more ids through a crossing, but notices a true merge later.
"""

from dataclasses import dataclass

import numpy as np

from sthelix_geo._core.shapes.rings import Rings
from sthelix_geo.ground import Ground
from sthelix_geo.track.contact import HOST, Contact, Fit
from sthelix_geo.track.kalman import Estimate
from sthelix_geo.track.map_units import lengths
from sthelix_geo.track.overlap import Shapes
from sthelix_geo.track.tracks import Tracks
from sthelix_geo.track.updating import CENTRE_NOISE_PIXELS

# Which guests are worth fitting.
_MIN_SHAPE_IOU = 0.6
_MIN_AREA_SHARE = 0.005  # of the host's: a smaller guest is lost in the roughness of its edge
_MIN_SPEED_RADII_PER_STEP = 0.008  # relative to the host, in the sum of their radii
_MIN_SPEED_PIXELS_PER_STEP = 0.15
_MAX_GUESTS = 7  # the cost of fitting grows with the square of their number

# A member explains its part of the outline if its misfit is within either of these two, and it has not changed much.
_MAX_MISFIT_RADII = 0.12
_MAX_MISFIT_PIXELS = 0.9
_MAX_DILATION_RADII = 0.5  # and a pixel

# A guest is hidden if the outline bulges by less than a pixel and this share of the host's radius.
_ROUGHNESS_HOST_RADII = 0.03
# It is overdue if it should stick out by more than that, and a margin for the error of its prediction.
_OVERDUE_RADII = 0.1
_OVERDUE_SIGMAS = 2
_MAX_OVERDUE_RADII = 0.7  # the error grows while it is hidden, and must not excuse it for ever

# The measurement noise of a fitted position. It rises steeply as less of the member shows.
_NOISE_RADII = 0.01
_NOISE_PER_MISFIT = 0.3
_NOISE_SHOWN_EXPONENT = 1.5
_LEAST_SHOWN = 1e-3  # so the noise of a hidden member is finite, but so great that it keeps to its prediction


@dataclass(frozen=True)
class Passage:
    """Tracks that share a blob. Each array has a row for each of the ``members``, of which the host is the first."""

    members: np.ndarray
    contact: Contact
    position: np.ndarray  # as fitted, on the same side of the seam as its prediction
    noise: np.ndarray  # the standard deviation of that

    @property
    def guests(self) -> np.ndarray:
        return self.members[1:]


def find_passage(
    tracks: Tracks, predicted: Estimate, host: int, guests: np.ndarray, *, blobs: Shapes, blob: int, ground: Ground
) -> Passage | None:
    """Fit the host and those ``guests`` that are only passing into their ``blob``. None if no guest is passing."""
    guests = guests[_may_be_passing(tracks, host, guests)]
    if not len(guests):
        return None

    centre = blobs.centre[blob]
    outline = blobs.rings.take(np.array([blob]))
    outline = outline.at(outline.xy + centre)
    while len(guests):
        members = np.append(host, guests)
        passage, explains = _fit_members(tracks, members, predicted.take(members), outline, centre, ground)
        if explains.all():
            return passage
        if not explains[HOST]:
            break
        guests = guests[explains[1:]]
    return None


def _may_be_passing(tracks: Tracks, host: int, guests: np.ndarray) -> np.ndarray:
    """Which guests may come out again: they and the host keep their shapes, and move past each other."""
    radius = tracks.shapes.radius
    area = tracks.shapes.area
    velocity = tracks.velocity
    relative_step = lengths(velocity[guests] - velocity[host]) * tracks.step_s[guests]

    by_size = _MIN_SPEED_RADII_PER_STEP * (radius[guests] + radius[host])
    by_pixel = _MIN_SPEED_PIXELS_PER_STEP * tracks.pixel[guests]
    by_growth = np.abs(tracks.growth[guests]) + abs(tracks.growth[host])  # or else they have grown together
    is_moving = relative_step > np.maximum(np.maximum(by_size, by_pixel), by_growth)

    are_rigid = (tracks.shape_iou[guests] > _MIN_SHAPE_IOU) & (tracks.shape_iou[host] > _MIN_SHAPE_IOU)
    is_large_enough = area[guests] > _MIN_AREA_SHARE * area[host]
    may_pass = is_moving & are_rigid & is_large_enough
    return may_pass & (np.cumsum(may_pass) <= _MAX_GUESTS)


def _fit_members(
    tracks: Tracks, members: np.ndarray, predicted: Estimate, outline: Rings, centre: np.ndarray, ground: Ground
) -> tuple[Passage, np.ndarray]:
    """Fit the members into the outline, from their ``predicted`` positions. Also tells which explain their part."""
    start = predicted.position.copy()
    start[:, 0] = ground.near(start[:, 0], centre[0])
    seam_shift = start - predicted.position
    radius = tracks.shapes.radius[members]
    pixel = tracks.pixel[members]
    contact = Contact(
        shapes=[tracks.shapes.rings.take(np.array([member])) for member in members],
        radius=radius,
        position=start,
        dilation=tracks.dilation[members],
        ground=ground,
    )
    fit = contact.fit(outline)

    is_close = fit.misfit < np.maximum(_MAX_MISFIT_RADII * radius, _MAX_MISFIT_PIXELS * pixel)
    keeps_size = np.abs(contact.dilation) < _MAX_DILATION_RADII * radius + pixel
    explains = is_close & keeps_size

    fitting_guests = np.flatnonzero(explains[HOST] & explains[1:]) + 1
    for guest in fitting_guests:
        expected = predicted.position[guest] + seam_shift[guest]
        due, seen = contact.protrusion(int(guest), expected, outline)
        roughness = pixel[guest] + _ROUGHNESS_HOST_RADII * radius[HOST]
        if seen < roughness:  # out of sight, it keeps to its prediction; if it is overdue, it is not coming out
            fit.shown[guest] = 0
            explains[guest] = due < roughness + _overdue_margin(radius[guest], predicted.position_variance[guest])

    passage = Passage(
        members=members,
        contact=contact,
        position=contact.position - seam_shift,
        noise=_measurement_noise(fit, radius, pixel),
    )
    return passage, explains


def _overdue_margin(radius: float, position_variance: float) -> float:
    margin = _OVERDUE_RADII * radius + _OVERDUE_SIGMAS * np.sqrt(position_variance)
    return min(margin, _MAX_OVERDUE_RADII * radius)


def _measurement_noise(fit: Fit, radius: np.ndarray, pixel: np.ndarray) -> np.ndarray:
    in_full_view = CENTRE_NOISE_PIXELS * pixel + _NOISE_RADII * radius + _NOISE_PER_MISFIT * fit.misfit
    shown = np.maximum(fit.shown, _LEAST_SHOWN)
    return in_full_view / shown**_NOISE_SHOWN_EXPONENT

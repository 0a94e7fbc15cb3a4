"""Helixes with their times as shares of each one's life, which is what every measure starts from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sthelix_geo._core.ragged import owners
from sthelix_geo.helixset import HelixSet
from sthelix_geo.reconstruct.history import by_object
from sthelix_geo.reconstruct.rebuild import Spines


@dataclass(frozen=True)
class Lives:
    """``nodes`` and ``prongs`` gain the columns ``owner`` and ``share``. ``radius`` is the first outline's, or 0."""

    helixes: HelixSet
    spines: Spines
    nodes: pd.DataFrame
    prongs: pd.DataFrame
    radius: np.ndarray
    duration: np.ndarray

    @classmethod
    def of(cls, helixes: HelixSet) -> "Lives":
        spines = Spines.of(helixes)
        begin, duration = (spines.first - helixes.meta["epoch_us"]) / 1e6, (spines.last - spines.first) / 1e6

        def shared(layer: pd.DataFrame) -> pd.DataFrame:
            rows, offsets = by_object(helixes, pd.DataFrame(layer.select_dtypes("number").assign(id=layer["id"])))
            owner = owners(offsets)
            share = (rows["t_s"].to_numpy() - begin[owner]) / np.maximum(duration[owner], 1e-9)
            return rows.assign(owner=owner, share=np.clip(share, 0, 1))

        outlines, offsets = by_object(helixes, helixes.outlines[["id", "t_s", "area_m2"]])
        area = np.append(outlines["area_m2"].to_numpy(float), 0)[offsets[:-1]] * (np.diff(offsets) > 0)
        return cls(helixes, spines, shared(helixes.nodes), shared(helixes.prongs), np.sqrt(area / np.pi), duration)

    def __len__(self) -> int:
        return len(self.radius)

    def arcs(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each prong begins and ends, in radians, with the end the greater."""
        begin, end = (np.radians(self.prongs[name].to_numpy()) for name in ("az_from", "az_to"))
        return begin, np.where(end > begin, end, end + 2 * np.pi)

    def places(self) -> np.ndarray:
        """Where each helix began."""
        first = self.spines.offsets[:-1]
        return self.helixes.ground.surface.places(self.spines.lon[first], self.spines.lat[first])

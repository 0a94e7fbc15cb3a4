"""Draws docs/images/movement.png from generated walks. Run: python docs/pictures/movement.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import sthelix_geo as sg
from sthelix_geo.synthetic import walks

EAST = 90
CORNER = [("straight", 10), ("left", 90, 3), ("straight", 8)]
UNUSUAL_WALKS = {
    "runner": {"plan": CORNER, "speed_m_s": 3.5, "seed": 5},
    "loiterer": {"plan": [("straight", 6), ("stop", 40), ("straight", 4), *CORNER[1:]], "seed": 6},
    "stray": {"plan": [("straight", 9), ("right", 70, 2), ("straight", 9)], "seed": 7},
}

figure, (patterns_ax, scene_ax, alerts_ax) = plt.subplots(1, 3, figsize=(12, 4.4), layout="constrained")

sg.patterns(walks(4, seed=3), id_field="id").plot(patterns_ax)

scene = sg.Scene.learn(walks(60, plan=CORNER, heading=EAST), id_field="id")
scene.plot(scene_ax)

unusual = [walks(1, heading=EAST, **how).assign(id=name) for name, how in UNUSUAL_WALKS.items()]
ordinary = walks(8, plan=CORNER, heading=EAST, seed=1).astype({"id": str})
today = pd.concat([*unusual, ordinary])
scene.score(today, id_field="id", level=0.01).plot(alerts_ax)

figure.savefig(Path(__file__).parents[1] / "images" / "movement.png", dpi=90)

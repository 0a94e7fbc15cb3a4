"""Draws docs/images/movement.png from generated walks. Run: python docs/pictures/movement.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import sthelix_geo as sg
from sthelix_geo.synthetic import walks

CORNER = [("straight", 10), ("left", 90, 3), ("straight", 8)]
ODD = {
    "runner": {"plan": CORNER, "speed_m_s": 3.5},
    "loiterer": {"plan": [("straight", 6), ("stop", 40), ("straight", 4), *CORNER[1:]]},
    "stray": {"plan": [("straight", 9), ("right", 70, 2), ("straight", 9)]},
}

figure, axes = plt.subplots(1, 3, figsize=(12, 4.4), layout="constrained")
sg.patterns(walks(4, seed=3), id_field="id").plot(axes[0])
scene = sg.Scene.learn(walks(60, plan=CORNER, heading=90), id_field="id")
scene.plot(axes[1])
today = [walks(1, heading=90, seed=seed, **how).assign(id=name) for seed, (name, how) in enumerate(ODD.items(), 5)]
today.append(walks(8, plan=CORNER, heading=90, seed=1).astype({"id": str}))
scene.score(pd.concat(today), id_field="id", level=0.01).plot(axes[2])
figure.savefig(Path(__file__).parents[1] / "images" / "movement.png", dpi=90)

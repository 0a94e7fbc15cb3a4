"""The animated map."""

import numpy as np
from PIL import Image


def test_the_animation_shows_the_fire_growing(scene, tmp_path):
    film = Image.open(scene.save_picture(tmp_path / "a.gif", frames=4))
    orange = []
    for frame in range(film.n_frames):
        film.seek(frame)
        pixels = np.asarray(film.convert("RGB"), int)
        orange.append((pixels[..., 0] > pixels[..., 2] + 40).sum())
    assert len(orange) == 4
    assert (np.diff(orange) > 500).all()

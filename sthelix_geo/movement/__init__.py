"""Movement of points: turns, circles, stops and gait; broken tracks; prediction; and what is unusual in a scene."""

from sthelix_geo.movement.batch import patterns
from sthelix_geo.movement.prediction import predict
from sthelix_geo.movement.results import Patterns, Scores
from sthelix_geo.movement.scene import Scene
from sthelix_geo.movement.stream import PatternStream

__all__ = ["PatternStream", "Patterns", "Scene", "Scores", "patterns", "predict"]

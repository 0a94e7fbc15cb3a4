"""Options of movement patterns, prediction and the scene model."""

from typing import Any

from sthelix_geo.errors import OptionError
from sthelix_geo.options import Duration, Options, option
from sthelix_geo.options.inputs import OutputOptions, TableOptions, ThreadOptions

ALERT_KINDS = ("fast", "loiter", "zigzag", "wrong_way", "place", "entry", "exit", "hour")


class ScaleOptions(Options):
    """Scale of the movement."""

    corridor: float | None = option(
        "number",
        None,
        "The full width of the corridor within which movement is straight. By default 0.71, for pedestrians, or wider "
        "where the data's noise or step is far larger.",
        unit="m",
        least=1e-6,
        most=1e7,
    )
    min_stop: Duration | None = option(
        "duration", None, "The shortest stop. By default 2s for pedestrians, and longer in a wider corridor."
    )
    turn_angle: float = option(
        "number", 45.0, "The least change of heading that is a turn.", unit="°", least=5, most=180, advanced=True
    )
    turn_length: float | None = option(
        "number",
        None,
        "A turn gathers `turn_angle` within this length; a gentler bend is straight. By default 30 corridors.",
        unit="m",
        positive=True,
        advanced=True,
    )
    max_gap: Duration | None = option(
        "duration",
        None,
        "The longest time without a fix that a stop may span. By default ten median time steps, or five times "
        "`min_stop` if that is longer.",
        advanced=True,
    )


class PatternLayerOptions(Options):
    """Further layers."""

    join_gap: Duration | None = option(
        "duration", None, "Match pieces of track across a loss of tracking up to this long, such as 4s."
    )
    fixes: bool = option("flag", False, "Also give each fix, with its heading, speed and lateral offset.")


class PatternOptions(TableOptions, ScaleOptions, PatternLayerOptions, OutputOptions, ThreadOptions):
    """What `patterns` takes."""


class StreamOptions(TableOptions, ScaleOptions, OutputOptions):
    """What `PatternStream` takes."""

    close_after: Duration | None = option(
        "duration", None, "Close a track once others' fixes are this much later than its last. By default never."
    )

    def check(self) -> None:
        if self.step:
            raise OptionError(f"`step` {self.step} would start again at every push. Give the fixes times.")
        if self.single:
            # Only the fixes of other tracks show that one has fallen silent.
            self.refuse_chosen(["close_after"], "a stream of a `single` track")


class AheadOptions(Options):
    """Prediction."""

    ahead: Duration | None = option(
        "duration", None, "How far past each track's last fix to predict. By default 12 times `every`."
    )
    every: Duration | None = option(
        "duration", None, "The time between predicted positions. By default the median time step, or `ahead` / 12."
    )
    train: Any = option(
        "layer", None, "Tracks to learn from, with the same fields as the input. By default the input itself."
    )
    coverage: float = option(
        "number", 90.0, "How often the true position lies within radius_m.", unit="%", least=1, most=99.9, advanced=True
    )


class PredictOptions(TableOptions, AheadOptions, OutputOptions):
    """What `predict` takes."""


class LearnOptions(TableOptions, ScaleOptions):
    """What `Scene.learn` takes."""


class LearnCommandOptions(LearnOptions):
    """Scene."""

    append: bool = option("flag", False, "Add the tracks to the scene that the output already holds.")


class AlertOptions(Options):
    """Alerts."""

    level: float = option(
        "number", 0.05, "Raise alerts for tracks whose p_value is at most this.", positive=True, most=0.5
    )


class ScoreOptions(TableOptions, AlertOptions, OutputOptions):
    """What `Scene.score` takes."""


class LabelOptions(Options):
    """Label."""

    kind: str | None = option("choice", None, "The kind of alert that the label is about.", choices=ALERT_KINDS)
    verdict: str | None = option(
        "choice",
        None,
        "irrelevant quiets that kind, relevant raises it sooner, and neutral undoes earlier labels.",
        choices=("relevant", "irrelevant", "neutral"),
    )
    near: Any = option("text", None, "Apply the label only around this point: x,y in the scene's CRS.")
    radius: float | None = option(
        "number", None, "How far around `near` the label applies. By default 5 corridors.", unit="m", positive=True
    )

    def check(self) -> None:
        if self.kind is None or self.verdict is None:
            raise OptionError(
                f"A label needs a `kind` ({', '.join(ALERT_KINDS)}) and a `verdict` (relevant, irrelevant or neutral)."
            )
        if self.radius is not None and self.near is None:
            raise OptionError(f"`radius` {self.radius:g} needs a centre. Give `near` too.")

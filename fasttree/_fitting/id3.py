"""ID3's settings."""

from dataclasses import dataclass, field
from typing import Any

from .._data.schema import Schema
from .._data.targets import Targets
from .._grow.problem import Policy, Training
from .._model.criteria import criteria_of
from .._parameters import FRACTION, NOT_NEGATIVE, check_parameters, one_of, whole_from
from .settings import BY_TASK, Settings, capped, rows_of

_CRITERIA = {task: {"criterion": one_of(criteria_of("id3", task))} for task in (True, False)}


@dataclass(frozen=True, eq=False, kw_only=True)
class ID3Settings(Settings):
    rules = Settings.rules | {"min_samples_split": whole_from(2) | FRACTION, "min_gain": NOT_NEGATIVE}

    criterion: Any = BY_TASK
    min_samples_split: float = 2
    min_gain: float = 0.0
    costs: None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._default_by_task("criterion", "entropy", "std")

    def check(self) -> None:
        super().check()
        check_parameters(self, _CRITERIA[self.for_classes])

    def policy(self, schema: Schema, training: Training, targets: Targets) -> Policy:
        return Policy(
            criterion=self.criterion,
            categories="multiway",
            missing="fractional",
            max_depth=capped(self.max_depth),
            min_rows_split=max(2, rows_of(self.min_samples_split, training)),
            min_gain=float(self.min_gain),
        )

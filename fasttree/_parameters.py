"""What each estimator parameter may be, and the message when it is something else."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Rule:
    """A test of a value, and the words for what passes it. `|` joins alternatives."""

    accepts: Callable[[Any], Any]
    words: str

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            lambda value: self.accepts(value) or other.accepts(value), f"{self.words}, or {other.words}"
        )


def is_whole(value: Any) -> bool:
    """Whether a value is an integer. True is not."""
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def _is_number(value: Any) -> bool:
    return type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))


def one_of(options: Iterable[str]) -> Rule:
    names = tuple(options)
    return Rule(lambda value: isinstance(value, str) and value in names, " or ".join(map(repr, names)))


def whole_from(lowest: int) -> Rule:
    return Rule(lambda value: is_whole(value) and value >= lowest, f"an integer of at least {lowest}")


def number(test: Callable[[Any], Any], words: str) -> Rule:
    return Rule(lambda value: _is_number(value) and test(value), f"a number {words}")


NONE = Rule(lambda value: value is None, "None")
FLAG = Rule(lambda value: isinstance(value, int | np.bool_), "True or False")
NOT_NEGATIVE = number(lambda value: 0 <= value <= inf, "of at least 0")
FRACTION = Rule(
    lambda value: _is_number(value) and not is_whole(value) and 0 < value <= 1,
    "a fraction above 0, up to 1.0",
)


def _own_defaults(estimator_type: Any) -> dict[str, Any]:
    """Those of this library's own constructor, since a user's subclass may have others."""
    own = next(base for base in estimator_type.__mro__ if base.__module__.startswith(f"{__package__}."))
    return getattr(own.__init__, "__kwdefaults__", None) or {}


own_defaults: Callable[[Any], dict[str, Any]] = cache(_own_defaults)


def check_parameters(settings: Any, rules: Mapping[str, Rule]) -> None:
    """Refuse the first parameter that breaks its rule. No default does."""
    defaults = own_defaults(settings.__class__)
    for name, rule in rules.items():
        value = getattr(settings, name)
        if value is not defaults.get(name, rule) and not rule.accepts(value):
            raise ValueError(
                f"The {name!r} parameter of {settings.name} must be {rule.words}. Got {value!r} instead."
            )

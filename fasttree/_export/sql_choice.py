"""The class that a row's probabilities choose, as an SQL expression. `literals` are the classes."""

from .._data.costs import Costs
from .._model.node_values import TIE
from .sql_dialects import Dialect

MAX_COSTED_CLASSES = 100  # the expected costs take a term for each pair of classes


def choose(shares: list[str], costs: Costs | None, literals: list[str], dialect: Dialect) -> str:
    return (
        likeliest(shares, literals, dialect) if costs is None else _cheapest(shares, costs, literals, dialect)
    )


def choose_of_two(share: str, known: int, costs: Costs | None, literals: list[str], dialect: Dialect) -> str:
    """The same from the probability of the class `known` alone, which it names only once."""
    # The second class wins where the probabilities, times these factors, add up to more than the margin.
    if costs is None:
        factors, margin = [-1.0, 1.0], TIE
    else:
        factors, margin = (costs[:, 0] - (1 + TIE) * costs[:, 1]).tolist(), 0.0
    slope, bar = (dialect.number(x - factors[1 - known]) for x in (factors[known], margin))
    return f"CASE WHEN {slope} * ({share}) > {bar} THEN {literals[1]} ELSE {literals[0]} END"


def likeliest(shares: list[str], literals: list[str], dialect: Dialect) -> str:
    """The first class whose probability is tied with the largest."""
    tie = dialect.number(TIE)
    if len(shares) == 2:
        margin = f"{shares[1]}\n    - {tie} > {shares[0]}"
        return f"CASE WHEN {margin}\n    THEN {literals[1]} ELSE {literals[0]} END"
    return _first_near_greatest(shares, f"- {tie}", literals, dialect)


def _cheapest(shares: list[str], costs: Costs, literals: list[str], dialect: Dialect) -> str:
    """The first class whose expected cost is tied with the least."""
    if len(shares) > MAX_COSTED_CLASSES:
        raise ValueError(
            f"This forest has costs for {len(shares):,} classes, and the limit in SQL is "
            f"{MAX_COSTED_CLASSES}. Use to_python or to_onnx."
        )
    named = [dialect.member("odds", k) for k in range(len(shares))]
    gains = []  # minus each class's expected cost
    for of_class in costs.T.tolist():
        terms = [
            f"{dialect.number(cost)} * {share}" for cost, share in zip(of_class, named, strict=True) if cost
        ]
        gains.append(f"-({' + '.join(terms)})" if terms else dialect.number(0.0))
    choice = _first_near_greatest(gains, f"* {dialect.number(1 + TIE)}", literals, dialect)
    return dialect.let("odds", shares, choice)


def _first_near_greatest(scores: list[str], allowance: str, literals: list[str], dialect: Dialect) -> str:
    named = [dialect.member("shares", k) for k in range(len(scores))]
    least = dialect.member("tied", 0)
    whens = " ".join(
        f"WHEN {score} >= {least} THEN {label}" for score, label in zip(named, literals, strict=True)
    )
    choice = dialect.let("tied", [f"{dialect.greatest(named)} {allowance}"], f"CASE {whens} END")
    return dialect.let("shares", scores, choice)

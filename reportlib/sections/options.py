"""What every chapter's call shares: its keyword options, and the reader's words."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import wraps
from typing import Any, Literal
from weakref import WeakKeyDictionary

from reportlib.data.portfolio import Portfolio
from reportlib.errors import InputError, nearest
from reportlib.results import Finding, Section
from reportlib.sections.covers import identity
from reportlib.sections.deferring import DeferredCharts
from reportlib.sections.own_text import wording_of
from reportlib.sections.populations import with_population
from reportlib.sections.tagging import tagged
from reportlib.sections.varied import checked_bins, checked_columns, checked_feature_bins, varied

Option = Literal["segments", "features", "challengers", "bins"]
Chapter = Callable[..., Section]

_FINDINGS: WeakKeyDictionary[Portfolio, dict[Chapter, list[Finding]]] = WeakKeyDictionary()


def chapter(
    *offered: Option, metrics: Mapping[str, Any] = {}, needs_events: bool | None = None
) -> Callable[[Chapter], Chapter]:
    """Make a function of a portfolio into a chapter's call, which takes `full` and these options.

    The function gets the portfolio under those options. With `metrics`, it also gets the one that
    is asked for by name or as a `Metric`. The first that fits the outcome is the standard.
    `needs_events` says whether the outcome must be yes or no, or must be an amount.
    """

    def decorate(function: Chapter) -> Chapter:
        package = function.__module__.removeprefix("reportlib.sections.").partition(".")[0]

        @wraps(function)
        def call(
            portfolio: Portfolio, metric: Any = None, *, full: bool = False, **given: Any
        ) -> Section:
            check_portfolio(function.__name__, portfolio)
            _check_options(function.__name__, signature, metric, given)
            options = _options(portfolio, offered, given)
            has_events = portfolio.model.traits.has_events
            if needs_events not in (None, has_events):
                raise InputError(_other_outcome(function.__name__, portfolio))
            fitting = {name: x for name, x in metrics.items() if x.needs_events == has_events}
            standard = next(iter(fitting.values()), None)
            chosen = [_metric(metric, fitting)] if metrics else []
            is_standard = not options and all(each is standard for each in chosen)
            if chosen and chosen[0] is not standard and _shares_keys(chosen[0], metrics):
                options = {"metric": chosen[0].name} | options
            seen = varied(portfolio, options) if options else portfolio
            found = function(replace(seen, full=True) if full or not is_standard else seen, *chosen)
            if is_standard:
                _FINDINGS.setdefault(portfolio, {})[call] = list(found.findings)
            found = with_population(portfolio, found) if portfolio.model.decision else found
            found = wording_of(portfolio, _texts_of(chosen, standard)).result(found)
            if options:
                found = tagged(found, options, portfolio.model.label)
            elif not is_standard:
                found = replace(found, options=f"metric={chosen[0].name}")
            return replace(found, about=identity(portfolio), call=f"{package}.{function.__name__}")

        call.__signature__ = signature = _signature(offered, metrics)  # type: ignore[attr-defined]
        return call

    return decorate


def findings_of(call: Chapter, portfolio: Portfolio) -> list[Finding]:
    """What a chapter finds with no options, in the plain words. It is run at most once."""
    if call not in _FINDINGS.get(portfolio, {}):
        with DeferredCharts().collecting():
            call(portfolio)
    return _FINDINGS[portfolio][call]


def _signature(offered: tuple[Option, ...], metrics: Mapping[str, Any]) -> inspect.Signature:
    """What `help` and a notebook's completion show."""
    parameter = inspect.Parameter
    first: dict[str, Any] = {"portfolio": parameter.empty}
    first |= {"metric": next(iter(metrics))} if metrics else {}
    keywords: dict[Any, Any] = {**dict.fromkeys(offered), "full": False}
    return inspect.Signature(
        [parameter(name, parameter.POSITIONAL_OR_KEYWORD, default=x) for name, x in first.items()]
        + [parameter(name, parameter.KEYWORD_ONLY, default=x) for name, x in keywords.items()]
    )


def check_portfolio(name: str, portfolio: Any) -> None:
    """Refuse anything else as the first argument of the function `name`."""
    if not isinstance(portfolio, Portfolio):
        raise InputError(
            f"{name} takes a portfolio, but got a {type(portfolio).__name__}. Pass the one that "
            "open_portfolio gives, or the .portfolio of a report from validate."
        )


def _check_options(
    name: str, signature: inspect.Signature, metric: Any, given: dict[str, Any]
) -> None:
    known = list(signature.parameters)[1:]
    for option in (*given, *["metric"] * (metric is not None)):
        if option not in known:
            raise InputError(f"{name} has no option {option!r}. {nearest(option, known)}")


def _other_outcome(name: str, portfolio: Portfolio) -> str:
    model = portfolio.model
    needed = "an LGD or a CCF" if model.traits.has_events else "a yes/no outcome"
    return (
        f'{name} is for {needed}, but the model has kind = "{model.kind}". Start from the '
        f"notebook of that kind: reportlib notebook {model.traits.notebook}."
    )


def _options(
    portfolio: Portfolio, offered: tuple[Option, ...], given: dict[str, Any]
) -> dict[str, Any]:
    """The checked options, without those that repeat the settings."""
    options: dict[str, Any] = {}
    for option in offered:
        if (value := given.get(option)) is None:
            continue
        if option != "bins":
            names = checked_columns(portfolio, option, value)
            options |= {option: names} if names != getattr(portfolio.model, option) else {}
        elif "features" in offered:
            options[option] = checked_feature_bins(portfolio, value)
        else:
            options[option] = checked_bins(value)
    return options


def _metric(given: Any, metrics: Mapping[str, Any]) -> Any:
    standard = next(iter(metrics.values()))
    if given is None or isinstance(given, type(standard)):
        return given or standard
    if not isinstance(given, str):
        raise InputError(
            f"metric must be a name or a Metric, but is a {type(given).__name__}. Give other "
            'options by their names, as in segments=["region"].'
        )
    if given.lower() not in metrics:
        raise InputError(f"There is no metric {given!r}. {nearest(given, metrics)}")
    return metrics[given.lower()]


def _shares_keys(metric: Any, metrics: Mapping[str, Any]) -> bool:
    """Whether it gives figures under a built-in metric's name. A user's own seldom does."""
    return any(each and each.name in metrics for each in (metric, metric.area))


def _texts_of(metrics: list[Any], standard: Any) -> Iterator[str]:
    """What the user has written in a metric of their own."""
    for metric in metrics:
        yield from (metric.label, metric.topic, *_texts_of(list(metric.companions), standard))
        for note in set(metric.methods) - set(standard.methods):
            yield from (note.name, note.text)

"""Building a query takes the ORM several times as long as running it, and each turn asks the same dozen."""

from collections.abc import Callable, Iterable
from copy import copy
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections

Numbers = ParamSpec("Numbers")
Row = TypeVar("Row")

# While a query is built, this and the numbers after it stand in for its arguments.
STAND_IN = 2_000_000_000


def compiled_once(build: Callable[Numbers, Iterable[Row]]) -> Callable[Numbers, list[Row]]:
    """Runs a function's queryset without building it again. It may only filter by its arguments, which are integers."""

    @cache
    def compiled(*stand_ins: int) -> tuple[Any, Any, str, Any]:
        queryset: Any = build(*stand_ins)  # type: ignore[arg-type, call-arg]
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        return queryset, compiler, *compiler.as_sql()

    @wraps(build)
    def run(*numbers: Numbers.args, **_unused: Numbers.kwargs) -> list[Row]:
        given = dict(enumerate(numbers, STAND_IN))
        queryset, compiler, sql, parameters = compiled(*given)
        queryset, compiler = queryset.all(), copy(compiler)
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: (sql, [given.get(parameter, parameter) for parameter in parameters])
        queryset.query.get_compiler = lambda *args, **kwargs: compiler
        return list(queryset)

    return run

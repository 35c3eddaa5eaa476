"""A query and its result in plain words."""

from weebill.answer.tables.query import OPERATIONS, Condition, Query, Result
from weebill.answer.tables.view import ViewColumn
from weebill.search.tables.database import MOST_ROWS
from weebill.search.tables.dates import MONTH, YEAR, written_date

MOST_LISTED = 50
_MOST_NAMED_CELLS, _FEWEST_DECIMALS_OF_A_MEAN = 3, 2
_SIGNS = tuple("$€£¥₹")

_HEADS = {
    "show": "{shown}",
    "highest": "{shown} for the {end} {measure}",
    "lowest": "{shown} for the {end} {measure}",
    "gap": "the difference between {shown} and {measure}",
    "count": "the number of rows",
    "share": "the share of rows",
    "share_of_sum": "the share of the sum of {measure}",
    "product": "the sum of {shown} times {measure}",
    "distinct": "the number of different values of {shown}",
    "sum": "the sum of {measure}",
    "mean": "the average of {measure}",
    "spread": "the highest {measure} minus the lowest",
    "commonest": "{shown} with the most rows",
    "rarest": "{shown} with the fewest rows",
    "highest_sum": "{shown} with the highest sum of {measure}",
    "lowest_sum": "{shown} with the lowest sum of {measure}",
    "highest_mean": "{shown} with the highest average of {measure}",
    "lowest_mean": "{shown} with the lowest average of {measure}",
    "spread_of_counts": "the highest number of rows for one {shown} minus the lowest",
    "spread_of_sums": "the highest sum of {measure} for one {shown} minus the lowest",
    "each_count": "the number of rows for each {shown}",
    "each_sum": "the sum of {measure} for each {shown}",
    "each_mean": "the average of {measure} for each {shown}",
}
_OF_NUMBERS = {
    "=": "is",
    "!=": "is not",
    ">": "is over",
    ">=": "is at least",
    "<": "is under",
    "<=": "is at most",
}
_OF_DATES = {
    "=": "is in",
    "!=": "is not in",
    ">": "is after",
    ">=": "is from",
    "<": "is before",
    "<=": "is up to",
}


def reply_to(query: Query, result: Result) -> str:
    """`1,265 (the sum of Amount, where Category is Training)`. A list has a line for each item."""
    details, lines = details_of(query, result), []
    if len(details) == 1:
        lines.append(f"{details[0]} ({in_words(query)})")
    else:
        lines += details[:MOST_LISTED]
        if (more := len(details) - MOST_LISTED) > 0:
            lines.append(f"and {'at least ' * (len(result.rows) == MOST_ROWS)}{more:,} more")
        lines.append(f"({in_words(query)})")
    if (count := result.unmeasured) and (measure := query.head.measure):
        rows = "1 row was" if count == 1 else f"{count:,} rows were"
        lines.append(f"{rows} left out for having no {measure.field.kind} in {name_of(measure)}.")
    return "\n".join(lines)


def value_of(query: Query, result: Result) -> str:
    return ", ".join(values_of(query, result)[:MOST_LISTED])


def in_words(query: Query) -> str:
    """`the sum of Amount, where Category is Travel`."""
    operation, shown, measure = query.head
    is_dated = measure and (measure.field.kind == "date" or measure.role == "position")
    end = ("latest" if operation == "highest" else "earliest") if is_dated else operation
    head = "the {end} {measure}" if shown is measure and measure else _HEADS[operation]
    text = head.format(shown=name_of(shown), measure=name_of(measure), end=end)
    text += f", {'place' if query.is_one_place else 'first'} {query.limit}" * (query.limit > 1)
    if where := where_in_words(query):
        text += f", where {where}"
    if joined := query.view.joined:
        key = name_of(query.view.columns[query.view.keys[0]])
        text += f", with {joined.name or joined.title} joined by {key}"
    return text


def where_in_words(query: Query) -> str:
    return " and ".join(" or ".join(map(_condition, clause)) for clause in query.clauses)


def values_of(query: Query, result: Result) -> list[str]:
    """What was asked for, each value once."""
    if query.head.operation.startswith("each"):
        return details_of(query, result)
    return list(
        dict.fromkeys(
            _figure(query, figure) if cell is None else _cell(query.head.shown, cell)
            for cell, figure in result.rows
        )
    )


def details_of(query: Query, result: Result) -> list[str]:
    """Each value with the figure that it was chosen by, if there is one."""
    shown, measure = query.head[1:]
    if (
        not shown
        or shown is measure
        or (measure and measure.role == "position")
        or any(None in row for row in result.rows)
    ):
        return values_of(query, result)
    is_grouped = OPERATIONS[query.head.operation].is_grouped
    return list(
        dict.fromkeys(
            f"{_cell(shown, cell)}: {_figure(query, figure) if is_grouped else _cell(measure, figure)}"
            for cell, figure in result.rows
        )
    )


def name_of(column: ViewColumn | None) -> str:
    if column is None:
        return ""
    if column.role in ("month", "year"):
        return f"{column.role} of {column.table.fields[column.position].name or 'the date'}"
    return "row" if column.role == "position" else column.header or f"column {column.position + 1}"


def _condition(condition: Condition) -> str:
    column, comparison, values = condition.column, condition.comparison, condition.values
    name, verb = name_of(column), _OF_NUMBERS[comparison]
    match condition.operand:
        case "cells":
            more = f" or {len(values) - _MOST_NAMED_CELLS:,} like them" * (len(values) > _MOST_NAMED_CELLS)
            return f"{name} {verb} {' or '.join(values[:_MOST_NAMED_CELLS])}{more}"
        case "number":
            number = _clock(values[0], column) if column.field.cell_unit == ":" else f"{values[0]:.15g}"
            return f"{name} {verb} {number}"
        case "period":
            first, last = values
            period = written_date(first)
            if MONTH < last - first < YEAR - 1:
                period += f" to {written_date(last - last % MONTH)}"
            return (
                f"{name} {verb if first == last and comparison in '!=' else _OF_DATES[comparison]} {period}"
            )
        case "column":
            verb = _OF_DATES[comparison] if column.field.kind == "date" else verb
            return f"{name} {verb} {name_of(values[0])}"
        case "row":
            is_dated = comparison != "=" and (column.field.kind == "date" or column.role == "position")
            return f"{name} {_OF_DATES[comparison] if is_dated else verb} that of {values[0].values[0]}"
    return f"{name} {verb} {'empty or 0' if column.field.kind == 'number' else 'empty'}"


def _cell(column: ViewColumn | None, cell: object) -> str:
    if isinstance(cell, int):
        return written_date(cell)
    unit = (
        column
        and column.field.kind == "number"
        and str(cell)[-1].isdigit()
        and not column.field.cell_unit
        and column.field.unit
    )
    return f"{cell} {unit}" if unit else str(cell)


def _figure(query: Query, figure: float) -> str:
    operation, shown, measure = query.head
    if operation.startswith("share"):
        return f"{figure:.1f}%"
    if not measure:
        return f"{figure:,.0f}"
    field = measure.field
    if operation == "product" and shown:  # Only a currency is surely the unit of the product too.
        signs = [each.field.cell_unit for each in (shown, measure) if each.field.cell_unit.endswith(_SIGNS)]
        decimals = max(field.decimals, shown.field.decimals)
        field = field._replace(cell_unit="".join(signs[:1]), unit=None, decimals=decimals)
    if field.cell_unit == ":":
        return _clock(figure, measure)
    decimals = max(field.decimals, shown.field.decimals if shown and operation == "gap" else 0)
    # The type comes from a sample, and an average has more decimals than its cells.
    if round(figure, decimals) != round(figure, 6):
        decimals = max(decimals, _FEWEST_DECIMALS_OF_A_MEAN)
    text, unit = f"{abs(figure):,.{decimals}f}", field.cell_unit or field.unit or ""
    is_sign = unit.endswith(_SIGNS)
    return "-" * (figure < 0) + (f"{unit}{text}" if is_sign else f"{text}{' ' * (unit != '%')}{unit}".strip())


def _clock(seconds: float, column: ViewColumn) -> str:
    """In as many parts as the cells have, since 7:30 may be hours and minutes."""
    minutes, rest = divmod(round(seconds, 2), 60)
    whole = f"{minutes // 60:.0f}:{minutes % 60:02.0f}" if column.field.high >= 3600 else f"{minutes:.0f}"
    return f"{whole}:{rest:05.2f}".removesuffix(".00")

"""What `compare` and `agreement` show, as sentences and tables."""

from collections.abc import Iterator

from weebill.evaluation.agreement import Agreement, RatedAnswer
from weebill.evaluation.compare import ComparedRun, ComparedScore, Comparison
from weebill.evaluation.statistics import Difference, Interval
from weebill.ui.cli.tables import FigureTable, csv_table

_CSV_COLUMNS = (
    *("run", "strategy", "model", "metric", "n", "mean", "low", "high"),
    *("difference", "difference_low", "difference_high", "p", "test"),
    *("seconds_per_item", "tokens_per_item", "right_per_minute"),
)
_SHOWN_DISAGREEMENTS, _SHOWN_CHARACTERS = 20, 200


def comparison_parts(comparison: Comparison) -> Iterator[str | FigureTable]:
    baseline = comparison.runs[0]
    yield f"Paired items: {comparison.n:,}. Baseline: {baseline.name}. Brackets hold 95% intervals."
    for metric, score in baseline.metrics.items():
        title = metric if score.n == comparison.n else f"{metric} (n={score.n:,})"
        rows = [[run.name, *_score_cells(run.metrics[metric])] for run in comparison.runs]
        yield FigureTable(["run", title, "difference", "p"], rows)
    right = f"right/min ({comparison.right_metric})" if comparison.right_metric else "right/min"
    yield FigureTable(["run", "seconds/item", "tokens/item", right], list(map(_cost_cells, comparison.runs)))
    yield from comparison.notes


def comparison_csv(comparison: Comparison) -> str:
    """A row for each run and metric. Runs that share no metric still get a row, for their costs."""
    rows = []
    for run in comparison.runs:
        common = {"run": run.name} | {name: vars(run)[name] for name in _CSV_COLUMNS if name in vars(run)}
        scores = [{"metric": metric, **_score_fields(score)} for metric, score in run.metrics.items()]
        rows += [common | fields for fields in scores or [{"n": comparison.n}]]
    return csv_table(_CSV_COLUMNS, rows)


def agreement_parts(found: Agreement) -> Iterator[str | FigureTable]:
    yield f"Rated items: {found.n:,}. Brackets hold 95% intervals."
    by_item, by_run = [], []
    for pair in found.pairs:
        raters = f"{pair.first}, {pair.second}"
        figures = map(_figure, (pair.kappa, pair.pearson, pair.spearman))
        by_item.append([raters, f"{pair.n:,}", _with_interval(pair.agreement), *figures])
        if pair.across_runs:
            by_run.append([raters, _figure(pair.across_runs.pearson), _figure(pair.across_runs.spearman)])
    yield FigureTable(["by item", "n", "agreement", "kappa", "Pearson", "Spearman"], by_item)
    if by_run:
        yield FigureTable(["by run", "Pearson", "Spearman"], by_run)
    yield from found.notes
    count = len(found.disagreements)
    more = f" These are the first {_SHOWN_DISAGREEMENTS}; --json lists all." * (count > _SHOWN_DISAGREEMENTS)
    yield f"Items on which the raters differ: {count:,}.{more}"
    yield from map(_disagreement, found.disagreements[:_SHOWN_DISAGREEMENTS])


def _score_cells(score: ComparedScore) -> list[str]:
    if not (difference := score.difference):
        return [_with_interval(score.interval), "", ""]
    p = "<0.001" if difference.p < 0.001 else _figure(difference.p)
    return [_with_interval(score.interval), _with_interval(difference, "+z.3f"), p]


def _cost_cells(run: ComparedRun) -> list[str]:
    seconds, tokens = f"{run.seconds_per_item:,.2f}", f"{run.tokens_per_item:,.0f}"
    return [run.name, seconds, tokens, _figure(run.right_per_minute, ",.2f")]


def _score_fields(score: ComparedScore) -> dict[str, object]:
    fields = {"n": score.n, **score.interval._asdict()}
    if score.difference:
        names = ("difference", "difference_low", "difference_high", "p", "test")
        fields.update(zip(names, score.difference, strict=True))
    return fields


def _disagreement(rated: RatedAnswer) -> str:
    verdicts = ", ".join(f"{rater} {'yes' if rated.is_right(rater) else 'no'}" for rater in rated.ratings)
    return (
        f"{rated.run}, item {_excerpt(rated.id)}: {verdicts}\n"
        f"  Question: {_excerpt(rated.question)}\n"
        f"  Expected: {_excerpt(' | '.join(rated.expected))}\n"
        f"  Answer:   {_excerpt(rated.answer or '(none)')}"
    )


def _excerpt(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _SHOWN_CHARACTERS else f"{line[:_SHOWN_CHARACTERS]}..."


def _with_interval(found: Interval | Difference, form: str = "z.3f") -> str:
    return f"{found.mean:{form}} [{found.low:{form}}, {found.high:{form}}]"


def _figure(value: float | None, form: str = "z.3f") -> str:
    return "n/a" if value is None else format(value, form)

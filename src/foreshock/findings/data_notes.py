"""The notes on late sources and absent inputs. A run stores only the ids of the sources."""

from collections.abc import Sequence

from foreshock.results.report import BaseReport
from foreshock.results.trust import LATE_SOURCES
from foreshock.storage.held import held_sources


def data_notes(report: BaseReport) -> list[str]:
    return [*late_sources([report]), *absent_inputs(report)]


def absent_inputs(report: BaseReport) -> list[str]:
    return [note for note in report.data_notes if not note.startswith(LATE_SOURCES)]


def late_sources(reports: Sequence[BaseReport]) -> list[str]:
    """One sentence for all the studies, or none."""
    late = {
        source
        for report in reports
        for note in report.data_notes
        if note.startswith(LATE_SOURCES)
        for source in note.removeprefix(f"{LATE_SOURCES}: ").removesuffix(".").split(", ")
    }
    if not late:
        return []
    titles = dict(held_sources(reports[0].workspace).select("source", "title").rows())
    return [f"{LATE_SOURCES}: {'; '.join(sorted(titles.get(each, each) for each in late))}."]

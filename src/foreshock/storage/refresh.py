"""Bringing sources up to date in a workspace. One that fails never stops the others."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import polars as pl
from filelock import FileLock

from foreshock.errors import InputError, SourceError, UnreachableError, WorkspaceError, did_you_mean
from foreshock.fingerprint import code_version
from foreshock.progress import Progress, silent
from foreshock.sources.download import Downloader, briefly, sentence
from foreshock.sources.lateness import months_late, reach
from foreshock.sources.network import Network
from foreshock.sources.raw_cache import lock, today
from foreshock.sources.registry import all_sources
from foreshock.sources.series import ORDER
from foreshock.sources.source import Dataset, Source
from foreshock.storage.cache import Cache
from foreshock.storage.extracts import Layers
from foreshock.storage.owners import ADDITION, SOURCE
from foreshock.storage.schemas import SOURCES
from foreshock.storage.workspace import Workspace
from foreshock.tables import Tables

_REPORT = pl.Schema(
    {
        **SOURCES,
        "status": pl.String(),
        "age_days": pl.Int32(),
        "problem": pl.String(),
        "unreachable": pl.Boolean(),
    }
)

Row = dict[str, Any]


def refresh(
    workspace: Workspace,
    names: Iterable[str],
    *,
    offline: bool = False,
    force: bool = False,
    progress: Progress = silent,
) -> pl.DataFrame:
    """Fetch the sources that are missing, old or incomplete, and report the state of each."""
    sources = _look_up(names)
    for one in sources:
        if one.registration and ADDITION + one.name in workspace.reopened().owners():
            raise InputError(
                f"{one.name!r} is both a registered source and an addition, whose series would be "
                "mixed. Register the source under another name, or `remove` the addition."
            )
    progress("Sources", 0, len(sources))
    code_version("sources")  # or else every thread would work it out, all at once
    # A thread for each source, so that hosts which do not answer are all waited for at once.
    # The downloader limits how many parse, and how many ask one host, at a time.
    with closing(Network()) as network, ThreadPoolExecutor(len(sources) or 1) as pool:
        jobs = [pool.submit(_refresh, workspace, one, network, offline, force) for one in sources]
        try:
            for done, _ in enumerate(as_completed(jobs), start=1):
                progress("Sources", done, len(sources))
        except KeyboardInterrupt:
            network.cancel()
            raise
    rows = [job.result() for job in jobs]
    # Alone, an installed copy would hide that nothing could be downloaded.
    if any(row["status"] != "missing" for row in rows):
        rows = [_or_installed(workspace, *each) for each in zip(sources, rows, strict=True)]
    report = pl.DataFrame(rows, schema=_REPORT)
    workspace.commit({})  # takes up what the threads committed
    late = (pl.col("status") == "fresh") & pl.col("months_late").is_not_null()
    return (
        report.with_columns(months_late(today()))
        .with_columns(status=pl.when(late).then(pl.lit("late")).otherwise("status"))
        .drop("read_by")
    )


def add_extract(
    workspace: Workspace,
    source: Source,
    dataset: Dataset,
    addition: Tables,
    *,
    replace: bool = False,
) -> None:
    """Lay a publisher's file, downloaded by hand, over the source. `addition` describes it."""
    owner = ADDITION + addition["additions"]["name"].item()
    layer = {**dataset.tables, "sources": _as_table(_row(source, dataset, today()))}
    with _lock(workspace, source):
        workspace.commit({})  # takes up what another run committed meanwhile
        layers = Layers(workspace, source.name)
        layers.set_extract(owner, layer, addition)
        workspace.commit(layers.changes(), new=() if replace else [owner])


def remove_extract(workspace: Workspace, source: Source, name: str) -> None:
    with _lock(workspace, source):
        workspace.commit({})
        layers = Layers(workspace, source.name)
        layers.drop_extract(ADDITION + name)
        workspace.commit(layers.changes())


def _look_up(names: Iterable[str]) -> list[Source]:
    known, names = all_sources(), list(dict.fromkeys(names))
    for name in names:
        if name not in known:
            hint = did_you_mean(name.lower(), known)
            raise InputError(
                f"There is no source {name!r}.{hint} `foreshock fetch --list` names them all."
            )
    return [known[name] for name in names]


def _refresh(
    shared: Workspace, source: Source, network: Network, offline: bool, force: bool
) -> Row:
    failure: Exception | None = None
    with _lock(shared, source):
        workspace = Workspace(shared.root)  # another run may have fetched it while we waited
        row = _held_row(workspace, source)
        parsed = row["read_by"] == _reader(source)
        wanting = not offline and parsed and (row["shortfalls"] or _is_old(row, source))
        if source.fetch and (force or not parsed or wanting):
            downloader = Downloader(
                workspace.raw / source.name,
                offline=offline,
                max_age=timedelta(0) if force else source.max_age,
                network=network,
                already_parsed=parsed,
                remember=Cache.of(workspace.root).frame,
            )
            try:
                dataset = source.fetch(downloader)
                shortfalls = (*dataset.shortfalls, *downloader.shortfalls)
                if offline:  # nothing was asked for, so nothing has been made good
                    shortfalls = tuple(row["shortfalls"]) or shortfalls
                notes = (*dataset.notes, *downloader.notes)
                dataset = replace(dataset, notes=notes, shortfalls=shortfalls)
                row = _store_download(workspace, source, dataset, downloader.oldest)
                failure = next(iter(downloader.failures), None)
            except WorkspaceError:
                raise
            except OSError as error:  # the disk's: the network's errors come as SourceError
                raise _unwritable(workspace, error) from error
            except Exception as error:
                failure = error
    return _reported(source, row, failure)


def _or_installed(shared: Workspace, source: Source, row: Row) -> Row:
    if row["status"] != "missing" or source.installed is None:
        return row
    dataset = source.installed()
    told = (f"It came from an installed copy, {dataset.vintage}.", briefly(row["problem"]))
    with _lock(shared, source):
        dataset = replace(dataset, shortfalls=told)
        row = _store_download(Workspace(shared.root), source, dataset, today())
    return _reported(source, row, None)


def _reported(source: Source, row: Row, failure: Exception | None) -> Row:
    cause = ""
    if failure:
        cause = sentence(failure) if isinstance(failure, SourceError) else repr(failure)
    problems = [*row["shortfalls"], cause]
    if row["fetched"] is None:
        status, problems = "missing", [cause or "It has no stable address.", source.advice]
    elif failure or (source.fetch and _is_old(row, source)):
        status = "stale"
    else:
        status = "fallback" if row["shortfalls"] else "fresh"
    return row | {
        "status": status,
        "age_days": row["fetched"] and (today() - row["fetched"]).days,
        "problem": " ".join(dict.fromkeys(filter(None, problems))) or None,
        "unreachable": isinstance(failure, UnreachableError),
    }


def _store_download(workspace: Workspace, source: Source, dataset: Dataset, fetched: date) -> Row:
    layers = Layers(workspace, source.name)
    if source.check_successor and "observations" in layers.download:
        source.check_successor(layers.download, dataset.tables)
    if dataset.shortfalls and "observations" in layers.download:
        dataset = _with_held_series(dataset, layers.download)
    row = _row(source, dataset, fetched) | {"read_by": _reader(source)}
    layers.download = {**dataset.tables, "sources": _as_table(row)}
    workspace.commit(layers.changes())
    return _held_row(workspace, source)


def _with_held_series(dataset: Dataset, held: Tables) -> Dataset:
    """After a failure, a series that is held gives way only to one that goes at least as far."""
    ends = pl.concat(
        each["observations"].group_by("indicator").agg(pl.max("period"), held=each is held)
        for each in (held, dataset.tables)
    )
    furthest = ends.sort("period", ~pl.col("held")).unique("indicator", keep="last")
    names = furthest.filter("held")["indicator"].to_list()
    if not names:
        return dataset
    kept = pl.col("indicator").is_in(names)
    tables = {
        name: pl.concat([held[name].filter(kept), dataset.tables[name].remove(kept)]).sort(order)
        for name, order in (("observations", ORDER), ("indicators", ORDER[:1]))
    }
    if "projections" in held:
        new = dataset.tables["projections"]
        tables["projections"] = held["projections"].join(new, on="edition", how="anti").vstack(new)
    return replace(
        dataset,
        tables={**dataset.tables, **tables},
        vintage=max(dataset.vintage, held["sources"]["vintage"].item()),
        shortfalls=(*dataset.shortfalls, f"An earlier download gave {len(names)} series."),
    )


def _held_row(workspace: Workspace, source: Source) -> Row:
    """A source with a damaged table counts as not held, so that it is read again."""
    owner = _owner(source)
    intact = workspace.is_intact(owner)
    held = workspace.read("sources", owner, empty=SOURCES).to_dicts() if intact else []
    blank: Row = _row(source, Dataset({}, ""), None) | {"read_by": None}
    return blank | (held[0] if held else {"vintage": None})


def _row(source: Source, dataset: Dataset, fetched: date | None) -> Row:
    return {
        "source": source.name,
        "title": source.title,
        "licence": source.licence,
        "lag": source.lag,
        "wire_format": source.wire_format,
        "vintage": dataset.vintage,
        "fetched": fetched,
        **reach(source, dataset.tables, dataset.vintage)._asdict(),
        "unmatched": list(dataset.unmatched),
        "notes": list(dataset.notes),
        "shortfalls": list(dict.fromkeys(dataset.shortfalls)),
    }


def _as_table(row: Row) -> pl.DataFrame:
    return pl.DataFrame([row], schema=SOURCES)


def _reader(source: Source) -> str:
    return code_version("sources") + source.registration


def _is_old(row: Row, source: Source) -> bool:
    return bool(today() - row["fetched"] >= source.max_age)


def _owner(source: Source) -> str:
    return SOURCE + source.name


def _lock(workspace: Workspace, source: Source) -> FileLock:
    try:
        return lock(workspace.raw / source.name)
    except OSError as error:
        raise _unwritable(workspace, error) from error


def _unwritable(workspace: Workspace, error: OSError) -> WorkspaceError:
    return WorkspaceError(f"Could not write to the workspace {workspace.root}: {error}.")

"""Reading study files, built in or the user's own."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from foreshock.errors import InputError, StudyError, did_you_mean
from foreshock.small_files import read_toml
from foreshock.studies import schema
from foreshock.studies.schema import Study

BUILT_IN = Path(__file__).parent
DEFAULT_STUDIES = ("banking", "currency", "debt", "fiscal")
LARGEST_FILE = 5_000_000

StudyLike = Study | str | os.PathLike[str]


def built_in_names() -> list[str]:
    return sorted(file.stem for file in BUILT_IN.glob("*.toml"))


def taken_names() -> set[str]:
    """Results are stored by name, so no other study may have one of these."""
    return {file.stem for file in BUILT_IN.rglob("*.toml")}


def load_study(study: StudyLike) -> Study:
    """A built-in study by name, or a TOML file by path."""
    if isinstance(study, Study):
        return study
    path = _locate(study, Path())
    found = _validate(_read(path, ()), f"The study file {path.name}")
    if found.name in taken_names() and not path.resolve().is_relative_to(BUILT_IN.resolve()):
        raise StudyError(
            f"The study file {path.name} would replace the results of the built-in study "
            f'`{found.name}`. Rename the file, or begin it with name = "my-{found.name}".'
        )
    return found


def study_from(settings: Mapping[str, Any]) -> Study:
    """A study from what a file would hold."""
    return _validate(settings, f"The study {settings['name']}")


def vary(study: Study, suffix: str, changes: Mapping[str, Any]) -> Study:
    """A changed study under a name of its own, so that the original's results stay."""
    named = {"name": f"{study.name}.{suffix}", "variant_of": study.original}
    return amend(study, {**changes, **named})


def amend(study: Study, changes: Mapping[str, Any]) -> Study:
    return study_from(_merged(study.model_dump(exclude_unset=True), changes))


def _locate(study: str | os.PathLike[str], folder: Path) -> Path:
    if study in built_in_names():
        return BUILT_IN / f"{study}.toml"
    if (folder / study).is_file():
        return folder / study
    names = built_in_names()
    raise StudyError(
        f"`{study}` is neither a file nor a built-in study ({', '.join(names)})."
        + did_you_mean(str(study), names)
    )


def _read(path: Path, within: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in within:
        raise StudyError(f"The study file {path.name} extends itself.")
    try:
        settings = read_toml(path, LARGEST_FILE)
    except InputError as error:
        raise StudyError(str(error)) from None
    settings.setdefault("name", "-".join(path.stem.lower().split()))
    if "extends" not in settings:
        return {"title": settings["name"]} | settings
    parent = _read(_locate(str(settings.pop("extends")), path.parent), (*within, path.resolve()))
    return _merged({"variant_of": parent["name"]} | parent, settings)


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any], depth: int = 0) -> dict[str, Any]:
    """Tables merge key by key, two levels down; `false` removes a predictor, rival or model."""
    merged = dict(base)
    for key, value in changes.items():
        if depth < 2 and isinstance(value, Mapping) and isinstance(base.get(key), Mapping):
            replaced = key in ("members", "options")
            merged[key] = value if replaced else _merged(base[key], value, depth + 1)
        else:
            merged[key] = value
        if depth == 0 and key in ("predictors", "rivals", "models") and isinstance(value, Mapping):
            merged[key] = {name: kept for name, kept in merged[key].items() if kept is not False}
    if depth == 0 and isinstance(base.get("headline"), Mapping) and "headline" not in changes:
        merged["headline"] = _without_removed(base["headline"], merged)
    return merged


def _without_removed(headline: Mapping[str, Any], study: Mapping[str, Any]) -> dict[str, Any]:
    """Inherited starting weights, less those of the models and rivals that are gone."""
    left = (study.get(key) for key in ("models", "rivals"))
    names = {name for table in left if isinstance(table, Mapping) for name in table}
    members = {k: weight for k, weight in (headline.get("members") or {}).items() if k in names}
    return {**headline, "members": members or None}


def _validate(settings: Mapping[str, Any], subject: str) -> Study:
    try:
        return Study.model_validate(settings)
    except ValidationError as error:
        problems = "\n".join(f"  {_explained(problem)}" for problem in error.errors()[:10])
        raise StudyError(f"{subject} has a mistake:\n{problems}") from None


def _explained(problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{key}: no such key.{did_you_mean(str(problem['loc'][-1]), _all_keys())}"
    if problem["type"] == "missing":
        return f"{key}: this key is needed."
    message = problem["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message


def _all_keys() -> set[str]:
    sections = (each for each in vars(schema).values() if isinstance(each, type))
    return {key for each in sections if issubclass(each, BaseModel) for key in each.model_fields}

"""Run every study that the manual reports on, ready for results.py.

    python benchmarks/run_studies.py --workspace DIR --data DIR

The data folder holds, at any depth, the files that have no stable address.
"""

import argparse
from pathlib import Path

import foreshock
from foreshock.studies.load import DEFAULT_STUDIES, amend

HAND_FILES = {
    "african": "african_crises.csv",
    "oecd": "oecd_crc_historical_1999_2022.csv",
    "fiscal": "fiscal_crises_moreno_badia_2022_transcribed.csv",
    "board": "imf_article_iv_board_assessments.csv.gz",
}
FISCAL_LIST = "fiscal_list"
WORDS = "fiscal-words"
WORDS_AS_RIVALS = {
    "name": WORDS,
    "variant_of": "fiscal",
    "protocol": {"stale_after_months": {"monthly": 18}},
    "rivals": {
        "low-tone": {"formula": "'board.tone'", "sign": -1},
        "risk-words": {"formula": "'board.risk'"},
    },
}
PANEL = "african_crises"


def races():
    return [foreshock.variant(name, race=True) for name in DEFAULT_STUDIES]


def alternatives():
    variant = foreshock.variant
    return [
        *(variant("debt", horizon=years) for years in (1, 5)),
        variant("debt", real_time=True),
        variant("debt", chronology="debt-wide"),
        variant("currency", chronology="market-pressure"),
        *map(foreshock.load_study, ("wide-debt", "banking-long", "debt-long")),
    ]


def find(folder, name):
    if file := next(folder.rglob(name), None):
        return file
    raise SystemExit(f"{folder} has no {name}.")


def add_files(files, workspace):
    again = {"replace": True, "workspace": workspace}
    foreshock.add(files["fiscal"], name=FISCAL_LIST, crisis="fiscal", covers="1980-2018", **again)
    foreshock.add(files["board"], name="board", skip_unknown=True, **again)


def words_study():
    return amend(foreshock.load_study("fiscal"), WORDS_AS_RIVALS)


def main(data, workspace):
    files = {key: find(data, name) for key, name in HAND_FILES.items()}
    add_files(files, workspace)
    studies = [*DEFAULT_STUDIES, *races(), *alternatives(), words_study()]
    foreshock.run(studies, workspace=workspace)
    foreshock.run("bank-failure", workspace=workspace)
    foreshock.replicate("nigeria", files["african"], workspace=workspace)
    foreshock.replicate("bluwstein", workspace=workspace)
    foreshock.replicate("sovereign-2019", files["oecd"], workspace=workspace)
    columns = {"unit": "country", "time": "year", "event": "banking_crisis"}
    foreshock.backtest_panel(
        files["african"], **columns, name=PANEL, shuffled=True, workspace=workspace
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog=", ".join(HAND_FILES.values()))
    parser.add_argument("--workspace", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    main(**vars(parser.parse_args()))

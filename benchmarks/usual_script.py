"""A backtest as a careful researcher would write it, on all cores. `race.py` times it.

    python benchmarks/usual_script.py FOLDER

FOLDER holds a finished panel, its folds and the settings, so no time goes on building them.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from joblib import Parallel, delayed
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

MODELS = ("extra-trees", "logit")
YEARS_IN_A_BLOCK = 3


def one_fold(X_train, y, X_test, settings):
    """Forecasts, Shapley values, and the processor time of each."""
    started = time.process_time()
    varies = X_train.columns[X_train.min() < X_train.max()]
    X_train, X_test = X_train[varies], X_test[varies]
    low, high = -np.inf, np.inf
    if cap := settings["cap"]:
        low, high = X_train.quantile([cap, 1 - cap]).to_numpy()
        # A rare dummy would be flattened, so it stays as it is.
        low, high = np.where(low < high, low, -np.inf), np.where(low < high, high, np.inf)
    prepare = make_pipeline(StandardScaler(), SimpleImputer(strategy="median"))
    train = prepare.fit_transform(X_train.to_numpy().clip(low, high))
    test = prepare.transform(X_test.to_numpy().clip(low, high))
    forest = ExtraTreesClassifier(**settings["extra-trees"], random_state=0).fit(train, y)
    logit = LogisticRegression(**settings["logit"], max_iter=1000).fit(train, y)
    scores = np.column_stack([model.predict_proba(test)[:, 1] for model in (forest, logit)])
    fitted = time.process_time()
    explained = (
        shap.TreeExplainer(forest).shap_values(test, check_additivity=False)[:, :, 1],
        (test - train.mean(axis=0)) * logit.coef_,
    )
    values = pd.concat(
        {m: pd.DataFrame(v, X_test.index, varies) for m, v in zip(MODELS, explained, strict=True)}
    )
    seconds = fitted - started, time.process_time() - fitted
    return pd.DataFrame(scores, X_test.index, MODELS), values, seconds


def resample(rows, rival, cluster, block, draws):
    """The 95% intervals of each model's lead over the rival, and the processor time."""
    started, random = time.process_time(), np.random.default_rng(0)
    groups = list(rows.groupby(cluster).indices.values())
    y, scores = rows["outcome"].to_numpy(), rows[[*MODELS, rival]].to_numpy()
    leads = []
    for _ in range(draws):
        starts = random.integers(len(groups), size=(-(-len(groups) // block), 1))
        chosen = ((starts + np.arange(block)) % len(groups)).ravel()[: len(groups)]
        drawn = np.concatenate([groups[each] for each in chosen])
        if y[drawn].any():
            metrics = (roc_auc_score, average_precision_score)
            values = np.array([[f(y[drawn], s) for f in metrics] for s in scores[drawn].T])
            leads.append(values[:-1] - values[-1])
    return np.percentile(leads, [2.5, 97.5], axis=0).tolist(), time.process_time() - started


def yearly_auc(rows, column):
    """The mean over years, which does not depend on the scale that each refit gives its scores."""
    years = (year for _, year in rows.groupby("year") if year["outcome"].nunique() == 2)
    return np.mean([roc_auc_score(year["outcome"], year[column]) for year in years])


def main(folder):
    settings = json.loads((folder / "settings.json").read_bytes())
    rows, X = (pd.read_parquet(folder / f"{name}.parquet") for name in ("rows", "predictors"))
    # A fold to each core is quicker than a forest on all of them, and it spreads `shap` too.
    with Parallel(n_jobs=-1) as parallel:
        done = parallel(
            delayed(one_fold)(
                X.iloc[fold["train"]].drop(columns=fold["left_out"]),
                fold["labels"],
                X.iloc[fold["test"]],
                settings,
            )
            for fold in settings["folds"]
        )
        scores, values, seconds = zip(*done, strict=True)
        pd.concat(values).to_parquet(folder / "shapley.parquet")
        scored = rows[rows["scored"]].join(pd.concat(scores), how="inner")
        resampled = parallel(
            delayed(resample)(scored.dropna(subset=rival), rival, *scheme, settings["draws"])
            for rival in settings["rivals"]
            for scheme in (("unit", 1), ("year", YEARS_IN_A_BLOCK))
        )
    intervals, resampling = zip(*resampled, strict=True)
    found = {
        "rows": len(scored),
        "auc": {model: yearly_auc(scored, model) for model in MODELS},
        "intervals": intervals,
        "seconds": [*np.sum(seconds, axis=0), sum(resampling)],
    }
    (folder / "found.json").write_text(json.dumps(found), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

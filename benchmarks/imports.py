"""Import each kind of model and count the rows on which it differs from its source.

usage: python benchmarks/imports.py DATA.csv...   (number columns, the class last)
"""

import sys
import time
from collections import defaultdict

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import treegen

TRAINING_ROWS, ROWS = 2000, 10_000
SOURCES = {
    "random forest": ensemble.RandomForestClassifier(30, random_state=0),
    "random forest, 64 leaves": ensemble.RandomForestClassifier(10, max_leaf_nodes=64, random_state=0),
    "random forest, 3 rows a leaf": ensemble.RandomForestClassifier(10, min_samples_leaf=3, random_state=0),
    "scaler, random forest": make_pipeline(
        StandardScaler(), ensemble.RandomForestClassifier(10, random_state=0)
    ),
    "AdaBoost": ensemble.AdaBoostClassifier(n_estimators=30, random_state=0),
    "gradient boosting": ensemble.GradientBoostingClassifier(n_estimators=10, random_state=0),
    "histogram boosting": ensemble.HistGradientBoostingClassifier(max_iter=20, random_state=0),
    "LightGBM": LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1),
    "XGBoost": XGBClassifier(n_estimators=20, n_jobs=1),
}


def main(paths: list[str]) -> None:
    results = defaultdict(list)
    for path in paths:
        frame = pd.read_csv(path).sample(frac=1, random_state=0)[:ROWS]
        x, y = frame.iloc[:, :-1].to_numpy("f8"), pd.factorize(frame.iloc[:, -1])[0]
        for title, unfitted in SOURCES.items():
            source = clone(unfitted).fit(x[:TRAINING_ROWS], y[:TRAINING_ROWS])
            start = time.process_time()
            model = treegen.from_sklearn(source)
            seconds = time.process_time() - start
            results[title].append(
                (len(x), (model.predict(x) != source.predict(x)).sum(), model.tolerance, seconds)
            )
    for title, runs in results.items():
        rows, wrong, tolerance, seconds = np.transpose(runs)
        print(
            f"{title:30} {wrong.sum():.0f} of {rows.sum():,.0f} rows differ; "
            f"tolerance up to {tolerance.max():.0e}; import up to {seconds.max():.1f} s"
        )


if __name__ == "__main__":
    main(sys.argv[1:])

# ---
# jupyter:
#   jupytext:
#     cell_metadata_filter: tags,mystnb,-all
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Mahmud 2023: a stack of four classifiers

# %% tags=["hide-input"]
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Literal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.ndimage import gaussian_filter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

from paperlib import InputError, LogisticModel
from paperlib.claims.arithmetic import fit_matrices, share
from paperlib.data.heart import UCI_NAMES, label, load_heart, load_uci
from paperlib.data.lineage import trace
from paperlib.data.study import Study
from paperlib.evaluation.contest import ROW_LIMITS, contest
from paperlib.evaluation.refitting import subsample
from paperlib.evaluation.resampling import (
    Difference,
    Split,
    affordable_repeats,
    holdouts,
    paired_difference,
    repeated_folds,
)
from paperlib.models.baselines import make_baselines, make_logistic
from paperlib.models.encoding import Encoder
from paperlib.models.forest import RandomForest
from paperlib.models.stacking import make_stack
from paperlib.report.diagrams import diagram
from paperlib.report.figures import (
    BLUE,
    COLOURS,
    DIVERGING,
    GREEN,
    GREY,
    ORANGE,
    plot_reruns,
    shared_legend,
)
from paperlib.report.opening import bundled_study, open_study
from paperlib.report.text import prose, say, show_source, slug
from paperlib.running.notebook import start
from paperlib.running.parameters import Count, Jobs, Names, Seed, Several, Share, Text, Whole
from paperlib.words import listing

Inputs = Literal["probabilities", "labels"]
Encoding = Literal["ordinal", "onehot"]
Models = dict[str, Pipeline]

# %% tags=["parameters", "hide-input"]
data: Text = ""  # Your own table (CSV, Excel, Parquet, SPSS or Stata); empty for the book's data
target: Text = ""  # The outcome column
positive: Text = ""  # The outcome's label for the event to predict
drop: Names = []  # Columns that are not predictors, separated by commas
categorical: Names = []  # Columns of numbers that stand for categories
keep: Names = []  # Columns to keep although the audit would leave them out
missing: Names = []  # Codes for "not measured": 999 in every column, or chol:0 in one
sheet: Text = ""  # The sheet of an Excel file
columns: Names = []  # Column names for a file with no header
group: Text = ""  # The column that names the hospital or site
patient: Text = ""  # The column that ties one patient's rows together
inputs: Inputs = "probabilities"  # What the base models pass on: probabilities or labels
encoding: Encoding = "ordinal"  # How categories become numbers: ordinal or onehot
trees: Count = 100  # Trees in the random forest
neighbours: Count = 5  # Neighbours that vote in the stack's final k-NN
folds: Several = 4  # Folds within the stack
test_size: Share = 0.2  # The share of rows held out for testing
stratify: bool = False  # Whether splits keep the classes in proportion; always so on your own table
repeats: Whole = 0  # Train/test splits; 0 means 100, or 50 and fewer on your own table
seed: Seed = 0  # Seed of every random choice
n_jobs: Jobs = -1  # Processes to use; -1 means one on each core
scheduler: Text = ""  # Address of a Dask scheduler, such as tcp://host:8786
output_dir: Text = ""  # Folder for results, tables and figures; empty means runs/NOTEBOOK

# %% tags=["remove-input"]
run = start("mahmud2023_stacking", globals())

# %% [markdown]
# ## The method
#
# Different classifiers make different mistakes, so a further classifier might learn when to trust
# which. This is stacking. The paper {cite:p}`mahmud2023` stacks three base models:
#
# - a **decision tree**, which splits the patients on one predictor at a time until each group holds
#   one class;
# - a **random forest**, which averages many such trees, each grown on a resample of the rows with a
#   random choice of predictors at every split;
# - **Gaussian naive Bayes**, which treats the predictors as independent and normal within a class:
#
# $$
# P(y \mid x) \propto P(y) \prod_j \mathcal{N}\!\left(x_j \mid \mu_{jy}, \sigma_{jy}^2\right).
# $$
#
# The three predictions for a patient form a point $z$. The final model, **k-nearest neighbours**
# (k-NN), takes a vote among the training patients whose points are closest:
#
# $$
# z = \left(\hat p_\text{forest},\ \hat p_\text{Bayes},\ \hat p_\text{tree}\right), \qquad
# d(z, z') = \sqrt{\textstyle\sum_m (z_m - z'_m)^2}.
# $$

# %% tags=["remove-input"]
show_source(make_stack)

# %% [markdown]
# `RandomForest` gives exactly the probabilities of scikit-learn's forest, only sooner, which lets us
# repeat the whole experiment many times. The paper's figures were not available to us, so each one
# below is redrawn from the text that describes it.
#
# ## The data

# %%
study = open_study(run, "kaggle_918", classes="many")
X, y = study.X, study.y
work = len(y) * max(1, X.shape[1] / 15) * max(1, len(study.classes) / 3)
repeats = repeats or affordable_repeats(100 if run.paper else 50, round(work), usual_rows=1000)
splits = holdouts(y, repeats, test_size, seed, study.folds, stratify or not run.paper)

# %% tags=["remove-input"]
rarest = min(np.bincount(y[train], minlength=len(study.classes)).min() for train, _ in splits)
if rarest < folds:
    raise InputError(
        f"The stack needs a row of every class in each of its {folds} folds, but one training set "
        f"has {rarest} of a class. Lower folds or test_size, or merge rare classes."
    )
if max(neighbours, 5) > min(len(train) for train, _ in splits):
    raise InputError("k-NN has more neighbours than training rows. Lower neighbours or test_size.")
trained, tested = map(len, splits[0])

# %% [markdown] tags=["paper"]
# The paper uses Kaggle's "Heart Failure Prediction Dataset", which pools several older heart files.
# We use the same file, as published, and keep its abbreviations: ASY is no chest pain, TA and ATA are
# typical and atypical angina, and NAP is other pain.
#
# The authors chose it because earlier studies mostly had a few hundred patients. Their first table
# surveys six, numbered as in their reference list. We have not read those studies, and give only the
# paper's account of each.

# %% tags=["paper", "remove-input"]
if run.paper:
    survey = {
        19: ("SVM, neural network, fuzzy genetic, CART, forest", "Its own", "CART graded heart failure best", "Few patients; severity poorly judged"),
        20: ("Adaptive Bayesian model fed by sensors", "UCI", "Detects disease from a smart watch's pulse", "ECG and blood pressure only; few patients"),
        21: ("Five active-learning strategies", "UCI", "A tuned label-ranking model generalised", "Complex for so few patients"),
        22: ("SVM on selected predictors", "UCI and Cleveland", "Half the computation", "A dropped predictor may matter"),
        23: ("Sine-cosine weighted k-NN, with blockchain storage", "UCI", "Beats plain and weighted k-NN", "Cost grows with the data"),
        24: ("Logistic regression, neural network, SVM", "Korean national survey", "The SVM did best", "A watch cannot measure all that is needed"),
    }  # fmt: skip
    table = pd.DataFrame(survey, ["Methods", "Data", "Finding", "Limit"]).T.rename_axis("Study")
    run.table("Table 1", table, "Earlier studies, as the paper surveys them.")
    run.beside("Table 1", "The numbers that it quotes from them.")

# %% [markdown]
# The experiment is short. The table is split once, the stack learns from one part, and it is scored
# on the other.

# %% tags=["remove-input"]
steps = {
    "table": (0.75, 0.95, f"The table\n{len(y):,} rows", GREY),
    "code": (2.3, 0.95, f"{X.shape[1]} predictors\nas numbers", GREY),
    "train": (3.95, 0.4, f"Training part\n{trained:,} rows", BLUE),
    "test": (3.95, 1.5, f"Test part\n{tested:,} rows", ORANGE),
    "fit": (5.55, 0.4, "Fit the stack", BLUE),
    "predict": (5.55, 1.5, "Predict", ORANGE),
    "score": (7.1, 1.5, "Accuracy, F1,\nprecision, recall", GREEN),
}
paths = ["table code train fit predict score", "code test predict"]
run.figure(
    "Figure 1",
    diagram(steps, paths, height=1.9),
    "The experiment.",
    "Flow chart: the table is encoded and split; the training part fits the stack, which predicts the test part.",
)


# %% tags=["hide-input"]
def association(column: pd.Series) -> float:
    """How much a column of any type says about the outcome, beyond chance."""
    bins = column if column.dtype == "category" else pd.qcut(column, 8, duplicates="drop")
    return adjusted_mutual_info_score(y, pd.factorize(column if column.nunique() < 9 else bins)[0])


def clipped(text: str, width: int = 32) -> str:
    return text if len(text) <= width else f"{text[: width - 10]}…{text[-9:]}"


def named(column: str) -> str:
    return clipped(label(column) if run.paper else column)


strongest = sorted(X.columns[X.nunique() > 0], key=lambda name: -association(X[name]))
drawn = [name for name in X if name in strongest[:12]]
measured = [name for name in strongest if X[name].dtype != "category" and X[name].nunique() > 6]
measures = [name for name in X if name in measured[:5]]
class_names = ["No disease", "Disease"] if run.paper else [clipped(name) for name in study.classes]
palette = dict(zip(sorted(np.argsort(-np.bincount(y))[:6]), COLOURS, strict=False))
of_columns = f" Drawn: the {len(drawn)} predictors most tied to the outcome." * (X.shape[1] > 12)
of_columns += " Histograms leave out the outer 0.5% at each end." * bool(measured and not run.paper)
of_classes = " Drawn: the six largest classes." * (len(class_names) > 6)


def extent(name: str) -> tuple[float, float]:
    """On a user's table the axes stop short of the extremes, which belong to single patients."""
    low, high = X[name].quantile([0, 1] if run.paper else [0.005, 0.995])
    return (low, high) if low < high else (low - 1, high + 1)


def edges(name: str, count: int = 20) -> np.ndarray:
    low, high = extent(name)
    if (X[name].dropna() % 1 > 0).any():
        return np.linspace(low, high, count + 1)
    width = math.ceil((high - low) / count)  # whole numbers need bins of whole width
    return np.arange(math.floor(low) - 0.5, high + width, width)


def grid(count: int, across: int = 3, height: float = 1.9) -> tuple[Figure, list[Axes]]:
    across = min(across, count)
    down = math.ceil(count / across)
    figure = plt.figure(figsize=(8, 0.4 + height * down))
    return figure, [figure.add_subplot(down, across, i + 1) for i in range(count)]


def distribution(axes: Axes, name: str, groups: dict[str, tuple[np.ndarray, str]]) -> None:
    """Counts of one column, for each (rows, colour) in `groups`."""
    column = X[name]
    axes.set_title(named(name), size=9.5)
    if name in measured:
        for title, (rows, colour) in groups.items():
            style = {"histtype": "stepfilled", "fc": (colour, 0.4), "ec": colour, "label": title}
            axes.hist(column[rows].dropna(), edges(name), **style)
        return
    levels = column.value_counts().head(6).sort_index().index
    for place, (title, (rows, colour)) in enumerate(groups.items()):
        counts, width = column[rows].value_counts().reindex(levels, fill_value=0), 0.8 / len(groups)
        centres = np.arange(len(levels)) - 0.4 + width * (place + 0.5)
        bars = axes.barh(centres, counts, width, color=colour, label=title)
        if len(groups) == 1:
            axes.bar_label(bars, fmt="{:,.0f}", padding=2, size=8)
    ticks = [clipped(level, 16) if isinstance(level, str) else f"{level:g}" for level in levels]
    axes.set_yticks(range(len(levels)), ticks, size=8)
    axes.margins(x=0.22)
    axes.invert_yaxis()
    if column.nunique() > 6:
        axes.set_xlabel(f"The commonest 6 of {column.nunique()}", size=8)


# %% tags=["remove-input"]
figure, panels = grid(len(drawn) + 1)
for axes, name in zip(panels, drawn, strict=False):
    distribution(axes, name, {"All": (np.ones(len(y), bool), BLUE)})
sizes = np.bincount(y)[list(palette)]
bars = panels[-1].barh(range(len(palette)), sizes, color=list(palette.values()))
panels[-1].bar_label(bars, fmt="{:,.0f}", padding=2, size=8)
panels[-1].set_yticks(range(len(palette)), [clipped(class_names[k], 16) for k in palette], size=8)
panels[-1].set_title(named(study.target), size=9.5)
panels[-1].margins(x=0.22)
panels[-1].invert_yaxis()
run.figure(
    "Figure 2",
    figure,
    f"The number of rows at each value of each column.{of_columns}{of_classes}",
    f"Histograms and bar charts of {listing(map(named, drawn))}, and of the outcome.",
)

# %% tags=["paper", "remove-input"]
if run.paper:
    traced, records = trace("kaggle_918"), load_uci()
    hospitals = records["site"].value_counts()
    man, ill = (X["Sex"] == "M").to_numpy(), y == 1
    statlog = trace("statlog_270").source
    counted = {
        "rows_920": len(y),
        "rows_918": len(y),
        "predictors": X.shape[1],
        "columns": study.table.shape[1],
        "statlog": len(statlog),
        "five_sources": not statlog["site"].eq("Cleveland").any(),
        "quoted_cleveland": hospitals["Cleveland"],
        **{slug(site).replace("-", "_"): count for site, count in hospitals.items()},
    }
    for sex, rows in {"men": man, "women": ~man}.items():
        parts = {sex: rows, f"{sex}_ill": rows & ill, f"{sex}_healthy": rows & ~ill}
        counted |= {id: part.sum() for id, part in parts.items()}
        whole, *split = map(run.claims.value, parts)
        run.claims.arithmetic(sex, whole == sum(split), "the sum of those with and without disease")
    for id, count in counted.items():
        run.claims.answer(id, count)
    one_size = run.claims.value("rows_920") == run.claims.value("t3_stack_records")
    run.claims.arithmetic("rows_920", one_size, "the same table as in Table 3")
    run.beside("Figure 2", "The paper's description of its data.")
    coronary = np.mean(traced.source["disease"] == y)
    run.claims.answer("heart_failure", coronary < 1)
    say(
        """
        The paper gives two sizes for its table. The file has {rows} rows, and the difference of
        {extra:.0f} sits among the women without disease. It is too small to change a result.

        Two other points matter more. Statlog is no fifth source, since {copies:.0%} of its patients
        are Cleveland's. And despite the file's title, the outcome is not heart failure. In
        {coronary:.0%} of rows it equals UCI's record of whether a coronary artery was narrowed by
        more than half.
        """,
        rows=len(y),
        extra=run.claims.value("women_healthy") - counted["women_healthy"],
        copies=statlog["site"].eq("Cleveland").mean(),
        coronary=coronary,
    )

# %% [markdown]
# ### Measurements in pairs
#
# If two measurements were enough to tell the classes apart, one panel of a pair plot would show
# separate clouds.

# %% tags=["hide-input"]
# Zero-width spaces keep clipped names apart, and a name such as "_low" in the legend.
by_class = {"\u200b" * (k + 1) + class_names[k]: (y == k, colour) for k, colour in palette.items()}


def clouds(axes: Axes, across: str, up: str) -> None:
    """Points for the public file. For a user's, outlines that show no single patient."""
    if run.paper:
        axes.scatter(X[across], X[up], 4, [palette[k] for k in y], alpha=0.5, lw=0)
        return
    bins = edges(across, 30), edges(up, 30)
    centres = [(edge[1:] + edge[:-1]) / 2 for edge in bins]
    for rows, colour in by_class.values():
        both = X.loc[rows, [across, up]].dropna().to_numpy()
        density = gaussian_filter(np.histogram2d(*both.T, bins)[0], 2.5)
        if len(both) >= 25 and density.any() and min(density.shape) > 1:
            axes.contour(
                *centres, density.T / density.max(), [0.3, 0.7], colors=colour, linewidths=1
            )


if len(measures) > 1:
    count = len(measures)
    figure, panels = plt.subplots(count, count, figsize=(8, 7.6), sharex="col")
    for (i, j), axes in np.ndenumerate(panels):
        if i == j:
            distribution(axes, measures[i], by_class)
        else:
            clouds(axes, measures[j], measures[i])
        axes.set(title="", **({"yticks": []} if i == j else {}))
        axes.tick_params(labelsize=7)
        axes.set_xlabel(named(measures[j]).replace(" (", "\n("), size=8)
        axes.set_ylabel(named(measures[i]).replace(" (", "\n("), size=8)
        axes.label_outer()
    shared_legend(figure, 3)
    outlines = (
        " Outlines mark 30% and 70% of the peak density of each class with 25 rows or more."
        * (not run.paper)
    )
    chosen = " Drawn: the five most tied to the outcome." * (len(measured) > 5)
    run.figure(
        "Figure 3",
        figure,
        f"The measurements in pairs, by class.{outlines}{chosen}{of_classes}",
        f"Pair plot of {listing(map(named, measures))}, coloured by class.",
    )
else:
    say("This table has fewer than two measurements on a scale, so there is no pair to draw.")

# %% tags=["paper", "remove-input"]
if run.paper:

    def logistic_accuracy(names: list[str]) -> np.ndarray:
        numbers = Encoder("standard").fit_transform(X[names])
        fits = [(LogisticModel().fit(numbers[train], y[train]), test) for train, test in splits]
        return np.array([np.mean(fit.predict(numbers[test]) == y[test]) for fit, test in fits])

    best_pair = np.max(
        [logistic_accuracy(list(pair)) for pair in combinations(measures, 2)], axis=0
    )
    run.claims.answer("pairs_fall_short", best_pair < logistic_accuracy(list(X)))
    run.beside("Figure 3", "What the paper reads from its pair plot.")

# %% [markdown]
# ### How the stack learns
#
# A full-grown tree is right about every row that it was trained on. If k-NN learnt from those
# predictions, it would trust the tree blindly. So each training row is predicted by base models
# that never saw it, and the base models are then refitted on all the training rows.

# %% tags=["remove-input"]
width = 3 if len(class_names) == 2 or inputs == "labels" else 3 * len(class_names)
steps = {
    "train": (0.75, 1.15, f"Training part\n{trained:,} rows\nin {folds} folds", BLUE),
    "forest": (2.55, 0.4, f"Random forest\n{trees} trees", BLUE),
    "bayes": (2.55, 1.15, "Gaussian\nnaive Bayes", BLUE),
    "tree": (2.55, 1.9, "Decision\ntree", BLUE),
    "meta": (
        4.7,
        1.15,
        f"Out-of-fold {inputs}\n{trained:,} rows, {width} columns\nand the outcome",
        BLUE,
    ),
    "final": (6.95, 1.15, f"k-NN\n{neighbours} neighbours", BLUE),
    "test": (0.75, 2.8, f"Test part\n{tested:,} rows", ORANGE),
    "refit": (2.55, 2.8, "The three,\nrefitted", ORANGE),
    "new": (4.7, 2.8, f"Their {inputs}\n{tested:,} rows, {width} columns", ORANGE),
    "call": (6.95, 2.8, "Predicted class", GREEN),
}
paths = [
    "train forest meta final call",
    "train bayes meta",
    "train tree meta",
    "test refit new call",
]
run.figure(
    "Figure 4",
    diagram(steps, paths, height=3.2),
    "The stack: training above, prediction below.",
    "Diagram: a forest, naive Bayes and a tree give out-of-fold predictions that train k-NN, which classifies the test rows.",
)


# %%
def stack(state: int, passed: str = inputs, categories: str = encoding) -> Pipeline:
    model = make_stack(state, inputs=passed, trees=trees, folds=folds, neighbours=neighbours)
    return make_pipeline(Encoder(categories=categories), model)


# %% tags=["paper", "remove-input"]
if run.paper:
    train = splits[0][0]
    dimensions = stack(seed).fit(X.iloc[train], y[train])[-1].final_estimator_.n_features_in_
    inner = [len(fold) for _, fold in StratifiedKFold(folds).split(train, y[train])]
    shapes = {
        "train_rows": trained,
        "test_rows": tested,
        "fold_rows": max(inner),
        "training_folds": len(inner) - 1,
        "dimensions": dimensions,
        "meta_columns": dimensions + 1,
    }
    printed = {id: run.claims.value(id) for id in [*shapes, "rows_920"]}
    for id, value in shapes.items():
        run.claims.answer(id, value)
    parts = printed["train_rows"] / printed["fold_rows"]
    sums = {
        "train_rows": (printed["train_rows"] + printed["test_rows"] == printed["rows_920"], "the larger of the paper's two totals"),
        "fold_rows": (parts == 4, "the printed training rows in four folds"),
        "training_folds": (printed["training_folds"] < parts, "one of the four folds is held out"),
        "dimensions": (printed["dimensions"] == printed["meta_columns"] - 1, "the table of four columns, one of them the outcome"),
    }  # fmt: skip
    for id, (possible, assumption) in sums.items():
        run.claims.arithmetic(id, possible, assumption)
    run.beside("Figure 4", "The sizes that the paper gives for each step.")

# %% [markdown]
# ### Each predictor and the outcome

# %% tags=["remove-input"]
figure, panels = grid(len(drawn))
for axes, name in zip(panels, drawn, strict=True):
    distribution(axes, name, by_class)
shared_legend(figure, 3)
run.figure(
    "Figure 5",
    figure,
    f"The number of rows at each value, by class.{of_columns}{of_classes}",
    f"Histograms and bar charts of {listing(map(named, drawn))}, split by class.",
)

# %% tags=["paper", "remove-input"]
if run.paper:
    cholesterol = X["Cholesterol"].mask(X["Cholesterol"] == 0)
    middle_aged = X["Age"].between(50, 70)
    bands = {
        "cholesterol_band": X.loc[ill, "Cholesterol"].between(180, 300).mean(),
        "flat_slope": X.loc[ill, "ST_Slope"].eq("Flat").mean(),
        "heart_rate_band": X.loc[ill, "MaxHR"].between(100, 130).mean(),
    }
    for id, within in bands.items():
        run.claims.answer(id, within > 0.5, note=f"{run.claims[id].note} We find {within:.1%}.")
    run.claims.answer("age_band", y[middle_aged].mean() > y[~middle_aged].mean())
    run.claims.answer("men_more", y[man].mean() > y[~man].mean())
    run.claims.answer("asymptomatic", X["ChestPainType"].mode()[0] == "ASY")
    run.beside("Figure 5", "What the paper reads from it.")

# %% tags=["hide-input"]
numeric = [name for name in strongest if X[name].dtype != "category"][:10]
numbers = X[[name for name in X if name in numeric]].rename(columns=named)
outcomes = [1] if len(class_names) == 2 else list(palette)
indicators = pd.DataFrame(
    y[:, None] == outcomes, columns=[f"Class: {class_names[k]}" for k in outcomes]
)
correlation = pd.concat([numbers, indicators], axis=1).corr()
if numeric:
    figure, axes = plt.subplots(figsize=(8, 2.6 + 0.32 * len(correlation)))
    image = axes.imshow(correlation, cmap=DIVERGING, vmin=-1, vmax=1, aspect="auto")
    for (i, j), r in np.ndenumerate(correlation):
        colour, size = "white" if abs(r) > 0.6 else "black", 9 if len(correlation) < 12 else 6.5
        axes.text(
            j, i, "–" if np.isnan(r) else f"{r:z.2f}", ha="center", va="center", c=colour, size=size
        )
    places = range(len(correlation))
    axes.set_xticks(places, correlation.index, rotation=35, ha="right", size=8.5)
    axes.set_yticks(places, correlation.index, size=8.5)
    figure.colorbar(image, label="Pearson correlation")
    chosen = " Drawn: the ten most tied to the outcome." * (X.select_dtypes("number").shape[1] > 10)
    run.figure(
        "Figure 6",
        figure,
        f"Correlations among the numeric predictors and the outcome.{chosen}{of_classes}",
        f"Heat map of the correlations among {listing(correlation.index)}.",
    )

# %% tags=["paper", "remove-input"]
if run.paper:
    r = X[numeric].corrwith(pd.Series(y))
    for name in numeric:
        expected = -1 if name in ("Cholesterol", "MaxHR") else 1
        run.claims.answer(f"sign_{name.lower()}", r[name] * expected > 0)
    run.beside("Figure 6", "The signs that the paper reports.")
    say(
        """
        Does cholesterol protect the heart? Its correlation with disease is {with_zeros:+.2f} in the
        file as published. But {zeros} patients have a cholesterol of 0, which means "not measured", and
        {ill:.0%} of them have disease. Among the others the correlation is {without:+.2f}.
        """,
        with_zeros=r["Cholesterol"],
        zeros=cholesterol.isna().sum(),
        ill=y[cholesterol.isna()].mean(),
        without=cholesterol.corr(pd.Series(y)),
    )

# %% tags=["hide-input"]
binary = [name for name in strongest if X[name].nunique() == 2]
binary.sort(key=lambda name: name.lower() not in ("sex", "gender"))
divider = X[binary[0]] if binary else pd.Series("All rows", X.index)
boxed = ["RestingBP", "Cholesterol", "MaxHR"] if run.paper else measured[:3]
if boxed:
    figure, panels = grid(len(boxed), height=2.9)
    levels, width = sorted(divider.dropna().unique()), 0.8 / len(by_class)
    for axes, name in zip(panels, boxed, strict=True):
        for place, (title, (rows, colour)) in enumerate(by_class.items()):
            samples = [X.loc[rows & (divider == level), name].dropna() for level in levels]
            axes.boxplot(
                [sample if len(sample) >= 5 else [] for sample in samples],
                positions=np.arange(len(levels)) - 0.4 + width * (place + 0.5),
                widths=0.8 * width,
                whis=(5, 95),
                showfliers=False,
                patch_artist=True,
                boxprops={"fc": (colour, 0.6)},
                medianprops={"color": "black"},
                label=title,
            )
        ticks = [clipped(level, 16) if isinstance(level, str) else f"{level:g}" for level in levels]
        axes.set_xticks(range(len(levels)), ticks)
        axes.set(xlabel=named(binary[0]) if binary else "", xlim=(-0.5, len(levels) - 0.5))
        axes.set_title(named(name), size=9.5)
    shared_legend(figure, 3)
    divided = f" and by {named(binary[0])}" if binary else ""
    run.figure(
        "Figure 7",
        figure,
        f"Measurements by class{divided}: the median, quartiles, and 5th and 95th percentiles.{of_classes}",
        f"Box plots of {listing(map(named, boxed))} by class{divided}.",
    )

# %% tags=["paper", "remove-input"]
if run.paper:
    pressure, with_zeros = X["RestingBP"], X["Cholesterol"]
    quartiles = {
        "women_ill_pressure": (pressure[~man & ill], [130, 160]),
        "women_healthy_pressure": (pressure[~man & ~ill], [120, 140]),
        "men_healthy_cholesterol": (with_zeros[man & ~ill], [190, 260]),
    }
    for id, (values, claimed) in quartiles.items():
        ours = values.quantile([0.25, 0.75])
        note = "{} We find {:.0f} to {:.0f}.".format(run.claims[id].note, *ours)
        run.claims.answer(id, (abs(ours - claimed) <= 10).all(), note=note)

    def rise(values: pd.Series, rows: np.ndarray) -> float:
        return values[rows & ill].median() - values[rows & ~ill].median()

    run.claims.answer("men_pressure", abs(rise(pressure, man)) <= 5)
    run.claims.answer("men_cholesterol", rise(with_zeros, man) > 0)
    run.claims.answer("heart_rate_lower", max(rise(X["MaxHR"], man), rise(X["MaxHR"], ~man)) < 0)
    run.beside("Figure 7", "What the paper reads from it.")
    say(
        """
        The zeros distort this figure too. In men, the median cholesterol with disease differs from
        that without by {published:+.0f} mg/dl in the file as published, but by {measured:+.0f} where it
        was measured. So the paper's remark {holds} for the measured values.
        """,
        published=rise(with_zeros, man),
        measured=rise(cholesterol, man),
        holds="does hold" if rise(cholesterol, man) > 0 else "does not hold",
    )

# %% [markdown]
# ## The stack against eight baselines
#
# One split gives one score, and the next split gives another. So we draw many, and fit every model
# on each. Settings are the libraries' defaults unless a parameter changes them, and no column is
# rescaled. Missing values are filled in from the training part alone.


# %%
def nine(state: int, categories: str = encoding) -> Models:
    stacked = {"Stack": stack(state, categories=categories)}
    return make_baselines(state, categories=categories) | stacked


def one_split(build: Callable, on: Study, apparent: bool, task: tuple) -> pd.DataFrame:
    state, split = task
    return contest(build(state), on.X, on.y, split, state, apparent, on.folds)


def rerun(build: Callable, on: Study, splits: list[Split], apparent: bool = False) -> pd.DataFrame:
    """Indexed by a score's name, this gives a table with splits down and models across."""
    job = partial(one_split, build, on, apparent)
    found = run.map(job, enumerate(splits, seed), "splits")
    return pd.DataFrame([scores.unstack() for scores in found])


results = rerun(nine, study, splits)
accuracy = results["accuracy"]

# %% [markdown]
# Precision, recall and F1 belong to one class at a time. The **macro** average counts the classes
# equally, and the **weighted** average counts them by their size.

# %% tags=["remove-input"]
MODELS = list(accuracy)
BASELINES = MODELS[:-1]
SCORES = {"Accuracy": "accuracy"} | {
    f"{average.title()} {score}": f"{score.lower()}_{average}"
    for average in ("macro", "weighted")
    for score in ("precision", "recall", "F1")
}
if run.paper:
    feasible = {}
    for model in MODELS:
        row = [claim for claim in run.claims.of("Table 2") if claim.row == model]
        printed = {SCORES[claim.column]: claim.printed for claim in row}
        size = round(run.claims.value("test_rows"))
        fit = fit_matrices(printed, size, unit="%", lenient=False, limit=100_000)
        feasible[model] = {int(matrix[1].sum()) for matrix in fit.matrices}
        for claim in row:
            run.claims.answer(claim.id, results[SCORES[claim.column]][model])
            if fit.possible is not None:
                assumption = f"a row's seven scores come from one test set of {size}"
                run.claims.arithmetic(claim.id, fit.possible, assumption)
    weighted = [claim.id for claim in run.claims.of("Table 2") if "Weighted" in claim.column]
    others = [claim.id for claim in run.claims.of("Table 2") if claim.id not in weighted]
    run.beside("Table 2", f"The nine models, beside {repeats} splits.", others)
    run.beside("Table 2", "The weighted averages.", weighted)
else:
    table = pd.DataFrame({title: results[score].mean() for title, score in SCORES.items()})
    run.table("Table 2", table, f"The nine models: means over {repeats} splits.", ".1%")
limits = {name: ROW_LIMITS.get(type(model[-1]), math.inf) for name, model in nine(seed).items()}
if capped := [f"the {name} on {limit:,}" for name, limit in limits.items() if limit < trained]:
    say(
        "Some models cannot scale to {rows:,} training rows, and are fitted on a random subsample "
        "of them: {capped}. Every model is scored on all the test rows.",
        rows=trained,
        capped=listing(capped),
    )

# %% tags=["remove-input"]
figure, axes = plt.subplots(figsize=(8, 4.6))
plot_reruns(axes, dict(accuracy), run.claims.table("Table 2")["Accuracy"] if run.paper else None)
axes.set_xlabel("Test accuracy")
axes.xaxis.set_major_formatter(PercentFormatter(1))
shared_legend(figure)
run.figure(
    "Figure A",
    figure,
    f"Accuracy over {repeats} splits.",
    "Histograms of test accuracy for the eight baselines and the stack.",
)


def beats_all(score: str) -> pd.Series:
    return results[score]["Stack"] > results[score][BASELINES].max(axis=1) + 1e-9


say(
    "The stack averages {mean:.1%}, and from one split to the next it ranges from {low:.1%} to "
    "{high:.1%}. It beats all eight baselines in {wins} of {repeats} splits.",
    mean=accuracy["Stack"].mean(),
    low=accuracy["Stack"].min(),
    high=accuracy["Stack"].max(),
    wins=beats_all("accuracy").sum(),
    repeats=repeats,
)

# %% tags=["paper", "remove-input"]
if run.paper:
    printed = run.claims.table("Table 2")["Accuracy"]
    runner_up = printed[BASELINES].idxmax()
    counts = {
        m: share(f"{100 * printed[m]:.0f}", size, "%", False).counts for m in ("Stack", runner_up)
    }
    common, proportional = set.intersection(*feasible.values()), round(size * y.mean())
    say(
        """
        The printed lead over the best baseline is {least} to {most} patients out of {size}.

        The table also holds a clue to the unpublished split. {together} A split that kept the
        classes in proportion would have {proportional} patients with disease, which {fits}.
        """,
        least=counts["Stack"][0] - counts[runner_up][-1],
        most=counts["Stack"][-1] - counts[runner_up][0],
        size=size,
        together=f"All nine rows can come from one test set, provided that it has {min(common)} to "
        f"{max(common)} patients with disease."
        if common
        else "No single test set fits all nine rows.",
        proportional=proportional,
        fits="also fits" if proportional in common else "does not fit",
    )

# %% [markdown]
# ## Learning curves
#
# Would more patients help? We train each model on growing subsamples of the training folds in
# five-fold cross-validation. A test score that is still rising says yes, and a wide gap below the
# training score shows a model that memorises.

# %%
rounds = max(1, repeats // 12) if run.paper else 1
curve_folds = repeated_folds(y, rounds, 5, seed, study.folds)
most = min(3200, *(len(train) for train, _ in curve_folds))
least = max(2 * folds * len(class_names), neighbours)
amounts = [most // part for part in (16, 8, 4, 2) if most // part >= least] + [most]
nested = [
    (subsample(train, y, amount, seed + i, folds), subsample(test, y, 2000, seed + i))
    for amount in amounts
    for i, (train, test) in enumerate(curve_folds)
]
curves = rerun(nine, study, nested, apparent=True)
curves.index = pd.MultiIndex.from_product(
    [amounts, range(rounds), range(5)], names=["rows", "round", "fold"]
)

# %% tags=["remove-input"]
figure, panels = plt.subplots(3, 3, figsize=(8, 6.4), sharex=True, sharey=True)
lines = {"Training rows": ("f1_apparent", ORANGE, "s--"), "Test fold": ("f1_weighted", BLUE, "o-")}
for axes, model in zip(panels.flat, MODELS, strict=True):
    for title, (score, colour, style) in lines.items():
        mean, sd = curves[score][model].groupby("rows").agg(["mean", "std"]).to_numpy().T
        axes.plot(amounts, mean, style, color=colour, ms=3.5, label=title)
        axes.fill_between(
            amounts, mean - sd, np.minimum(mean + sd, 1), color=colour, alpha=0.18, lw=0
        )
    axes.set(title=model, xlabel="Rows trained on", ylabel="Weighted F1")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.label_outer()
shared_legend(figure)
levelled = [f"the {name} stops at {limit:,} rows" for name, limit in limits.items() if limit < most]
run.figure(
    "Figure 8",
    figure,
    f"Learning curves: the mean and standard deviation over {len(curve_folds)} folds, up to {most:,} "
    f"training rows{''.join('; ' + note for note in levelled)}.",
    "Nine panels of training and test F1 against the number of training rows, one for each model.",
)

# %% tags=["paper", "remove-input"]
if run.paper:
    f1 = curves["f1_weighted"]
    variability = f1.groupby(["rows", "round"]).std().groupby("round").mean()
    means = f1.groupby(["rows", "round"]).mean()
    rises = means.loc[:200].groupby("round").mean() < means.loc[most]
    process = variability["Gaussian process"]
    run.claims.answer("process_steadiest", process == variability.min(axis=1))
    run.claims.answer("stack_varies_most", variability["Stack"] == variability.max(axis=1))
    run.claims.answer(
        "three_vary_more", variability[["Bagging", "Ridge", "LightGBM"]].min(axis=1) > process
    )
    run.claims.answer("process_starts_low", rises["Gaussian process"])
    run.claims.answer("stack_starts_low", rises["Stack"])
    for claim in run.claims.of("Figure 8"):
        if claim.rule == "chance":
            run.claims.answer(claim.id, results["f1_weighted"][claim.row.partition(":")[0]])
    run.beside("Figure 8", "What the paper reads from its curves.")
    say(
        "From the most variable to the least, our order is {}. Five folds measure variability only "
        "roughly, and the paper does not say how its curves were drawn.",
        listing(variability.mean().sort_values(ascending=False).index),
    )

# %% [markdown] tags=["paper"]
# ## The stack against earlier studies
#
# The paper's last table sets its score beside those of four studies of the Cleveland patients. Those
# figures are other people's, and the paper says little of how they were obtained, so they get no
# verdict. Where a name identifies an algorithm we can still run it on Cleveland, here by ten-fold
# cross-validation on standardised columns. "Logistic regression (SVM)" names two, so we leave it.


# %% tags=["paper", "hide-input"]
def earlier(state: int) -> Models:
    subspaces = {"max_features": 0.5, "bootstrap": False, "random_state": state}
    models = {
        "decision tree": DecisionTreeClassifier(random_state=state),
        "linear SVM": SVC(kernel="linear"),
        "quadratic SVM": SVC(kernel="poly", degree=2, coef0=1),
        "cubic SVM": SVC(kernel="poly", degree=3, coef0=1),
        "SVM": SVC(),
        "subspace discriminant": BaggingClassifier(LinearDiscriminantAnalysis(), **subspaces),
        "linear regression": LinearRegression(),
        "random forest": RandomForest(random_state=state),
        "naive Bayes": GaussianNB(),
        "k-NN": KNeighborsClassifier(),
    }
    return {name: make_pipeline(Encoder("standard"), model) for name, model in models.items()}


if run.paper:
    cleveland = bundled_study("cleveland")
    graded = replace(cleveland, y=load_heart("four_sites")["num"].to_numpy()[: len(cleveland.y)])
    tenfold = repeated_folds(graded.y, max(1, repeats // 25), 10, seed)
    two = rerun(lambda state: earlier(state) | {"stack": stack(state)}, cleveland, tenfold)
    two, five = two["accuracy"].mean(), rerun(earlier, graded, tenfold[:20])["accuracy"].mean()
    quoted = run.claims.table("Table 3")["Accuracy"].dropna().drop("This paper: stack")
    for claim in run.claims.of("Table 3"):
        algorithm = claim.row.partition(": ")[2].removeprefix("medium Gaussian ")
        own = claim.row.startswith("This paper")
        source, ours = (X, {"stack": accuracy["Stack"]}) if own else (cleveland.X, two)
        ours = {**ours, "records": len(source), "predictors": source.shape[1]}
        if algorithm in ours:
            run.claims.answer(claim.id, ours[algorithm])
    run.beside("Table 3", "Earlier studies of Cleveland, beside our run of each algorithm.")

# %% tags=["paper", "remove-input"]
if run.paper:
    simge = quoted[quoted.index.str.startswith("Simge")]
    theirs = [row.partition(": ")[2].removeprefix("medium Gaussian ") for row in simge.index]
    say(
        """
        Scores on different patients cannot rank methods. On Cleveland itself the stack gets
        {stack:.1%}, and {better} of these {count} algorithms average more.

        Even the task may differ between rows. Simge and colleagues' figures run from {quoted[0]:.0%}
        to {quoted[1]:.0%}. Their algorithms give us {two[0]:.0%} to {two[1]:.0%} when they predict
        disease or none, and {five[0]:.0%} to {five[1]:.0%} when they predict UCI's five grades. The
        table does not say which was asked.
        """,
        stack=two["stack"],
        better=(two > two["stack"]).sum(),
        count=len(two) - 1,
        quoted=(simge.min(), simge.max()),
        two=(two[theirs].min(), two[theirs].max()),
        five=(five[theirs].min(), five[theirs].max()),
    )

# %% [markdown] tags=["paper"]
# ## The claims in the text

# %% tags=["paper", "remove-input"]
if run.paper:
    for score in ("accuracy", "precision", "recall", "f1"):
        name = score if score == "accuracy" else f"{score}_weighted"
        run.claims.answer(f"headline_{score}", results[name]["Stack"])
        run.claims.answer(f"best_{score}", beats_all(name))
    run.claims.answer("beats_earlier", accuracy["Stack"] > quoted.max())
    run.beside("Text", "The headline, and the figures quoted from other work.")

# %% [markdown] tags=["paper"]
# ## Choices left open
#
# The paper names its library, scikit-learn, but no setting other than the number of folds. These are
# our readings, and why.
#
# - **Hyperparameters** are the defaults, since no tuning is described.
# - **Categories** become one column of codes each. The paper's training table has twelve columns,
#   which leaves no room for indicators.
# - **The base models pass on probabilities**, as scikit-learn's stacking does unless told otherwise.
# - **"SVR"** is a support vector classifier. The name means regression, but Table 2 scores classes.
# - **The split** is not stratified, since the paper does not say that it is.
# - **The inner folds** are shuffled, as the rows are after a random split. The file itself runs
#   hospital by hospital.
#
# The next table changes one choice at a time.


# %% tags=["paper", "hide-input"]
def other_readings(state: int) -> Models:
    regression = make_pipeline(Encoder(categories=encoding), SVR())
    return {"SVM": regression, "Stack": stack(state, passed=other_inputs)}


if run.paper:
    few = max(1, repeats // 4)
    other_inputs = "labels" if inputs == "probabilities" else "probabilities"
    other_encoding = "onehot" if encoding == "ordinal" else "ordinal"
    other_splits = holdouts(y, few, test_size, seed, stratify=not stratify)
    swapped = rerun(other_readings, study, splits[:few])["accuracy"]
    readings = {
        "As above": accuracy[:few],
        f"Encoding: {other_encoding}": rerun(partial(nine, categories=other_encoding), study, splits[:few])["accuracy"],
        "Not stratified" if stratify else "Stratified": rerun(nine, study, other_splits)["accuracy"],
        f"Stack on {other_inputs}": swapped[["Stack"]],
        "SVR, cut at 0.5": swapped[["SVM"]],
    }  # fmt: skip
    table = pd.DataFrame({name: found.mean() for name, found in readings.items()}).loc[MODELS]
    run.table("Table A", table.assign(Printed=printed), f"Mean accuracy over {few} splits.", ".1%")
    say(
        "Across these readings the stack's mean stays between {:.1%} and {:.1%}.",
        table.loc["Stack"].min(),
        table.loc["Stack"].max(),
    )

# %% [markdown]
# ## A fair comparison
#
# Several baselines measure distances or follow gradients. Without rescaling, a column in large units
# drowns the others, while the stack's own parts hardly notice units. So we fit those baselines again
# on standardised columns. We add logistic regression (with an indicator for each category), two of
# the stack's parts on their own, and a guess that ignores the patient.


# %%
def rivals(state: int) -> Models:
    scaled = make_baselines(state, "standard", encoding)
    parts = dict(stack(state)[-1].estimators)
    alone = {"Forest alone": parts["forest"], "Naive Bayes alone": parts["bayes"]}
    alone["Always the commonest class"] = DummyClassifier()
    return (
        {f"{name}, scaled": model for name, model in scaled.items() if model[0].scale}
        | {"Logistic regression": make_logistic()}
        | {
            name: make_pipeline(Encoder(categories=encoding), model)
            for name, model in alone.items()
        }
    )


everyone = results.join(rerun(rivals, study, splits))

# %% [markdown]
# Every model saw the same splits, so we compare them split by split. The splits share most of their
# rows, and the intervals allow for that. AUC scores how well a model ranks patients; with three or
# more classes it is the mean for each class against the rest.


# %% tags=["hide-input"]
def gap(a: pd.Series, b: pd.Series) -> Difference:
    return paired_difference(100 * a, 100 * b, test_size)


def with_interval(gap: Difference) -> str:
    return f"{gap.mean:+z.1f}" + f" ({gap.low:+z.1f} to {gap.high:+z.1f})" * (repeats > 1)


order = everyone["accuracy"].mean().sort_values(ascending=False, kind="stable").index
gaps = {
    score: {
        name: gap(everyone[score]["Stack"], everyone[score][name]) for name in order.drop("Stack")
    }
    for score in ("accuracy", "auc")
}
table = pd.DataFrame(
    {
        "Accuracy": everyone["accuracy"].mean(),
        "Stack's lead in accuracy": pd.Series(gaps["accuracy"]).map(with_interval),
        "AUC": everyone["auc"].mean(),
        "Stack's lead in AUC": pd.Series(gaps["auc"]).map(with_interval),
    }
).loc[order]
run.table(
    "Table B" if run.paper else "Table A",
    table,
    f"Means over {repeats} splits, and the stack's lead in points, with its 95% interval.",
    {"Accuracy": ".1%"},
)
for name in order:
    run.metrics[name] = {score: everyone[score][name].mean() for score in [*SCORES.values(), "auc"]}


# %% tags=["remove-input"]
def standing(score: str) -> str:
    ahead = [name for name, found in gaps[score].items() if found.low > 0]
    behind = [name for name, found in gaps[score].items() if found.high < 0]
    return prose(
        "the stack is detectably ahead of {ahead} of the {count} others, and behind {behind}",
        ahead=len(ahead),
        count=len(gaps[score]),
        behind=listing([f"“{name}”" for name in behind]),
    )


means = everyone["accuracy"].mean()
scaling = pd.Series(
    {
        name: means[f"{name}, scaled"] - means[name]
        for name in BASELINES
        if f"{name}, scaled" in means
    }
)
versus = gaps["accuracy"]["Logistic regression"]
comparison = prose(
    "Against logistic regression it shows {outcome} in accuracy: {gap:+z.1f} points{interval}.",
    outcome="no detectable difference"
    if not versus.detectable
    else "a gain"
    if versus.mean > 0
    else "a loss",
    gap=versus.mean,
    interval=f" (95% interval {versus.low:+z.1f} to {versus.high:+z.1f})" * (repeats > 1),
)
say(
    """
    Standardising changes accuracy by these numbers of points: {scaling}.

    In accuracy {accuracy}. {comparison}

    In AUC {auc}. A vote of {k} neighbours can give only {levels} different risks, which limits
    how finely the stack can rank patients.
    """,
    scaling=listing(f"{name} {100 * change:+z.1f}" for name, change in scaling.items()),
    accuracy=standing("accuracy"),
    comparison=comparison,
    auc=standing("auc"),
    k=neighbours,
    levels=neighbours + 1,
)


def two_models(state: int) -> Models:
    return {"Stack": stack(state), "Logistic regression": make_logistic()}


if alternatives := study.alternatives():
    few = max(1, repeats // 5)
    found = {"As above": everyone[:few]}
    for name, other in alternatives.items():
        found[name] = rerun(
            two_models, other, holdouts(other.y, few, test_size, seed, other.folds, True)
        )
    table = {
        f"{model}: {title}": {name: scores[score][model].mean() for name, scores in found.items()}
        for model in two_models(seed)
        for title, score in {"accuracy": "accuracy", "AUC": "auc"}.items()
    }
    run.table(
        "Table B",
        pd.DataFrame(table),
        f"What the audit's findings change, over {few} of the splits.",
    )

# %% [markdown]
# ## Is it lightweight?
#
# The stack fits each base model once for every fold and once more, and it must store a whole forest.
# We timed every fit above on one core, encoding included. Times depend on the machine, so read them
# against each other.

# %% tags=["hide-input"]
shown = [*MODELS, "Logistic regression"]
costs = everyone.loc[:, ["fit", "predict", "bytes"]]
if run.paper:
    plain = "Stack, with scikit-learn's forest"

    def unhurried(state: int) -> Models:
        forest = RandomForestClassifier(trees, random_state=state)
        return {plain: stack(state).set_params(stackingclassifier__forest=forest)}

    slow = rerun(unhurried, study, splits[:5])
    costs, shown = costs.join(slow), [*shown, plain]
table = pd.DataFrame(
    {
        "Fit (ms)": 1000 * costs["fit"].min(),
        f"Predict {tested:,} rows (ms)": 1000 * costs["predict"].min(),
        "Size (kB)": costs["bytes"].median() / 1000,
    }
).loc[shown]
run.timings["costs"] = table.to_dict()
run.table(
    "Table C", table, "The fastest fit and prediction, and the median size when saved.", ",.1f"
)
ratios = table.loc[shown[-1] if run.paper else "Stack"] / table.loc["Logistic regression"]
say(
    "{which} takes {fit:,.1f} times as long to fit as logistic regression and {predict:,.1f} times "
    "as long to predict, and is {size:,.0f} times its size.",
    which="Built from scikit-learn's own parts, as in the paper, the stack"
    if run.paper
    else "The stack",
    fit=ratios.iloc[0],
    predict=ratios.iloc[1],
    size=ratios.iloc[2],
)

# %% [markdown] tags=["paper"]
# ## The file leaks its label
#
# Many test results are missing from UCI's records of these patients. The Kaggle file has no blank
# cells. [Tracing its rows back](heart_data_lineage.ipynb) shows that the gaps were filled with values
# that follow the outcome, which no clinician would have for a new patient. The fault is the file's,
# and nothing in the file would have shown it to the authors.
#
# We blank those cells and no others, let each training part fill them in afresh, and use the same
# splits again.

# %% tags=["paper"]
if run.paper:
    filled = traced.filled[[UCI_NAMES[name] for name in X]].to_numpy()
    honest = rerun(two_models, replace(study, X=X.mask(filled)), splits)

# %% tags=["paper", "remove-input"]
if run.paper:
    table = {}
    for model in two_models(seed):
        for title, score in {"accuracy": "accuracy", "AUC": "auc"}.items():
            before, after = everyone[score][model], honest[score][model]
            table[f"{model}: {title}"] = {
                "As published": 100 * before.mean(),
                "Filled cells blanked": 100 * after.mean(),
                "Owed to the filled cells": with_interval(gap(before, after)),
            }
    run.table("Table D", pd.DataFrame(table).T, f"Points out of 100, over {repeats} splits.", ".1f")
    headline = run.claims.value("headline_accuracy")
    say(
        """
        {rows} of the {total} patients have a filled cell. As published, the stack's accuracy rounds
        to {headline:.0%} or more in {before} of {repeats} splits. With those cells blanked it does so
        in {after}.
        """,
        rows=filled.any(axis=1).sum(),
        total=len(y),
        headline=headline,
        before=(accuracy["Stack"] >= headline - 0.005).sum(),
        after=(honest["accuracy"]["Stack"] >= headline - 0.005).sum(),
        repeats=repeats,
    )

# %% tags=["remove-input"]
if run.paper:
    low, high = accuracy["Stack"].quantile([0.025, 0.975])
    run.results["headline"] = ["t2_svm_accuracy", "t2_lightgbm_accuracy", "t2_stack_accuracy"]
    run.finish(
        "The paper's {headline:.0%} accuracy is {where} what the luck of a split can give: over "
        "{repeats} splits its stack of classifiers averages {mean:.1%}, though the outcome is "
        "coronary disease and not heart failure. {comparison} Through no fault of the authors, gaps "
        "in the public file were filled with values that give away the diagnosis, and without them "
        "the stack scores {honest:.1%}.",
        headline=headline,
        where="within" if low - 0.005 <= headline <= high + 0.005 else "outside",
        repeats=repeats,
        mean=accuracy["Stack"].mean(),
        comparison=comparison,
        honest=honest["accuracy"]["Stack"].mean(),
    )
else:
    run.finish(
        "Over {repeats} splits the stack is right for {mean:.1%} of test rows, with an AUC of "
        "{auc:.3f}; always guessing the commonest class is right for {guess:.1%}. {comparison} It "
        "beats all eight baselines in {wins} of the splits.",
        repeats=repeats,
        mean=accuracy["Stack"].mean(),
        auc=results["auc"]["Stack"].mean(),
        guess=means["Always the commonest class"],
        comparison=comparison,
        wins=beats_all("accuracy").sum(),
    )

# %% [markdown] tags=["paper"]
# ## Rerun it
#
# Most choices above are parameters. The first command passes labels to a wider vote, and the second
# runs the whole comparison on a table of your own, with two or more classes:
#
# ```bash
# paperlib run mahmud2023_stacking -p inputs labels -p neighbours 15
# paperlib run mahmud2023_stacking -p data cohort.csv -p target Outcome
# ```

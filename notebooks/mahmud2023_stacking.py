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
from itertools import combinations, product
from textwrap import fill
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
from paperlib.evaluation.metrics import confusion, scores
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
from paperlib.report.text import prose, say, show_source
from paperlib.running.notebook import start
from paperlib.running.parameters import Count, Jobs, Names, Seed, Several, Share, Text, Whole
from paperlib.words import counted, listing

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

# %% [markdown] tags=["paper"]
# ## What the paper did
#
# The authors {cite:p}`mahmud2023` set out to predict heart failure from a patient's age,
# sex, symptoms and routine tests. They combined four classifiers into one, tested it on a fifth of
# a public table, and compared it with eight other models.
#
# We follow their tables and figures in order. We had the paper's text but not its figures, so each
# is redrawn from its description.

# %% [markdown]
# ## The method
#
# Different classifiers make different mistakes, so a further classifier might learn when to trust
# which. This is **stacking**. Here three base models each estimate a patient's risk:
#
# - a **decision tree**, which divides the patients by one predictor at a time until each group
#   holds one class;
# - a **random forest**, which averages many such trees, each grown on a resample of the patients
#   with a random choice of predictors at every step;
# - **Gaussian naive Bayes**, which takes the predictors $x_j$ to be independent and normal within
#   each class $y$:
#
# $$
# P(y \mid x) \propto P(y) \prod_j \mathcal{N}\!\left(x_j \mid \mu_{jy}, \sigma_{jy}^2\right).
# $$
#
# The three risks $z_m$ place each patient at a point. The fourth model, **k-nearest neighbours**
# (k-NN), takes a vote among the training patients whose points are closest:
#
# $$
# d(z, z') = \sqrt{\textstyle\sum_m (z_m - z'_m)^2}.
# $$
#
# ## The data

# %% [markdown] tags=["paper"]
# The paper uses the "Heart Failure Prediction Dataset" from Kaggle, a site for sharing data. It pools
# four hospitals' records, which the University of California, Irvine (UCI) made public. We use the
# same file, as published.

# %%
study = open_study(run, "kaggle_918", classes="many")
X, y = study.X, study.y

# %% tags=["remove-input"]
work = len(y) * max(1, X.shape[1] / 15) * max(1, len(study.classes) / 3)
repeats = repeats or affordable_repeats(100 if run.paper else 50, round(work), usual_rows=1000)
stratify = stratify or not run.paper

# %% [markdown] tags=["paper"]
# The authors chose it because most earlier studies had only a few hundred patients. Their first table
# surveys six, numbered as in their reference list. We have not read those, and give the paper's account.

# %% tags=["paper", "remove-input"]
run.beside("Table 1", "The numbers that the paper quotes from six earlier studies.")

# %% tags=["paper", "remove-input", "hide-output"] mystnb={"code_prompt_show": "Show what each study did"}
if run.paper:
    survey = {
        19: ("Support vector machine (SVM), neural network, fuzzy genetic, tree, forest", "Its own", "The tree graded heart failure best", "Few patients; severity poorly judged"),
        20: ("Adaptive Bayesian model fed by sensors", "UCI", "Detects disease from a smart watch's pulse", "ECG and blood pressure only; few patients"),
        21: ("Five active-learning strategies", "UCI", "A tuned label-ranking model generalised", "Complex for so few patients"),
        22: ("SVM on selected predictors", "UCI and Cleveland", "Half the computation", "A dropped predictor may matter"),
        23: ("Sine-cosine weighted k-NN, with blockchain storage", "UCI", "Beats plain and weighted k-NN", "Cost grows with the data"),
        24: ("Logistic regression, neural network, SVM", "Korean national survey", "The SVM did best", "A watch cannot measure all that is needed"),
    }  # fmt: skip
    table = pd.DataFrame(survey, ["Methods", "Data", "Finding", "Limit"]).T.rename_axis("Study")
    run.table("Table 1", table, "What each study did and found, as the paper tells it.")

# %% [markdown]
# ### The experiment
#
# The patients are split at random. The stack learns from one part and is scored on the other. One
# split gives one score and the next gives another, so we draw many.

# %%
splits = holdouts(y, repeats, test_size, seed, study.folds, stratify)
trained, tested = map(len, splits[0])

# %% tags=["remove-input"]
rarest = min(np.bincount(y[train], minlength=len(study.classes)).min() for train, _ in splits)
if rarest < folds:
    raise InputError(
        f"The stack needs a row of every class in each of its {folds} folds, but one training set "
        f"has {rarest} of a class. Lower folds or test_size, or merge rare classes."
    )
if max(neighbours, 5) > min(len(train) for train, _ in splits):
    raise InputError("k-NN has more neighbours than training rows. Lower neighbours or test_size.")

# %% tags=["remove-input"]
steps = {
    "table": (1, 0.95, f"{len(y):,} rows,\n{counted(X.shape[1], 'predictor')}\nas numbers", GREY),
    "train": (3.1, 0.42, f"Training part\n{trained:,} rows", BLUE),
    "test": (3.1, 1.5, f"Test part\n{tested:,} rows", ORANGE),
    "fit": (5.1, 0.42, "Fit the stack", BLUE),
    "predict": (5.1, 1.5, "Predict", ORANGE),
    "score": (6.95, 1.5, "Score the\npredictions", GREEN),
}
figure = diagram(steps, ["table train fit predict score", "table test predict"], height=1.95)
run.figure(
    "Figure 1",
    figure,
    f"One run of the experiment. We run it on {counted(repeats, 'split')}.",
    "Flow chart: the table is split; the training part fits the stack, which predicts the test part.",
)

# %% [markdown]
# ### The patients


# %% tags=["remove-input"]
def association(column: pd.Series) -> float:
    """How much a column of any type says about the outcome, beyond chance."""
    bins = column if column.dtype == "category" else pd.qcut(column, 8, duplicates="drop")
    return adjusted_mutual_info_score(y, pd.factorize(column if column.nunique() < 9 else bins)[0])


strongest = sorted(X.columns[X.nunique() > 0], key=lambda name: -association(X[name]))
numeric = [name for name in strongest if X[name].dtype != "category"]
measured = [name for name in numeric if X[name].nunique() > 6]


def first(count: int, names: list[str]) -> tuple[list[str], str]:
    """The first few names in the table's order, and a caption's remark if any are left out."""
    remark = f" Drawn: the {count} most tied to the outcome." if len(names) > count else ""
    return [name for name in X if name in names[:count]], remark


# %% tags=["remove-input"]
WORDS = {
    "F": "Female", "M": "Male", "N": "No", "Y": "Yes", "0": "No", "1": "Yes",
    "ASY": "No pain", "TA": "Typical", "ATA": "Atypical", "NAP": "Non-anginal",
    "LVH": "Hypertrophy", "ST": "ST-T change",
}  # fmt: skip


def clipped(text: str, width: int = 32) -> str:
    return text if len(text) <= width else f"{text[: width - 10]}…{text[-9:]}"


def named(column: str) -> str:
    alike = [name for name in X if clipped(name) == clipped(column)]
    if len(alike) > 1 and len(column) > 32:  # keep the part that tells them apart
        fork = max(i for i in range(16, len(column)) if len({name[:i] for name in alike}) == 1)
        return f"{column[:10]}…{column[fork - 6 : fork + 14]}"
    return clipped(label(column) if run.paper else column)


def worded(level: str | float) -> str:
    text = level if isinstance(level, str) else f"{level:g}"
    return WORDS.get(text, text) if run.paper else clipped(text, 16)


class_names = ["No disease", "Disease"] if run.paper else [clipped(name) for name in study.classes]
palette = dict(zip(sorted(np.argsort(-np.bincount(y))[:6]), COLOURS, strict=False))
# Zero-width spaces keep clipped names apart, and a name such as "_low" in the legend.
by_class = {"\u200b" * (k + 1) + class_names[k]: (y == k, colour) for k, colour in palette.items()}
of_classes = " Drawn: the six largest classes." if len(class_names) > 6 else ""
of_tails = " Histograms leave out the outer 0.5% at each end." if measured and not run.paper else ""


# %% tags=["hide-input"]
def edges(column: pd.Series, count: int = 20) -> np.ndarray:
    """On a user's table the bins stop short of the extremes, which belong to single patients."""
    low, high = column.quantile([0, 1] if run.paper else [0.005, 0.995])
    if low == high:
        low, high = low - 1, high + 1
    if (column.dropna() % 1 > 0).any():
        return np.linspace(low, high, count + 1)
    width = math.ceil((high - low) / count)  # whole numbers need bins of whole width
    return np.arange(math.floor(low) - 0.5, high + width, width)


def grid(names: list[str], height: float = 2) -> tuple[Figure, dict[str, Axes]]:
    across, down = min(3, len(names)), math.ceil(len(names) / 3)
    figure = plt.figure(figsize=(6.8, 0.3 + 0.85 * height * down))
    return figure, {
        name: figure.add_subplot(down, across, place, title=fill(named(name), 18))
        for place, name in enumerate(names, 1)
    }


def distribution(axes: Axes, column: pd.Series, groups: dict[str, tuple]) -> None:
    """Counts of one column, for each (rows, colour) in `groups`."""
    axes.tick_params(labelsize="small")
    if column.name in measured:
        for title, (rows, colour) in groups.items():
            style = {"histtype": "stepfilled", "fc": (colour, 0.4), "ec": colour, "label": title}
            axes.hist(column[rows].dropna(), edges(column), **style)
        return
    levels, width = column.value_counts().head(6).sort_index().index, 0.8 / len(groups)
    for place, (title, (rows, colour)) in enumerate(groups.items()):
        counts = column[rows].value_counts().reindex(levels, fill_value=0)
        centres = np.arange(len(levels)) - 0.4 + width * (place + 0.5)
        bars = axes.barh(centres, counts, width, color=colour, label=title)
        if len(groups) == 1:
            axes.bar_label(bars, fmt="{:,.0f}", padding=2, size="small")
    axes.set_yticks(range(len(levels)), map(worded, levels))
    axes.margins(x=0.45 if len(groups) == 1 else 0.05)
    axes.invert_yaxis()
    if column.nunique() > 6:
        axes.set_xlabel(f"The commonest 6 of {column.nunique()}", size="small")


# %% tags=["remove-input"]
drawn, of_columns = first(12, strongest)
described = X[drawn].join(pd.Series(np.take(study.classes, y), name=study.target))
figure, panels = grid(list(described))
for name, axes in panels.items():
    distribution(axes, described[name], {"All": (np.ones(len(y), bool), BLUE)})
run.figure(
    "Figure 2",
    figure,
    f"The number of rows at each value of each predictor, and of the outcome.{of_columns}{of_tails}",
    f"Histograms and bar charts of {listing(map(named, drawn))}, and of the outcome.",
)

# %% tags=["paper", "remove-input"]
if run.paper:
    traced, hospitals = trace("kaggle_918"), load_uci()["site"].value_counts()
    from_cleveland = trace("statlog_270").source["site"] == "Cleveland"
    coronary = traced.source["disease"] == y
    man, ill = (X["Sex"] == "M").to_numpy(), y == 1
    counts = {
        "rows_920": len(y),
        "rows_918": len(y),
        "predictors": X.shape[1],
        "columns": study.table.shape[1],
        "statlog": len(from_cleveland),
        "five_sources": not from_cleveland.any(),
        "heart_failure": not coronary.all(),
        "quoted_cleveland": hospitals["Cleveland"],
        **{site.lower().replace(" ", "_"): count for site, count in hospitals.items()},
    }
    for sex, rows in {"men": man, "women": ~man}.items():
        parts = {sex: rows, f"{sex}_ill": rows & ill, f"{sex}_healthy": rows & ~ill}
        counts |= {id: part.sum() for id, part in parts.items()}
        whole, *split = map(run.claims.value, parts)
        run.claims.arithmetic(sex, whole == sum(split), "the sum of those with and without disease")
    for id, count in counts.items():
        run.claims.answer(id, count)
    one_size = run.claims.value("rows_920") == run.claims.value("t3_stack_records")
    run.claims.arithmetic("rows_920", one_size, "the same table as in Table 3")
    run.beside("Figure 2", "The paper's description of its data.")

# %% tags=["paper", "remove-input"]
if run.paper:
    say(
        """
        The paper gives two sizes for its table. The difference is {extra:.0f} women without disease,
        too few to change a conclusion.

        Two other points matter more. The paper counts a file called Statlog as a fifth source, but
        {copies:.0%} of its patients are Cleveland's, and the table holds them only once. And despite
        the title, **the outcome is not heart failure**. In {coronary:.0%} of rows it is UCI's record of
        whether an angiogram showed a coronary artery narrowed by more than half.
        """,
        extra=run.claims.value("women_healthy") - counts["women_healthy"],
        copies=from_cleveland.mean(),
        coronary=coronary.mean(),
    )

# %% [markdown]
# ### Measurements in pairs
#
# If two measurements were enough to tell the classes apart, one of these panels would show separate
# clouds.


# %% tags=["hide-input"]
def clouds(axes: Axes, across: pd.Series, up: pd.Series) -> None:
    """Points for the public file. For a user's, outlines that show no single patient."""
    if run.paper:
        axes.scatter(across, up, 6, [palette[k] for k in y], alpha=0.5, lw=0)
        return
    bins = edges(across, 30), edges(up, 30)
    centres = [(edge[1:] + edge[:-1]) / 2 for edge in bins]
    for rows, colour in by_class.values():
        both = rows & across.notna() & up.notna()
        density = gaussian_filter(np.histogram2d(across[both], up[both], bins)[0], 2.5)
        if both.sum() >= 25 and density.any() and min(density.shape) > 1:
            axes.contour(*centres, density.T / density.max(), [0.3, 0.7], colors=colour)


measures, chosen = first(5, measured)
if side := max(0, len(measures) - 1):
    figure = plt.figure(figsize=(6.8, 3 + 0.85 * side))
    for (j, across), (i, up) in combinations(enumerate(measures), 2):
        axes = figure.add_subplot(side, side, (i - 1) * side + j + 1)
        clouds(axes, X[across], X[up])
        axes.set(xlabel=fill(named(across), 16), ylabel=fill(named(up), 16))
        axes.tick_params(labelsize="small")
        axes.label_outer()
    for title, (_, colour) in by_class.items():
        axes.plot([], [], "o", color=colour, label=title)
    shared_legend(figure, 3)
    outlines = " Outlines mark 30% and 70% of the peak density of each class with 25 rows or more."
    run.figure(
        "Figure 3",
        figure,
        f"Each measurement against each other, by class.{'' if run.paper else outlines}{chosen}{of_classes}",
        f"Pair plot of {listing(map(named, measures))}, coloured by class.",
    )
else:
    say("This table has fewer than two measurements on a scale, so there is no pair to draw.")


# %% tags=["paper", "remove-input"]
def logistic_accuracy(names: list[str]) -> np.ndarray:
    numbers = Encoder("standard").fit_transform(X[names])
    fits = [(LogisticModel().fit(numbers[train], y[train]), test) for train, test in splits]
    return np.array([np.mean(fit.predict(numbers[test]) == y[test]) for fit, test in fits])


if run.paper:
    pairs = np.array([logistic_accuracy(list(pair)) for pair in combinations(measures, 2)])
    in_full = logistic_accuracy(list(X))
    run.claims.answer("pairs_fall_short", pairs.max(axis=0) < in_full)
    run.beside("Figure 3", "What the paper reads from its pair plot.")
    say(
        "Logistic regression classifies {:.0%} of test patients correctly from the best pair, and "
        "{:.0%} from all the predictors.",
        pairs.mean(axis=1).max(),
        in_full.mean(),
    )

# %% [markdown]
# ## How the stack learns
#
# A full-grown tree is right about the patients that it was trained on. If k-NN learnt from those
# predictions, it would trust the tree blindly. So the training part is dealt into folds, and each
# fold is predicted by base models fitted to the others. These are **out-of-fold** predictions. The
# base models are then refitted on the whole training part.

# %% tags=["remove-input"]
width = 3 if len(class_names) == 2 or inputs == "labels" else 3 * len(class_names)
steps = {
    "train": (0.8, 1.3, f"Training part\n{trained:,} rows\nin {folds} folds", BLUE),
    "forest": (2.8, 0.42, f"Random forest\n{counted(trees, 'tree')}", BLUE),
    "bayes": (2.8, 1.3, "Gaussian\nnaive Bayes", BLUE),
    "tree": (2.8, 2.1, "Decision tree", BLUE),
    "meta": (4.9, 1.3, f"Out-of-fold\n{inputs}\n{width} columns", BLUE),
    "final": (7.05, 1.3, f"k-NN\n{counted(neighbours, 'neighbour')}", BLUE),
    "test": (0.8, 3, f"Test part\n{tested:,} rows", ORANGE),
    "refit": (2.8, 3, "The three,\nrefitted", ORANGE),
    "new": (4.9, 3, f"Their\n{inputs}", ORANGE),
    "call": (7.05, 3, "Predicted\nclass", GREEN),
}
paths = [f"train {base} meta" for base in ("forest", "bayes", "tree")]
figure = diagram(steps, [*paths, "meta final call", "test refit new call"], height=3.45)
run.figure(
    "Figure 4",
    figure,
    "The stack: training above, prediction below.",
    "Diagram: a forest, naive Bayes and a tree give out-of-fold predictions that train k-NN, which classifies the test rows.",
)
show_source(make_stack)

# %% [markdown]
# `RandomForest` and `DecisionTree` give the same probabilities as scikit-learn's, only sooner. In
# front of the stack goes an encoder, which turns categories into numbers and fills any gaps from the
# training part.


# %%
def stack(state: int, passed: str = inputs, categories: str = encoding) -> Pipeline:
    model = make_stack(state, inputs=passed, trees=trees, folds=folds, neighbours=neighbours)
    return make_pipeline(Encoder(categories=categories), model)


# %% tags=["paper", "remove-input"]
if run.paper:
    train = splits[0][0]
    fitted = stack(seed).fit(X.iloc[train], y[train])[-1]
    inner = [len(fold) for _, fold in fitted.cv.split(train, y[train])]
    shapes = {
        "train_rows": trained,
        "test_rows": tested,
        "fold_rows": max(inner),
        "training_folds": len(inner) - 1,
        "dimensions": fitted.final_estimator_.n_features_in_,
        "meta_columns": fitted.final_estimator_.n_features_in_ + 1,
    }
    for id, value in shapes.items():
        run.claims.answer(id, value)
    given = run.claims.value
    parts = given("train_rows") / given("fold_rows")
    sums = {
        "train_rows": (given("train_rows") + given("test_rows") == given("rows_920"), "the larger of the paper's two totals"),
        "fold_rows": (parts == 4, "the printed training rows in four folds"),
        "training_folds": (given("training_folds") < parts, "one of the four folds is held out"),
        "dimensions": (given("dimensions") == given("meta_columns") - 1, "the table of four columns, one of them the outcome"),
    }  # fmt: skip
    for id, (possible, assumption) in sums.items():
        run.claims.arithmetic(id, possible, assumption)
    run.beside("Figure 4", "The sizes that the paper gives for each step.")

# %% [markdown] tags=["paper"]
# Where the paper's sizes disagree with each other, we follow the procedure that it describes.

# %% [markdown]
# ## Each predictor and the outcome
#
# A predictor is useful on its own where the classes fall at different values.

# %% tags=["hide-input"]
figure, panels = grid(drawn)
for name, axes in panels.items():
    distribution(axes, X[name], by_class)
shared_legend(figure, 3)
clearest = f" The clearest differences are in {listing(map(named, strongest[:3]))}."
run.figure(
    "Figure 5",
    figure,
    f"The number of rows at each value, by class.{clearest if len(strongest) > 3 else ''}"
    f"{of_columns}{of_tails}{of_classes}",
    f"Histograms and bar charts of {listing(map(named, drawn))}, split by class.",
)

# %% tags=["paper", "remove-input"]
if run.paper:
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
    run.beside("Figure 5", "What the paper reads from these counts.")

# %% [markdown]
# ### Correlations
#
# A correlation runs from −1 to +1, and is 0 where there is no straight-line relation.

# %% tags=["hide-input"]
correlated, chosen = first(10, numeric)
outcomes = [1] if len(class_names) == 2 else list(palette)
indicators = pd.DataFrame(y[:, None] == outcomes, columns=[class_names[k] for k in outcomes])
if not run.paper:
    indicators = indicators.add_prefix("Class: ")
correlation = pd.concat([X[correlated].rename(columns=named), indicators], axis=1).corr()
if numeric:
    size = 12 if len(correlation) < 9 else 90 / len(correlation)
    figure, axes = plt.subplots(figsize=(6.8, 2.2 + 0.27 * len(correlation)))
    axes.imshow(correlation, cmap=DIVERGING, vmin=-1, vmax=1, aspect="auto")
    for (i, j), r in np.ndenumerate(correlation):
        text, colour = "–" if np.isnan(r) else f"{r:z.2f}", "white" if abs(r) > 0.6 else "black"
        axes.text(j, i, text, ha="center", va="center", c=colour, size=size)
    axes.set_xticks(range(len(correlation)), correlation.index, rotation=35, ha="right", size=size)
    axes.set_yticks(range(len(correlation)), correlation.index, size=size)
    run.figure(
        "Figure 6",
        figure,
        "Pearson correlations among the numeric predictors and the outcome: red is positive, and "
        f"blue negative.{chosen}{of_classes}",
        f"Heat map of the correlations among {listing(correlation.index)}.",
    )
else:
    say("This table has no numeric predictor to correlate.")

# %% tags=["paper", "remove-input"]
if run.paper:
    r = X[numeric].corrwith(pd.Series(y))
    for name in numeric:
        expected = -1 if name in ("Cholesterol", "MaxHR") else 1
        run.claims.answer(f"sign_{name.lower()}", r[name] * expected > 0)
    run.beside("Figure 6", "The signs that the paper reports.")
    cholesterol = X["Cholesterol"].mask(X["Cholesterol"] == 0)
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

# %% [markdown]
# ### Within subgroups
#
# A measurement may separate the classes in one group of patients and not in another.

# %% tags=["hide-input"]
binary = [name for name in strongest if X[name].nunique() == 2]
binary.sort(key=lambda name: name.lower() not in ("sex", "gender"))
divider = X[binary[0]] if binary else pd.Series("All rows", X.index)
boxed = ["RestingBP", "Cholesterol", "MaxHR"] if run.paper else measured[:3]
if boxed:
    figure, panels = grid(boxed, height=3.1)
    levels, width = sorted(divider.dropna().unique()), 0.8 / len(by_class)
    for name, axes in panels.items():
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
        axes.set_xticks(range(len(levels)), [fill(worded(level), 9) for level in levels])
        axes.set(xlabel=named(binary[0]) if binary else "", xlim=(-0.5, len(levels) - 0.5))
    shared_legend(figure, 3)
    divided = f" and by {'sex' if run.paper else named(binary[0])}" if binary else ""
    run.figure(
        "Figure 7",
        figure,
        f"Measurements by class{divided}: the median, quartiles, and 5th and 95th percentiles.{of_classes}",
        f"Box plots of {listing(map(named, boxed))} by class{divided}.",
    )
else:
    say("This table has no measurement on a scale to draw.")


# %% tags=["paper", "remove-input"]
def rise(values: pd.Series, rows: np.ndarray) -> float:
    return values[rows & ill].median() - values[rows & ~ill].median()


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
    run.claims.answer("men_pressure", abs(rise(pressure, man)) <= 5)
    run.claims.answer("men_cholesterol", rise(with_zeros, man) > 0)
    run.claims.answer("heart_rate_lower", max(rise(X["MaxHR"], man), rise(X["MaxHR"], ~man)) < 0)
    run.beside("Figure 7", "What the paper reads from its comparison of men and women.")
    say(
        """
        The zeros distort this figure too. In men, median cholesterol with disease minus that without
        is {published:+.0f} mg/dl in the file as published, but {measured:+.0f} where it was measured. So
        the paper's remark {holds} for the measured values.
        """,
        published=rise(with_zeros, man),
        measured=rise(cholesterol, man),
        holds="does hold" if rise(cholesterol, man) > 0 else "does not hold",
    )

# %% [markdown]
# ## The stack against eight baselines
#
# The stack's rivals, or baselines, are of three kinds:
#
# - **Trees:** a single tree; bagging, which averages several; and LightGBM, in which each new tree
#   corrects the ones before.
# - **Weighted sums** of the predictors: ridge, fitted by least squares; and SGD, fitted by small
#   steps (stochastic gradient descent).
# - **Likeness to earlier patients:** k-NN, a support vector machine (SVM) and a Gaussian process.
#
# Each keeps its library's default settings, and no column is rescaled. We fit and score every
# model on every split.


# %% tags=["hide-input"]
def one_split(build: Callable, on: Study, apparent: bool, task: tuple) -> pd.DataFrame:
    state, split = task
    return contest(build(state), on.X, on.y, split, state, apparent, on.folds)


def rerun(build: Callable, on: Study, splits: list[Split], apparent: bool = False) -> pd.DataFrame:
    """Indexed by a score's name, this gives a table with splits down and models across."""
    found = run.map(partial(one_split, build, on, apparent), enumerate(splits, seed), "splits")
    return pd.DataFrame([table.unstack() for table in found])


# %% tags=["remove-input"]
def gap(a: pd.Series, b: pd.Series) -> Difference:
    return paired_difference(100 * a, 100 * b, test_size)


def with_interval(gap: Difference, unit: str = "", level: str = "") -> str:
    interval = f" ({level}{gap.low:+z.1f}\xa0to\xa0{gap.high:+z.1f})"
    return f"{gap.mean:+z.1f}{unit}{'' if math.isnan(gap.low) else interval}"


in_points = partial(with_interval, unit=" points", level="95% interval ")


# %%
def nine(state: int, categories: str = encoding) -> Models:
    stacked = {"Stack": stack(state, categories=categories)}
    return make_baselines(state, categories=categories) | stacked


results = rerun(nine, study, splits)
accuracy = results["accuracy"]


# %% tags=["remove-input"]
def beats_all(score: str) -> pd.Series:
    return results[score]["Stack"] > results[score].drop(columns="Stack").max(axis=1) + 1e-9


printed = run.claims.table("Table 2")["Accuracy"] if run.paper else None
figure, axes = plt.subplots(figsize=(6.8, 4.1))
plot_reruns(axes, accuracy, printed)
axes.set_xlabel("Test patients classified correctly (accuracy)")
axes.xaxis.set_major_formatter(PercentFormatter(1, None if np.ptp(accuracy.values) < 0.1 else 0))
shared_legend(figure)
run.figure(
    "Figure A",
    figure,
    f"How much each model's accuracy owes to the split: a histogram of {counted(repeats, 'split')}.",
    "Histograms of test accuracy for the eight baselines and the stack, with each one's mean and central 95%.",
)
say(
    "The stack averages {:.1%}, and from one split to the next it ranges from {:.1%} to {:.1%}. It "
    "beats all eight baselines in {wins} of {splits}.",
    *accuracy["Stack"].agg(["mean", "min", "max"]),
    wins=beats_all("accuracy").sum(),
    splits=counted(repeats, "split"),
)
limits = {name: ROW_LIMITS.get(type(model[-1]), math.inf) for name, model in nine(seed).items()}
if capped := [f"the {name} on {limit:,}" for name, limit in limits.items() if limit < trained]:
    say(
        "Some models cannot scale to {rows:,} training rows, and are fitted on a random subsample "
        "of them: {capped}. Every model is scored on all the test rows.",
        rows=trained,
        capped=listing(capped),
    )

# %% [markdown]
# Three more scores belong to one class at a time: {term}`precision` (predictive value),
# {term}`recall` (sensitivity or specificity) and {term}`F1`, which blends the two. The **macro**
# average counts the classes equally, and the **weighted** average counts them by their size.

# %% tags=["remove-input"]
SCORES = {"Accuracy": "accuracy"} | {
    f"{average.title()} {score}": f"{score.lower()}_{average}"
    for average, score in product(("macro", "weighted"), ("precision", "recall", "F1"))
}
if run.paper:
    cells, size, feasible = run.claims.of("Table 2"), round(run.claims.value("test_rows")), []
    for model in accuracy:
        row = {SCORES[claim.column]: claim for claim in cells if claim.row == model}
        figures = {score: claim.printed for score, claim in row.items()}
        fit = fit_matrices(figures, size, unit="%", lenient=False, limit=100_000)
        feasible.append({int(matrix[1].sum()) for matrix in fit.matrices})
        for score, claim in row.items():
            run.claims.answer(claim.id, results[score][model])
            if fit.possible is not None:
                assumption = f"a row's seven scores come from one test set of {size}"
                run.claims.arithmetic(claim.id, fit.possible, assumption)
    weighted = [claim.id for claim in cells if "Weighted" in claim.column]
    others = [claim.id for claim in cells if claim.id not in weighted]
    run.beside("Table 2", f"The paper's scores on its one split, beside ours on {repeats}.", others)
    run.beside("Table 2", "The weighted averages.", weighted)
else:
    table = pd.DataFrame({title: results[score].mean() for title, score in SCORES.items()})
    run.table(
        "Table 2", table, f"Each model's mean scores over {counted(repeats, 'split')}.", ".1%"
    )

# %% tags=["paper", "remove-input"]
if run.paper:
    ahead, behind = (
        share(f"{100 * value:.0f}", size, "%", False).counts
        for value in (printed["Stack"], printed.drop("Stack").max())
    )
    say(
        "The stack's printed lead over the best baseline amounts to {} to {} patients out of {}.",
        ahead[0] - behind[-1],
        ahead[-1] - behind[0],
        size,
    )
    if common := set.intersection(*feasible):
        say(
            """
            The table also holds a clue to the unpublished split. All nine rows can come from one test
            set, if {least} to {most} of its patients have disease. That is so in {ours} of our {repeats}
            splits. A split that kept the classes in proportion would have {even}, which {fits}.
            """,
            least=min(common),
            most=max(common),
            ours=sum(round(size * y[test].mean()) in common for _, test in splits),
            repeats=repeats,
            even=round(size * y.mean()),
            fits="also fits" if round(size * y.mean()) in common else "does not fit",
        )
    else:
        say("No single test set fits all nine rows.")

# %% [markdown]
# ## Learning curves
#
# Would more patients help? We run a five-fold {term}`cross-validation`, training each model on
# growing samples of the training folds. A test score that is still rising says yes. A training score
# far above it shows a model that memorises.

# %% tags=["hide-input"]
curve_folds = repeated_folds(y, 1, 5, seed, study.folds)
most = min(3200, *(len(train) for train, _ in curve_folds))
least = max(2 * folds * len(class_names), neighbours)
amounts = [most // part for part in (16, 8, 4, 2) if most // part >= least] + [most]
nested = [
    (subsample(train, y, amount, state, folds), subsample(test, y, 2000, state))
    for amount, (state, (train, test)) in product(amounts, enumerate(curve_folds, seed))
]
curves = rerun(nine, study, nested, apparent=True).set_axis(np.repeat(amounts, 5))

figure, panels = plt.subplots(3, 3, figsize=(6.8, 5.4), sharex=True, sharey=True)
lines = {"Training rows": ("f1_apparent", ORANGE, "s--"), "Test fold": ("f1_weighted", BLUE, "o-")}
for axes, model in zip(panels.flat, accuracy, strict=True):
    for title, (score, colour, style) in lines.items():
        mean, sd = curves[score][model].groupby(level=0).agg(["mean", "std"]).to_numpy().T
        axes.plot(amounts, mean, style, color=colour, ms=4, label=title)
        axes.fill_between(amounts, mean - sd, np.minimum(mean + sd, 1), fc=(colour, 0.18))
    axes.set(title=model, xlabel="Rows trained on", ylabel="Weighted F1")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.label_outer()
shared_legend(figure)
levelled = [f" The {name} stops at {limit:,}." for name, limit in limits.items() if limit < most]
run.figure(
    "Figure 8",
    figure,
    f"Learning curves up to {most:,} training rows: the mean and standard deviation over five "
    f"folds.{''.join(levelled)}",
    "Nine panels of training and test F1 against the number of training rows, one for each model.",
)

# %% tags=["remove-input"]
if len(amounts) > 1:
    learnt = curves.xs("Stack", axis=1, level=1).groupby(level=0).mean()
    say(
        "Doubling the rows to {most:,} takes the stack's test F1 from {:.3f} to {:.3f}. On its own "
        "training rows it scores {seen:.3f}.",
        *learnt["f1_weighted"].tail(2),
        most=most,
        seen=learnt.at[most, "f1_apparent"],
    )

# %% [markdown] tags=["paper"]
# The paper comments on five of its curves, and on how much each varies. Five folds measure that only
# roughly, so we redraw those curves many times, at every second size. A curve's variation is the
# standard deviation of its F1 over the folds, averaged over the sizes.

# %% tags=["paper", "hide-input"]
DISCUSSED = ["Gaussian process", "Bagging", "Ridge", "LightGBM", "Stack"]


def redrawn(task: tuple) -> pd.DataFrame:
    """One fold's test F1, with sizes down and models across."""
    state, (train, test) = task
    numbers, models = Encoder(categories=encoding).fit_transform(X), nine(state)
    found = {name: {} for name in DISCUSSED}
    for amount, name in product(amounts[::-2], DISCUSSED):
        rows = subsample(train, y, amount, state, folds)
        called = models[name][-1].fit(numbers[rows], y[rows]).predict(numbers[test])
        found[name][amount] = scores(confusion(y[test], called))["f1_weighted"]
    return pd.DataFrame(found)


if run.paper:
    rounds = math.ceil(0.4 * repeats)
    found = run.map(redrawn, enumerate(repeated_folds(y, rounds, 5, seed), seed), "curves")
    f1 = pd.concat(found, keys=np.repeat(range(rounds), 5)).groupby(level=[0, 1])

# %% tags=["paper", "remove-input"]
if run.paper:
    variation, level = f1.std().groupby(level=0).mean(), f1.mean().swaplevel().sort_index()
    rises = level.loc[:200].groupby(level=1).mean() < level.loc[most]
    process = variation["Gaussian process"]
    statements = {
        "process_steadiest": process == variation.min(axis=1),
        "stack_varies_most": variation["Stack"] == variation.max(axis=1),
        "three_vary_more": variation[["Bagging", "Ridge", "LightGBM"]].min(axis=1) > process,
        "process_starts_low": rises["Gaussian process"],
        "stack_starts_low": rises["Stack"],
    }
    for claim in run.claims.of("Figure 8"):
        model = claim.row.partition(":")[0]
        ours = statements[claim.id] if claim.id in statements else results["f1_weighted"][model]
        run.claims.answer(claim.id, ours)
    run.beside("Figure 8", "What the paper reads from its curves.")
    say(
        "On average the five vary by {:.3f} to {:.3f}. If they were alike, each would vary most in one "
        "rerun of five. Among all nine curves in our figure, {widest} varies most. The paper does not "
        "say how its own were drawn.",
        *variation.mean().agg(["min", "max"]),
        widest=curves["f1_weighted"].groupby(level=0).std().mean().idxmax(),
    )

# %% [markdown] tags=["paper"]
# ## The stack against earlier studies
#
# The paper's last table sets its score beside those of four earlier studies, whose data we take to be
# UCI's Cleveland patients. Those figures are other people's, so they get no verdict. We can still run
# each named algorithm on Cleveland, by ten-fold cross-validation on standardised columns. "Logistic
# regression (SVM)" names two algorithms, so we leave it.


# %% tags=["paper", "hide-input"]
def earlier(state: int) -> Models:
    subspaces = {"max_features": 0.5, "bootstrap": False, "random_state": state}
    models = {
        "Decision tree": DecisionTreeClassifier(random_state=state),
        "Linear SVM": SVC(kernel="linear"),
        "Quadratic SVM": SVC(kernel="poly", degree=2, coef0=1),
        "Cubic SVM": SVC(kernel="poly", degree=3, coef0=1),
        "SVM": SVC(),
        "Subspace discriminant": BaggingClassifier(LinearDiscriminantAnalysis(), **subspaces),
        "Linear regression": LinearRegression(),
        "Random forest": RandomForest(random_state=state),
        "Naive Bayes": GaussianNB(),
        "k-NN": KNeighborsClassifier(),
    }
    return {name: make_pipeline(Encoder("standard"), model) for name, model in models.items()}


if run.paper:
    cleveland = bundled_study("cleveland")
    graded = replace(cleveland, y=load_heart("four_sites")["num"].to_numpy()[: len(cleveland.y)])
    tenfold = repeated_folds(graded.y, max(1, repeats // 25), 10, seed)
    two = rerun(lambda state: earlier(state) | {"Stack": stack(state)}, cleveland, tenfold)
    two, five = two["accuracy"], rerun(earlier, graded, tenfold[:20])["accuracy"]

# %% tags=["paper", "remove-input"]
if run.paper:
    same = {"Medium Gaussian SVM": "SVM"}
    for claim in run.claims.of("Table 3"):
        if (algorithm := same.get(claim.row, claim.row)) in two:
            run.claims.answer(claim.id, two[algorithm].mean())
    run.claims.answer("t3_stack_accuracy", accuracy["Stack"])
    run.claims.answer("t3_stack_predictors", X.shape[1])
    run.claims.answer("t3_stack_records", len(y))
    run.beside("Table 3", "The accuracies that the paper quotes, beside ours on Cleveland.")
    quoted = run.claims.table("Table 3").drop(["Predictors", "Records"])
    simge = quoted["Simge et al."].dropna().rename(same)
    rest = two.drop(columns="Stack")
    leads = [paired_difference(two["Stack"], rest[name], 0.1) for name in rest]
    say(
        """
        Scores on different patients cannot rank methods. On Cleveland itself the stack averages
        {stack:.1%}. It is detectably ahead of {ahead} of these {count} algorithms, and behind {behind}.

        Even the task may differ. Simge and colleagues' figures run from {quoted[0]:.0%} to
        {quoted[1]:.0%}. Their algorithms give us {two[0]:.0%} to {two[1]:.0%} when they predict disease
        or none, and {five[0]:.0%} to {five[1]:.0%} when they predict UCI's five grades of disease. The
        table does not say which was asked.
        """,
        stack=two["Stack"].mean(),
        ahead=sum(lead.low > 0 for lead in leads) or "none",
        behind=sum(lead.high < 0 for lead in leads) or "none",
        count=len(leads),
        quoted=(simge.min(), simge.max()),
        two=two[simge.index].mean().agg(["min", "max"]).tolist(),
        five=five[simge.index].mean().agg(["min", "max"]).tolist(),
    )

# %% [markdown] tags=["paper"]
# ## The claims in the text
#
# "Within chance" is weak support. It says that some splits bear a claim out, not that most do.

# %% tags=["paper", "remove-input"]
if run.paper:
    for score in ("accuracy", "precision", "recall", "f1"):
        name = score if score == "accuracy" else f"{score}_weighted"
        run.claims.answer(f"headline_{score}", results[name]["Stack"])
        run.claims.answer(f"best_{score}", beats_all(name))
    run.claims.answer("beats_earlier", accuracy["Stack"] > quoted.max(axis=None))
    run.beside("Text", "The paper's headline, and the figures that it quotes from other work.")

# %% [markdown] tags=["paper"]
# ## Choices left open
#
# The paper names its library, scikit-learn, but no model setting other than the number of folds.
# These are our readings, and why.
#
# - **Settings** are the defaults, since no tuning is described.
# - **Categories** are numbered, one column each (`ordinal`). The paper's training table has twelve
#   columns, which leaves no room for a yes-or-no column for every category (`onehot`).
# - **The base models pass on probabilities**, which is scikit-learn's default. The paper's account
#   would also fit class labels.
# - **"SVR"** is a support vector classifier. The name means regression, but Table 2 scores classes.
# - **The split** is not stratified (made to keep the classes in proportion), as the paper mentions
#   no such step.
# - **The stack's folds** are stratified, again by default, and shuffled, as rows are after a random
#   split. The file itself runs hospital by hospital.


# %% tags=["paper", "hide-input"]
def other_readings(state: int) -> Models:
    regression = make_pipeline(Encoder(categories=encoding), SVR())
    return {"SVM": regression, "Stack": stack(state, passed=other_inputs)}


if run.paper:
    few = max(1, repeats // 4)
    other_inputs = "labels" if inputs == "probabilities" else "probabilities"
    other_encoding = "onehot" if encoding == "ordinal" else "ordinal"
    other_splits = holdouts(y, few, test_size, seed, stratify=not stratify)
    recoded = rerun(partial(nine, categories=other_encoding), study, splits[:few])["accuracy"]
    resplit = rerun(nine, study, other_splits)["accuracy"]
    swapped = rerun(other_readings, study, splits[:few])["accuracy"]
    readings = {
        "Our reading": accuracy[:few],
        f"Encoding: {other_encoding}": recoded,
        "Not stratified" if stratify else "Stratified": resplit,
        f"Stack on {other_inputs}": swapped[["Stack"]],
        "SVR, cut at 0.5": swapped[["SVM"]],
    }
    table = pd.DataFrame({name: found.mean() for name, found in readings.items()})
    caption = f"Mean accuracy over {counted(few, 'split')}, changing one choice at a time."
    run.table("Table A", printed.to_frame("Printed").join(table), caption, ".1%")
    say(
        "Across these readings the stack averages {:.1%} to {:.1%}, and “{nearest}” comes nearest to "
        "the printed figure. Passing on {other} changes its accuracy by {change}.",
        *table.loc["Stack"].agg(["min", "max"]),
        nearest=(table.loc["Stack"] - printed["Stack"]).abs().idxmin(),
        other=other_inputs,
        change=in_points(gap(swapped["Stack"], accuracy["Stack"][:few])),
    )

# %% [markdown]
# ## A fair comparison
#
# Five of the baselines depend on units: a column of large numbers can drown the others. The stack's
# own parts hardly notice. So we fit those five again on standardised columns, each with mean 0 and
# standard deviation 1. We add logistic regression, two of the stack's parts alone, and a guess that
# ignores the patient.


# %%
def rivals(state: int) -> Models:
    scaled, parts = make_baselines(state, "standard", encoding), dict(stack(state)[-1].estimators)
    models = {f"{name}, scaled": model for name, model in scaled.items() if model[0].scale}
    return models | {
        "Logistic regression": make_logistic(),
        "Forest alone": make_pipeline(Encoder(categories=encoding), parts["forest"]),
        "Naive Bayes alone": make_pipeline(Encoder(categories=encoding), parts["bayes"]),
        "Always the commonest class": make_pipeline(Encoder(), DummyClassifier()),
    }


everyone = results.join(rerun(rivals, study, splits))

# %% [markdown]
# Every model saw the same splits, so the stack's lead over each is a {term}`paired difference`. We
# call it detectable when its 95% interval leaves out zero. The intervals allow for the splits' overlap,
# but not for the number of comparisons. {term}`AUC` scores how well a model ranks patients by risk,
# from 0.5 for a guess to 1.

# %% tags=["remove-input"]
HEADINGS = {"accuracy": "accuracy", "auc": "AUC"}
means = everyone.mean()
order = means["accuracy"].sort_values(ascending=False, kind="stable").index
gaps = pd.DataFrame(
    {
        score: {name: gap(everyone[score]["Stack"], everyone[score][name]) for name in order}
        for score in HEADINGS
    }
).drop("Stack")
table = {
    "Accuracy": means["accuracy"],
    "Stack's lead in accuracy": gaps["accuracy"].map(with_interval),
    "AUC": means["auc"],
    "Stack's lead in AUC": gaps["auc"].map(with_interval),
}
against_rest = " AUC is the mean for each class against the rest." if len(class_names) > 2 else ""
run.table(
    "Table B" if run.paper else "Table A",
    pd.DataFrame(table).loc[order],
    f"Means over {counted(repeats, 'split')}, most accurate first. Leads are in points, with 95% "
    f"intervals; a point is 1% of accuracy or 0.01 of AUC.{against_rest}",
    {"Accuracy": ".1%"},
)
for name in order:
    run.metrics[name] = {score: everyone[score][name].mean() for score in [*SCORES.values(), "auc"]}


# %% tags=["remove-input"]
def standing(score: str) -> str:
    return prose(
        "detectably ahead of {ahead} of the {count} others, and behind {behind}",
        ahead=sum(lead.low > 0 for lead in gaps[score]) or "none",
        count=len(gaps),
        behind=listing(f"“{name}”" for name, lead in gaps[score].items() if lead.high < 0),
    )


scaled = means["accuracy"].filter(like=", scaled").rename(lambda name: name.partition(",")[0])
scaling = 100 * (scaled - means["accuracy"][scaled.index])
versus = gaps.at["Logistic regression", "accuracy"]
comparison = "more" if versus.low > 0 else "less" if versus.high < 0 else "not detectably more"
say(
    """
    Standardising moves accuracy by these points: {scaling}.

    In accuracy the stack is {accuracy}. It is {comparison} accurate than logistic regression: the
    difference is {versus}.

    In AUC it is {auc}. A vote of {k} can give only {levels} different risks, which limits
    how finely the stack can rank patients.
    """,
    scaling=listing(f"{name} {change:+z.1f}" for name, change in scaling.items()),
    accuracy=standing("accuracy"),
    comparison=comparison,
    versus=in_points(versus),
    auc=standing("auc"),
    k=counted(neighbours, "neighbour"),
    levels=neighbours + 1,
)
if run.paper:
    lead = gap(swapped["Stack"], everyone["accuracy"]["Logistic regression"][:few])
    say(
        "Would the other reading help? With {} passed on, the stack's accuracy differs from logistic "
        "regression's by {}.",
        other_inputs,
        in_points(lead),
    )


# %% tags=["remove-input"]
def two_models(state: int) -> Models:
    return {"Stack": stack(state), "Logistic regression": make_logistic()}


def two_scores(found: pd.DataFrame) -> pd.DataFrame:
    """The accuracy and AUC of those two, with splits down."""
    pairs = product(two_models(seed), HEADINGS)
    return pd.DataFrame({f"{m}: {HEADINGS[score]}": found[score][m] for m, score in pairs})


if alternatives := study.alternatives():
    few = max(1, repeats // 5)
    found = {"As above": everyone[:few]}
    for name, other in alternatives.items():
        other_splits = holdouts(other.y, few, test_size, seed, other.folds, stratify)
        found[name] = rerun(two_models, other, other_splits)
    table = pd.DataFrame({name: two_scores(version).mean() for name, version in found.items()})
    run.table("Table B", table.T, f"What the audit's findings change, over {few} of the splits.")

# %% [markdown]
# ## Is it lightweight?
#
# The stack fits each base model once for every fold and once more, and it must store a whole forest.
# We timed every fit on one core. Times depend on the machine, so read them against each other.


# %% tags=["remove-input"]
def unhurried(state: int) -> Models:
    forest = RandomForestClassifier(trees, random_state=state)
    return {timed: stack(state).set_params(stackingclassifier__forest=forest)}


timed = "Stack, with scikit-learn's forest" if run.paper else "Stack"
costs = everyone.join(rerun(unhurried, study, splits[:5])) if run.paper else everyone
table = pd.DataFrame(
    {
        "Fit (ms)": 1000 * costs["fit"].min(),
        f"Predict {tested:,} rows (ms)": 1000 * costs["predict"].min(),
        "Size (kB)": costs["bytes"].median() / 1000,
    }
).loc[list(dict.fromkeys([*accuracy, timed, "Logistic regression"]))]
run.timings["costs"] = table.to_dict()
say(
    "{which} fits in {:,.2f} seconds and takes {:,.0f} kB to store. That is {:,.0f} times as long as "
    "logistic regression, and {:,.0f} times its size.",
    table.at[timed, "Fit (ms)"] / 1000,
    table.at[timed, "Size (kB)"],
    *(table.loc[timed] / table.loc["Logistic regression"]).iloc[[0, 2]],
    which="Built from scikit-learn's own parts, the stack" if run.paper else "The stack",
)

# %% [markdown] tags=["paper"]
# The paper's own yardstick is deep learning, which it does not time and we have not run.

# %% tags=["remove-input", "hide-output"] mystnb={"code_prompt_show": "Show every model's time and size"}
run.table("Table C", table, "The fastest fit and prediction, and the median size saved.", ",.1f")

# %% [markdown] tags=["paper"]
# ## The file gives away the diagnosis
#
# Many test results are missing from UCI's records of these patients, yet the Kaggle file has no blank
# cell. [Tracing its rows back](heart_data_lineage.ipynb) shows that the gaps were filled with values
# that follow the diagnosis. This is a {term}`leak`: no clinician would have such values for a new
# patient. The fault is the file's, and the authors could not have seen it in the file alone.
#
# We blank those cells and no others. Each training part fills them with its own median or commonest
# value, and the splits stay the same.

# %% tags=["paper"]
if run.paper:
    filled = traced.filled[[UCI_NAMES[name] for name in X]].to_numpy()
    blanked = rerun(two_models, replace(study, X=X.mask(filled)), splits)

# %% tags=["paper", "remove-input"]
if run.paper:
    before, after = two_scores(everyone), two_scores(blanked)
    table = {
        "As published": 100 * before.mean(),
        "Cells blanked": 100 * after.mean(),
        "Owed to the leak": {name: with_interval(gap(before[name], after[name])) for name in after},
    }
    caption = f"What the filled cells add, in points out of 100 over {repeats} splits, with 95% intervals."
    run.table("Table D", pd.DataFrame(table), caption, ".1f")
    headline = run.claims.value("headline_accuracy")
    say(
        """
        {rows} of the {total} patients have a filled cell. As published, the stack's accuracy rounds
        to {headline:.0%} or more in {before} of the {repeats} splits. With those cells blanked it does so
        in {after}.
        """,
        rows=filled.any(axis=1).sum(),
        total=len(y),
        headline=headline,
        before=(accuracy["Stack"] >= headline - 0.005).sum() or "none",
        after=(blanked["accuracy"]["Stack"] >= headline - 0.005).sum() or "none",
        repeats=repeats,
    )

# %% tags=["remove-input"]
if run.paper:
    low, high = accuracy["Stack"].quantile([0.025, 0.975])
    scores_shown = {
        "t2_svm_accuracy": "Support vector machine",
        "t2_lightgbm_accuracy": "LightGBM",
        "t2_stack_accuracy": "Stack of four models",
    }
    run.results |= {"headline": list(scores_shown), "headline_labels": scores_shown}
    run.finish(
        "The paper reports that four models, stacked together, predict heart failure with "
        "{headline:.0%} accuracy, though its data record coronary disease. That figure is {where} the "
        "usual range of our reruns, which average {mean:.1%}, and the stack is {comparison} accurate "
        "than logistic regression. Through no fault of the authors, missing results had been filled "
        "with values that give away the diagnosis; without them the stack scores {honest:.1%}.",
        headline=headline,
        mean=accuracy["Stack"].mean(),
        where="within" if low - 0.005 <= headline <= high + 0.005 else "outside",
        comparison=comparison,
        honest=blanked["accuracy"]["Stack"].mean(),
    )
else:
    run.finish(
        "The stack classifies {mean:.1%} of test rows correctly, against {guess:.1%} for always "
        "guessing the commonest class, and has an AUC of {auc:.3f}. It is {comparison} accurate than "
        "logistic regression: the difference is {versus}. It beats all eight baselines in {wins} of "
        "{splits}.",
        mean=accuracy["Stack"].mean(),
        guess=means["accuracy"]["Always the commonest class"],
        auc=means["auc"]["Stack"],
        comparison=comparison,
        versus=in_points(versus),
        wins=beats_all("accuracy").sum(),
        splits=counted(repeats, "split"),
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

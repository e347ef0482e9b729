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
# # Where the heart files come from

# %% tags=["hide-input"]
from collections.abc import Callable
from functools import partial
from textwrap import fill

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.pipeline import Pipeline, make_pipeline

from paperlib.data.heart import CODES, FILES, SITES, label, load_heart, load_repaired, load_uci
from paperlib.data.lineage import MEASUREMENTS, Trace, match, trace
from paperlib.evaluation.contest import contest
from paperlib.evaluation.metrics import auc
from paperlib.evaluation.resampling import (
    Difference,
    holdouts,
    paired_difference,
    repeated_folds,
)
from paperlib.models.baselines import make_baselines, make_logistic
from paperlib.models.encoding import Encoder
from paperlib.models.stacking import make_stack
from paperlib.report.diagrams import diagram
from paperlib.report.figures import BLUE, GREEN, GREY, ORANGE, RED, shared_legend
from paperlib.report.opening import open_study
from paperlib.report.text import say, show_source
from paperlib.running.notebook import start
from paperlib.running.parameters import Jobs, Seed, Several, Share, Text
from paperlib.words import listing

# %% tags=["parameters", "hide-input"]
test_size: Share = 0.2  # The share of rows held out for testing
repeats: Several = 100  # Splits in the main experiment; the others use a half or a quarter
seed: Seed = 0  # Seed of every random choice
n_jobs: Jobs = -1  # Processes to use; -1 means one on each core
scheduler: Text = ""  # Address of a Dask scheduler, such as tcp://host:8786
output_dir: Text = ""  # Folder for results, tables and figures; empty means runs/NOTEBOOK

# %% tags=["remove-input"]
run = start("heart_data_lineage", globals())

# %% [markdown]
# Search for heart-disease data and you will find several files, of different sizes and under
# different titles. They look like independent studies. This chapter traces every row of five of them
# to its source, shows what changed on the way, and measures what that does to a model's score. If you
# only want data to use, go to [the repaired table](#the-repaired-table).
#
# ## The source
#
# In 1988 records from Cleveland, Budapest, Switzerland and Long Beach were given to the Machine
# Learning Repository of the University of California, Irvine (UCI) {cite:p}`janosi1988`. The outcome
# is an angiogram's answer to one question: is a major coronary artery narrowed by more than half?

# %% tags=["hide-input"]
study = open_study(run, "repaired")
records, repaired = load_uci(), load_repaired()
unmeasured = repaired.drop(columns=["site", "disease"]).isna().groupby(repaired["site"]).mean()
hospitals = repaired.groupby("site")["disease"].agg(["size", "mean"])

figure, axes = plt.subplots(figsize=(6.8, 3.9))
axes.imshow(unmeasured.T, vmin=0, vmax=1, aspect="auto")
for (i, j), part in np.ndenumerate(unmeasured.T):
    words = "" if part == 0 else "<1%" if part < 0.01 else f"{part:.0%}"
    axes.text(j, i, words, ha="center", va="center", c="white" if part > 0.55 else "black")
heads = [f"{site}\n{n:.0f} patients\n{ill:.0%} diseased" for site, (n, ill) in hospitals.iterrows()]
axes.set_xticks(range(len(heads)), heads)
axes.set_yticks(range(unmeasured.shape[1]), map(label, unmeasured))
axes.tick_params(length=0, labeltop=True, labelbottom=False)
axes.spines[:].set_visible(False)
run.figure(
    "Figure A",
    figure,
    "The gaps in the source: the share of each hospital's patients with no value recorded. An impossible zero counts as a gap.",
    "Heat map of missing values by hospital and column: Cleveland has almost none, and the other three have many.",
)

# %% tags=["remove-input"]
complete = repaired.dropna()
say(
    """
    The hospitals differ in whom they saw: the share with disease runs from {low:.0%} to {high:.0%}.
    They also differ in what they recorded. Only {complete} of the {rows} records are complete, and
    {cleveland} of those are Cleveland's. Both facts will matter.
    """,
    low=hospitals["mean"].min(),
    high=hospitals["mean"].max(),
    complete=len(complete),
    rows=len(repaired),
    cleveland=complete["site"].eq("Cleveland").sum(),
)

# %% [markdown]
# ## Matching row to record
#
# We name each file by its number of rows. Statlog is a second heart file at UCI, three come from the
# data-sharing site Kaggle, and one was published as a combination of five collections.
#
# None has patient numbers, but age, blood pressure, cholesterol, peak heart rate and ST depression
# together are almost a fingerprint. A row fits a record if it agrees exactly on every value that UCI
# recorded, allowing for renamed categories. The matching fails unless each row ends with one record.

# %% tags=["remove-input", "hide-output"] mystnb={"code_prompt_show": "Show the matching function"}
show_source(match)

# %% [markdown]
# The diagnosis plays no part, so it is free to test the result. Matched at random, a file's labels
# would agree with UCI's about half the time.

# %%
copies = {name: trace(name) for name in FILES if name != "four_sites"}
statlog, kaggle_303, kaggle_1025, combined, kaggle_918 = copies.values()

# %% tags=["remove-input"]
TITLES = {
    "statlog_270": "Statlog 270",
    "kaggle_303": "Kaggle 303",
    "kaggle_1025": "Kaggle 1,025",
    "combined_1190": "Combined 1,190",
    "kaggle_918": "Kaggle 918",
}


def positives(copy: Trace) -> np.ndarray:
    return copy.outcome.isin([1, "Presence"]).to_numpy(int)


def count(copy: Trace) -> dict[str, float]:
    sites = records.loc[np.unique(copy.origin), "site"]
    return {
        "Patients": len(sites),
        "Label agrees": np.mean(positives(copy) == copy.source["disease"]),
        "Repeated rows": len(copy.origin) - len(sites),
        **{site: sites.eq(site).sum() for site in SITES},
    }


census = pd.DataFrame(map(count, copies.values()), list(copies))
assert census["Label agrees"].isin([0, 1]).all()
caption = "The distinct patients in each file, and their hospitals."
run.table("Table A", census.rename(TITLES), caption, {"Label agrees": ".0%"})

# %% tags=["remove-input"]
links = pd.concat(
    copy.source[["site"]].assign(file=FILES[name], row=copy.X.index + 1, uci_id=copy.origin + 1)
    for name, copy in copies.items()
)[["file", "row", "uci_id", "site"]]
say(
    """
    In each file the labels all agree or all disagree, so the matching passes its test. The {rows:,}
    rows hold only {patients} patients. UCI has {uci} records, but {twins} repeat another in every
    column and count once here.
    """,
    rows=len(links),
    patients=links["uci_id"].nunique(),
    uci=len(records),
    twins=records.duplicated().sum(),
)
run.download("heart_row_matches", links, "Download every match (CSV)")

# %% [markdown]
# ## The family tree
#
# Files that share patients, codes and quirks must be related. We check each link before drawing it.
# The arrows are inferred from the rows, and say nothing of who copied from whom.

# %%
# The 1,025 rows are the 303, repeated.
assert set(kaggle_1025.X.itertuples(index=False)) == set(kaggle_303.X.itertuples(index=False))

# The Cleveland patients who appear twice among the 1,190 are exactly Statlog's.
twice = pd.Series(combined.origin).duplicated() & combined.source["site"].eq("Cleveland")
assert sorted(combined.origin[twice]) == sorted(statlog.origin)

# The 918 are the 1,190 without their repeats: the same order and measurements.
assert np.array_equal(pd.unique(combined.origin), kaggle_918.origin)
assert np.array_equal(combined.X.drop_duplicates()[MEASUREMENTS], kaggle_918.X[MEASUREMENTS])

# %% tags=["remove-input"]
repeated = census["Repeated rows"]
boxes = {
    "uci": (4, 0.42, f"UCI Heart Disease\n{len(records)} records from four hospitals", BLUE),
    "cleveland": (2.5, 1.5, f"Cleveland\n{SITES['Cleveland']} records", BLUE),
    "others": (6.2, 1.5, f"Hungary, Switzerland, Long Beach\n{len(records) - SITES['Cleveland']} records, many with gaps", BLUE),
    "small": (1.15, 2.9, "Kaggle 303\ndiagnosis reversed,\ncodes renumbered", GREY),
    "statlog": (3.35, 2.9, f"Statlog 270\n{len(statlog.X)} of the same\npatients", GREY),
    "inflated": (1.15, 4.2, f"Kaggle 1,025\n{repeated['kaggle_1025']} rows are copies", RED),
    "combined": (6.2, 2.9, f"Combined 1,190\n{combined.filled.sum().sum()} gaps filled,\n{repeated['combined_1190']} rows are copies", RED),
    "popular": (6.2, 4.2, "Kaggle 918\ncopies removed, filled gaps kept", RED),
}  # fmt: skip
paths = ["uci cleveland small inflated", "cleveland statlog combined popular"]
figure = diagram(boxes, [*paths, "cleveland combined", "uci others combined"], height=4.65)
run.figure(
    "Figure B",
    figure,
    "One collection and its five descendants. Those with filled gaps or copied rows (orange) inflate a model's score.",
    "Family tree: Cleveland gives Statlog and the Kaggle 303 file, which gives the 1,025 file; all four hospitals and Statlog give the 1,190 file, which gives the 918 file.",
)

# %% [markdown]
# ## What changed on the way
#
# ### The diagnosis is reversed

# %% tags=["remove-input"]
assert (kaggle_303.outcome != kaggle_303.source["disease"]).all()
say(
    """
    Anyone would read `target = 1` as disease. In the 303 and 1,025-row files it means **no disease**.
    Accuracy does not notice, but sensitivity and specificity change places and every odds ratio turns
    over. Taken at its word, the 303-row file says that {with_angina:.0%} of patients with angina on
    exercise are ill, against {without:.0%} of those without.
    """,
    with_angina=kaggle_303.outcome[kaggle_303.X["exang"] == 1].mean(),
    without=kaggle_303.outcome[kaggle_303.X["exang"] == 0].mean(),
)

# %% [markdown]
# ### Categories are renumbered


# %% tags=["remove-input"]
def codes_in(copy: Trace, column: str) -> pd.Series:
    """The codes that a file uses for each of UCI's values."""
    meant = repaired[column].iloc[copy.origin].astype(object).fillna("not recorded")
    found = copy.X[column].groupby(meant.map(lambda word: str(word).removesuffix(".0")).to_numpy())
    return found.agg(lambda codes: ", ".join(sorted(map(str, set(codes)))))


recoded = {}
for column in ("cp", "restecg", "slope", "thal", "ca"):
    uci = pd.Series(CODES.get(column, {str(vessels): vessels for vessels in range(4)})).astype(str)
    having = [n for n in ("kaggle_303", "combined_1190", "kaggle_918") if column in copies[n].X]
    files = {TITLES[name]: codes_in(copies[name], column) for name in having}
    recoded[column] = pd.concat({"UCI": uci, **files}, axis=1)
say(
    """
    The same two files use their own codes, so UCI's documentation gives the wrong findings. Typical
    angina is {uci} at UCI and {here} here. Two codes are not findings at all: a thallium scan of {thal}
    and a vessel count of {ca} both mean "not recorded".
    """,
    uci=recoded["cp"].at["typical angina", "UCI"],
    here=recoded["cp"].at["typical angina", "Kaggle 303"],
    **{column: recoded[column].at["not recorded", "Kaggle 303"] for column in ("thal", "ca")},
)

# %% tags=["remove-input", "hide-output"] mystnb={"code_prompt_show": "Show every code"}
caption = "What each code stands for. The 1,025-row file shares the codes of the 303."
run.table("Table B", pd.concat(recoded).rename(label, level=0), caption)

# %% [markdown]
# ### Zeros that mean "not measured"
#
# No living patient has a cholesterol or a blood pressure of zero. These zeros are UCI's own, and they
# pass into the 1,190 and 918-row files, which otherwise appear to have no missing values.

# %% tags=["hide-input"]
y, site, cholesterol = positives(kaggle_918), kaggle_918.source["site"], kaggle_918.X["chol"]
zero = cholesterol == 0
CLASSES = {"No disease": (0, BLUE), "Disease": (1, ORANGE)}


def histograms(axes: Axes, values: pd.Series, bins: np.ndarray) -> None:
    for title, (k, colour) in CLASSES.items():
        style = {"histtype": "stepfilled", "fc": (colour, 0.4), "ec": colour, "label": title}
        axes.hist(values[y[values.index] == k], bins, **style)


figure, axes = plt.subplots(figsize=(6.8, 2.3))
histograms(axes, cholesterol, np.arange(-10, 620, 20))
axes.set(xlabel=label("chol"), ylabel="Patients")
axes.legend()
run.figure(
    "Figure C",
    figure,
    "Cholesterol in the 918-row file. The spike at zero is patients with no measurement.",
    "Histogram of cholesterol by outcome, with a tall spike at zero that is mostly patients with disease.",
)

# %% tags=["remove-input"]
say(
    """
    Blood pressure is 0 in {pressure} row and cholesterol in {zeros} ({where}), of whom {ill:.0%} have
    disease. So cholesterol seems to protect the heart: it correlates with disease at {before:+.2f} as
    published, but at {after:+.2f} where it was measured.
    """,
    pressure=(kaggle_918.X["trestbps"] == 0).sum(),
    zeros=zero.sum(),
    where=listing(f"{n} from {name}" for name, n in site[zero].value_counts().items()),
    ill=y[zero].mean(),
    before=np.corrcoef(cholesterol, y)[0, 1],
    after=np.corrcoef(cholesterol[~zero], y[~zero])[0, 1],
)

# %% [markdown]
# ## Measuring the damage
#
# To see what a fault is worth, we need models to try it on. We use logistic regression, and the stack
# and eight baselines that [Mahmud 2023](mahmud2023_stacking.ipynb) describes, the baselines on
# standardised columns. Each gets two scores: {term}`accuracy`, and {term}`AUC`, which runs from 0.5 for
# a guess to 1 for a perfect ranking of patients. A point is 1% of accuracy or 0.01 of AUC.


# %% tags=["hide-input"]
def models(state: int) -> dict[str, Pipeline]:
    stack = make_pipeline(Encoder(categories="ordinal"), make_stack(state))
    baselines = make_baselines(state, "standard")
    return {"Stack": stack, "Logistic regression": make_logistic(), **baselines}


ALL, THREE = list(models(seed)), ["Stack", "Logistic regression", "LightGBM"]


def one_split(X: pd.DataFrame | Callable, y: np.ndarray, names: list, task: tuple) -> pd.Series:
    state, split = task
    X = X(state) if callable(X) else X
    X = X.astype({column: "category" for column in X if column in CODES})
    chosen = {name: model for name, model in models(state).items() if name in names}
    return 100 * contest(chosen, X, y, split, state)[["accuracy", "auc"]].unstack()


def scored(X: pd.DataFrame | Callable, y: np.ndarray, splits: list, names: list) -> pd.DataFrame:
    """Scores in points, with splits down. A function `X` draws a table for each split's seed."""
    return pd.DataFrame(run.map(partial(one_split, X, y, names), enumerate(splits, seed), "splits"))


# %% tags=["remove-input"]
SCORES = {"accuracy": "Accuracy", "auc": "AUC"}


def gains(a: pd.DataFrame, b: pd.DataFrame) -> pd.Series:
    return pd.Series({key: paired_difference(a[key], b[key], test_size) for key in a})


def with_interval(gap: Difference) -> str:
    return gap.brief().replace(" to ", "\xa0to\xa0")


def span(points: pd.Series) -> str:
    return f"{points.min():z.1f} to {points.max():z.1f}"


def tabulate(name: str, arms: dict[str, pd.DataFrame], file: str) -> None:
    """Each arm's mean scores, and the second arm's gain over the first."""
    sound, faulty, *_ = arms.values()
    table = pd.DataFrame({title: arm.mean() for title, arm in arms.items()})
    table.insert(2, "Difference", gains(faulty, sound).map(with_interval))
    caption = f"{file}: points out of 100 over {len(sound)} splits, with 95% intervals."
    run.table(name, table.rename(SCORES).rename_axis([None, None]), caption, ".1f")


def plot_arms(arms: dict[str, pd.DataFrame]) -> Figure:
    """A row for each model, joining its mean score in each arm."""
    means = pd.DataFrame({title: arm.mean() for title, arm in arms.items()}) / 100
    ranked = means.loc["accuracy"].iloc[:, 0].sort_values().index
    figure, panels = plt.subplots(1, 2, figsize=(6.8, 3.3), sharey=True)
    for axes, (score, title) in zip(panels, SCORES.items(), strict=True):
        points = means.loc[score].loc[ranked]
        axes.hlines(ranked, points.min(axis=1), points.max(axis=1), color=GREY, lw=1)
        for arm, marker, colour in zip(arms, "oDx", (GREEN, RED, "black"), strict=False):
            axes.plot(points[arm], ranked, marker, color=colour, label=arm)
        axes.set_xlabel(title)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 5, 10]))
    panels[0].xaxis.set_major_formatter(PercentFormatter(1, 0))
    shared_legend(figure)
    return figure


# %% [markdown]
# ### Statlog is no external test
#
# It is tempting to train on Cleveland and validate on Statlog. But every Statlog row is a Cleveland
# patient, so that tests a model on its own training rows. Here it is beside two real tests:
# {term}`cross-validation` within Cleveland, and the other hospitals.

# %%
cleveland, elsewhere = np.split(np.arange(len(study.y)), [SITES["Cleveland"]])
folds = repeated_folds(study.y[cleveland], max(1, repeats // 25), 5, seed)
tests = {
    "Statlog": [(cleveland, statlog.origin)],
    "Unseen Cleveland patients": folds,
    "Other hospitals": [(cleveland, elsewhere)],
}
found = {name: scored(study.X, study.y, splits, THREE) for name, splits in tests.items()}

# %% tags=["remove-input"]
table = pd.DataFrame({name: points["auc"].mean() / 100 for name, points in found.items()})
caption = "AUC of models trained on Cleveland, by where they are tested. Gaps get the training patients' median or commonest value."
run.table("Table C", table, caption)
say(
    "Statlog rewards memory. {model} has an AUC of {:.3f} there, {:.3f} on unseen Cleveland patients, "
    "and {:.3f} at the other hospitals.",
    *table.loc[table["Statlog"].idxmax()],
    model=table["Statlog"].idxmax(),
)

# %% [markdown]
# ## Filled gaps give away the diagnosis
#
# The source is full of gaps, and the 1,190 and 918-row files have none. Since every row is matched, we
# know exactly which cells were filled in. A fair filling would know nothing of the diagnosis beyond
# what the patient's other results say.

# %% tags=["hide-input"]
filled = kaggle_918.filled.loc[:, kaggle_918.filled.any()]
touched = filled.any(axis=1).to_numpy()
yes_no = {0: "No", 1: "Yes", "N": "No", "Y": "Yes"}
worded = kaggle_918.X.assign(
    fbs=kaggle_918.X["fbs"].map(yes_no), exang=kaggle_918.X["exang"].map(yes_no)
)

figure, panels = plt.subplots(2, 4, figsize=(6.8, 3.7), sharex="col", width_ratios=[4, 3, 3, 4])
for column, (above, below) in zip(["slope", "fbs", "exang", "oldpeak"], panels.T, strict=True):
    for axes, rows in {above: ~filled[column], below: filled[column]}.items():
        if column == "oldpeak":
            histograms(axes, worded.loc[rows, column], np.arange(-1.25, 4.5, 0.3))
        else:
            counts = pd.crosstab(worded[column], y, rows, aggfunc="sum")
            counts.set_axis(list(CLASSES), axis=1).plot.bar(ax=axes, width=0.8, rot=0, legend=False)
        axes.tick_params(labelsize="small")
    below.set_xlabel(fill(label(column), 16))
panels[0, 0].set_ylabel("Recorded\n(patients)")
panels[1, 0].set_ylabel("Filled in\n(patients)")
shared_legend(figure)
run.figure(
    "Figure D",
    figure,
    "Four columns of the 918-row file: values that the hospitals recorded (above) and values filled in later (below).",
    "Where values were recorded, patients with and without disease overlap. Where they were filled in, the two never share a value.",
)

# %% tags=["remove-input"]
rule = (kaggle_918.X["slope"] != "Up") == y
say(
    """
    {rows} of the {total} patients have at least one filled cell. Take the rule "disease, unless the ST
    segment slopes up". It is right for {real:.0%} of the {measured} patients whose slope was recorded,
    and for {right} of the {count} whose slope was filled in. No test is that good.
    """,
    rows=touched.sum(),
    total=len(y),
    real=rule[~filled["slope"]].mean(),
    measured=(~filled["slope"]).sum(),
    right=rule[filled["slope"]].sum(),
    count=filled["slope"].sum(),
)


# %% tags=["remove-input"]
def held(values: pd.Series) -> str:
    if values.empty:
        return "–"
    if values.nunique() == 1:
        return f"always {values.iloc[0]} ({len(values)})"
    return f"{values.min():g} to {values.max():g} ({len(values)})"


def separation(column: str, rows: pd.Series) -> float:
    """The AUC of one column on some rows, with categories in order of their recorded risk."""
    values, known = kaggle_918.X[column], ~filled[column]
    if column in CODES:
        values = values.map(pd.Series(y)[known].groupby(values[known]).mean())
    direction = 1 if auc(y[known], values[known]) > 0.5 else -1
    return auc(y[rows], direction * values[rows])


order = filled.sum().sort_values(ascending=False, kind="stable").index
table = pd.DataFrame(
    {
        "Filled with, if no disease": held(worded.loc[filled[column] & (y == 0), column]),
        "Filled with, if disease": held(worded.loc[filled[column] & (y == 1), column]),
        "AUC where filled": separation(column, filled[column]),
        "AUC where recorded": separation(column, ~filled[column]),
    }
    for column in order
).set_index(order.map(label))
caption = "Every filled column, with the number of cells in brackets. An AUC of 1 means that the column alone gives the diagnosis. Zeros count as recorded."
run.table("Table D", table, caption, ".2f")

# %% [markdown]
# Filling the gaps separately for the ill and the well would produce this, although the rows cannot tell
# us how it was done. It is a {term}`leak`. A new patient's gaps cannot be filled that way, because the
# diagnosis is what we are trying to find.
#
# ### What the leak is worth
#
# We score the ten models twice. The second time the filled cells are blank, and each training set
# fills them with its own median or commonest value. Everything else stays as it was: the rows, the
# splits, the seeds, even the zeros.

# %%
splits = holdouts(y, repeats, test_size, seed)
blanked = kaggle_918.X.mask(kaggle_918.filled)
as_published, without_leak = scored(kaggle_918.X, y, splits, ALL), scored(blanked, y, splits, ALL)

# %% tags=["remove-input"]
arms = {"Filled cells blanked": without_leak, "As published": as_published}
run.figure(
    "Figure E",
    plot_arms(arms),
    f"The 918-row file with and without its filled cells: each model's mean over {repeats} splits.",
    "For each of ten models, a line joins its score without the filled cells to its score as published.",
)
for name in ALL:
    for arm, points in {"published": as_published, "blanked": without_leak}.items():
        run.metrics[f"{name}, {arm}"] = (points.mean().xs(name, level=1) / 100).to_dict()

# %% tags=["remove-input", "hide-output"] mystnb={"code_prompt_show": "Show the scores and intervals"}
tabulate("Table E", arms, "The 918-row file")


# %% tags=["remove-input"]
def right_by_group(X: pd.DataFrame) -> list[float]:
    """Logistic regression's accuracy for the patients with a filled cell, and for the rest."""
    right = np.full((repeats, len(y)), np.nan)
    for row, (train, test) in zip(right, splits, strict=True):
        row[test] = make_logistic().fit(X.iloc[train], y[train]).predict(X.iloc[test]) == y[test]
    return [np.nanmean(right[:, rows]) for rows in (touched, ~touched)]


leak = gains(as_published, without_leak)
worth = leak.map(lambda gain: gain.mean)
say(
    """
    The filled cells are worth {accuracy} points of accuracy and {auc} of AUC, depending on the model.
    For {sure} of the 10, the 95% interval of the gain in accuracy lies above zero. For scale, the five
    most accurate models lie within {spread:.1f} points of each other.

    For patients with a filled cell, blanking takes logistic regression's accuracy from {before[0]:.1%}
    to {after[0]:.1%}. For the rest it goes from {before[1]:.1%} to {after[1]:.1%}.
    """,
    accuracy=span(worth["accuracy"]),
    auc=span(worth["auc"]),
    sure=sum(gain.low > 0 for gain in leak["accuracy"]),
    spread=np.ptp(as_published["accuracy"].mean().nlargest(5)),
    before=right_by_group(kaggle_918.X),
    after=right_by_group(blanked),
)

# %% [markdown]
# ### Is it the diagnosis, or the hospital?
#
# There is an innocent explanation to rule out. A gap hints at which hospital a patient attended, and the
# hospital predicts disease. Perhaps the filled values only pass that on.

# %% tags=["hide-input"]
flags, half = filled.add_suffix(" missing").astype(float), splits[: max(2, repeats // 2)]
clues, logistic = flags.assign(zero=zero.astype(float)), ["Logistic regression"]
say(
    "The explanation has some force. From the gaps and zeros alone, logistic regression names the "
    "hospital of {:.0f}% of patients and predicts disease with an AUC of {:.2f}. The hospital alone "
    "gives {:.2f}.",
    scored(clues, pd.factorize(site)[0], half[:10], logistic)["accuracy"].mean().item(),
    scored(clues, y, half, logistic)["auc"].mean().item() / 100,
    scored(site.to_frame(), y, half, logistic)["auc"].mean().item() / 100,
)

# %% [markdown]
# Two controls separate the explanations. The first shuffles the filled values within each hospital,
# afresh for every split. That keeps everything about them except whose they are.


# %%
def shuffled(state: int) -> pd.DataFrame:
    rng, X = np.random.default_rng(state), kaggle_918.X.copy()
    for column, rows in filled.items():
        X.loc[rows, column] = X.loc[rows, column].groupby(site).transform(rng.permutation)
    return X


# %% [markdown]
# The second tells the models the hospital and the pattern of gaps openly, so that the filled values
# have nothing innocent left to add.

# %%
versions = {
    "shuffled": shuffled,
    "gaps": blanked.join(flags),
    "site": blanked.join(site),
    "both": blanked.join(flags).join(site),
    "published, both": kaggle_918.X.join(flags).join(site),
}
found = {name: scored(X, y, half, THREE) for name, X in versions.items()}

# %% tags=["remove-input"]
blank, published = (arm.loc[: len(half) - 1, found["both"].columns] for arm in arms.values())
contrasts = {
    "Filled values, against blanks": (published, blank),
    "Filled values, against shuffled": (published, found["shuffled"]),
    "Filled values, if hospital and gaps known": (found["published, both"], found["both"]),
    "Knowing the gaps": (found["gaps"], blank),
    "Knowing the hospital": (found["site"], blank),
    "Knowing the gaps, if hospital known": (found["both"], found["site"]),
}
added = pd.DataFrame({name: gains(*pair) for name, pair in contrasts.items()})
figure, axes = plt.subplots(figsize=(6.8, 3.6))
for place, (name, marker) in enumerate(zip(THREE, "oDs", strict=True)):
    mean, _, high = np.transpose(added.loc["accuracy", name].tolist())
    rows = np.arange(len(contrasts)) + 0.22 * (place - 1)
    axes.errorbar(mean, rows, xerr=high - mean, fmt=marker, label=name)
axes.axvline(0, color=GREY, lw=1)
axes.set_yticks(range(len(contrasts)), [name.replace(", ", ",\n") for name in contrasts])
axes.set(xlabel="Points of accuracy added", ylim=(len(contrasts) - 0.5, -0.5))
shared_legend(figure)
run.figure(
    "Figure F",
    figure,
    f"What each kind of information adds to three models, over {len(half)} splits, with 95% intervals.",
    "For three models, the gain in accuracy from the filled values under each control, and from knowing the gaps or the hospital.",
)

# %% tags=["remove-input", "hide-output"] mystnb={"code_prompt_show": "Show the numbers, and the same for AUC"}
table = pd.concat({title: added.loc[score].T.map(with_interval) for score, title in SCORES.items()})
run.table("Table F", table, f"Points added over {len(half)} splits, with 95% intervals.")

# %% tags=["remove-input"]
net = (found["published, both"] - found["both"])["accuracy"].mean()
say(
    """
    Knowing both the hospital and the gaps changes accuracy by {innocent} points. With both already
    known, the filled values add {net}. {verdict}
    """,
    innocent=span((found["both"] - blank)["accuracy"].mean()),
    net=span(net),
    verdict="So most of the gain comes from the diagnosis, not the hospital."
    if (net > (published - blank)["accuracy"].mean() / 2).all()
    else "So for some model the hospital explains half of the gain or more.",
)

# %% [markdown]
# ## Copied patients
#
# When a patient has several rows, an ordinary split by rows puts copies on both sides. The model is
# then tested on patients whom it has already met.
#
# ### The 1,025-row file

# %% tags=["remove-input"]
quarter, outcome = max(2, repeats // 4), positives(kaggle_1025)
by_row = holdouts(outcome, quarter, test_size, seed)
appearances = pd.Series(kaggle_1025.origin).value_counts().value_counts().sort_index()
met = [
    np.isin(kaggle_1025.origin[test], kaggle_1025.origin[train]).mean() for train, test in by_row
]
say(
    """
    The 303-row file has {patients} of Cleveland's patients: {absent} is absent and {twice} appears
    twice. The 1,025-row file lists those same patients again and again: {counts}. After a split by
    rows, {seen:.0%} of test rows are also training rows.
    """,
    patients=census.at["kaggle_303", "Patients"],
    absent=len(np.setdiff1d(cleveland, kaggle_303.origin)),
    twice=repeated["kaggle_303"],
    counts=listing(f"{n} of them {times} times" for times, n in appearances.items()),
    seen=np.mean(met),
)

# %% [markdown]
# To isolate that, we hold out whole patients and test on one row of each. Then we test on the very
# same rows again, after letting their copies into the training set.

# %%
first = ~pd.Series(kaggle_1025.origin).duplicated().to_numpy()
by_patient = holdouts(outcome, quarter, test_size, seed, groups=kaggle_1025.origin)
apart = [(train, test[first[test]]) for train, test in by_patient]
mixed = [(np.setdiff1d(np.arange(len(outcome)), test), test) for _, test in apart]
designs = {"Unseen patients": apart, "Copies let in": mixed, "Split by rows": by_row}
copied = {name: scored(kaggle_1025.X, outcome, design, ALL) for name, design in designs.items()}

# %% tags=["remove-input"]
run.figure(
    "Figure G",
    plot_arms(copied),
    f"The 1,025-row file with and without copies of the test patients in training: means over {quarter} splits.",
    "For each of ten models, a line joins its score on unseen patients to its scores when their copies are in the training set.",
)

# %% tags=["remove-input", "hide-output"] mystnb={"code_prompt_show": "Show the scores and intervals"}
tabulate("Table G", copied, "The 1,025-row file")

# %% tags=["remove-input"]
unseen, seen, by_rows = (arm["accuracy"].mean() for arm in copied.values())
gain = seen - unseen
say(
    """
    The copies are worth {gain} points of accuracy: least to {least} and most to {most}. They reward
    memory, so they can change which model wins. Split by rows, {fake} leads with {fake_score:.1f}%. On
    unseen patients it scores {fake_real:.1f}%, and the highest mean is {real}'s {real_score:.1f}%.
    """,
    gain=span(gain),
    least=gain.idxmin(),
    most=gain.idxmax(),
    fake=by_rows.idxmax(),
    fake_score=by_rows.max(),
    fake_real=unseen[by_rows.idxmax()],
    real=unseen.idxmax(),
    real_score=unseen.max(),
)

# %% [markdown]
# Copies of the training patients stay in every design, here and below. That handicaps the stack: they
# cross its inner folds, so it learns to trust whichever of its parts memorises.
#
# ### The 1,190-row file
#
# This file has both faults: the filled cells, and Statlog's copies of Cleveland patients. Blanking
# those cells removes the first, and splitting by patient removes the second.

# %%
outcome = positives(combined)
by_row = holdouts(outcome, quarter, test_size, seed)
by_patient = holdouts(outcome, quarter, test_size, seed, groups=combined.origin)
larger = {
    "Neither fault": scored(combined.X.mask(combined.filled), outcome, by_patient, ALL),
    "Filled cells": scored(combined.X, outcome, by_patient, ALL),
    "Filled cells and copies": scored(combined.X, outcome, by_row, ALL),
}

# %% tags=["remove-input"]
run.figure(
    "Figure H",
    plot_arms(larger),
    f"The 1,190-row file as its two faults are added: means over {quarter} splits.",
    "For each of ten models, a line joins its score with neither fault, with the filled cells, and with the copies too.",
)

# %% tags=["remove-input", "hide-output"] mystnb={"code_prompt_show": "Show the scores and intervals"}
tabulate("Table H", larger, "The 1,190-row file")

# %% tags=["remove-input"]
neither, leaky, both = (arm["accuracy"].mean() for arm in larger.values())
say(
    """
    Here {here:.0%} of rows have a filled cell, against {there:.0%} in the 918-row file, and the leak is
    worth {leak} points of accuracy. Used as published and split by rows, the file gives {winner} a
    leading {both:.1f}%. With neither fault it scores {neither:.1f}%.
    """,
    here=combined.filled.any(axis=1).mean(),
    there=touched.mean(),
    leak=span(leaky - neither),
    winner=both.idxmax(),
    both=both.max(),
    neither=neither[both.idxmax()],
)

# %% [markdown]
# ## The repaired table
#
# This table has every UCI record once, with its hospital. Codes are spelt out, `disease` is 1 for
# disease, and whatever was not recorded is empty, the impossible zeros included. Nothing is filled in.


# %% tags=["remove-input"]
def values_of(column: pd.Series) -> str:
    if column.dtype == "category":
        return ", ".join(column.cat.categories)
    return f"{column.min():g} to {column.max():g}"


run.download("heart_repaired", repaired, "Download the repaired table (CSV)")
dictionary = pd.DataFrame(
    {
        "Meaning": repaired.columns.map(label),
        "Values": repaired.apply(values_of),
        "Missing": repaired.isna().sum(),
    }
).rename_axis("Column")
dictionary.loc["disease", "Values"] = "1 if a major artery is narrowed by more than half, else 0"
run.table(
    "Table I", dictionary, f"Its columns, and how many of the {len(repaired)} rows lack each."
)
listed = load_heart("four_sites")["dataset"].replace({"VA Long Beach": "Long Beach"})
say(
    """
    We built it from a widely shared copy of UCI's four files, which lists {wrong} patient under the
    wrong hospital; that is corrected. Two oddities are UCI's own and stay, as we cannot know that
    they are errors: {twins} records are identical to another, and ST depression is negative in
    {negative}.
    """,
    wrong=(listed != records["site"]).sum(),
    twins=records.duplicated().sum(),
    negative=(repaired["oldpeak"] < 0).sum(),
)

# %% [markdown]
# Fill its gaps from the training patients alone, and never by diagnosis. To learn how a model travels,
# leave out one hospital at a time, as [the comparison of methods](compare_methods.ipynb) does. The
# [data page](../book/data.md) shows how to load it in Python, and gives the terms and the credit that
# the collectors ask for.

# %% tags=["remove-input"]
run.finish(
    "Five popular heart-disease files look like separate studies, but all draw on the same {patients} "
    "patients. In two, missing test results were filled with values that give away the diagnosis, "
    "lifting accuracy on the 918-row file by about {leak:.0f} percentage points. In two others the "
    "diagnosis is coded backwards, and one of them repeats its patients, lifting accuracy by as much "
    "as {copies:.0f} points.",
    patients=links["uci_id"].nunique(),
    leak=worth["accuracy"].median(),
    copies=gain.max(),
)

# %% [markdown]
# ## Rerun it
#
# This doubles the number of splits and draws different ones:
#
# ```bash
# paperlib run heart_data_lineage -p repeats 200 -p seed 1
# ```

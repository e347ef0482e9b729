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
from collections.abc import Sequence
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.ticker import MultipleLocator, PercentFormatter
from sklearn.pipeline import Pipeline, make_pipeline

from paperlib.data.heart import CODES, FILES, SITES, label, load_heart, load_repaired, load_uci
from paperlib.data.lineage import MEASUREMENTS, Trace, match, trace
from paperlib.evaluation.contest import contest
from paperlib.evaluation.metrics import auc
from paperlib.evaluation.resampling import (
    Difference,
    Split,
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
# to its source, shows what changed on the way, and measures what those changes do to a model's score.
# If you only want data to use, the repaired table is at the end.
#
# ## The source
#
# In 1988 records from Cleveland, Budapest, Switzerland and Long Beach were given to the UCI Machine
# Learning Repository {cite:p}`janosi1988`. The outcome is an angiogram's answer to one question: is a
# major coronary artery narrowed by more than half?

# %%
study = open_study(run, "repaired")
records, repaired = load_uci(), load_repaired()
unmeasured = repaired.drop(columns=["site", "disease"]).isna().groupby(repaired["site"]).mean()

# %% tags=["remove-input"]
hospitals = repaired.groupby("site")["disease"].agg(["size", "mean"])
figure, axes = plt.subplots(figsize=(8, 4.4))
axes.imshow(unmeasured.T, vmin=0, vmax=1, aspect="auto")
for (i, j), part in np.ndenumerate(unmeasured.T):
    words = "" if part == 0 else "<1%" if part < 0.01 else f"{part:.0%}"
    axes.text(j, i, words, ha="center", va="center", c="white" if part > 0.55 else "black", size=9)
heads = [
    f"{site}\n{n:.0f} patients\n{ill:.0%} with disease" for site, (n, ill) in hospitals.iterrows()
]
axes.set_xticks(range(len(heads)), heads)
axes.set_yticks(range(unmeasured.shape[1]), map(label, unmeasured))
axes.tick_params(length=0, labeltop=True, labelbottom=False)
axes.spines[:].set_visible(False)
run.figure(
    "Figure A",
    figure,
    "The share of each hospital's patients in whom a value was not measured.",
    "Heat map of missing values by hospital and column: Cleveland has almost none, and the other three have many.",
)
complete = repaired.dropna()
say(
    """
    The hospitals differ in whom they saw: disease runs from {low:.0%} to {high:.0%}. They also differ
    in what they measured. Only {complete} of the {rows} records are complete, and {cleveland} of those
    are Cleveland's. Both facts will matter.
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
# No file has patient numbers, but age, blood pressure, cholesterol, peak heart rate and ST depression
# together are almost a fingerprint. A row fits a record if it agrees on every value that UCI recorded.
# Nothing is approximate, and the function fails unless each row ends with exactly one record.

# %% tags=["remove-input"]
show_source(match)

# %% [markdown]
# The outcome plays no part, so it is free to test the result: matched at random, the labels would
# agree about half the time.

# %%
copies = {name: trace(name) for name in FILES if name != "four_sites"}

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


census = pd.DataFrame.from_dict(
    {
        name: {
            "Patients": len(set(copy.origin)),
            "Repeated rows": len(copy.origin) - len(set(copy.origin)),
            **records.loc[np.unique(copy.origin), "site"]
            .value_counts()
            .reindex(list(SITES), fill_value=0),
            "Label agrees": np.mean(positives(copy) == copy.source["disease"]),
        }
        for name, copy in copies.items()
    },
    orient="index",
)
run.table("Table A", census.rename(TITLES), "Who is in each file.", {"Label agrees": ".0%"})
links = [
    pd.DataFrame(
        {
            "file": FILES[name],
            "row": copy.X.index + 1,
            "uci_id": copy.origin + 1,
            "site": copy.source["site"],
        }
    )
    for name, copy in copies.items()
]
run.download("heart_row_matches", pd.concat(links, ignore_index=True), "Download every match (CSV)")
rows_in_all = sum(len(copy.X) for copy in copies.values())
everyone = set().union(*(copy.origin for copy in copies.values()))
say(
    """
    All {rows:,} rows find a record, and between them they hold {patients} patients. UCI has {uci}
    records, of which {twins} repeat another in every column and count once here. In each file the
    labels either all agree or all disagree: {clean}.
    """,
    rows=rows_in_all,
    patients=len(everyone),
    uci=len(records),
    twins=records.duplicated().sum(),
    clean="the matching passes its test"
    if census["Label agrees"].isin([0, 1]).all()
    else "that fails",
)

# %% [markdown]
# ## The family tree
#
# Files that share patients, codes and quirks must be related. We check each link before drawing it.
# The arrows are inferred from the rows, and say nothing of who copied from whom.

# %%
statlog, small, inflated, combined, popular = copies.values()
twice = pd.Series(combined.origin).duplicated().to_numpy() & (
    combined.source["site"] == "Cleveland"
)

# The 1,025 rows are the 303, repeated.
assert set(inflated.X.itertuples(index=False)) == set(small.X.itertuples(index=False))
# The Cleveland patients who appear twice among the 1,190 are exactly Statlog's.
assert sorted(combined.origin[twice]) == sorted(statlog.origin)
# The 918 are the 1,190 without their repeats, in the same order and with the same measurements.
assert np.array_equal(combined.X.drop_duplicates()[MEASUREMENTS], popular.X[MEASUREMENTS])
assert np.array_equal(pd.unique(combined.origin), popular.origin)

# %% tags=["remove-input"]
repeated = census["Repeated rows"]
boxes = {
    "uci": (4, 0.35, f"UCI Heart Disease\n{len(records)} records from four hospitals", BLUE),
    "cleveland": (2.5, 1.35, f"Cleveland\n{SITES['Cleveland']} records", BLUE),
    "others": (6.4, 1.35, f"Hungary, Switzerland, Long Beach\n{len(records) - SITES['Cleveland']} records, many with gaps", BLUE),
    "small": (1.15, 2.6, "Kaggle 303\ntarget flipped,\ncategories renumbered", GREY),
    "statlog": (3.35, 2.6, f"Statlog 270\n{len(statlog.X)} of the same\npatients", GREY),
    "inflated": (1.15, 4, f"Kaggle 1,025\n{repeated['kaggle_1025']} rows are copies", RED),
    "combined": (6.4, 2.9, f"Combined 1,190\n{combined.filled.sum().sum()} gaps filled,\n{repeated['combined_1190']} rows are copies", RED),
    "popular": (6.4, 4, "Kaggle 918\ncopies removed, filled gaps kept", RED),
}  # fmt: skip
paths = [
    "uci cleveland small inflated",
    "cleveland statlog combined popular",
    "cleveland combined",
    "uci others combined",
]
run.figure(
    "Figure B",
    diagram(boxes, paths, height=4.4),
    "One collection and its five descendants. The three shaded orange inflate a model's score.",
    "Family tree: Cleveland gives Statlog and the Kaggle 303 file, which gives the 1,025 file; all four hospitals and Statlog give the 1,190 file, which gives the 918 file.",
)

# %% [markdown]
# ## What changed on the way
#
# ### The target is flipped
#
# Anyone would read `target = 1` as disease. The match lets us look it up.

# %% tags=["remove-input"]
diagnosis = small.source["disease"].map({0: "No disease at UCI", 1: "Disease at UCI"})
table = pd.crosstab(small.outcome.map("target = {}".format), diagnosis).rename_axis(
    index=None, columns=None
)
run.table("Table B", table, "The label in the Kaggle 303 file against the angiogram.")
say(
    """
    In the 303 and 1,025-row files, 1 means {meaning}. Accuracy does not notice, but sensitivity and
    specificity change places and every odds ratio turns over. Taken at its word, the file says that
    {with_angina:.0%} of patients with angina on exercise are ill, against {without:.0%} of those without.
    """,
    meaning="no disease" if census.at["kaggle_303", "Label agrees"] == 0 else "disease",
    with_angina=small.outcome[small.X["exang"] == 1].mean(),
    without=small.outcome[small.X["exang"] == 0].mean(),
)

# %% [markdown]
# ### Categories are renumbered
#
# The same two files use their own codes. Read with UCI's documentation, they give the wrong symptoms,
# and two codes are not findings at all.


# %% tags=["remove-input"]
def meanings(column: str, copy: Trace) -> pd.Series:
    """The codes that a file uses for each of UCI's values."""
    words = {code: word for word, code in CODES.get(column, {}).items()}
    meant = copy.source[column].map(lambda code: words.get(code, f"{code:g}"), na_action="ignore")
    found = copy.X[column].groupby(meant.fillna("not recorded"))
    return found.agg(lambda codes: ", ".join(sorted(map(str, set(codes)))))


recoded = {}
for column in ("cp", "restecg", "slope", "thal", "ca"):
    uci = pd.Series(CODES.get(column, {str(count): count for count in range(4)})).astype(str)
    files = {
        TITLES[n]: meanings(column, copies[n])
        for n in ("kaggle_303", "combined_1190", "kaggle_918")
        if column in copies[n].X
    }
    recoded[label(column)] = pd.concat({"UCI": uci, **files}, axis=1)
run.table(
    "Table C",
    pd.concat(recoded),
    "What each code stands for. The 1,025-row file shares the codes of the 303.",
)

# %% [markdown]
# ### Zeros that mean "not measured"
#
# No living patient has a cholesterol or a blood pressure of zero. These zeros are UCI's own, and they
# pass into the 1,190 and 918-row files, which otherwise appear to have no missing values.

# %% tags=["remove-input"]
y, cholesterol = positives(popular), popular.X["chol"]
zero = cholesterol == 0
figure, axes = plt.subplots(figsize=(8, 2.7))
CLASSES = {"No disease": (0, BLUE), "Disease": (1, ORANGE)}
for title, (k, colour) in CLASSES.items():
    axes.hist(
        cholesterol[y == k],
        np.arange(-10, 620, 20),
        histtype="stepfilled",
        fc=(colour, 0.4),
        ec=colour,
        label=title,
    )
axes.set(xlabel=label("chol"), ylabel="Patients")
axes.legend()
run.figure(
    "Figure C",
    figure,
    "Cholesterol in the 918-row file.",
    "Histogram of cholesterol by outcome, with a tall spike at zero that is mostly patients with disease.",
)
say(
    """
    Cholesterol is 0 in {zeros} rows ({where}), and blood pressure in {pressure}. Of the former,
    {ill:.0%} have disease. So cholesterol correlates with disease at {before:+.2f} as published, and
    at {after:+.2f} where it was measured.
    """,
    zeros=zero.sum(),
    where=listing(
        f"{n} from {site}" for site, n in popular.source.loc[zero, "site"].value_counts().items()
    ),
    pressure=(popular.X["trestbps"] == 0).sum(),
    ill=y[zero].mean(),
    before=np.corrcoef(cholesterol, y)[0, 1],
    after=np.corrcoef(cholesterol[~zero], y[~zero])[0, 1],
)

# %% [markdown]
# ### Statlog is no external test
#
# It is tempting to train on Cleveland and validate on Statlog. But every Statlog row is a Cleveland
# patient, so that tests a model on its own training rows. Here it is beside two real tests.


# %%
def models(state: int) -> dict[str, Pipeline]:
    """The stack of Mahmud 2023, its eight baselines on scaled columns, and logistic regression."""
    stack = make_pipeline(Encoder(categories="ordinal"), make_stack(state))
    return {"Stack": stack, "Logistic regression": make_logistic()} | make_baselines(
        state, "standard"
    )


def one_split(X: pd.DataFrame, y: np.ndarray, names: Sequence[str], task: tuple) -> pd.Series:
    state, split = task
    chosen = {name: model for name, model in models(state).items() if name in names}
    return 100 * contest(chosen, X, y, split, state)[["accuracy", "auc"]].unstack()


def scored(
    X: pd.DataFrame, y: np.ndarray, splits: list[Split], names: Sequence[str]
) -> pd.DataFrame:
    """Accuracy and AUC in points, with splits down and models across."""
    X = X.astype({column: "category" for column in X if column in CODES})
    return pd.DataFrame(run.map(partial(one_split, X, y, names), enumerate(splits, seed), "splits"))


ALL, THREE = list(models(seed)), ["Stack", "Logistic regression", "LightGBM"]

# %% tags=["hide-input"]
cleveland, elsewhere = np.split(np.arange(len(study.y)), [SITES["Cleveland"]])
tests = {
    "Statlog": [(cleveland, statlog.origin)],
    "Cleveland patients held out": repeated_folds(
        study.y[cleveland], max(1, repeats // 25), 5, seed
    ),
    "The other three hospitals": [(cleveland, elsewhere)],
}
table = pd.DataFrame(
    {
        name: scored(study.X, study.y, splits, THREE)["auc"].mean() / 100
        for name, splits in tests.items()
    }
)
run.table(
    "Table D",
    table,
    "AUC of models trained on Cleveland, by where they are tested. The other hospitals' gaps get Cleveland's median or commonest value.",
)
say(
    "The better a model memorises, the better Statlog makes it look. {model} has an AUC of {:.3f} "
    "there, {:.3f} on unseen Cleveland patients, and {:.3f} at the other hospitals.",
    *table.loc[table["Statlog"].idxmax()],
    model=table["Statlog"].idxmax(),
)

# %% [markdown]
# ## The label leak
#
# The source is full of gaps, and the 1,190 and 918-row files have none. Since every row is matched, we
# know exactly which cells were filled in.

# %%
filled = popular.filled.loc[:, popular.filled.any()]
touched = filled.any(axis=1).to_numpy()


# %% tags=["remove-input"]
def held(values: pd.Series) -> str:
    if values.empty:
        return "–"
    if values.nunique() == 1:
        return f"always {values.iloc[0]} ({len(values)})"
    return f"{values.min():g} to {values.max():g} ({len(values)})"


def separation(column: str, rows: pd.Series) -> float:
    """The AUC of one column on some rows, with categories in order of their measured risk."""
    values, known = popular.X[column], ~filled[column]
    if column in CODES:
        values = values.map(pd.Series(y)[known].groupby(values[known]).mean())
    direction = 1 if auc(y[known], values[known]) > 0.5 else -1
    return auc(y[rows], direction * values[rows])


order = filled.sum().sort_values(ascending=False, kind="stable").index
table = pd.DataFrame(
    {
        "Cells filled": filled[column].sum(),
        "Value without disease": held(popular.X.loc[filled[column] & (y == 0), column]),
        "Value with disease": held(popular.X.loc[filled[column] & (y == 1), column]),
        "AUC where filled": separation(column, filled[column]),
        "AUC where recorded": separation(column, ~filled[column]),
    }
    for column in order
).set_index(order.map(label))
run.table(
    "Table E",
    table,
    "The filled cells of the 918-row file, with counts in brackets. An AUC of 1 means that the column alone gives the outcome.",
    {"AUC where filled": ".2f", "AUC where recorded": ".2f"},
)

# %% tags=["remove-input"]
figure, panels = plt.subplots(2, 4, figsize=(8, 4), sharex="col")
for column, pair in zip(["slope", "fbs", "exang", "oldpeak"], panels.T, strict=True):
    for axes, (name, rows) in zip(
        pair, {"Recorded": ~filled[column], "Filled in": filled[column]}.items(), strict=True
    ):
        for title, (k, colour) in CLASSES.items():
            values = popular.X.loc[rows & (y == k), column]
            if column in CODES:
                counts = values.value_counts().reindex(sorted(set(popular.X[column])), fill_value=0)
                axes.bar(
                    np.arange(len(counts)) + 0.4 * k - 0.2, counts, 0.4, color=colour, label=title
                )
                axes.set_xticks(range(len(counts)), counts.index)
            else:
                axes.hist(
                    values,
                    np.arange(-1.25, 4.5, 0.3),
                    histtype="stepfilled",
                    fc=(colour, 0.4),
                    ec=colour,
                )
        if column == "slope":
            axes.set_ylabel(f"{name}\n(patients)")
    pair[1].set_xlabel(label(column), size=8.5)
shared_legend(figure)
run.figure(
    "Figure D",
    figure,
    "Four columns of the 918-row file: values that the hospitals recorded (above) and values filled in later (below).",
    "Where values were recorded, patients with and without disease overlap. Where they were filled in, the two never share a value.",
)
rule = (popular.X["slope"] != "Up") == y
say(
    """
    {rows} of the {total} patients have at least one filled cell. Take the rule "disease, unless the ST
    slope is Up". It is right for {real:.1%} of the {measured} patients whose slope was measured, and
    for {right} of the {count} whose slope was filled in. No test is that good.

    This is what filling gaps separately for each class would produce, although the rows cannot tell
    us how it was done. A new patient's gaps cannot be filled that way, because the diagnosis is what
    we are trying to find.
    """,
    rows=touched.sum(),
    total=len(y),
    real=rule[~filled["slope"]].mean(),
    measured=(~filled["slope"]).sum(),
    right=rule[filled["slope"]].sum(),
    count=filled["slope"].sum(),
)

# %% [markdown]
# ### What it is worth
#
# We score ten models twice. The second time the filled cells are blank, and each training set fills
# them with its own median or commonest value. Everything else stays as it was: the rows, the splits,
# the seeds, the encoding, even the zeros.

# %%
splits = holdouts(y, repeats, test_size, seed)
blanked = popular.X.mask(popular.filled)
as_published, without_leak = scored(popular.X, y, splits, ALL), scored(blanked, y, splits, ALL)


# %% tags=["hide-input"]
def gains(a: pd.DataFrame, b: pd.DataFrame) -> pd.Series:
    return pd.Series({key: paired_difference(a[key], b[key], test_size) for key in a})


def with_interval(gap: Difference) -> str:
    return f"{gap.mean:+z.1f} ({gap.low:+z.1f}\xa0to\xa0{gap.high:+z.1f})"


def before_and_after(arms: dict[str, pd.DataFrame], gain: str) -> pd.DataFrame:
    """Each arm's mean scores, and the first arm's gain over the second."""
    first, second, *_ = arms.values()
    table = pd.DataFrame({name: arm.mean() for name, arm in arms.items()}).rename_axis([None, None])
    table.insert(2, gain, gains(first, second).map(with_interval))
    return pd.concat({"Accuracy": table.loc["accuracy"], "AUC": table.loc["auc"]})


def span(points: pd.Series) -> str:
    return f"{points.min():z.1f} to {points.max():z.1f}"


arms = {"Published": as_published, "Blanked": without_leak}
run.table(
    "Table F",
    before_and_after(arms, "Leak"),
    f"The 918-row file, in points out of 100 over {repeats} splits. The 95% intervals allow for the splits' overlap.",
    ".1f",
)
for name in ALL:
    for arm, found in arms.items():
        run.metrics[f"{name}, {arm.lower()}"] = (found.mean().xs(name, level=1) / 100).to_dict()

# %% tags=["remove-input"]
figure, panels = plt.subplots(1, 2, figsize=(8, 3.7), sharey=True)
ranked = as_published["accuracy"].mean().sort_values().index
for axes, (score, title) in zip(
    panels, {"accuracy": "Accuracy", "auc": "AUC"}.items(), strict=True
):
    before, after = (found[score].mean()[ranked] / 100 for found in arms.values())
    axes.hlines(ranked, after, before, color=GREY, lw=1)
    axes.plot(after, ranked, "o", color=GREEN, label="Filled cells blanked")
    axes.plot(before, ranked, "D", color=RED, label="As published")
    axes.set_xlabel(title)
panels[0].xaxis.set_major_locator(MultipleLocator(0.05))
panels[0].xaxis.set_major_formatter(PercentFormatter(1, 0))
shared_legend(figure)
run.figure(
    "Figure E",
    figure,
    "Each model's mean score on the 918-row file, with and without the filled cells.",
    "For each of ten models, a line joins its score without the filled cells to its score as published.",
)
leak = (as_published - without_leak).mean()
logistic = make_logistic()
right = np.full((repeats, len(y)), np.nan)
for row, (train, test) in zip(right, splits, strict=True):
    row[test] = (
        logistic.fit(popular.X.iloc[train], y[train]).predict(popular.X.iloc[test]) == y[test]
    )
best = as_published["accuracy"].mean().nlargest(5)
say(
    """
    The filled cells are worth {accuracy} points of accuracy and {auc} of AUC, depending on the model.
    For scale, the five most accurate models lie within {spread:.1f} points of each other. On the file
    as published, logistic regression is right for {touched:.0%} of the patients with a filled cell and
    {others:.0%} of the rest.
    """,
    accuracy=span(leak["accuracy"]),
    auc=span(leak["auc"]),
    spread=np.ptp(best),
    touched=np.nanmean(right[:, touched]),
    others=np.nanmean(right[:, ~touched]),
)

# %% [markdown]
# ### Is it the label, or the hospital?
#
# There is an innocent explanation to rule out. A gap hints at which hospital a patient attended, and the
# hospital predicts disease. Perhaps the filled values only pass that on.

# %% tags=["hide-input"]
site = popular.source["site"]
flags = filled.add_suffix(" missing").astype(float)
half = splits[: max(2, repeats // 2)]
clues = {"gaps": flags.assign(zero=zero.astype(float)), "site": site.to_frame()}
alone = {
    name: scored(X, y, half, THREE[1:2])["auc"].mean().item() / 100 for name, X in clues.items()
}
guessed = (
    scored(clues["gaps"], pd.factorize(site)[0], half[:10], THREE[1:2])["accuracy"].mean().item()
    / 100
)
say(
    "The explanation has some force. From the gaps and zeros alone, logistic regression names the "
    "hospital of {guessed:.0%} of patients and predicts disease with an AUC of {gaps:.2f}. The "
    "hospital alone gives {site:.2f}.",
    guessed=guessed,
    **alone,
)

# %% [markdown]
# Two controls separate the explanations. One hands the hospital and the pattern of gaps to the models
# openly, so that the filled values have nothing innocent left to add. The other shuffles the filled
# values among the filled cells of each hospital, which keeps everything about them except whose they
# are.


# %%
def shuffled(state: int) -> pd.DataFrame:
    rng, X = np.random.default_rng(state), popular.X.copy()
    for column, rows in filled.items():
        X.loc[rows, column] = X.loc[rows, column].groupby(site).transform(rng.permutation)
    return X


versions = {
    "gaps": blanked.join(flags),
    "site": blanked.join(site),
    "both": blanked.join(flags).join(site),
    "published, both": popular.X.join(flags).join(site),
}
found = {name: scored(X, y, half, THREE) for name, X in versions.items()}
# A fresh shuffle for each split, so that no one lucky shuffle decides.
found["shuffled"] = pd.DataFrame(
    run.map(
        lambda task: one_split(shuffled(task[0]), y, THREE, task), enumerate(half, seed), "shuffles"
    )
)

# %% tags=["remove-input"]
published, blank = (arm.loc[: len(half) - 1, found["both"].columns] for arm in arms.values())
contrasts = {
    "Filled values, against blanks": gains(published, blank),
    "Filled values, against the same values shuffled": gains(published, found["shuffled"]),
    "Filled values, with hospital and gaps known": gains(found["published, both"], found["both"]),
    "Knowing the gaps": gains(found["gaps"], blank),
    "Knowing the hospital": gains(found["site"], blank),
    "Knowing the gaps, with the hospital known": gains(found["both"], found["site"]),
}
table = pd.DataFrame(contrasts).map(with_interval)
table = pd.concat({"Accuracy": table.loc["accuracy"].T, "AUC": table.loc["auc"].T}).rename_axis(
    columns=None
)
run.table(
    "Table G",
    table,
    f"What each kind of information adds, in points over {len(half)} splits, with 95% intervals.",
)
net, innocent = (found["published, both"] - found["both"]).mean(), (found["both"] - blank).mean()
say(
    """
    Knowing both the hospital and the gaps adds {innocent} points of accuracy. With both already known,
    the filled values still add {net}. {verdict}
    """,
    innocent=span(innocent["accuracy"]),
    net=span(net["accuracy"]),
    verdict="So most of the gain is the label, not the hospital."
    if (net["accuracy"] > (published - blank).mean()["accuracy"] / 2).all()
    else "So for some model the hospital explains half of the gain or more.",
)

# %% [markdown]
# ### The 1,190-row file
#
# This file has the same filled cells, and repeated patients too. To measure the leak alone, we keep a
# patient's copies on one side of each split. An ordinary split by rows then shows both faults at once.

# %%
quarter, outcome = max(2, repeats // 4), positives(combined)
by_patient = holdouts(outcome, quarter, test_size, seed, groups=combined.origin)
larger = {
    "Published": scored(combined.X, outcome, by_patient, ALL),
    "Blanked": scored(combined.X.mask(combined.filled), outcome, by_patient, ALL),
    "Split by rows": scored(combined.X, outcome, holdouts(outcome, quarter, test_size, seed), ALL),
}

# %% tags=["remove-input"]
run.table(
    "Table H",
    before_and_after(larger, "Leak"),
    f"The 1,190-row file, in points over {quarter} splits.",
    ".1f",
)
means = pd.DataFrame({name: arm["accuracy"].mean() for name, arm in larger.items()})
winner = means["Split by rows"].idxmax()
say(
    "Here the leak is worth {leak} points of accuracy. Split by rows, the best model is {winner}, at "
    "{rows:.1f}%. With neither fault it scores {clean:.1f}%.",
    leak=span(means["Published"] - means["Blanked"]),
    winner=winner,
    rows=means.at[winner, "Split by rows"],
    clean=means.at[winner, "Blanked"],
)

# %% [markdown]
# ## The copies in the 1,025-row file

# %% tags=["remove-input"]
outcome = positives(inflated)
by_row = holdouts(outcome, quarter, test_size, seed)
appearances = pd.Series(inflated.origin).value_counts().value_counts().sort_index()
absent = np.setdiff1d(cleveland, small.origin)
say(
    """
    The 303-row file has {patients} of Cleveland's patients: {absent} is absent and {twice} appears
    twice. The 1,025-row file lists those same patients again and again: {counts}. After an ordinary
    split, {seen:.0%} of test rows are also training rows.
    """,
    patients=census.at["kaggle_303", "Patients"],
    absent=len(absent),
    twice=repeated["kaggle_303"],
    counts=listing(f"{n} of them {times} times" for times, n in appearances.items()),
    seen=np.mean(
        [np.isin(inflated.origin[test], inflated.origin[train]).mean() for train, test in by_row]
    ),
)

# %% [markdown]
# To isolate that, we hold out whole patients and test on one row of each. Then we test on the very
# same rows again, after letting their copies into the training set. Copies of the training patients
# stay either way, which handicaps the stack: they cross its inner folds, so it learns to trust
# whichever of its parts memorises.

# %%
first = ~pd.Series(inflated.origin).duplicated().to_numpy()
by_patient = holdouts(outcome, quarter, test_size, seed, groups=inflated.origin)
apart = [(train, test[first[test]]) for train, test in by_patient]
mixed = [(np.setdiff1d(np.arange(len(outcome)), test), test) for _, test in apart]
designs = {"Copies seen": mixed, "Copies apart": apart, "Split by rows": by_row}
copied = {name: scored(inflated.X, outcome, design, ALL) for name, design in designs.items()}

# %% tags=["remove-input"]
run.table(
    "Table I",
    before_and_after(copied, "Gain"),
    f"The 1,025-row file, in points over {quarter} splits.",
    ".1f",
)
means = pd.DataFrame({name: arm["accuracy"].mean() for name, arm in copied.items()})
gain = means["Copies seen"] - means["Copies apart"]
say(
    """
    The copies are worth {gain} points of accuracy: least to {least} and most to {most}. They reward
    memory, so they can change which model wins. Split by rows, {fake} leads with {fake_score:.1f}%. On
    patients it has never seen it scores {fake_real:.1f}%, and the lead is held by {real} with
    {real_score:.1f}%.
    """,
    gain=span(gain),
    least=gain.idxmin(),
    most=gain.idxmax(),
    fake=means["Split by rows"].idxmax(),
    fake_score=means["Split by rows"].max(),
    fake_real=means.at[means["Split by rows"].idxmax(), "Copies apart"],
    real=means["Copies apart"].idxmax(),
    real_score=means["Copies apart"].max(),
)

# %% [markdown]
# ## The repaired table
#
# This table has every UCI record once, with its hospital. Codes are spelt out, `disease` is 1 for
# disease, and whatever was not measured is empty, the impossible zeros included. Nothing is filled in.

# %% tags=["remove-input"]
run.download("heart_repaired", repaired, "Download the repaired table (CSV)")


def values_of(column: pd.Series) -> str:
    if column.dtype == "category":
        return ", ".join(column.cat.categories)
    return f"{column.min():g} to {column.max():g}"


dictionary = pd.DataFrame(
    {
        "Meaning": repaired.columns.map(label),
        "Values": repaired.apply(values_of),
        "Missing": repaired.isna().sum(),
    }
).rename_axis("Column")
dictionary.loc["disease", "Values"] = "1 if a major artery is narrowed by more than half, else 0"
run.table("Table J", dictionary, "The data dictionary.")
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
# In Python it is one call:
#
# ```python
# from paperlib.data.heart import load_repaired
#
# table = load_repaired()
# ```
#
# Fill its gaps inside each training fold, and never by class. To learn how a model travels, leave out
# one hospital at a time, as [the comparison of methods](compare_methods.ipynb) does. The
# [data page](../book/data.md) gives the credit that the collectors ask for, and the terms.

# %% tags=["remove-input"]
run.finish(
    "Five popular heart files hold {rows:,} rows but only {patients} patients, all from one collection "
    "at UCI. In the 918 and 1,190-row files, missing values were filled with ones that follow the "
    "diagnosis, which adds {leak} points to a model's accuracy on the former. In the 303 and 1,025-row "
    "files the target is flipped, and copies in the latter add up to {copies:.0f} points.",
    rows=rows_in_all,
    patients=len(everyone),
    leak=span(leak["accuracy"]),
    copies=gain.max(),
)

# %% [markdown]
# ## Rerun it
#
# ```bash
# paperlib run heart_data_lineage -p repeats 200 -p seed 1
# ```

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
# # KSEF 2025: a head start for gradient descent

# %% tags=["hide-input"]
from functools import partial
from typing import Literal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from paperlib import InputError, LogisticModel, LogisticRFECV
from paperlib.claims.arithmetic import fit_matrices, share
from paperlib.claims.verdicts import judge_chance
from paperlib.data.heart import label
from paperlib.data.study import Study
from paperlib.evaluation.metrics import confusion, scores
from paperlib.evaluation.resampling import (
    Split,
    affordable_repeats,
    paired_difference,
    repeated_folds,
)
from paperlib.models.descent import descend
from paperlib.models.encoding import Encoder
from paperlib.report.figures import BLUE, GREY, ORANGE, plot_reruns, shared_legend
from paperlib.report.opening import bundled_study, open_study
from paperlib.report.text import Prose, prose, say, show_source
from paperlib.running.notebook import start
from paperlib.running.parameters import Count, Jobs, Names, Positive, Seed, Several, Text, Whole
from paperlib.words import listing

Scaling = Literal["standard", "range", "none"]
Average = Literal["positive", "macro", "weighted"]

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
steps: Count = 1000  # Steps of gradient descent
rate: Positive = 0.01  # The learning rate
folds: Several = 5  # Folds of cross-validation, both for scoring and within RFECV
scaling: Scaling = "standard"  # How features are scaled: standard, range or none
keep_dropped: bool = True  # Whether the proposed model keeps the features that RFECV eliminates
nested: bool = True  # Whether features are ranked inside each fold, or once on all rows
f1_average: Average = "positive"  # Which F1 to report: positive, macro or weighted
repeats: Whole = 0  # Repeats of cross-validation; 0 means 100, or fewer on a large table
seed: Seed = 0  # Seed of every random choice
n_jobs: Jobs = -1  # Processes to use; -1 means one on each core
scheduler: Text = ""  # Address of a Dask scheduler, such as tcp://host:8786
output_dir: Text = ""  # Folder for results, tables and figures; empty means runs/NOTEBOOK

# %% tags=["remove-input"]
run = start("ksef2025_rfecv_init", globals())

# %% [markdown]
# ## The method
#
# This science-fair project {cite:p}`ksef2025` asks a good question: if we already know which
# features matter, why start training as if we did not? It fits logistic regression by gradient
# descent, which nudges the weights $w$ down the slope of the mean cross-entropy $J$:
#
# $$
# w \leftarrow w - \alpha \, \nabla J(w), \qquad
# \nabla J(w) = \frac{1}{m} X^\top \left( \sigma(Xw) - y \right).
# $$
#
# Recursive feature elimination with cross-validation (RFECV) ranks the features. It removes the
# weakest one at a time, and stops at the number that cross-validates best. Features that survive
# have rank 1, the last one removed has rank 2, and so on. The project starts each weight at
#
# $$
# w_j^{(0)} = \frac{1}{\operatorname{rank}(x_j)}.
# $$
#
# Three models are compared: the **baseline**; **RFECV only**, which uses just the survivors; and the
# **proposed** model, which starts from 1/rank. The project does not say where the first two start,
# and we start them from zero. This function trains all of them.

# %% tags=["remove-input"]
show_source(descend)

# %% [markdown]
# ## The data

# %%
study = open_study(run, "cleveland", classes="two")
repeats = repeats or affordable_repeats(100, len(study.y), usual_rows=400)

# %% tags=["paper", "remove-input"]
if run.paper:
    run.claims.answer("rows", len(study.y))
    run.claims.answer("features", study.X.shape[1])
    say(
        """
        The summary names the UCI heart-disease data. That is the Cleveland table: {rows} patients,
        {ill} with coronary disease, and {features} features, which we use as the numbers that UCI
        gives. Its {gaps} missing cells get the training fold's median. A popular Kaggle copy has
        the same size, with other codes and the outcome reversed, so we try that too.
        """,
        rows=len(study.y),
        ill=study.y.sum(),
        features=study.X.shape[1],
        gaps=study.X.isna().sum().sum(),
    )

# %% [markdown]
# ## Training in one fold
#
# A model is a pair: where its weights start, and which features it may use. Beside the three
# models we train a few variants, which later sections need.


# %%
def contenders(inside: np.ndarray, outside: np.ndarray, noise: np.ndarray) -> dict[str, tuple]:
    """(start, features used), given the ranks from this fold's training rows and from all rows."""
    rank, other = (inside, outside) if nested else (outside, inside)
    zero, every = np.zeros(len(rank)), np.ones(len(rank), dtype=bool)
    return {
        "Baseline": (zero, every),
        "RFECV only": (zero, rank == 1),
        "Proposed": (1 / rank, (rank == 1) | keep_dropped),
        "Random start": (noise, every),
        "Proposed, other features": (1 / rank, (rank == 1) | (not keep_dropped)),
        "RFECV only, other ranks": (zero, other == 1),
        "Proposed, other ranks": (1 / other, (other == 1) | keep_dropped),
    }


# %% [markdown]
# Each fold learns its own scaling, imputation and ranking from its training rows. We note the
# training loss and the test predictions at steps along the way.


# %% tags=["hide-input"]
def encoder(scale: str) -> Encoder:
    return Encoder(scale=None if scale == "none" else scale)


def ranks(study: Study, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    y = study.y[rows]
    if np.bincount(y, minlength=2).min() < folds:
        raise InputError(
            f"A class has too few rows to fill {folds} folds twice over. Lower `folds`."
        )
    inner = repeated_folds(y, 1, folds, seed, None if study.folds is None else study.folds[rows])
    return LogisticRFECV(cv=inner).fit(X, y).ranking_


def train_fold(study: Study, scale: str, marks: list, overall: pd.Series, task: tuple) -> dict:
    number, (train, test) = task
    coding = encoder(scale).fit(study.X.iloc[train])
    X, names = coding.transform(study.X), coding.get_feature_names_out()
    inside = ranks(study, X[train], train)
    outside = overall.reindex(names, fill_value=overall.max()).to_numpy()
    noise = np.random.default_rng([seed, number]).normal(size=len(names))
    models = contenders(inside, outside, noise)
    begin, used = map(np.array, zip(*models.values(), strict=True))

    path = descend(X[train], study.y[train], begin, used, rate, marks[-1])
    wanted = set(marks)
    weights = np.array([w for step, w in enumerate(path) if step in wanted])
    logits = weights[..., :1] + weights[..., 1:] @ X.T  # (mark, model, row)
    margins = logits[..., train] * (2 * study.y[train] - 1)
    optimum = LogisticModel().fit(X[train], study.y[train])
    return {
        "loss": np.logaddexp(0, -margins).mean(-1),
        "matrices": confusion(study.y[test], logits[..., test] > 0),
        "ranks": pd.Series(inside if nested else outside, names),
        "optimum": np.mean(optimum.predict(X[test]) == study.y[test]),
        "negative": np.mean(optimum.coef_ < 0),
        "models": list(models),
    }


def rerun(study: Study, splits: list[Split], scale: str, marks: list) -> list[dict]:
    coding, everyone = encoder(scale), np.arange(len(study.y))
    overall = ranks(study, coding.fit_transform(study.X), everyone)
    fold = partial(
        train_fold, study, scale, marks, pd.Series(overall, coding.get_feature_names_out())
    )
    return run.map(fold, enumerate(splits), "folds")


def splits_of(study: Study, repeats: int) -> list[Split]:
    return repeated_folds(study.y, repeats, folds, seed, study.folds)


def by_fold(fits: list[dict], score: str = "accuracy", mark: int = -1) -> pd.DataFrame:
    """A score for each fold (down) and model (across)."""
    found = scores([fit["matrices"][mark] for fit in fits]) | {
        "loss": [fit["loss"][mark] for fit in fits]
    }
    found["f1_positive"] = found["f1"][..., 1]
    return pd.DataFrame(found[score], columns=fits[0]["models"])


def by_repeat(fits: list[dict], score: str = "accuracy", mark: int = -1) -> pd.DataFrame:
    """What one run of the experiment would report: the mean over its folds."""
    return by_fold(fits, score, mark).groupby(lambda fold: fold // folds).mean()


# %% [markdown]
# ## Accuracy and F1
#
# One cross-validation depends on how the rows were shuffled. We repeat it with fresh shuffles,
# which shows the range of results that the experiment can give.

# %%
MODELS = ["Baseline", "RFECV only", "Proposed"]
budgets = sorted({max(steps // 10, 1), steps})
fits = rerun(study, splits_of(study, repeats), scaling, budgets)
accuracy, f1 = by_repeat(fits), by_repeat(fits, f"f1_{f1_average}")

# %% tags=["paper", "remove-input"]
if run.paper:
    kaggle = bundled_study("kaggle_303")
    possible = {}
    for claim in run.claims.of("Table 1"):
        run.claims.answer(claim.id, (accuracy if claim.column == "Accuracy" else f1)[claim.row])
    for model in MODELS:
        pair = [claim for claim in run.claims.of("Table 1") if claim.row == model]
        printed = {claim.column.lower(): claim.printed for claim in pair}
        for way, parts in {"pooled": 1, "averaged": 5}.items():
            sizes = np.bincount(study.y).tolist()
            possible[model, way] = fit_matrices(
                printed, sizes, folds=parts, unit="%", limit=1
            ).possible
        answers = [possible[model, way] for way in ("pooled", "averaged")]
        if any(answers) or None not in answers:
            for claim in pair:
                assumption = (
                    "each row's two scores on Cleveland, pooled or averaged over five folds"
                )
                run.claims.arithmetic(claim.id, any(answers), assumption)
    run.beside("Table 1", f"The results table, beside {repeats} repeats of cross-validation.")
    best = run.claims["proposed_accuracy"].printed
    fold_size = -(-len(study.y) // 5)
    say(
        """
        Can the printed numbers arise at all? Pooled over all patients, a confusion matrix fits both
        scores for {pooled}. Averaged over five folds, a set of matrices fits for {averaged}. An
        accuracy of {best}% {single} come from a single test set of {size}, but the project does not
        claim one.
        """,
        pooled=listing([m for m in MODELS if possible[m, "pooled"]], "no model"),
        averaged=listing([m for m in MODELS if possible[m, "averaged"]], "no model"),
        best=best,
        single="could" if share(best, fold_size, "%").possible else "could not",
        size=fold_size,
    )

# %% tags=["hide-input"]
for model in MODELS:
    run.metrics[model] = {"accuracy": accuracy[model].mean(), "f1": f1[model].mean()}
if not run.paper:
    means = pd.DataFrame({"Accuracy": accuracy[MODELS].mean(), "F1": f1[MODELS].mean()})
    run.table("Table 1", means, f"Means over {repeats} repeats of cross-validation.", ".1%")

figure, panels = plt.subplots(1, 2, figsize=(8, 3.1), sharex=True, sharey=True)
for axes, (name, found) in zip(panels, {"Accuracy": accuracy, "F1": f1}.items(), strict=True):
    plot_reruns(axes, found[MODELS], run.claims.table("Table 1")[name] if run.paper else None)
    axes.set_xlabel(name)
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
shared_legend(figure)
run.figure(
    "Figure A",
    figure,
    f"The scores of each model over {repeats} repeats of {folds}-fold cross-validation.",
    "Histograms of accuracy and F1 for the baseline, RFECV-only and proposed models.",
)

# %% [markdown]
# ## Does the start speed convergence?
#
# The loss of logistic regression is convex: it has one valley, and every start that uses the same
# features heads for the same floor. So a start can change the journey but not the destination. To
# see the journey, we let a few folds run for ten times as long, and add a start drawn from a
# standard normal distribution.

# %%
marks = sorted({0, steps, *np.geomspace(1, 10 * steps, 40).round().astype(int)})
journeys = rerun(study, splits_of(study, repeats)[: max(1, repeats // 5)], scaling, marks)

# %% tags=["hide-input"]
STARTS = {
    "Zero start": ("Baseline", BLUE, "-"),
    "Random start": ("Random start", GREY, ":"),
    "1/rank start": ("Proposed" if keep_dropped else "Proposed, other features", ORANGE, "--"),
}
figure, panels = plt.subplots(1, 2, figsize=(8, 3.4))
for axes, score in zip(panels, ("loss", "accuracy"), strict=True):
    curves = pd.DataFrame([by_fold(journeys, score, m).mean() for m in range(len(marks))], marks)
    for name, (model, colour, dashes) in STARTS.items():
        axes.plot(curves[model], dashes, color=colour, lw=2, label=name)
    axes.axvline(steps, color="black", lw=0.6, label="Steps used for the scores")
    axes.set_xscale("symlog", linthresh=1, linscale=0.4)
    axes.set(xlabel="Steps", xlim=(0, marks[-1]))
panels[0].set_ylabel("Training loss")
panels[1].set_ylabel("Test accuracy")
panels[1].yaxis.set_major_formatter(PercentFormatter(1, 0))
shared_legend(figure)
run.figure(
    "Figure B",
    figure,
    f"Loss and accuracy against steps, with every feature in use. Means over {len(journeys)} folds.",
    "Curves of training loss and test accuracy against steps, for zero, random and 1/rank starts.",
)

# %% tags=["remove-input"]
ranked = STARTS["1/rank start"][0]
loss = by_repeat(fits, "loss")
faster = loss[ranked] < loss["Baseline"]
first, last = by_fold(journeys, "loss", 0).mean(), by_fold(journeys, "loss").mean()
ahead = [
    np.less(*by_fold(journeys, "loss", m).mean()[[ranked, "Baseline"]]) for m in range(len(marks))
]
if all(ahead) or not ahead[0]:
    head_start = "It stays ahead throughout" if ahead[0] else "So it has no head start here"
else:
    head_start = (
        f"It does give a head start, which lasts about {marks[ahead.index(False) - 1]:,} steps"
    )
say(
    """
    The 1/rank start begins at a loss of {first[1]:.2f}, against {first[0]:.2f} for zero.
    {head_start}. After
    {steps:,} steps its loss is the lower of the two in {wins} of {repeats} repeats, and after
    {long:,} they differ by {gap:.2%}. The rival matters: against the random start, its loss after
    {steps:,} steps is the lower in {over_random} of {repeats}.

    A rank says how much a feature matters, but not in which direction. Every weight starts
    positive, and every survivor at exactly 1, while {negative:.0%} of the weights belong below zero.
    """,
    first=first[["Baseline", ranked]].to_numpy(),
    steps=steps,
    wins=faster.sum(),
    over_random=(loss[ranked] < loss["Random start"]).sum(),
    repeats=repeats,
    long=marks[-1],
    head_start=head_start,
    gap=abs(last[ranked] / last["Baseline"] - 1),
    negative=np.mean([fit["negative"] for fit in fits]),
)

# %% [markdown]
# ## Which features are kept?
#
# A ranking from one table looks definite. Ranking each training fold shows how firm it is.

# %%
kept = pd.DataFrame([fit["ranks"] for fit in fits]) == 1
kept_share = kept.mean().sort_values(ascending=False, kind="stable")

# %% tags=["hide-input"]
named = label if run.paper else str
shown = kept_share.head(30).rename(named)
figure, axes = plt.subplots(figsize=(8, 1 + 0.23 * len(shown)))
axes.bar_label(axes.barh([name[:45] for name in shown.index], shown), fmt="{:.0%}", padding=3)
axes.set(xlim=(0, 1.08), xlabel="Share of training folds in which RFECV keeps the feature")
axes.xaxis.set_major_formatter(PercentFormatter(1))
axes.invert_yaxis()
run.figure(
    "Figure C",
    figure,
    f"How often each feature is kept, over {len(fits)} training folds"
    + ("." if len(shown) == len(kept_share) else f": the {len(shown)} kept most often."),
    f"Bar chart of how often RFECV keeps each feature, led by {listing(shown.index[:3])}.",
)
say(
    "RFECV keeps between {least} and {most} of the {count} features, with a median of {median:.0f}.",
    least=kept.sum(axis=1).min(),
    most=kept.sum(axis=1).max(),
    count=kept.shape[1],
    median=kept.sum(axis=1).median(),
)

# %% tags=["paper", "remove-input"]
if run.paper:
    trio = ["age", "trestbps", "chol"]
    say(
        "The summary's three examples are kept in these shares of folds: {shares}. All three are "
        "kept together in {together:.0%}, and in {whole:.0%} RFECV keeps everything, so that every "
        "feature ties for first place.",
        shares=listing(f"{label(name)} {kept_share[name]:.0%}" for name in trio),
        together=kept[trio].all(axis=1).mean(),
        whole=kept.all(axis=1).mean(),
    )
    run.claims.answer("top_features", kept[trio].all(axis=1))
    run.claims.answer("converges_faster", faster)
    run.claims.answer("beats_baseline", accuracy["Proposed"] > accuracy["Baseline"] + 1e-9)
    run.claims.answer("beats_rfecv", accuracy["Proposed"] > accuracy["RFECV only"] + 1e-9)
    run.beside("Text", "The claims in the text.")

# %% [markdown]
# ## Choices left open
#
# The summary is brief, so six settings are ours. These are the defaults, and why.
#
# - **Steps:** 1,000, a round number that is usual in gradient descent written by hand.
# - **Scaling:** standardised features. One learning rate cannot suit columns in different units.
# - **Eliminated features** stay in the proposed model. Were they removed, every rank would be 1,
#   and the formula would have nothing to do.
# - **F1** is that of the positive class, as it usually is for two classes.
# - **Ranking** happens inside each fold. Ranking once on all rows lets the test rows help to choose
#   the features, which tends to flatter the score. RFECV's own folds are shuffled, so that the
#   order of the file cannot matter.
# - **The baseline** starts from zero, the usual start for logistic regression.
#
# The next table changes one choice at a time.

# %% tags=["hide-input"]
others = {"RFECV only": "RFECV only, other ranks", "Proposed": "Proposed, other ranks"}
other_ranks = accuracy.assign(**{model: accuracy[twin] for model, twin in others.items()})
other_features = accuracy.assign(Proposed=accuracy["Proposed, other features"])
few = max(1, repeats // 5)
other_scaling = "none" if scaling != "none" else "standard"
readings = {
    "As above": accuracy,
    f"{budgets[0]:,} steps": by_repeat(fits, mark=0),
    f"Scaling: {other_scaling} ({few} repeats)": by_repeat(
        rerun(study, splits_of(study, few), other_scaling, [steps])
    ),
    "Eliminated features " + ("removed" if keep_dropped else "kept"): other_features,
    "Ranked once on all rows" if nested else "Ranked inside each fold": other_ranks,
    "Baseline from a random start": accuracy.assign(Baseline=accuracy["Random start"]),
}
for name, alternative in study.alternatives().items():
    found = rerun(alternative, splits_of(alternative, few), scaling, [steps])
    readings[f"{name} ({few} repeats)"] = by_repeat(found)
if run.paper:
    kaggle_fits = rerun(kaggle, splits_of(kaggle, repeats), scaling, [steps])
    readings["The Kaggle file"] = by_repeat(kaggle_fits)


def with_range(values: pd.Series) -> str:
    low, high = 100 * values.quantile([0.025, 0.975])
    return f"{values.mean():.1%} ({low:.1f} to {high:.1f})"


table = pd.DataFrame({name: found[MODELS].apply(with_range) for name, found in readings.items()}).T
run.table("Table A", table, "Accuracy under each reading: the mean and central 95% of repeats.")
kinds = {f"F1, {kind}": by_repeat(fits, f"f1_{kind}")[MODELS] for kind in Average.__args__}
table = pd.DataFrame({name: found.apply(with_range) for name, found in kinds.items()}).T
run.table("Table B", table, "The three kinds of F1, with the other settings as above.")

# %% tags=["remove-input"]
flattery = (other_ranks - accuracy)["RFECV only"].mean() * (1 if nested else -1)
say(
    "Ranking on all rows, rather than inside the folds, {moves} the accuracy of RFECV alone by "
    "{points:.1f} points.",
    moves="raises" if flattery > 0 else "lowers",
    points=100 * abs(flattery),
)
if run.paper:
    targets = run.claims.table("Table 1")["Accuracy"]
    reached = {
        model: [
            name
            for name, found in readings.items()
            if judge_chance(f"{targets[model]:.3f}", found[model]).verdict == "within_chance"
        ]
        for model in MODELS
    }
    say(
        """
        Which readings have the printed accuracy within their range?

        {answers}

        The best single repeat of the proposed model, under any reading, is {best:.1%}.

        In the Kaggle file, 1 means no disease. There {negative:.0%} of the weights belong below
        zero, so an all-positive start has further to go.
        """,
        answers=Prose(
            "\n".join(prose("- **{}:** {}", m, "; ".join(reached[m]) or "none") for m in MODELS)
        ),
        best=max(found["Proposed"].max() for found in readings.values()),
        negative=np.mean([fit["negative"] for fit in kaggle_fits]),
    )

# %% [markdown]
# ## A fair comparison
#
# All the models saw the same folds, so we can compare them fold by fold. The folds share most of
# their rows, and the intervals allow for that. Two yardsticks stand beside them: logistic
# regression solved to its optimum, and always guessing the commoner class.

# %%
per_fold = by_fold(fits)[MODELS]
per_fold["Solved to the optimum"] = [fit["optimum"] for fit in fits]
per_fold["Always the commoner class"] = [
    np.mean(study.y[test] == np.bincount(study.y[train]).argmax())
    for train, test in splits_of(study, repeats)
]
gaps = {
    name: paired_difference(100 * per_fold["Proposed"], 100 * per_fold[name], 1 / folds)
    for name in per_fold.drop(columns="Proposed")
}

# %% tags=["remove-input"]
table = pd.DataFrame(
    {
        "Accuracy": per_fold.mean(),
        "Proposed minus this, in points": {name: f"{gap:+.1f}" for name, gap in gaps.items()},
        "Detectable": {name: gap.detectable for name, gap in gaps.items()},
    }
)
run.table("Table C", table.loc[per_fold.columns], "Paired differences in accuracy.", ".1%")
gap = gaps["Baseline"]
outcome = (
    "no detectable difference" if not gap.detectable else "a gain" if gap.mean > 0 else "a loss"
)
comparison = prose(
    "Starting from the ranking makes {outcome} in accuracy: {gap.mean:+z.1f} points (95% interval "
    "{gap.low:+z.1f} to {gap.high:+z.1f}).",
    outcome=outcome,
    gap=gap,
)
say(comparison)

# %% tags=["remove-input"]
summary = prose(
    "Over {repeats} repeats of cross-validation, logistic regression started from a ranking of the "
    "features is right for {ours:.1%} of patients, and started from zero for {baseline:.1%}",
    repeats=repeats,
    ours=accuracy["Proposed"].mean(),
    baseline=accuracy["Baseline"].mean(),
)
if run.paper:
    summary = prose(
        "{}, where this science-fair project reports {:.1%} and {:.1%}",
        summary,
        targets["Proposed"],
        targets["Baseline"],
    )
    run.results["headline"] = ["baseline_accuracy", "rfecv_accuracy", "proposed_accuracy"]
run.finish(
    "{summary}. {comparison} In training, {head_start}.",
    head_start=head_start.removeprefix("So ").lower(),
    summary=summary,
    comparison=comparison,
)

# %% [markdown] tags=["paper"]
# ## Rerun it
#
# All but the last of those choices are parameters. This command trains for longer and removes the
# eliminated features:
#
# ```bash
# paperlib run ksef2025_rfecv_init -p steps 5000 -p keep_dropped false
# ```

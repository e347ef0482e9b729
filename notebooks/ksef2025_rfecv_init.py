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
from matplotlib.ticker import EngFormatter, PercentFormatter

from paperlib import InputError, LogisticModel, LogisticRFECV
from paperlib.claims.arithmetic import fit_matrices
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
from paperlib.report.text import say, show_source
from paperlib.running.notebook import start
from paperlib.running.parameters import Count, Jobs, Names, Positive, Seed, Several, Text, Whole
from paperlib.words import counted, listing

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
# measurements matter, why start training as if we did not?
#
# Its model is logistic regression. Each measurement, or *feature*, is multiplied by a weight, and
# the sum is turned into a risk. Training is by *gradient descent*: small steps that each lower the
# {term}`log loss`, a measure of misfit. With a learning rate $\alpha$ and $m$ patients, one step is
#
# $$
# w \leftarrow w - \frac{\alpha}{m} X^\top (\text{risk} - y),
# $$
#
# where $w$ holds the weights, $X$ the features and $y$ the outcomes. Here it is in code.

# %% tags=["remove-input"]
show_source(descend)

# %% [markdown]
# The project's idea concerns where those steps begin. It ranks the features from best to worst,
# and starts each weight at
#
# $$
# w_j = \frac{1}{\text{rank of feature } j},
# $$
#
# so that the best features count for most from the outset.
#
# ## The data

# %% tags=["hide-input"]
study = open_study(run, "cleveland", classes="two")
repeats = repeats or affordable_repeats(100, len(study.y), usual_rows=400)

# %% tags=["paper", "remove-input"]
if run.paper:
    run.claims.answer("rows", len(study.y))
    run.claims.answer("features", study.X.shape[1])
    say(
        """
        The project names the UCI heart-disease data. That is the Cleveland table: {rows} patients,
        {ill} of them with coronary disease, and {features} features, from age to exercise-test
        results. We use UCI's numeric codes as they are, and fill its {gaps} gaps with the training
        patients' median. A popular Kaggle copy has the same size, so we try that too.
        """,
        rows=len(study.y),
        ill=study.y.sum(),
        features=study.X.shape[1],
        gaps=study.X.isna().sum().sum(),
    )

# %% [markdown]
# ## Rank, start, descend
#
# The ranks come from RFECV: recursive feature elimination with {term}`cross-validation`. It removes
# the weakest feature, refits, and repeats. It stops at the number of features that predicts
# best. The survivors all have rank 1, the last feature removed has rank 2, and so on.


# %%
def ranks(study: Study, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    y, groups = study.y[rows], None if study.folds is None else study.folds[rows]
    if np.bincount(y, minlength=2).min() < folds:
        raise InputError(f"A class is too small to fill {folds} folds twice over. Lower `folds`.")
    inner = repeated_folds(y, 1, folds, seed, groups)  # shuffled, as the file may be sorted
    return LogisticRFECV(cv=inner).fit(X, y).ranking_


# %% [markdown]
# The project compares three models. The **baseline** uses every feature, **RFECV only** uses just
# the survivors, and the **proposed** model starts from 1/rank. The write-up does not say where
# the first two start, so we start them from zero.


# %%
def three_models(rank: np.ndarray, keep_dropped: bool) -> dict[str, tuple]:
    """For each model, its starting weights and the features that it may use."""
    zero, every = np.zeros(len(rank)), np.ones(len(rank), dtype=bool)
    return {
        "Baseline": (zero, every),
        "RFECV only": (zero, rank == 1),
        "Proposed": (1 / rank, every if keep_dropped else rank == 1),
    }


# %% [markdown]
# The models then descend side by side, and we note their weights at chosen steps along the way.


# %%
def weights_at(marks: list, X: np.ndarray, y: np.ndarray, models: dict) -> np.ndarray:
    """(mark, model, term): the weights after each number of steps in `marks`."""
    begin, used = map(np.array, zip(*models.values(), strict=True))
    path, wanted = descend(X, y, begin, used, rate, marks[-1]), set(marks)
    return np.array([weights for step, weights in enumerate(path) if step in wanted])


# %% [markdown]
# Each fold of cross-validation learns its scaling and its ranks from its training patients, and is
# scored on the others. It also trains a few variants, which later sections need.


# %% tags=["hide-input"]
def contenders(inside: np.ndarray, outside: np.ndarray, noise: np.ndarray) -> dict[str, tuple]:
    """The models and their variants, given ranks from the training rows and from all rows."""
    rank, other = (inside, outside) if nested else (outside, inside)
    return three_models(rank, keep_dropped) | {
        "Random start": (noise, np.ones(len(rank), dtype=bool)),
        "Proposed, other features": three_models(rank, not keep_dropped)["Proposed"],
        "RFECV only, other ranks": three_models(other, keep_dropped)["RFECV only"],
        "Proposed, other ranks": three_models(other, keep_dropped)["Proposed"],
    }


def train_fold(
    study: Study, scale: str | None, marks: list, overall: pd.Series, task: tuple
) -> dict:
    number, (train, test) = task
    coding = Encoder(scale).fit(study.X.iloc[train])
    X, y, names = coding.transform(study.X), study.y, coding.get_feature_names_out()
    inside = ranks(study, X[train], train)
    outside = overall.reindex(names, fill_value=overall.max()).to_numpy()
    noise = np.random.default_rng([seed, number]).normal(size=len(names))
    models = contenders(inside, outside, noise)
    weights = weights_at(marks, X[train], y[train], models)
    logits = weights[..., :1] + weights[..., 1:] @ X.T  # (mark, model, row)
    optimum = LogisticModel().fit(X[train], y[train])
    return {
        "models": list(models),
        "loss": np.logaddexp(0, -logits[..., train] * (2 * y[train] - 1)).mean(-1),
        "matrices": confusion(y[test], logits[..., test] > 0),
        "ranks": pd.Series(inside if nested else outside, names),
        "optimum": np.mean(optimum.predict(X[test]) == y[test]),
        "negative": np.mean(optimum.coef_ < 0),
    }


def rerun(study: Study, splits: list[Split], scaling: str, marks: list) -> list[dict]:
    coding = Encoder(None if scaling == "none" else scaling)
    overall = ranks(study, coding.fit_transform(study.X), np.arange(len(study.y)))
    overall = pd.Series(overall, coding.get_feature_names_out())
    fold = partial(train_fold, study, coding.scale, marks, overall)
    return run.map(fold, enumerate(splits), "folds")


# %% [markdown]
# ## Accuracy and F1
#
# The project reports {term}`accuracy`, the share of patients classed correctly, and {term}`F1`,
# which balances missed cases against false alarms.


# %% tags=["hide-input"]
def splits_of(study: Study, repeats: int) -> list[Split]:
    return repeated_folds(study.y, repeats, folds, seed, study.folds)


def by_fold(fits: list[dict], score: str = "accuracy", mark: int = -1) -> pd.DataFrame:
    """A score for each fold (down) and model (across)."""
    found = scores([fit["matrices"][mark] for fit in fits])
    found |= {"f1_positive": found["f1"][..., 1], "loss": [fit["loss"][mark] for fit in fits]}
    return pd.DataFrame(found[score], columns=fits[0]["models"])


def by_repeat(fits: list[dict], score: str = "accuracy", mark: int = -1) -> pd.DataFrame:
    """What one run of the experiment would report: the mean over its folds."""
    return by_fold(fits, score, mark).groupby(lambda fold: fold // folds).mean()


# %% [markdown]
# One cross-validation depends on how the patients were shuffled. We repeat it with fresh shuffles,
# which shows the range of results that the experiment can give.

# %%
MODELS = ["Baseline", "RFECV only", "Proposed"]
budgets = sorted({max(steps // 10, 1), steps})  # a short training too, for a later section
fits = rerun(study, splits_of(study, repeats), scaling, budgets)
accuracy, f1 = by_repeat(fits), by_repeat(fits, f"f1_{f1_average}")

# %% tags=["remove-input"]
beats_baseline = accuracy["Proposed"] > accuracy["Baseline"] + 1e-9
for model in MODELS:
    run.metrics[model] = {"accuracy": accuracy[model].mean(), "f1": f1[model].mean()}
if run.paper:
    printed = run.claims.table("Table 1")
    sizes = np.bincount(study.y).tolist()
    for claim in run.claims.of("Table 1"):
        run.claims.answer(claim.id, (accuracy if claim.column == "Accuracy" else f1)[claim.row])
    for model in MODELS:
        pair = [claim for claim in run.claims.of("Table 1") if claim.row == model]
        both = {claim.column.lower(): claim.printed for claim in pair}
        possible = [fit_matrices(both, sizes, folds=k, unit="%", limit=1).possible for k in (1, 5)]
        if any(possible) or None not in possible:  # None means that the search was undecided
            assumption = "each row's two scores on Cleveland, pooled or averaged over five folds"
            for claim in pair:
                run.claims.arithmetic(claim.id, any(possible), assumption)
    run.beside("Table 1", f"The project's results, beside {repeats} repeats of cross-validation.")
    offsets = 100 * (accuracy[MODELS].mean() - printed["Accuracy"])
    words = offsets.map(lambda gap: f"{abs(gap):.1f} points {'above' if gap > 0 else 'below'}")
    say(
        "In accuracy, our baseline is {} the printed one, and our proposed model is {}. The project "
        "leaves several settings open, and we try others further down.",
        words["Baseline"],
        words["Proposed"],
    )
else:
    means = pd.DataFrame({"Accuracy": accuracy[MODELS].mean(), "F1": f1[MODELS].mean()})
    run.table(
        "Table 1",
        means,
        f"Mean scores over {counted(repeats, 'repeat')} of cross-validation.",
        ".1%",
    )

# %% tags=["hide-input"]
figure, panels = plt.subplots(1, 2, figsize=(6.4, 3.1), sharex=True, sharey=True)
for axes, (name, found) in zip(panels, {"Accuracy": accuracy, "F1": f1}.items(), strict=True):
    plot_reruns(axes, found[MODELS], printed[name] if run.paper else None)
    axes.set_xlabel(name)
    axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%")
shared_legend(figure)
run.figure(
    "Figure A",
    figure,
    f"How far each score moves over {counted(repeats, 'repeat')} of {folds}-fold cross-validation. The bars "
    "count repeats.",
    "Histograms of accuracy and F1. Mean accuracy is "
    + listing(f"{accuracy[model].mean():.1%} ({model})" for model in MODELS),
)

# %% [markdown]
# ## Does the start speed training?
#
# The loss of logistic regression has a single valley, so every start heads for the same floor. A
# start can change the journey, but not the destination. To see the journey, we let a few folds run
# for ten times as long. We also add a random start, with weights drawn from a standard normal
# distribution.

# %%
marks = sorted({0, steps, *np.geomspace(1, 10 * steps, 40).round().astype(int)})
few = max(folds, repeats // 5) if len(study.y) <= 5000 else 2  # large folds differ little
journeys = rerun(study, splits_of(study, repeats)[:few], scaling, marks)

# %% tags=["hide-input"]
ranked = "Proposed" if keep_dropped else "Proposed, other features"  # with every feature in use
STARTS = {
    "Zero start": ("Baseline", BLUE, "-"),
    "Random start": ("Random start", GREY, ":"),
    "1/rank start": (ranked, ORANGE, "--"),
}
curves = {
    score: pd.DataFrame([by_fold(journeys, score, at).mean() for at in range(len(marks))], marks)
    for score in ("loss", "accuracy")
}
figure, panels = plt.subplots(1, 2, figsize=(6.4, 3.4))
for axes, curve in zip(panels, curves.values(), strict=True):
    for name, (model, colour, dashes) in STARTS.items():
        axes.plot(curve[model], dashes, color=colour, lw=2, label=name)
    axes.axvline(steps, color="black", lw=0.6)
    axes.set_xscale("symlog", linthresh=1, linscale=0.4)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set(xlabel="Steps of training", xlim=(0, marks[-1]))
panels[0].set_ylabel("Training loss")
panels[1].set_ylabel("Test accuracy")
panels[1].yaxis.set_major_formatter(PercentFormatter(1, 0))
shared_legend(figure)
run.figure(
    "Figure B",
    figure,
    f"Training from three starts, with every feature in use: means over {len(journeys)} folds. "
    "The upright line marks where Table 1 is scored.",
    "Curves of training loss and test accuracy against steps, for zero, random and 1/rank starts.",
)

# %% tags=["remove-input"]
loss = by_repeat(fits, "loss")
faster = loss[ranked] < loss["Baseline"]
ahead = curves["loss"][ranked] < curves["loss"]["Baseline"]
if ahead.all():
    head_start = "does give a closer fit throughout training"
elif ahead.iloc[0]:
    lasts = marks[ahead.argmin() - 1]
    head_start = f"does give a closer fit at first, for about {lasts:,} steps of training"
else:
    head_start = "gives no closer fit at the outset of training"
say(
    """
    Compared with zero, the ranked start {head_start}. It begins at a loss of {first[0]:.2f},
    against {first[1]:.2f}. After {steps:,} steps it has the lower loss in {wins} of {repeats},
    or in {over_random} if its rival starts at random. In the figure, its test accuracy
    ends at {last[0]:.1%} and the zero start's at {last[1]:.1%}.

    A rank says how much a feature matters, but not in which direction. Every weight starts
    positive, and every survivor's at exactly 1. In the best fit, {negative:.0%} of the weights are
    negative.
    """,
    head_start=head_start,
    first=curves["loss"][[ranked, "Baseline"]].to_numpy()[0],
    last=curves["accuracy"][[ranked, "Baseline"]].to_numpy()[-1],
    steps=steps,
    wins=faster.sum(),
    repeats=counted(repeats, "repeat"),
    over_random=(loss[ranked] < loss["Random start"]).sum(),
    negative=np.mean([fit["negative"] for fit in fits]),
)

# %% [markdown]
# ## Which features are kept?
#
# A ranking from one table looks definite. Ranking each training fold afresh shows how firm it is.
# A feature that is often dropped may still matter to health: the others may simply carry the same
# information.

# %% tags=["hide-input"]
kept = pd.DataFrame([fit["ranks"] for fit in fits]) == 1
kept_share = kept.mean().sort_values(ascending=False, kind="stable")
shown = kept_share.head(30).rename(label if run.paper else str)
figure, axes = plt.subplots(figsize=(6.4, 1 + 0.25 * len(shown)))
axes.bar_label(axes.barh([name[:45] for name in shown.index], shown), fmt="{:.0%}", padding=3)
axes.set(xlim=(0, 1.1), xlabel="Training folds in which RFECV keeps it")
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
    "RFECV keeps between {least} and {most} of the {count}, with a median of {median:.0f}.",
    least=kept.sum(axis=1).min(),
    most=kept.sum(axis=1).max(),
    count=counted(kept.shape[1], "feature"),
    median=kept.sum(axis=1).median(),
)

# %% tags=["paper", "remove-input"]
if run.paper:
    together = kept[["age", "trestbps", "chol"]].all(axis=1)
    say(
        """
        The project's examples of top features are age, blood pressure and cholesterol. All three
        are kept in {together:.0%} of folds. That includes the {whole:.0%} in which RFECV drops
        nothing, so that every feature ties for first place.
        """,
        together=together.mean(),
        whole=kept.all(axis=1).mean(),
    )
    run.claims.answer("top_features", together)
    run.claims.answer("converges_faster", faster)
    run.claims.answer("beats_baseline", beats_baseline)
    run.claims.answer("beats_rfecv", accuracy["Proposed"] > accuracy["RFECV only"] + 1e-9)
    run.beside("Text", "What the project's text says, beside our reruns.")

# %% [markdown]
# ## Choices left open
#
# The project's write-up is short, so six settings are ours. These are the defaults, and why.
#
# - **Steps:** 1,000, a round number that is usual in gradient descent written by hand.
# - **Scaling:** standardised features. One learning rate cannot suit columns in different units.
# - **Eliminated features** stay in the proposed model. Were they removed, every rank would be 1,
#   and the formula would have nothing to do.
# - **F1** is that of the positive class, as it usually is for two classes.
# - **Ranking** happens inside each fold. Ranking once on all patients lets the test patients help to
#   choose the features, which tends to flatter the score.
# - **The baseline** starts from zero, the usual start for logistic regression.

# %% tags=["hide-input"]
others = {"RFECV only": "RFECV only, other ranks", "Proposed": "Proposed, other ranks"}
other_ranks = accuracy.assign(**{model: accuracy[twin] for model, twin in others.items()})
other_features = accuracy.assign(Proposed=accuracy["Proposed, other features"])
few = max(1, repeats // 5)
other_scaling = "none" if scaling != "none" else "standard"
readings = {
    "As in Table 1": accuracy,
    f"{budgets[0]:,} steps": by_repeat(fits, mark=0),
    f"Scaling: {other_scaling} ({counted(few, 'repeat')})": by_repeat(
        rerun(study, splits_of(study, few), other_scaling, [steps])
    ),
    "Eliminated features " + ("removed" if keep_dropped else "kept"): other_features,
    "Ranked once on all patients" if nested else "Ranked inside each fold": other_ranks,
    "Baseline from a random start": accuracy.assign(Baseline=accuracy["Random start"]),
}
for name, alternative in study.alternatives().items():
    found = rerun(alternative, splits_of(alternative, few), scaling, [steps])
    readings[f"{name} ({counted(few, 'repeat')})"] = by_repeat(found)
if run.paper:
    kaggle = bundled_study("kaggle_303")
    kaggle_fits = rerun(kaggle, splits_of(kaggle, repeats), scaling, [steps])
    readings["The Kaggle file"] = by_repeat(kaggle_fits)


def with_ranges(readings: dict[str, pd.DataFrame]) -> pd.DataFrame:
    def cell(values: pd.Series) -> str:
        low, high = 100 * values.quantile([0.025, 0.975])
        return f"{values.mean():.1%} ({low:.1f} to {high:.1f})"

    return pd.DataFrame({name: found[MODELS].apply(cell) for name, found in readings.items()}).T


caption = "Accuracy when one choice changes at a time: the mean and central 95% of repeats."
run.table("Table A", with_ranges(readings), caption)

# %% tags=["paper", "remove-input"]
if run.paper:

    def fitting(model: str) -> list[str]:
        """The readings under which the model's printed accuracy is within chance."""
        value = f"{printed['Accuracy'][model]:.3f}"
        verdicts = {name: judge_chance(value, found[model]) for name, found in readings.items()}
        return [f"“{name}”" for name, each in verdicts.items() if each.verdict == "within_chance"]

    say(
        """
        Which of these readings could give the printed accuracies? For the baseline, {baseline}. For
        RFECV only, {rfecv} of the {count}. For the proposed model, {proposed}; its best single
        repeat is {best:.1%}. The project may have used a setting that we have not thought of.

        In the Kaggle file the outcome is reversed, so that 1 means no disease. There {negative:.0%}
        of the best weights are negative, and a start of 1/rank points them the wrong way.
        """,
        baseline=listing(fitting("Baseline")),
        rfecv=len(fitting("RFECV only")),
        count=len(readings),
        proposed=listing(fitting("Proposed")),
        best=max(found["Proposed"].max() for found in readings.values()),
        negative=np.mean([fit["negative"] for fit in kaggle_fits]),
    )

# %% tags=["remove-input", "hide-output"] mystnb={"code_prompt_show": "Show the other kinds of F1"}
kinds = {f"F1, {kind}": by_repeat(fits, f"f1_{kind}") for kind in Average.__args__}
caption = "F1 for the positive class, and averaged over both classes equally or by their sizes."
run.table("Table B", with_ranges(kinds), caption)

# %% [markdown]
# ## A fair comparison
#
# Fresh shuffles show what happens on these patients, but another sample would differ more. The
# {term}`paired difference` between two models has an interval that allows for this. Two yardsticks
# join in: logistic regression solved to its best fit, and always guessing the commoner class.

# %%
per_fold = by_fold(fits)[MODELS]
per_fold["Solved to the best fit"] = [fit["optimum"] for fit in fits]
per_fold["Always the commoner class"] = [
    np.mean(study.y[test] == np.bincount(study.y[train]).argmax())
    for train, test in splits_of(study, repeats)
]
leads = {
    rival: paired_difference(100 * per_fold["Proposed"], 100 * per_fold[rival], 1 / folds)
    for rival in per_fold.drop(columns="Proposed")
}

# %% tags=["remove-input"]
table = per_fold.mean().to_frame("Accuracy")
table["Proposed model's lead"] = pd.Series({rival: lead.brief() for rival, lead in leads.items()})
caption = "Accuracy on the same folds. Leads are in percentage points, with 95% intervals."
run.table("Table C", table, caption, ".1%")
lead = leads["Baseline"]
chance = "is too large to be chance" if lead.detectable else "could be chance"
say(
    "On these patients, the proposed model beats the baseline in {} of {}. Allowing for the "
    "luck of the sample, the gap between them {}.",
    beats_baseline.sum(),
    counted(repeats, "repeat"),
    chance,
)
if run.paper:
    claimed = 100 * (printed["Accuracy"]["Proposed"] - printed["Accuracy"]["Baseline"])
    where = "outside" if claimed < lead.low or claimed > lead.high else "within"
    say("The printed gain of {:.1f} points lies {} our interval.", claimed, where)

# %% tags=["remove-input"]
opening = (
    "Logistic regression started from a ranking of the features is right for {ours:.1%} of held-out "
    "patients, where always guessing the commoner class scores {guess:.1%}. Started from zero it is "
    "right for {baseline:.1%}, and its gap to the ranked start {chance}. "
)
if run.paper:
    labels = {
        "baseline_accuracy": "Plain start",
        "rfecv_accuracy": "Selected features only",
        "proposed_accuracy": "Start from a ranking",
    }
    run.results |= {"headline": list(labels), "headline_labels": labels}
    opening = (
        "This science-fair project reports that starting a model from a ranking of its "
        "measurements lifts its accuracy in detecting heart disease from {printed[Baseline]:.1%} to "
        "{printed[Proposed]:.1%}. Our reruns give {ours:.1%} with the ranking and {baseline:.1%} "
        "without, a gap that {chance}. "
    )
run.finish(
    opening + "The ranked start {head_start}.",
    printed=printed["Accuracy"] if run.paper else None,
    ours=accuracy["Proposed"].mean(),
    baseline=accuracy["Baseline"].mean(),
    guess=per_fold["Always the commoner class"].mean(),
    chance=chance,
    head_start=head_start,
)

# %% [markdown] tags=["paper"]
# ## Rerun it
#
# Every open choice but the baseline's start is a parameter. This command trains for longer and
# removes the eliminated features:
#
# ```bash
# paperlib run ksef2025_rfecv_init -p steps 5000 -p keep_dropped false
# ```

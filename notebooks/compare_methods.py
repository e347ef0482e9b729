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
# # The methods compared

# %% tags=["hide-input"]
from functools import partial
from itertools import pairwise
from textwrap import fill

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from paperlib.data import heart
from paperlib.evaluation import comparison
from paperlib.evaluation.calibration import calibration_curve, net_benefit
from paperlib.evaluation.held_out import HeldOut
from paperlib.evaluation.resampling import affordable_repeats
from paperlib.evaluation.validation import bootstrap
from paperlib.models.odds import OddsModel
from paperlib.models.roster import BASELINE, REFERENCE, STACK, TRAINING_LIMITS, make_methods
from paperlib.report.figures import BLUE, COLOURS, GREY, RED, SKY, shared_legend
from paperlib.report.opening import open_study, read_beside
from paperlib.report.text import prose, say
from paperlib.running.notebook import start
from paperlib.running.parameters import (
    Count,
    Jobs,
    Names,
    Positive,
    Seed,
    Several,
    ShareOrZero,
    Text,
    Whole,
)
from paperlib.words import as_text, counted, listing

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
subgroup: Names = []  # Columns to break performance down by, such as sex
external: Text = ""  # A second table with the outcome, to validate on
new_data: Text = ""  # A table of patients whose risks go to predictions.csv
threshold: ShareOrZero = 0.0  # The risk that counts as positive; 0 means the prevalence
prior_sd: Positive = 10.0  # Standard deviation of the normal prior on each coefficient
steps: Count = 1000  # Steps of gradient descent
folds: Several = 5  # Folds of cross-validation
repeats: Whole = 0  # Repeats of cross-validation; 0 means 10, or fewer on a large table
bootstrap_repeats: Whole = 0  # Resamples of the final model; 0 means 200, or fewer on a large table
seed: Seed = 0  # Seed of every random choice
n_jobs: Jobs = -1  # Processes to use; -1 means one on each core
scheduler: Text = ""  # Address of a Dask scheduler, such as tcp://host:8786
output_dir: Text = ""  # Folder for results, tables and figures; empty means runs/NOTEBOOK

# %% tags=["remove-input"]
run = start("compare_methods", globals())

# %% [markdown] tags=["paper"]
# Each of the five papers judges its method on its own data and in its own way, so their numbers
# cannot be set side by side. Here all five meet on one table, and are asked what a clinical journal
# would ask. Do they rank patients well? Can their risks be believed? Do they work for women as for
# men, and at another hospital? The same report [runs on your own table](../book/comparing.md).

# %% [markdown]
# ## The data

# %% tags=["hide-input"]
if run.paper:
    run.parameters["group"], subgroup = group or "site", subgroup or ["sex"]
study = open_study(run, "repaired", classes="many", audit=True, beside=False)
# Everything that can be refused is read before anything is fitted.
parts = {name: comparison.subgroups(study, name) for name in subgroup}
if external:
    other, copies = comparison.external_rows(study, read_beside(run, study, external), patient)
if new_data:
    newcomers = read_beside(run, study, new_data)
    new_X = study.conform(newcomers)

# %% tags=["hide-input"]
SCORES = {"auc": "AUC", "brier": "Brier score", "log_loss": "Log loss", "accuracy": "Accuracy"}
SCORES |= {"sensitivity": "Sensitivity", "specificity": "Specificity"}
LINE = {"calibration_intercept": "Calibration intercept", "calibration_slope": "Calibration slope"}
rows, many = len(study.y), len(study.classes) > 2
# Averaged over three or more classes, the intercepts would cancel.
OVERALL_LINE = {"calibration_slope": "Calibration slope"} if many else LINE
label = heart.label if run.paper else str


def span(value: float, low: float, high: float, spec: str = "z.3f") -> str:
    """'0.85 (0.81 to 0.88)', which a narrow table breaks only before the bracket."""
    if np.isnan(value):
        return "–"
    limits = f" ({low:{spec}}\u00a0to\u00a0{high:{spec}})" if low < high else ""
    return f"{value:{spec}}{limits}".replace("-", "−")


def wide(found: pd.DataFrame, names: dict[str, str], corner: str = "Method") -> pd.DataFrame:
    """A row for each key and a column for each named score. A star marks a detectable difference."""
    cells: dict[str, dict[str, str]] = {}
    for (key, score), row in found.iterrows():
        if score in names:
            text = span(row["value"], row["low"], row["high"], "z.2f" if score in LINE else "z.3f")
            cells.setdefault(key, {})[names[score]] = text + "\u00a0*" * row.get("detectable", 0)
    table = pd.DataFrame(cells.values(), cells.keys(), names.values())
    return table.fillna("–").rename_axis(corner)


def show(name: str, table: pd.DataFrame, caption: str) -> None:
    """A table in pieces of three or four intervals, so that none runs off the page."""
    counts = table.columns.isin(["Rows", "Events", "By class"]).sum()
    cuts = [0, *range(counts + 3, table.shape[1] - (not counts), 3), table.shape[1]]
    for piece, (first, last) in enumerate(pairwise(cuts), 1):
        title = name if piece == 1 else f"{name}, part {piece}"
        run.table(title, table.iloc[:, first:last], caption if piece == 1 else "")


def pick(found: pd.DataFrame, score: str) -> pd.DataFrame:
    return found.xs(score, level=1)


def forest(axes: Axes, found: pd.DataFrame, title: str, ideal: float | None = None) -> None:
    """A point and its interval on each row."""
    places = np.arange(len(found))
    axes.hlines(places, found["low"], found["high"], color=BLUE, lw=1.8)
    axes.plot(found["value"], places, "s", color=BLUE, ms=5)
    if ideal is not None:
        axes.axvline(ideal, color=GREY, lw=1, ls="--")
    axes.set_yticks(places, [fill(str(name)[:80], 44) for name in found.index])
    axes.set(ylim=(len(found) - 0.4, -0.6), xlabel=title)
    axes.locator_params("x", nbins=4)


def headcount(y: np.ndarray) -> dict[str, object]:
    counts = np.bincount(y, minlength=len(study.classes))
    return {"Rows": len(y)} | (
        {"By class": " / ".join(map(str, counts))} if many else {"Events": counts[1]}
    )


# %% tags=["remove-input"]
def describe(column: pd.Series, among: np.ndarray) -> dict[str, str]:
    known = column[among].dropna()
    if column.dtype != "category" and column.nunique() > 2:
        limits = known.quantile([0.5, 0.25, 0.75])
        # A summary of a few values would give them away.
        return {label(column.name): span(*limits, "g") if len(known) >= 5 else "–"}
    levels = column.value_counts().index
    levels = sorted(levels)[1:] if len(levels) == 2 else levels[:6]
    share = {level: (known == level).mean() if len(known) else 0 for level in levels}
    return {f"{label(column.name)}: {as_text(level)}": f"{share[level]:.0%}" for level in levels}


lines = []
for _, column in study.X.items():
    each = {
        f"{study.target}: {name} (n\u00a0=\u00a0{(study.y == k).sum():,})": describe(
            column, study.y == k
        )
        for k, name in enumerate(study.classes)
    }
    lines.append(pd.DataFrame(each).assign(Missing=f"{column.isna().mean():.0%}"))
run.table(
    "Table A",
    pd.concat(lines).rename_axis("Predictor"),
    "The predictors by outcome, among recorded values: median (quartiles) for a measurement, "
    "and shares for up to six of the commonest categories.",
)

# %% [markdown]
# ## The protocol
#
# Every method is fitted and tested on the same stratified folds. Whatever learns from rows does so
# inside the training fold: imputation (the median, or the commonest category), scaling, screening,
# weighting and selection. No setting is tuned on the results.
#
# | Method | What is fitted |
# |---|---|
# | Majority baseline | Gives everyone the prevalence as their risk, and names the commonest class |
# | Logistic regression | Maximum likelihood, or Firth's method under separation. **The reference** |
# | Entropy-weighted Bayesian | A VIF screen, entropy weights, then a Bayesian multinomial model {cite:p}`huang2025` |
# | RFECV with 1/rank start | Gradient descent from weights of 1/rank; with three or more classes, each against the rest {cite:p}`ksef2025` |
# | Bayesian logistic | Normal priors on predictors scaled from 0 to 1, with risks averaged over the posterior {cite:p}`alkusaem2024` |
# | Stack | A forest, Gaussian naive Bayes and a tree, feeding five nearest neighbours {cite:p}`mahmud2023` |
# | Naive Bayes | Categories as codes and measurements in smoothed bands, with the observed priors {cite:p}`martinez2024` |
# | LightGBM | Boosted trees at the library's defaults |

# %%
sampled = comparison.can_sample(study)
methods = make_methods(seed, prior_sd, steps, sampled)
repeats = repeats or comparison.default_repeats(study)
spread = partial(run.map, label="Folds")
held = comparison.cross_validate(methods, study, repeats, folds, seed, spread)
prevalence = np.bincount(study.y) / rows
thresholds = np.full(len(prevalence), threshold) if threshold else prevalence
scores = {name: held.scores(name, thresholds) for name in methods}

# %% tags=["remove-input"]
models = [name for name in methods if name != BASELINE]
found = held.table(scores)
aucs = pick(found, "auc")
for name in methods:
    run.metrics[name] = found.loc[name, "value"].to_dict()
run.results["intervals"] = {name: found.loc[name].T.to_dict() for name in methods}
run.results["protocol"] = {
    "repeats": repeats,
    "folds": folds,
    "thresholds": thresholds[held.events],
}
cut = f"{threshold:.1%}" if threshold else "its prevalence" if many else f"{prevalence[1]:.1%}"
say(
    "We ran {repeats} of {folds}-fold cross-validation on {rows:,} rows{together}. {call}{limit}",
    repeats=counted(repeats, "repeat"),
    folds=folds,
    rows=rows,
    together=""
    if study.folds is None
    else f", as {len(np.unique(study.folds)):,} patients or sets of copies that each stay in one fold",
    call=f"Each class is called against the rest when its risk reaches {cut}."
    if many
    else f"A row is called positive when its risk reaches {cut}{'' if threshold else ', the prevalence'}.",
    limit=f" The stack is too slow for a table this large, so each of its fits uses a random subsample of at most {TRAINING_LIMITS[STACK]:,} training rows. It is tested on every row."
    * (rows > TRAINING_LIMITS[STACK]),
)

# %% tags=["remove-input"]
run.save("scores", found.rename_axis(["method", "score"]).reset_index())
if not sampled:
    say(
        "The table is too large to sample a posterior in every fold, so the two Bayesian methods predict from the posterior's mode, on all their training rows."
    )
for name, count in held.unconverged.items():
    say(
        "{} failed its convergence checks in {} of {} fits, which count as they are.",
        name,
        count,
        repeats * folds,
    )

# %% [markdown]
# ## How well do they predict?
#
# The {term}`AUC` is the chance that a patient with the outcome gets a higher risk than one without. It is
# the primary score. The Brier score and log loss also punish risks that are too bold or too timid,
# and for them lower is better.
#
# The 95% intervals are for new patients from the same population. Ordinary ones are too narrow
# after cross-validation, because each row also trains the models that score the others
# {cite:p}`bates2021`, so [these are widened](../book/comparing.md) by what the repeats reveal.

# %% tags=["remove-input"]
averaged = (
    " Accuracy and log loss are for the whole prediction; the others are averages of each class against the rest."
    * many
)
show("Table B", wide(found, SCORES), f"Held-out scores with 95% intervals.{averaged}")
if many:
    for k, name in enumerate(study.classes):
        each = held.table({method: held.scores(method, thresholds, event=k) for method in methods})
        caption = f"Class {name} against the rest, called from a risk of {thresholds[k]:.1%}."
        show(f"Table B{k + 1}", wide(each, SCORES | LINE).loc[models], caption)

# %% [markdown]
# Two intervals can overlap although one method is steadily better, since both meet the same
# patients. Paired differences settle that. With many comparisons, one would stand out by luck, so
# the intervals below hold all at once (Bonferroni): the AUCs as one family, and the other scores
# as a second.

# %%
primary = held.differences(scores, REFERENCE, ["auc"])
secondary = held.differences(scores, REFERENCE, list(SCORES)[1:])

# %% tags=["hide-input"]
gaps = pick(primary, "auc")
beside = {
    title: again.table({name: again.scores(name, thresholds) for name in methods})
    for title, again in comparison.side_analyses(methods, study, held, seed, spread).items()
}
run.results["beside"] = {title: pick(each, "auc")["value"] for title, each in beside.items()}

figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.2 + 0.4 * len(beside)), sharey=True)
forest(left, aucs.loc[models], "AUC")
forest(right, gaps.reindex(models), "AUC minus that of logistic regression", 0)
for number, (title, each) in enumerate(beside.items()):
    places = np.arange(len(models)) + 0.16 * (number + 1)
    left.plot(
        pick(each, "auc")["value"][models],
        places,
        "D^"[number],
        color=COLOURS[number + 1],
        ms=5,
        label=title,
    )
if beside:
    left.set_ylim(len(models) - 0.3, -0.5)
    shared_legend(figure)
run.figure(
    "Figure A",
    figure,
    "Each method's AUC with its 95% interval, and its paired difference from logistic regression with simultaneous intervals.",
    "Two forest plots with a row for each method: its AUC, and its difference from logistic regression against a line at zero.",
)

# %% tags=["remove-input"]
table = wide(pd.concat([primary, secondary]), SCORES)
show(
    "Table C",
    table,
    "Each method minus logistic regression. A star marks an interval that excludes zero; elsewhere there is no detectable difference.",
)
run.results["differences"] = gaps.T.to_dict()
rivals = gaps.drop(BASELINE)
kinds = {
    "a higher AUC for": rivals.query("detectable and value > 0"),
    "a lower AUC for": rivals.query("detectable and value < 0"),
    "no detectable difference in AUC for": rivals.query("not detectable"),
}
ranking = prose(
    "Against logistic regression, there is {}.",
    "; ".join(
        f"{words} {'any other method' if len(some) == len(rivals) and 'no' in words else listing(some.index)}"
        for words, some in kinds.items()
        if len(some)
    ),
)
useful = gaps.loc[BASELINE, "high"] < 0
say(
    "{ranking} By the same intervals, logistic regression itself {beats} the baseline. No detectable difference is not "
    "proof of equality: the largest gain over it that the intervals allow is {most:.3f}.",
    ranking=ranking,
    beats="ranks patients better than"
    if useful
    else "cannot be shown to rank patients better than",
    most=max(rivals["high"].max(), 0),
)

# %% tags=["remove-input"]
asides = []
for number, (title, each) in enumerate(beside.items(), 1):
    table = wide(each, {name: SCORES[name] for name in ("auc", "brier", "accuracy")})
    table.insert(0, "Headline AUC", wide(found, SCORES)["AUC"])
    show(f"Table C{number}", table, f"{title} that the audit names, on the same folds.")
    moved = each.loc[(REFERENCE, "auc"), "value"]
    if "giveaway" in title or abs(moved - aucs.loc[REFERENCE, "value"]) >= 0.01:
        asides.append(f"{title}, its AUC is {moved:.2f}.")
for title in [title for title in study.alternatives() if title not in beside]:
    say("{}, too few remain to fit every method.", title)

# %% [markdown]
# Two methods start with a handicap. The stack ends in a vote of five neighbours, so it gives only
# six different risks, and the ties cost it AUC. The 1/rank start makes every weight positive, and
# a fixed number of small steps may not undo that where a predictor protects; `steps` gives it more.

# %% [markdown]
# ## Can the risks be believed?
#
# Of patients given a risk of 30%, about 30% should have the outcome. The calibration intercept is
# 0 when risks are right on average, and positive when they are too low. The slope is 1 when they
# are spread rightly, and below 1 when they are too extreme.

# %% tags=["hide-input"]
figure, grid = plt.subplots(2, 4, figsize=(8, 4.9), sharex=True, sharey=True)
top = 0.0
for axes, name in zip(grid.flat, models, strict=False):
    for number, k in enumerate(held.events):
        curve = calibration_curve(study.y == k, held.risks[name][..., k], study.folds)
        style = {"color": COLOURS[number % 9], "lw": 1.2}
        axes.plot(
            "predicted",
            "observed",
            data=curve,
            marker="os^Dv"[number % 5],
            ms=3.5,
            label=study.classes[k][:30],
            **style,
        )
        axes.vlines("predicted", "low", "high", data=curve, alpha=0.6, label="", **style)
        top = max(top, curve.max(axis=None))
    axes.axline((0, 0), slope=1, color=GREY, lw=1, ls="--")
    axes.set_title(name, fontsize=9)
axes.set(xlim=(-0.03 * top, 1.03 * top), ylim=(-0.03 * top, 1.03 * top))
last = grid.flat[-1].inset_axes((0, 0, 1, 1), sharex=axes)
grid.flat[-1].axis("off")
for number, k in enumerate(held.events):
    style = {"histtype": "step" if many else "bar", "color": COLOURS[number % 9]}
    last.hist(held.risks[REFERENCE][0, :, k], bins=20, range=(0, top), **style)
last.set_yticks([])
last.set_title("Spread of logistic risks", fontsize=9)
figure.supylabel("Observed share", fontsize=10)
for axes in (*grid[1, :3], last):
    axes.set_xlabel("Predicted risk")
if many:
    shared_legend(figure)
run.figure(
    "Figure B",
    figure,
    "Calibration of held-out risks, in groups of similar risk with 95% intervals. The dashed line is perfect calibration.",
    "A panel for each method, plotting the observed share against the predicted risk, and a histogram of the risks from logistic regression.",
)

# %% tags=["remove-input"]
caption = "Calibration with 95% intervals" + ", averaged over the classes" * many
run.table(
    "Table D",
    wide(found, OVERALL_LINE).loc[models],
    f"{caption}. A dash means that no finite estimate exists.",
)
slopes = pick(found, "calibration_slope")
timid = slopes.query("low > 1").index
certain = {name: np.isin(held.risks[name], (0, 1)).any(axis=2).mean() for name in models}
certain = [f"{name} ({share:.0%} of rows)" for name, share in certain.items() if share >= 0.01]
say(
    "Judging each slope by its own interval, risks are too extreme for {bold}.{timid}{certain}",
    bold=listing(slopes.query("high < 1").index, "no method"),
    timid=f" They are too timid for {listing(timid)}." * bool(len(timid)),
    certain=f" Risks of exactly 0 or 1 come from {listing(certain)}. They are moved to one in a million from the edge, and the log loss and calibration line then depend on that choice."
    * bool(certain),
)

# %% [markdown]
# ## Would acting on them help?
#
# A clinician who acts from a risk $t$ accepts $(1-t)/t$ false alarms for each true case. Net benefit
# counts both in one currency:
#
# $$
# \text{net benefit} = \frac{\text{true positives}}{n} - \frac{\text{false positives}}{n} \cdot \frac{t}{1-t}.
# $$
#
# A model is useful at $t$ if it beats both acting on everyone and acting on no one.

# %% tags=["hide-input"]
panels = len(held.events)
across = min(panels, 3)
down = -(-panels // across)
figure, grid = plt.subplots(down, across, figsize=(8, 1.2 + 2.9 * down), squeeze=False)
benefits = {}
for axes, k in zip(grid.flat, held.events, strict=False):
    event, risk = study.y == k, held.risks[REFERENCE][..., k]
    reach = np.clip(max(np.quantile(risk, 0.99), 1.5 * thresholds[k]), 0.02, 0.9)
    cuts = np.linspace(reach / 45, reach, 45)
    everyone = np.ones(risk.shape)
    for number, name in enumerate(models):
        curve = [net_benefit(event, held.risks[name][..., k], t).value for t in cuts]
        dashes = ["-", "--", "-.", ":"][number % 4]
        axes.plot(cuts, curve, dashes, color=[*COLOURS[:6], "black"][number], lw=1.3, label=name)
    curve = [net_benefit(event, everyone, t).value for t in cuts]
    axes.plot(cuts, curve, color=GREY, lw=3, alpha=0.5, label="Act on everyone")
    axes.axhline(0, color=GREY, lw=1, label="Act on no one")
    axes.set(ylim=(-0.1 * prevalence[k], 1.05 * prevalence[k]), xlabel="Threshold risk")
    axes.set_title(f"Class {study.classes[k][:25]}" if many else "")
    # Against the better of the two policies that need no model.
    default = net_benefit(event, everyone * (prevalence[k] > thresholds[k]), thresholds[k])
    benefits[study.classes[k]] = (net_benefit(event, risk, thresholds[k]) - default).interval(
        folds, study.folds
    )
for axes in grid.flat[panels:]:
    axes.axis("off")
grid[0, 0].set_ylabel("Net benefit")
shared_legend(figure, 3)
run.figure(
    "Figure C",
    figure,
    "Decision curves from held-out risks. Higher is better.",
    "Net benefit against the threshold risk for each method, with lines for acting on everyone and on no one.",
)
say(
    "At the threshold used above, logistic regression's net benefit less that of the better of "
    "those two policies is {}, in true cases per 100 patients.",
    listing(
        (
            span(*np.multiply(limits, 100), ".1f") + f" for class {name}" * many
            for name, limits in benefits.items()
        ),
        most=20,
    ),
)

# %% [markdown]
# ## Does it work for everyone?
#
# An overall score can hide a group that is served badly. These are the same held-out predictions,
# at the same threshold, scored within each subgroup. Even a well-calibrated model tends to miss
# more cases in a group whose risks run lower, so read sensitivity beside calibration.

# %% tags=["remove-input"]
KEY = {
    name: (SCORES | LINE)[name]
    for name in ("auc", "brier", "sensitivity", "specificity", *OVERALL_LINE)
}


def breakdown(name: str, held: HeldOut, levels: dict, corner: str, caption: str) -> tuple:
    """Show logistic regression's scores in each set of rows, then every method's AUC."""
    own = {level: held.scores(REFERENCE, thresholds, among) for level, among in levels.items()}
    table = held.table(own)
    sizes = pd.DataFrame([headcount(study.y[among]) for among in levels.values()], list(levels))
    shown = sizes.join(wide(table, KEY)).rename_axis(corner)
    show(f"Table {name}", shown, f"Logistic regression {caption}, with 95% intervals.")
    if len(held.risks) > 1:
        each = {m: {level: held.auc(m, among) for level, among in levels.items()} for m in models}
        shown = wide(held.table(each), {level: level for level in levels})
        show(f"Table {name}, all methods", shown, f"AUC {caption}.")
    return own, table


for number, (name, levels) in enumerate(parts.items(), 1):
    if len(levels) < 2:
        say("{} has under two subgroups large enough to show.", name)
        continue
    own, table = breakdown(f"E{number}", held, levels, label(name), f"by {name}")
    run.results.setdefault("subgroups", {})[name] = pick(table, "auc").T.to_dict()
    largest = max(levels, key=lambda level: len(levels[level]))
    unequal = held.contrasts(own, largest, ["auc", "sensitivity", "specificity"])
    hidden = rows - sum(map(len, levels.values()))
    flagged = unequal.query("detectable")
    words = {"auc": "AUC", "sensitivity": "sensitivity", "specificity": "specificity"}
    details = [
        f"{words[score]} is {'lower' if row['value'] < 0 else 'higher'} for {level} ({span(*row.iloc[:3], '+.3f').replace(' (', '; ')}"
        for (level, score), row in flagged.iterrows()
    ]
    say(
        "Against the largest subgroup ({largest}), and with simultaneous intervals, {result}.{hidden}",
        largest=largest,
        result=listing(
            details, "there is no detectable difference in AUC, sensitivity or specificity"
        ),
        hidden=f" Subgroups of under {comparison.LEAST_TO_SHOW} rows are not shown." * bool(hidden),
    )
    uneven = [word for score, word in words.items() if score in flagged.index.unique(1)]
    if "sensitivity" in uneven and not many:
        caught = pick(table, "sensitivity")["value"]
        asides.append(
            f"With one threshold for all, it finds {caught.min():.0%} of cases where {name} is "
            f"{caught.idxmin()} and {caught.max():.0%} where it is {caught.idxmax()}."
        )
    elif uneven:
        asides.append(f"Subgroups of {name} differ in {listing(uneven)}.")
if not parts:
    say("Not assessed. Name a column such as sex or age in `subgroup`.")

# %% [markdown]
# ## Does it travel?
#
# Random folds test a model on the hospitals that trained it. A harder test leaves out one site at
# a time, and the hardest uses a table that played no part in the work.

# %% tags=["hide-input"]
sites = {}
if study.sites is not None:
    # Each site costs a fit of every method, so past ten only the reference is refitted.
    chosen = methods if study.sites.nunique() <= 10 else {REFERENCE: methods[REFERENCE]}
    away, sites = comparison.leave_site_out(chosen, study, seed, partial(run.map, label="Sites"))
    if skipped := study.sites.nunique() - len(sites):
        say(
            "{} of {} sites are not held out. A site needs {} rows, the others must hold every class, "
            "and at most the {} largest are used.",
            skipped, study.sites.nunique(), comparison.LEAST_TO_SHOW, comparison.MAX_SITES,
        )  # fmt: skip
else:
    say("No site was held out. Name the site column in `group`.")
if sites:
    _, table = breakdown("F", away, sites, "Site", "at each site, when trained on the others")
    by_site, pooled = pick(table, "auc"), comparison.pool_sites(pick(table, "auc"))
    run.results["sites"] = by_site.T.to_dict()
    ideals = {
        "auc": aucs.loc[REFERENCE, "value"],
        "calibration_intercept": 0,
        "calibration_slope": 1,
    }
    panels = ["auc", *OVERALL_LINE]
    figure, grid = plt.subplots(1, len(panels), figsize=(8, 1.4 + 0.3 * len(sites)), sharey=True)
    for axes, score in zip(grid, panels, strict=True):
        shown = pick(table, score)
        if np.isfinite(pooled[0]):
            shown = pd.concat(
                [
                    shown,
                    pd.DataFrame(
                        [pooled if score == "auc" else [np.nan] * 3], ["Pooled"], shown.columns
                    ),
                ]
            )
        forest(axes, shown, KEY[score], ideals[score])
    grid[0].plot(pooled[0], len(sites), "D", color=RED, ms=8)
    run.figure(
        "Figure D",
        figure,
        "Logistic regression with each site left out in turn. Dashed lines mark the AUC from random folds, and perfect calibration. With three or more sites, the diamond is a random-effects mean.",
        "Forest plots of the AUC and of calibration, with a row for each site.",
    )
    if np.isfinite(pooled[0]):
        asides.append(f"At a site left out of training, its AUC averages {span(*pooled, '.2f')}.")
    elif by_site["value"].count() > 1:
        least, most = by_site["value"].min(), by_site["value"].max()
        asides.append(
            f"At a site left out of training, its AUC runs from {least:.2f} to {most:.2f}."
        )
    shifts = pick(table, "calibration_intercept")
    low, high = (listing(shifts.query(side).index, "no site") for side in ("low > 0", "high < 0"))
    say(
        "{pooled}Random folds give {within:.3f}; unlike a site's own AUC, that also rewards telling "
        "high-risk sites from low-risk ones.{level}",
        pooled=f"The random-effects mean of the sites' AUCs is {span(*pooled)}. "
        * bool(np.isfinite(pooled[0])),
        within=aucs.loc[REFERENCE, "value"],
        level=f" Judged site by site, risks are too low at {low}. They are too high at {high}."
        * (not many),
    )

# %% tags=["remove-input"]
if external:
    say(
        "The external table has {rows:,} rows. Left out: {blank:,} with no outcome, and {copies:,} "
        "that repeat rows of the development data.",
        rows=other.rows,
        blank=other.rows - len(other.y) - copies,
        copies=copies,
    )
    if len(other.y) < comparison.LEAST_TO_SHOW:
        asides.append("The external table has too few new patients to validate on.")
        say("That leaves too few to validate on.")
    else:
        outside = comparison.predict_external(methods, study, other, seed, spread)
        table = outside.table({name: outside.scores(name, thresholds) for name in methods})
        run.results["external"] = {name: table.loc[name, "value"] for name in methods}
        sizes = listing(f"{key.lower()}: {value}" for key, value in headcount(other.y).items())
        caption = f"External validation ({sizes}). Each method was fitted once on all the development rows, and the threshold is unchanged."
        show("Table G", wide(table, SCORES | OVERALL_LINE), caption)
        asides.append(f"On the external table its AUC is {span(*table.loc[REFERENCE, 'auc'])}.")
        figure, axes = plt.subplots(figsize=(8, 3.6))
        for k in outside.events:
            curve = calibration_curve(other.y == k, outside.risks[REFERENCE][..., k], other.folds)
            (line,) = axes.plot(
                "predicted", "observed", "o-", data=curve, label=study.classes[k][:30]
            )
            axes.vlines("predicted", "low", "high", data=curve, color=line.get_color(), label="")
        axes.axline((0, 0), slope=1, color=GREY, lw=1, ls="--")
        axes.set(xlabel="Predicted risk", ylabel="Observed share", box_aspect=1)
        ends = (-0.02, max(axes.get_xlim()[1], axes.get_ylim()[1]))
        axes.set(xlim=ends, ylim=ends)
        if many:
            shared_legend(figure)
        run.figure(
            "Figure E",
            figure,
            "Calibration of the final logistic model on the external table, with 95% intervals.",
            "The observed share against the predicted risk in the external table.",
        )
else:
    say("No `external` table was given.")

# %% [markdown]
# ## The final model
#
# Logistic regression is fitted once more, on every row, and given in full. It was chosen before the
# comparison, so its scores do not suffer from picking a winner. An odds ratio describes an
# association with the other predictors held fixed, and says nothing of cause.

# %%
final = OddsModel().fit(study.X, study.y)
odds = final.odds_ratios(study.X, study.y, study.folds)


# %% tags=["remove-input"]
def term(row: pd.Series) -> dict[str, object]:
    name = row["column"]
    reference = (
        row["reference"]
        if row["category"] is not None or name is None
        else f"{row['reference']:.12g}"
    )
    step = (
        f"per {row['step']:g}"
        if row["category"] is None
        else f"{row['category']} against {reference}"
    )
    if name is not None and row["category"] is None and study.X[name].nunique() == 2:
        step += f" ({study.X[name].max():g} against {study.X[name].min():g})"
    limits = row[["odds_ratio", "low", "high"]]
    ratio = span(*limits, ".2f" if limits.between(0.05, 1000).all() else ".2g")
    ratio = "not estimable" if np.isnan(row["low"]) else ratio + "\u00a0†" * row["rough"]
    return ({"Class": study.classes[row["outcome"]]} if many else {}) | {
        "Predictor": "Intercept" if name is None else label(name),
        "Step": "odds at the reference" if name is None else step,
        "Odds ratio (95% interval)": ratio,
        "Coefficient": row["weight"],
        "Reference": None if name is None else reference,
        "Missing": None if name is None else study.X[name].isna().mean(),
    }


how = {
    "likelihood": "Maximum likelihood, with Wald intervals"
    + " from a cluster-robust variance" * (study.folds is not None),
    "firth": "The classes are separated, so no maximum-likelihood estimate exists. These are Firth's estimates, with profile-likelihood intervals"
    + ", from each class's rows and the first's" * many
    + ", widened to count each patient or set of copies once" * (study.folds is not None),
    "ridge": "There are under two rows to a term, so every coefficient is shrunk by a N(0, 1) prior, here and in the folds. The intervals are approximate posterior ones",
}[final.method_]
how += ". † marks a rougher Wald limit, where the profile could not be traced" * bool(
    odds["rough"].any()
)
run.table(
    "Table H",
    pd.DataFrame([term(row) for _, row in odds.iterrows()]),
    f"The final model, for the odds of {study.target} being {'each class' if many else study.classes[1]} rather than {study.classes[0]}. {how}.",
    {"Coefficient": ".4f", "Missing": ".0%"},
)
run.save("final_model", odds.assign(outcome=[study.classes[k] for k in odds["outcome"]]))
run.results["final_model"] = {"method": final.method_}
gappy = study.X.columns[study.X.isna().mean() > 0.1]
say(
    "To get a patient's log-odds, start from the intercept. For each measurement add the coefficient "
    "times (value − reference) / step, and for each category that applies add its coefficient. A "
    "missing value counts as the reference.{gappy}",
    gappy=f" Over a tenth of values are missing for {listing(map(label, gappy))}. Filling them in this way suits prediction, but it can bias the odds ratios, and the intervals do not allow for it."
    * bool(len(gappy)),
)

# %% [markdown]
# A model flatters itself on its own rows. `validate` measures by how much: it refits the whole
# procedure on bootstrap resamples, and sees how far each refit's score falls on the original rows.
# The same refits show how much one patient's risk depends on who happened to be in the sample.

# %%
resamples = bootstrap_repeats or affordable_repeats(200, rows, usual_rows=10_000, least=50)
checked = bootstrap(OddsModel(), study.X, study.y, resamples, seed, study.folds, n_jobs, scheduler)

# %% tags=["hide-input"]
table = checked.table.drop("instability").rename(index=SCORES | LINE, columns=str.capitalize)
route = {
    "optimism": "corrected for optimism",
    "out of bag": "corrected by scoring each refit on the rows it left out, since the model all but memorises its own",
}[checked.table.attrs["method"]]
caption = f"The final model's scores on its own rows, and {route} ({checked.table.attrs['resamples']} resamples)."
run.table("Table I", table.rename_axis("Score"), caption, "z.3f")
run.results["validation"] = checked.table.T.to_dict()

# Summaries over groups of rows, so that the figure shows no single patient.
risk, refits = checked.risk.ravel(), checked.risks.reshape(len(checked.risks), -1)
bands = np.array_split(np.argsort(risk), int(np.clip(rows // 15, 2, 25)))
middle = [risk[band].mean() for band in bands]
moves = np.array(
    [np.quantile(refits[:, band] - risk[band], [0.025, 0.25, 0.75, 0.975]) for band in bands]
)
limits = (moves.T + middle).clip(0, 1)
figure, axes = plt.subplots(figsize=(8, 3.4))
axes.fill_between(middle, limits[0], limits[3], color=SKY, alpha=0.4, lw=0, label="95% of refits")
axes.fill_between(middle, limits[1], limits[2], color=BLUE, alpha=0.6, lw=0, label="50% of refits")
axes.axline((0, 0), slope=1, color=GREY, lw=1, ls="--")
axes.set(xlabel="Risk from the final model", ylabel="Risk from a refitted model")
axes.legend()
run.figure(
    "Figure F",
    figure,
    "Prediction instability: the risks that the same patients get from models refitted on resamples.",
    "Bands around the diagonal that hold 50% and 95% of refitted risks, against the final model's risk.",
)
say(
    "A refit moves a patient's risk by {:.1f} percentage points on average.{}",
    100 * checked.table.loc["instability", "corrected"],
    " The corrected slope is under 0.9, a common limit for overfitting: these coefficients should be shrunk, or the sample enlarged, before use."
    * bool(checked.table.loc["calibration_slope", "corrected"] < 0.9),
)

# %% tags=["remove-input"]
if new_data:
    names = [f"risk of {study.target} {study.classes[k]}" for k in held.events]
    predicted = pd.DataFrame(final.predict_proba(new_X)[:, held.events], columns=names)
    strange = [
        column.notna() & ~column.isin(study.X[name])
        if column.dtype == "category"
        else column.notna() & ~column.between(study.X[name].min(), study.X[name].max())
        for name, column in new_X.items()
    ]
    doubts = pd.DataFrame(
        {"predictors missing": new_X.isna().sum(axis=1), "predictors out of range": sum(strange)}
    )
    run.save(
        "predictions", pd.concat([newcomers.reset_index(drop=True), predicted, doubts], axis=1)
    )
    say(
        "The final model's risks for the {:,} rows of `new_data` are in `predictions.csv`, in this "
        "run's folder. Rows with a missing predictor: {:,}. Rows with a category or value outside "
        "those that the model was fitted on: {:,}. The file marks both.",
        len(new_X),
        *(doubts > 0).sum(),
    )

# %% [markdown]
# ## Limits
#
# The methods run at fixed settings, and tuning could lift the flexible ones. Cross-validated scores
# belong to models trained on part of the rows, so they are a little low for the final model.
# Predictors enter the logistic models as straight lines, with no interactions. Nothing here is fit
# to guide a patient's care without validation in the place where it would be used.

# %% tags=["remove-input"]
better = kinds["a higher AUC for"].index
run.finish(
    "{winners} detectably better than plain logistic regression, whose cross-validated AUC is "
    "{auc:.2f} (95% interval {low:.2f} to {high:.2f}){chance}. {asides}",
    winners=f"{listing(better)} rank{'s' * (len(better) == 1)} patients"
    if len(better)
    else "No method ranks patients",
    auc=aucs.loc[REFERENCE, "value"],
    low=aucs.loc[REFERENCE, "low"],
    high=aucs.loc[REFERENCE, "high"],
    chance="" if aucs.loc[REFERENCE, "low"] > 0.5 else " and cannot be told from chance",
    asides=" ".join(asides),
)

# %% [markdown] tags=["paper"]
# ## Rerun it
#
# The first command repeats this chapter at another threshold. The second runs it on your own table.
#
# ```bash
# paperlib run compare_methods -p threshold 0.2 -p subgroup sex,age
# paperlib run compare_methods -p data cohort.xlsx -p target Outcome -p positive Yes
# ```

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
# # Huang 2025: a prior for few patients

# %% tags=["hide-input"]
import warnings
from functools import partial
from typing import Any, Literal, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import PercentFormatter
from scipy import stats
from scipy.special import expit, softmax
from statsmodels.discrete.discrete_model import MNLogit

from paperlib import BayesianLogisticRegression, LogisticModel
from paperlib.claims.arithmetic import fit_matrices, interval, score_of, share
from paperlib.claims.verdicts import judge_exact
from paperlib.data.study import Study, make_study
from paperlib.errors import InputError
from paperlib.evaluation import estimates
from paperlib.evaluation.metrics import auc, confusion, scores
from paperlib.evaluation.resampling import (
    Split,
    affordable_repeats,
    holdouts,
    paired_difference,
    repeated_folds,
)
from paperlib.models.diagnostics import Sample, mcse_mean
from paperlib.models.encoding import Encoder
from paperlib.models.hamiltonian import sample_together
from paperlib.models.logistic import with_reference
from paperlib.models.nuts import logistic_model
from paperlib.models.screening import EntropyWeights, VIFScreen, variance_inflation
from paperlib.models.separation import separated, separation
from paperlib.paths import DATA
from paperlib.report.figures import BLUE, DIVERGING, GREY, RED, plot_reruns, shared_legend
from paperlib.report.opening import open_study
from paperlib.report.text import prose, say, show_source
from paperlib.running.notebook import start
from paperlib.running.parameters import (
    Draws,
    Jobs,
    Names,
    Positive,
    Seed,
    Several,
    Share,
    Text,
    Whole,
)
from paperlib.words import listing

Reading = Literal["printed", "reconstructed"]
Screen = Literal["paper", "at_once", "stepwise"]
Inputs = Literal["weighted", "raw_weighted", "unweighted"]
Vote = Literal["predictive", "likeliest"]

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
ordered: bool = False  # Whether your classes are ordered as they sort; adds an ordinal model
reading: Reading = "printed"  # The paper's Table 1: printed or reconstructed
screen: Screen = "paper"  # paper (its 12 variables; stepwise on your data), at_once or stepwise
vif_limit: Positive = 10.0  # Variables with this variance inflation factor or more are dropped
inputs: Inputs = "weighted"  # weighted (after range scaling), raw_weighted or unweighted
prior_sd: Positive = 10.0  # Standard deviation of the normal prior on every coefficient
draws: Draws = 1000  # Draws kept from each chain
tune: Draws = 1000  # Warm-up draws of each chain, when splits are sampled together
vote: Vote = "predictive"  # A draw votes by its probabilities (predictive), or for the likeliest
test_size: Share = 0.35  # Share of the rows held out for testing
stratify: bool = False  # Whether the test set keeps the classes in proportion
folds: Several = 5  # Folds of cross-validation
repeats: Whole = 0  # Random splits, and folds in all; 0 means 200, or fewer on a large table
permutation_repeats: Whole = 0  # Shuffles in the permutation test; 0 means 999, or 199 past 60 rows
seed: Seed = 0  # Seed of every random choice
n_jobs: Jobs = -1  # Processes to use; -1 means one on each core
scheduler: Text = ""  # Address of a Dask scheduler, such as tcp://host:8786
output_dir: Text = ""  # Folder for results, tables and figures; empty means runs/NOTEBOOK

# %% tags=["remove-input"]
run = start("huang2025_bayes_multinomial", globals())
claims = run.claims

# %% [markdown]
# ## The method
#
# With few patients and many predictors, ordinary logistic regression fits its own patients
# perfectly and learns little. This paper {cite:p}`huang2025` meets the problem in grading heart
# failure, and answers it with a prior. Its method has four steps.
#
# 1. **Screen.** Drop predictors that the others nearly repeat.
# 2. **Weight.** Scale each remaining predictor by its entropy weight.
# 3. **Model.** Give each class $k$ its log-odds against a reference class $K$:
#
#    $$
#    \ln \frac{P(y = k \mid x)}{P(y = K \mid x)} = \beta_{k0} + \beta_{k1} x_1 + \dots + \beta_{kp} x_p.
#    $$
#
# 4. **Fit twice.** The *classical* fit maximises the likelihood. The *Bayesian* fit gives every
#    coefficient the prior $\mathcal N(0, \sigma^2)$, samples the posterior, and predicts the class
#    that comes up most often.
#
# ## The data

# %% tags=["hide-input"]
VARIABLES = (
    "age, sex, body mass index, alcohol, smoking, physical function, balance and gait, nutrition, "
    "cognition, mental state, other illnesses, sleep, fall risk, frailty, pain, social support"
)
NAME = {f"x{i}": f"x{i} {name}" for i, name in enumerate(VARIABLES.split(", "), start=1)}
TWELVE = list(NAME.values())[:12]
table_1 = pd.read_csv(DATA / "huang2025_table1.csv").rename(index=lambda row: row + 1)

# Our reconstruction of the table that the authors analysed. Its own section gives the evidence.
edited = table_1.assign(x6=(table_1.x6 == 1) * 1, x12=(table_1.x12 == 3) * 1)
edited.loc[3, "x7"], edited.loc[20, "x11"] = 1, 3
edited.loc[9, ["x4", "x5"]] = table_1.loc[9, ["x5", "x4"]].to_numpy()
versions = {
    "printed": make_study(table_1.rename(columns=NAME), "y"),
    "reconstructed": make_study(edited.rename(columns=NAME), "y"),
}


def answer_cells(exhibit: str, ours: dict[str, Any]) -> None:
    """Answer each cell of a printed table from `ours[column][row]`."""
    for claim in claims.of(exhibit):
        if claim.row in ours[claim.column]:  # another screen keeps other variables
            claims.answer(claim.id, ours[claim.column][claim.row])


def answer_list(exhibit: str, ours: pd.Series, measure: Any, among: list[str]) -> None:
    """Answer a table of one number for each variable, noting what the reconstruction gives."""
    rebuilt = pd.Series(measure(versions["reconstructed"].X[among]), among)
    for claim in claims.of(exhibit):
        if claim.row in ours:
            note = (
                f"On the reconstruction: {rebuilt[claim.row]:.{4 if exhibit == 'Table 4' else 3}f}"
            )
            claims.answer(claim.id, ours[claim.row], note=note)


def printed_list(exhibit: str) -> pd.Series:
    return pd.Series({claim.row: claims.value(claim.id) for claim in claims.of(exhibit)})


def answer_all(**ours: Any) -> None:
    for id, value in ours.items():
        claims.answer(id, value)


def prints_as(id: str, value: float) -> bool:
    low, high = interval(claims[id].printed, claims[id].unit, lenient=True)
    return low <= value <= high


def show_claims(caption: str, first: str, last: str) -> None:
    ids = [claim.id for claim in claims.of("Text")]
    run.beside("Text", caption, ids[ids.index(first) : ids.index(last) + 1])


# %%
study = open_study(run, versions[reading], classes="many", least=3)
y, K = study.y, len(study.classes)
coding = Encoder().fit(study.X)
numbers = pd.DataFrame(coding.transform(study.X), columns=coding.get_feature_names_out())

# %% tags=["remove-input"]
sizes = np.bincount(y)
CLASSES = [f"Class {name}" for name in study.classes]
if run.paper:
    answer_all(patients=len(y), indicators=study.X.shape[1])
    say(
        """
        The paper prints all its data, which few papers do: {n} elderly patients from one hospital
        in Jilin, in three classes of heart failure with {sizes} patients. The variables are
        {names}. We use them as the numbers given.

        As we shall see, the authors seem to have analysed a slightly different table. Our
        *reconstruction* of it appears beside the results, and its own section gives the evidence.
        """,
        n=len(y),
        sizes=listing(sizes),
        names=listing(NAME.values(), most=len(NAME)),
    )
    shown = {"printed": table_1, "reconstructed": edited}[reading].rename_axis("Patient")
    run.table("Table 1", shown, f"The data, as {reading}. The class is y.", "g")
else:
    means = numbers.groupby(y).mean().T.set_axis(CLASSES, axis=1)
    run.table(
        "Table 1",
        means.rename(columns=lambda name: f"{name} ({sizes[CLASSES.index(name)]:,} rows)"),
        "The mean of each predictor by class, or for a category its share. A missing value counts "
        "as the median or the commonest category.",
    )

# %% [markdown]
# ## Screening by variance inflation
#
# Regress one predictor on all the others. If that explains a share $R^2$ of its variance, its
# variance inflation factor is $\mathrm{VIF} = 1 / (1 - R^2)$. A high factor marks a predictor that
# adds little of its own.
#
# The predictors over the limit can all go *at once*. Or the worst can go first, and the factors be
# worked out again *stepwise*, so that one of a correlated group survives.


# %%
def chosen(numbers: pd.DataFrame, screen: str) -> list[str]:
    if screen == "paper":
        return TWELVE
    keep = VIFScreen(vif_limit, stepwise=screen == "stepwise").fit(numbers).get_support()
    if not keep.any():
        raise InputError("No predictor passes the screen. Raise vif_limit, or screen stepwise.")
    return list(numbers.columns[keep])


screen = "stepwise" if screen == "paper" and not run.paper else screen
kept = numbers[chosen(numbers, screen)]
before = pd.Series(variance_inflation(numbers), numbers.columns)
after = pd.Series(variance_inflation(kept), kept.columns)

# %% tags=["remove-input"]
if run.paper:
    answer_list("Table 2", before, variance_inflation, list(NAME.values()))
    answer_list("Table 3", after, variance_inflation, TWELVE)
    run.beside("Table 2", "Variance inflation factors of all the variables.")
    run.beside("Table 3", "Variance inflation factors of the variables that the paper keeps.")
    table_2, table_3 = printed_list("Table 2"), printed_list("Table 3")
    dropped, pain = [NAME["x13"], NAME["x14"], NAME["x16"]], numbers[NAME["x15"]]
    answer_all(
        three_over_limit=(before[dropped] > 10).all(),
        pain_constant=(pain == 0).all(),
        variables_kept=(before < vif_limit).sum(),
        all_below_five=(after < 5).all(),
    )
    claims.arithmetic("three_over_limit", (table_2[dropped] > 10).all(), "from Table 2")
    claims.arithmetic("pain_constant", table_1.x15.nunique() == 1, "from Table 1")
    claims.arithmetic(
        "variables_kept", prints_as("variables_kept", sum(table_2 < 10)), "from Table 2"
    )
    claims.arithmetic("all_below_five", (table_3 < 5).all(), "from Table 3")
    show_claims("What the text says about the data and the screen.", "patients", "all_below_five")
    say(
        """
        The paper keeps x1 to x12. That includes x7, whose factor in its Table 2 is {x7:.1f}, though
        this falls to {later:.2f} once the others are gone. Pain takes the values {pain} in Table 1,
        so it does have a factor.

        On this table, the stated rule would keep {at_once} if applied at once. Applied stepwise, it
        would drop only {stepwise}. By default we follow the paper's choice, and we try both
        rules further down.
        """,
        x7=table_2[NAME["x7"]],
        later=table_3[NAME["x7"]],
        pain=listing(sorted(set(table_1.x15))),
        at_once=listing(name.split()[0] for name in chosen(numbers, "at_once")),
        stepwise=listing(n.split()[0] for n in numbers.drop(columns=chosen(numbers, "stepwise"))),
    )
else:
    table = before.to_frame("VIF").assign(Kept=before.index.isin(after.index))
    run.table("Table 2", table, "Variance inflation factors of all the predictors.", ".2f")
    run.table("Table 3", after.to_frame("VIF"), "The same after the screen.", ".2f")

# %% [markdown]
# ## Entropy weights
#
# Scale a predictor to run from 0 to 1, and let $p_i$ be patient $i$'s share of the column's total.
# Its weight is proportional to
#
# $$
# 1 + \frac{1}{\ln n} \sum_{i=1}^{n} p_i \ln p_i .
# $$
#
# This is large when a few patients hold most of the total, as with a rare yes-or-no trait. The
# outcome plays no part, so a large weight does not mean a useful predictor.

# %%
weights = pd.Series(EntropyWeights().fit(kept).weights_, kept.columns)

# %% tags=["remove-input"]
if run.paper:
    answer_list("Table 4", weights, lambda X: EntropyWeights().fit(X).weights_, TWELVE)
    run.beside("Table 4", "Entropy weights.")
    eased = variance_inflation(EntropyWeights().fit_transform(kept)) < after * (1 - 1e-9)
    claims.answer("weights_ease_collinearity", eased.any())
    ratios = (weights / printed_list("Table 4")).dropna()
    alike = max((ratios.index[abs(ratios / ratio - 1) < 0.006] for ratio in ratios), key=len)
    say(
        """
        Weights add up to one, so a change in one column moves them all. Those of {alike} are in
        the printed proportions, to within rounding. Any difference from the analysed data should
        then lie in the remaining columns: {others}.
        """,
        alike=listing(name.split()[0] for name in ratios.index if name in alike),
        others=listing(name.split()[0] for name in ratios.index if name not in alike),
    )
else:
    run.table("Table 4", weights.to_frame("Weight"), "Entropy weights.", ".4f")
say(
    """
    Multiplying a column by a constant changes neither its correlations nor the classical model's
    predictions. It does change the prior. Across its whole range, {top} can now move the log-odds
    with a prior standard deviation of {most:.2f}, and {bottom} with {least:.2f}. That holds when
    the weights multiply range-scaled columns.
    """,
    top=weights.idxmax(),
    most=prior_sd * weights.max(),
    bottom=weights.idxmin(),
    least=prior_sd * weights.min(),
)

# %% [markdown]
# ## Rank correlations
#
# Spearman's correlation asks whether two variables rise together. It suits an outcome with two
# classes or with ordered ones. Unordered classes are each set against the rest.

# %% tags=["hide-input"]
MOST_DRAWN = 20  # predictors in a figure
ordered = ordered or run.paper
outcomes = pd.DataFrame(np.eye(K)[y], columns=CLASSES)
if K == 2 or ordered:
    outcomes = pd.DataFrame({study.target: y})
ranked = pd.concat([kept, outcomes], axis=1).rank()
correlations = pd.DataFrame(np.corrcoef(ranked.T), ranked.columns, ranked.columns)
strength = correlations.iloc[: len(weights), len(weights) :].abs().max(axis=1)
drawn = np.flatnonzero(strength.rank(ascending=False, method="first") <= MOST_DRAWN)
square = [*drawn, *range(len(weights), len(correlations))]


def short(names: Any) -> list[str]:
    return [name if len(name) <= 28 else f"{name[:14]}…{name[-13:]}" for name in names]


figure, axes = plt.subplots(figsize=(8, 6.4))
sns.heatmap(
    correlations.iloc[square, square].round(2) + 0.0,
    **dict.fromkeys(["xticklabels", "yticklabels"], short(correlations.index[square])),
    annot=len(square) <= 15,
    fmt=".2f",
    annot_kws={"size": 8},
    cmap=DIVERGING,
    vmin=-1,
    vmax=1,
    ax=axes,
)
axes.tick_params(axis="y", rotation=0)
run.figure(
    "Figure 1",
    figure,
    "Spearman correlations of the predictors and the outcome."
    + " Redrawn from the paper's caption and text." * run.paper
    + f" Only the {MOST_DRAWN} predictors most tied to it are drawn." * (len(drawn) < len(weights)),
    "A heat map of rank correlations, with the outcome in the last rows and columns.",
)

# %% tags=["paper", "remove-input"]
if run.paper:
    tests = stats.spearmanr(study.X[TWELVE], y)
    rho, p = (pd.Series(matrix[-1, :-1], list(NAME)[:12]) for matrix in tests)
    pairs = tests.pvalue[np.triu_indices(12, 1)]
    strict = int(sum(pairs < 0.05 / len(pairs)))
    answer_all(
        **{f"correlation_{x}": rho[x] for x in ("x7", "x9", "x12")},
        **{f"significant_{x}": p[x] < 0.05 for x in ("x6", "x7", "x9", "x12")},
        predictors_uncorrelated=not strict,
        function_worsens=rho["x6"] > 0,
        core_predictors=set(rho.abs().nlargest(2).index) == {"x6", "x7"},
    )
    t = stats.t.isf(0.025, len(y) - 2)
    needed = t / np.sqrt(t**2 + len(y) - 2)
    for x in ("x7", "x9", "x12"):
        enough = claims.value(f"correlation_{x}") >= needed
        claims.arithmetic(f"significant_{x}", enough, f"its printed correlation, {len(y)} patients")
    run.beside("Figure 1", "The correlations that the text quotes.")
    show_claims("What the text concludes.", "weights_ease_collinearity", "core_predictors")
    say(
        """
        With {n} patients, a correlation must reach {needed:.2f} to be significant at 5%. The
        strongest is that of {top}, at {rho:.2f}. Of the {pairs} pairs of predictors, {some} reach
        significance, where chance alone would give about {chance:.0f}; {strict} do so after
        Bonferroni's correction.
        """,
        n=len(y),
        needed=needed,
        top=NAME[rho.abs().idxmax()],
        rho=rho[rho.abs().idxmax()],
        pairs=len(pairs),
        some=sum(pairs < 0.05),
        chance=0.05 * len(pairs),
        strict=strict or "none",
    )

# %% [markdown]
# ## The classical model
#
# A *recipe* says how the predictors are prepared and which model is fitted. Its preparation can
# be learnt from the training rows alone, which we call *nested*.


# %%
class Recipe(NamedTuple):
    screen: str = screen
    inputs: str = inputs
    nested: bool = not run.paper  # the paper screens and weights all its patients together
    prior_sd: float | None = prior_sd  # None gives the classical model
    sampled: bool = True  # or else the posterior's mode stands in for it
    ordinal: bool = False


def prepared(study: Study, recipe: Recipe, train: Any = slice(None)) -> pd.DataFrame:
    """The model's inputs for every row."""
    seen = train if recipe.nested else slice(None)
    coding = Encoder("range" if recipe.inputs == "unweighted" else None).fit(study.X.iloc[seen])
    X = pd.DataFrame(coding.transform(study.X), columns=coding.get_feature_names_out())
    X = X[chosen(X.iloc[seen], recipe.screen)]
    if recipe.inputs == "unweighted":
        return X
    weighting = EntropyWeights(scale=recipe.inputs == "weighted").fit(X.iloc[seen])
    return pd.DataFrame(weighting.transform(X), columns=X.columns)


BAYESIAN, CLASSICAL = Recipe(), Recipe(prior_sd=None, sampled=False)
X = prepared(study, BAYESIAN).to_numpy()

# %% [markdown]
# Before fitting, we ask whether there is anything to find. If some coefficients put every patient
# on the right side of every boundary, then doubling them fits better still. The likelihood has no
# maximum, and the classes are said to be *separated*. A linear programme settles the question.

# %%
kind = separation(X, y)
# statsmodels takes class 0 as its reference.
logit = MNLogit(y if K == 2 else (y + 1) % K, np.column_stack([np.ones(len(y)), X]))

# %% tags=["hide-input"]
TERMS = ["Intercept", *kept.columns]
CONTRASTS = [f"{name} against {study.classes[-1]}" for name in CLASSES[:-1]]
if K == 2:
    CONTRASTS = [f"{CLASSES[1]} against {study.classes[0]}"]
classical = LogisticModel().fit(X, y)
estimate = pd.DataFrame(np.nan, TERMS, CONTRASTS)
if kind == "none":
    start_at = np.column_stack([classical.intercept_, classical.coef_])[: K - 1]
    fitted = logit.fit(start_at.ravel(), disp=False)
    estimate[:] = fitted.params
    say("The classes are not separated, so the maximum-likelihood estimate exists.")
else:
    path, reached = {}, np.zeros(estimate.shape)
    with warnings.catch_warnings(action="ignore"):  # it cannot converge, which is the point
        for step in (5, 10, 15):
            stopped = logit.fit(reached.ravel(order="F"), maxiter=5, disp=False)
            path[step] = {
                "Log-likelihood": stopped.llf,
                "Largest coefficient": abs(stopped.params).max(),
                "Largest move in log-odds": abs(logit.exog @ (stopped.params - reached)).max(),
            }
            reached = stopped.params
    say(
        """
        The separation is **{kind}**, so no maximum-likelihood estimate exists. {meaning} Watch
        statsmodels try: the likelihood levels off while some patients' log-odds keep moving.
        Any numbers that a program prints show only where it stopped.
        """,
        kind=kind,
        meaning="Every patient can be fitted perfectly."
        if kind == "complete"
        else "Some patients, such as those of a rare category, can be fitted perfectly.",
    )
    table = pd.DataFrame(path).T.rename_axis("Newton steps")
    run.table(
        "Table A", table, "The search for a maximum.", dict.fromkeys(table.columns[1:], ",.1f")
    )


# %% tags=["remove-input"]
def labelled(matrix: np.ndarray) -> dict[str, dict[str, Any]]:
    """A confusion matrix, or a stack of them, by predicted class and then by true class."""
    return {
        f"Predicted {name}": {true: matrix[..., i, j] for i, true in enumerate(CLASSES)}
        for j, name in enumerate(study.classes)
    }


own_fit = confusion(y, classical.predict(X), K)
if run.paper:
    answer_cells("Table 5", estimate)
    run.beside("Table 5", "Coefficients of the classical model. Under separation there are none.")
    answer_cells("Classical confusion matrix", labelled(own_fit))
    printed_fit = claims.table("Classical confusion matrix").to_numpy()
    for claim in claims.of("Classical confusion matrix"):
        agrees = (printed_fit.sum(axis=1) == sizes).all()
        claims.arithmetic(claim.id, agrees, "the rows add up to Table 1's class sizes")
    run.beside("Classical confusion matrix", "The model on the patients that it was fitted to.")
    shuffles = np.random.default_rng(seed).permuted(np.tile(y, (200, 1)), axis=1)
    by_chance = np.array([separation(X, shuffled) for shuffled in shuffles])
    answer_all(
        classical_accuracy=score_of(own_fit, "accuracy"),
        singular=kind != "none",
        small_sample_cause=by_chance != "none",
    )
    agrees = prints_as("classical_accuracy", score_of(printed_fit, "accuracy"))
    claims.arithmetic("classical_accuracy", agrees, "from its confusion matrix")
    show_claims("What the text says of this fit.", "classical_accuracy", "small_sample_cause")
    say(
        """
        The authors rightly distrust this fit. With {terms} coefficients for {n} patients, the model
        can fit almost anything: when we shuffle the classes at random, it still gets every patient
        right in {perfect:.0%} of {count} shuffles.
        """,
        terms=estimate.size,
        n=len(y),
        perfect=np.mean(by_chance == "complete"),
        count=len(shuffles),
    )
else:
    if kind == "none":
        errors = pd.DataFrame(fitted.bse, TERMS, CONTRASTS).map(" ({:.2f})".format)
        table = estimate.map("{:.2f}".format) + errors
        run.table("Table 5", table, f"Classical log-odds on {inputs} inputs, with standard errors.")
    run.table(
        "Classical confusion matrix",
        pd.DataFrame(labelled(own_fit)).astype(int),
        "The model on the rows that it was fitted to, which flatters it.",
    )

# %% [markdown]
# ## The Bayesian model
#
# A prior cures separation: huge coefficients are improbable, so the posterior has a centre and a
# spread. Here is the model in PyMC.

# %% tags=["remove-input"]
show_source(logistic_model)

# %% [markdown]
# We first fit it to all the patients, and go no further unless the chains agree.

# %%
sampler = "nuts" if run.paper else "auto"  # "auto" tries a quicker sampler before PyMC's NUTS
bayesian = BayesianLogisticRegression(prior_sd, seed, draws, sampler=sampler).fit(X, y)
assert bayesian.converged_, "The posterior did not converge. Raise draws or lower prior_sd."

# %% [markdown]
# To predict, each posterior draw picks a class at random by its own probabilities, and the most
# frequent class wins. The expected frequencies are the mean probabilities, so we use those and
# spare ourselves the noise. In the other reading of this rule, each draw votes for its likeliest
# class.


# %%
def probabilities(beta: np.ndarray, X: np.ndarray) -> np.ndarray:
    """(class, draw, row), from coefficients shaped (draw, term)."""
    beta = beta.reshape(len(beta), -1, X.shape[1] + 1).swapaxes(0, 1)
    return softmax(with_reference(beta[..., :1] + beta[..., 1:] @ X.T), axis=0)


def frequencies(chances: np.ndarray) -> dict[str, np.ndarray]:
    """(row, class): how often each class comes up, under either reading."""
    votes = chances.argmax(axis=0) == np.arange(len(chances))[:, None, None]
    return {"predictive": chances.mean(axis=1).T, "likeliest": votes.mean(axis=1).T}


# %% [markdown]
# ### Many splits
#
# A test score depends on which patients were held out, so we refit on many random splits and on
# many rounds of stratified cross-validation. Every model sees the same ones. Small posteriors are
# sampled side by side with Hamiltonian Monte Carlo, and each has its own convergence check.

# %% tags=["hide-input"]
SMALL = len(y) <= 600  # beyond this, sampling posteriors one by one is quicker
TINY = len(y) <= 60 and study.folds is None  # few enough to leave out one patient at a time


def modes(X: np.ndarray, labelings: np.ndarray, classes: int, sd: float | None) -> np.ndarray:
    """The posterior mode for each labelling, as one batch that weights copies of the rows."""
    copies = labelings[..., None] == np.arange(classes)
    used = copies.any(axis=0)
    used[0] = True  # so that a class absent from these rows still gets its coefficients
    row, label = np.nonzero(used)
    problem = LogisticModel(sd).problem(X[row], label)
    found = problem.coefficients(problem.solve(copies[:, used].astype(float)).theta)
    return found.reshape(len(labelings), -1)


def posteriors(tables: list[tuple], classes: int, recipe: Recipe, key: int) -> list[Sample]:
    sd = recipe.prior_sd
    if not recipe.sampled:
        return [
            Sample(modes(X, y[None], classes, sd)[None], np.ones(1), np.full(1, np.inf), {})
            for X, y in tables
        ]
    if SMALL or any(len(set(y)) < classes for _, y in tables):
        return sample_together(tables, classes, sd, [seed, key], draws, tune)
    with warnings.catch_warnings(action="ignore"):  # failures are counted and reported below
        model = partial(BayesianLogisticRegression, sd, [seed, key], draws, fallback="hamiltonian")
        fits = [model().fit(*table) for table in tables]
    return [Sample(fit.draws_, fit.rhat_, fit.ess_, fit.details_) for fit in fits]


def at_step(X: np.ndarray, step: Any) -> np.ndarray:
    """The ordinal model's inputs: shared slopes, and an intercept for each step up."""
    return np.column_stack([X, np.eye(K - 1)[np.broadcast_to(step, len(X)), 1:]])


def as_steps(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row for each class that a patient reached, with outcome 1 if they went beyond it."""
    row, step = np.nonzero(y[:, None] >= np.arange(K - 1))
    return at_step(X[row], step), (y[row] > step).astype(int)


def ordinal_probabilities(beta: np.ndarray, X: np.ndarray) -> np.ndarray:
    onward = [expit(beta[:, :1] + beta[:, 1:] @ at_step(X, step).T) for step in range(K - 1)]
    return -np.diff(np.cumprod(onward, axis=0), axis=0, prepend=1, append=0)


def fit_splits(study: Study, recipe: Recipe, task: tuple[int, list[Split]]) -> list[dict]:
    key, splits = task
    frames = [prepared(study, recipe, train).to_numpy() for train, _ in splits]
    tables = [(X[train], study.y[train]) for X, (train, _) in zip(frames, splits, strict=True)]
    predict, classes = probabilities, K
    if recipe.ordinal:
        predict, classes, tables = ordinal_probabilities, 2, [as_steps(*table) for table in tables]
    fits = []
    for X, split, found in zip(
        frames, splits, posteriors(tables, classes, recipe, key), strict=True
    ):
        beta = found.draws.reshape(-1, found.draws.shape[-1])[:: 1 if TINY else 4]
        fit = {"split": split, "mean": beta.mean(axis=0), "draw": beta[-1].copy()}
        blocks = np.array_split(X[split[1]], len(split[1]) // 200 + 1)
        shares = [frequencies(predict(beta, block)) for block in blocks]
        fit |= {rule: np.concatenate([part[rule] for part in shares]) for rule in Vote.__args__}
        if TINY:
            called = frequencies(predict(beta, X[split[0]]))[vote].argmax(axis=1)
            fit["training"] = np.mean(called == study.y[split[0]])
        fits.append(
            fit | {"rhat": found.rhat.max(), "ess": found.ess.min(), "converged": found.converged()}
        )
    return fits


sampled: list[dict] = []  # every sampled split, for the tally of convergence


def rerun(study: Study, recipe: Recipe, splits: list[Split]) -> list[dict]:
    size = 50 if TINY else 10 if SMALL else 1
    tasks = [(at, splits[at : at + size]) for at in range(0, len(splits), size)]
    batches = run.map(partial(fit_splits, study, recipe), tasks, "splits")
    fits = [fit for batch in batches for fit in batch]
    sampled.extend(fits if recipe.sampled else [])
    return fits


def majority(splits: list[Split]) -> list[dict]:
    """The baseline, which knows only how common each class is among the training rows."""
    fits = []
    for train, test in splits:
        shares = np.tile(np.bincount(y[train], minlength=K) / len(train), (len(test), 1))
        fits.append({"split": (train, test), **dict.fromkeys(Vote.__args__, shares)})
    return fits


def scored(fits: list[dict], rule: str = vote) -> dict[str, np.ndarray]:
    """Scores for each split. A class that is neither tested nor predicted there has none."""
    matrices = np.array([confusion(y[f["split"][1]], f[rule].argmax(axis=1), K) for f in fits])
    found, absent = scores(matrices), matrices.sum(axis=1) + matrices.sum(axis=2) == 0
    for name in ("precision", "recall", "f1"):
        found[name] = np.where(absent, np.nan, found[name])
    return found | {"matrices": matrices}


def three_models(splits: list[Split]) -> dict[str, list[dict]]:
    return {
        "Bayesian": rerun(study, BAYESIAN, splits),
        "Classical": rerun(study, CLASSICAL, splits),
        "Commonest class": majority(splits),
    }


work = len(y) * len(TERMS) * (K - 1) ** 2  # the cost of one gradient
repeats = repeats or (
    200 if run.paper else affordable_repeats(200, work, 2500, least=10 if SMALL else 5)
)
rounds = -(-repeats // folds)

# %%
splits = holdouts(y, repeats, test_size, seed, study.folds, stratify)
fold_splits = repeated_folds(y, rounds, folds, seed, study.folds)
held_out, crossed = three_models(splits), three_models(fold_splits)

# %% tags=["paper", "remove-input"]
if run.paper:
    # The unweighted inputs give the hardest posteriors, so they are compared too.
    trials = [
        (prepared(study, Recipe(inputs=scale)).to_numpy()[train], y[train])
        for scale in (inputs, "unweighted")
        for train, _ in holdouts(y, 3, test_size, seed, stratify=True)
    ]
    apart, widths = [], []
    for trial, ours in zip(trials, sample_together(trials, K, prior_sd, seed), strict=True):
        theirs = BayesianLogisticRegression(prior_sd, seed, sampler="nuts").fit(*trial).draws_
        error = np.hypot(mcse_mean(ours.draws), mcse_mean(theirs))
        apart += list(abs(ours.draws.mean(axis=(0, 1)) - theirs.mean(axis=(0, 1))) / error)
        widths += list(ours.draws.std(axis=(0, 1)) / theirs.std(axis=(0, 1)))
    assert max(apart) < 5, "The two samplers disagree."
    say(
        """
        As a check, PyMC samples {count} training sets as well. Over their {terms} coefficients, the
        two samplers' means differ by at most {apart:.1f} Monte Carlo standard errors, and their
        standard deviations by at most {widths:.0%}.
        """,
        count=len(trials),
        terms=len(apart),
        apart=max(apart),
        widths=np.abs(np.subtract(widths, 1)).max(),
    )

# %% [markdown]
# ### The coefficients

# %% tags=["remove-input"]
beta = bayesian.draws_.reshape(-1, K - 1, len(TERMS))
low, high = np.quantile(beta, [0.025, 0.975], axis=0)
if run.paper:
    means = np.array([fit["mean"] for fit in held_out["Bayesian"]]).reshape(repeats, K - 1, -1)
    answer_cells(
        "Bayesian equations",
        {name: dict(zip(TERMS, means[:, k].T, strict=True)) for k, name in enumerate(CONTRASTS)},
    )
    run.beside(
        "Bayesian equations", "The printed coefficients, beside each split's posterior mean."
    )
else:
    cells = np.vectorize("{:.2f} ({:.2f} to {:.2f})".format)(beta.mean(axis=0), low, high)
    run.table(
        "Bayesian equations",
        pd.DataFrame(cells.T, TERMS, CONTRASTS),
        f"Posterior means of the log-odds on {inputs} inputs, with 95% credible intervals."
        + " Multiply a slope by its weight for the effect across that predictor's range."
        * (inputs == "weighted"),
    )

# %% [markdown]
# ### The test set

# %% tags=["remove-input"]
test, fold = ({name: scored(f) for name, f in found.items()} for found in (held_out, crossed))
ours = test["Bayesian"]
SCORES = {"Precision": "precision", "Recall": "recall", "F1": "f1"}
by_class = {name: dict(zip(CLASSES, ours[s].T, strict=True)) for name, s in SCORES.items()}
if run.paper:
    printed_test = claims.table("Bayesian confusion matrix").to_numpy().astype(int)
    tested = int(printed_test.sum())
    table_6 = {
        f"{SCORES[claim.column]}_{CLASSES.index(claim.row)}": claim
        for claim in claims.of("Table 6")
    }
    for name, claim in table_6.items():
        agrees = prints_as(claim.id, score_of(printed_test, name))
        claims.arithmetic(claim.id, agrees, "from the confusion matrix below")
    fitting = fit_matrices({name: c.printed for name, c in table_6.items()}, tested, classes=K)
    for claim in claims.of("Bayesian confusion matrix"):
        agrees = any((matrix == printed_test).all() for matrix in fitting.matrices)
        claims.arithmetic(claim.id, agrees, f"Table 6, on one test set of {tested}")
    answer_cells("Table 6", by_class)
    answer_cells("Bayesian confusion matrix", labelled(ours["matrices"]))
    run.beside("Table 6", "Test scores of the Bayesian model.")
    run.beside("Bayesian confusion matrix", "The test patients.")
    say(
        """
        The search for matrices of {tested} patients that give Table 6 finds {found}. With so few
        patients a class's score can be almost anything, so *within chance* says little of a single
        cell. Accuracy is the sharper test.
        """,
        tested=tested,
        found="exactly one, the printed one"
        if [m.tolist() for m in fitting.matrices] == [printed_test.tolist()]
        else len(fitting.matrices),
    )
else:
    table = pd.DataFrame({name: pd.DataFrame(cells).mean() for name, cells in by_class.items()})
    run.table("Table 6", table, f"Test scores of the Bayesian model: means of {repeats} splits.")
    table = pd.DataFrame(labelled(ours["matrices"].mean(axis=0))).astype(float)
    run.table("Bayesian confusion matrix", table, "Test rows in the average split.", ",.1f")

# %% [markdown]
# ### Cross-validation

# %% tags=["remove-input"]
by_fold = pd.DataFrame(fold["Bayesian"]["f1"], columns=[f"F1, class {c}" for c in study.classes])
by_fold.insert(0, "Accuracy", fold["Bayesian"]["accuracy"])
by_round = by_fold.groupby(lambda number: number // folds)
if run.paper:
    table_7, in_fold = claims.table("Table 7"), int(claims.value("fold_size"))

    def possible_in_a_fold(id: str, column: str) -> None:
        name = "accuracy" if column == "Accuracy" else "f1"
        fit = fit_matrices({name: claims[id].printed}, in_fold, unit=claims[id].unit)
        claims.arithmetic(
            id, fit.possible is not False, f"each score alone, in a fold of {in_fold}"
        )

    # The folds come in no order, so each printed fold is set against all of ours.
    answer_cells("Table 7", {name: dict.fromkeys(table_7.index, by_fold[name]) for name in by_fold})
    for claim in claims.of("Table 7"):
        possible_in_a_fold(claim.id, claim.column)
    run.beside("Table 7", "Scores of the Bayesian model in each fold.")
    say(
        """
        A fold of {size} patients can score only {levels}. Of Table 7's {cells} numbers,
        {impossible} cannot arise from such a fold, even allowing for truncation. Class 3 has
        {rare} patients, so at least one of five folds has none, and no F1 above zero for it.
        """,
        size=in_fold,
        levels=listing(f"{right / in_fold:.0%}" for right in range(in_fold + 1)),
        cells=table_7.size,
        impossible=sum(
            claims.record(claim.id)["arithmetic"] == "inconsistent"
            for claim in claims.of("Table 7")
        ),
        rare=sizes[-1],
    )
else:
    table = by_fold[:folds].rename(index=lambda number: f"Fold {number + 1}")
    table.loc[f"Mean of all {len(by_fold)} folds"] = by_fold.mean()
    run.table("Table 7", table, "Scores of the Bayesian model in the first round of folds.")

# %% tags=["paper", "remove-input"]
if run.paper:
    KEYS = dict(zip(["accuracy", "f1_class1", "f1_class2", "f1_class3"], by_fold, strict=True))
    for word, summarise in {"lowest": "min", "highest": "max", "mean": "mean", "sd": "std"}.items():
        for key, column in KEYS.items():
            if (id := f"{word}_{key}") not in claims.claims:
                continue
            claims.answer(id, by_round[column].agg(summarise))
            if word in ("lowest", "highest"):
                possible_in_a_fold(id, column)
            else:
                claims.arithmetic(id, prints_as(id, table_7[column].agg(summarise)), "from Table 7")
    claims.arithmetic(
        "mean_accuracy",
        share(claims["mean_accuracy"].printed, len(y), "%").possible,
        f"as a share of {len(y)} patients in equal folds; Table 7's own mean is "
        f"{table_7['Accuracy'].mean():.1%}",
    )
    f1_7, round_f1 = table_7.iloc[:, 1:], by_round.mean().to_numpy()[:, 1:]
    whole = (fold["Bayesian"]["matrices"].sum(axis=2) > 0).all(axis=1)
    answer_all(
        fold_size=len(y) / folds,
        fold_training=len(y) - len(y) / folds,
        folds_in_proportion=whole.reshape(rounds, folds).all(axis=1),
        third_class_perfect=by_round[KEYS["f1_class3"]].agg(lambda f: sum(f == 1) >= folds - 1),
        f1_agrees=(abs(round_f1 - ours["f1"][:rounds]) < 0.02).all(axis=1),
        sd_f1=(by_round.std().iloc[:, 1:].round(2) <= 0.02).all(axis=1),
    )
    gaps = f1_7.mean().to_numpy() - claims.table("Table 6")["F1"].to_numpy()
    claims.arithmetic("folds_in_proportion", sizes.min() >= len(table_7), "Table 1's class sizes")
    claims.arithmetic("third_class_perfect", sum(f1_7.iloc[:, -1] < 1) == 1, "from Table 7")
    claims.arithmetic("f1_agrees", (abs(gaps) < 0.02).all(), "from Tables 6 and 7")
    claims.arithmetic("sd_f1", (f1_7.std().round(2) <= 0.02).all(), "from Table 7, to two decimals")
    show_claims("What the text says of the folds.", "fold_size", "boundary_patient")

# %% [markdown]
# ## Bayesian against classical
#
# A model's accuracy on its training patients cannot be set against another's on new ones. Here
# both are tested on the same patients, beside a baseline that always names the commonest class.
# Where the classes are separated, the classical model predicts from the limit of a vanishing
# penalty.

# %% tags=["hide-input"]
figure, panels = plt.subplots(1, 2, sharey=True, sharex=True, figsize=(8, 3.4))
designs = {
    f"{repeats} random splits": ({m: s["accuracy"] for m, s in test.items()}, "bayesian_accuracy"),
    f"{rounds} rounds of {folds}-fold cross-validation": (
        {m: s["accuracy"].reshape(rounds, folds).mean(axis=1) for m, s in fold.items()},
        "mean_accuracy",
    ),
}
for axes, (title, (accuracies, id)) in zip(panels, designs.items(), strict=True):
    plot_reruns(axes, accuracies, {"Bayesian": claims.value(id)} if run.paper else None)
    axes.set(title=title, xlabel="Test accuracy")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
shared_legend(figure)
run.figure(
    "Figure A",
    figure,
    "Test accuracy of the three models on the same patients.",
    "Histograms of test accuracy for the Bayesian model, the classical model and the baseline.",
)

# %%
gaps = {
    (design, other): paired_difference(
        100 * found["Bayesian"]["accuracy"], 100 * found[other]["accuracy"], held
    )
    for design, found, held in [("Splits", test, test_size), ("Folds", fold, 1 / folds)]
    for other in ("Classical", "Commonest class")
}


# %% tags=["remove-input"]
def mean_auc(fits: list[dict]) -> float:
    """Within each fold, each class against the rest."""
    each = [auc(y[f["split"][1]] == np.arange(K)[:, None], f["predictive"].T) for f in fits]
    return pd.DataFrame(each).mean().mean()


rows = {}
for name, fits in crossed.items():
    run.metrics[name] = {"accuracy": fold[name]["accuracy"].mean(), "auc": mean_auc(fits)}
    rows[name] = {
        "Accuracy, splits": f"{test[name]['accuracy'].mean():.1%}",
        "Accuracy, folds": f"{run.metrics[name]['accuracy']:.1%}",
        "AUC, folds": f"{run.metrics[name]['auc']:.3f}",
    } | {f"Bayesian's lead, {d.lower()}": f"{g:+.1f}" for (d, m), g in gaps.items() if m == name}
run.table(
    "Table B",
    pd.DataFrame(rows).T,
    "Mean test scores. Leads are in points of accuracy, and allow for overlapping training sets.",
)


def standing(gap: Any) -> str:
    if not gap.detectable:
        return "not detectably different from"
    return "more accurate than" if gap.mean > 0 else "less accurate than"


against = [standing(gaps["Folds", other]) for other in ("Classical", "Commonest class")]
comparison = prose(
    "In cross-validation it is {} the classical model{} always naming the commonest class.",
    against[0],
    f", and {against[1]}"
    if against[0] != against[1]
    else " and than"
    if "than" in against[0]
    else " or from",
)
accuracy = ours["accuracy"]
say("The Bayesian model averages {:.1%} over the splits. {}", accuracy.mean(), comparison)

# %% tags=["paper", "remove-input"]
if run.paper:
    training = {
        m: np.array([f["training"] for f in held_out[m]]) for m in ("Bayesian", "Classical")
    }
    overfit = {model: training[model] - test[model]["accuracy"] for model in training}
    errors, full = ours["matrices"] * (1 - np.eye(K)), ours["f1"][~np.isnan(ours["f1"]).any(axis=1)]
    answer_all(
        test_share=len(splits[0][1]) / len(y),
        bayesian_accuracy=accuracy,
        one_error=(errors.sum(axis=(1, 2)) == 1) & (errors[:, 1, 0] == 1),
        third_class_best=full[:, -1] > full[:, :-1].max(axis=1) if len(full) else False,
        prior_tames=[fit["converged"] for fit in held_out["Bayesian"]],
        classical_overfits=overfit["Classical"] > 0,
        less_overfitting=overfit["Bayesian"] < overfit["Classical"] - 1e-9,
        generalises_better=accuracy > test["Classical"]["accuracy"],
        f1_improves=ours["f1_macro"] > test["Classical"]["f1_macro"] + 1e-9,
    )
    reported = score_of(printed_test, "accuracy")
    claims.arithmetic(
        "test_share", prints_as("test_share", tested / len(y)), "its confusion matrix"
    )
    claims.arithmetic(
        "bayesian_accuracy",
        prints_as("bayesian_accuracy", reported),
        f"its confusion matrix gives {reported:.1%}, and digits may be cut off",
    )
    show_claims("What the text claims for the Bayesian model.", "test_share", "f1_improves")
    say(
        """
        The paper sets the classical model's training accuracy against the Bayesian model's test
        accuracy, and reports no held-out score for the classical model. Like for like, the two score
        {classical:.0%} and {bayesian:.0%} in training, and {classical_test:.0%} and
        {bayesian_test:.0%} in testing.
        The classes are separated in {apart} of the {repeats} training sets.
        """,
        classical=training["Classical"].mean(),
        bayesian=training["Bayesian"].mean(),
        classical_test=test["Classical"]["accuracy"].mean(),
        bayesian_test=accuracy.mean(),
        apart=sum(separated(X[train], y[train]) for train, _ in splits),
        repeats=repeats,
    )

# %% [markdown] tags=["paper"]
# ## Reconstructing the paper's table

# %% tags=["paper", "remove-input"]
if run.paper:
    say(
        """
        Tables 2 to 4 involve no chance, so they should follow from Table 1 exactly. Where they do
        not, the likeliest cause is that another version of the table was analysed. We call these
        five edits the *reconstruction*:

        - x6 becomes 1 where it is 1, and 0 otherwise.
        - x12 becomes 1 where it is 3, and 0 otherwise.
        - Patient 3 has x7 = 1.
        - Patient 9 has x4 and x5 swapped.
        - Patient 20 has x11 = 3.

        The edits were found by fitting to Tables 3 and 4, so matching those is no test. The other
        printed numbers played no part in the search, and they can test it.
        """
    )

# %% tags=["paper", "hide-input"]
if run.paper:

    def matches(exhibit: str, values: Any) -> str:
        pairs = zip(claims.of(exhibit), values, strict=True)
        hits = [judge_exact(claim.printed, value).verdict == "reproduced" for claim, value in pairs]
        return f"{sum(hits)} of {len(hits)}"

    def classified(exhibit: str, version: Study, scale: str) -> np.ndarray:
        """The confusion matrix that a printed set of coefficients gives on all the patients."""
        X = prepared(version, Recipe("paper", scale)).to_numpy()
        chances = probabilities(claims.table(exhibit).to_numpy().T.reshape(1, -1), X)
        return confusion(y, chances[:, 0].argmax(axis=0), K)

    SCALES = {
        "weighted": "range-scaled and weighted",
        "raw_weighted": "raw and weighted",
        "unweighted": "range-scaled only",
    }
    evidence = {}
    for name, version in versions.items():
        twelve, quoted = version.X[TWELVE], version.X[[NAME[x] for x in ("x7", "x9", "x12")]]
        evidence[name.title()] = {
            "Table 3 matched (fitted)": matches("Table 3", variance_inflation(twelve)),
            "Table 4 matched (fitted)": matches("Table 4", EntropyWeights().fit(twelve).weights_),
            "Table 2 matched": matches("Table 2", variance_inflation(version.X)),
            "Table 2 matched, with x15 held constant": matches(
                "Table 2", variance_inflation(version.X.assign(**{NAME["x15"]: 0}))
            ),
            **{
                f"Quoted correlations matched, as {method.title()}'s": matches(
                    "Figure 1", quoted.corrwith(pd.Series(y), method=method)
                )
                for method in ("spearman", "pearson")
            },
            **{
                f"Patients right by {title}, {words}": (
                    f"{classified(exhibit, version, scale).trace()} of {len(y)}"
                )
                for exhibit, title in [
                    ("Table 5", "Table 5"),
                    ("Bayesian equations", "the Bayesian equations"),
                ]
                for scale, words in SCALES.items()
            },
        }
    run.table("Table C", pd.DataFrame(evidence), "The evidence for the reconstruction.")
    rebuilt = versions["reconstructed"]
    by_equations = classified("Bayesian equations", rebuilt, "unweighted")
    same_error = ((by_equations - printed_test) * (1 - np.eye(K)) == 0).all()
    say(
        """
        On the reconstruction, the quoted correlations match as Pearson's in {pearson} cases and as
        Spearman's in {spearman}. With range-scaled inputs and no weights, Table 5's coefficients
        place {classical} patients correctly, and the Bayesian equations place {bayesian}. The
        equations' errors {are} those of the printed test matrix.

        This suggests that the models were fitted to a table like ours, without the entropy weights.
        It remains an inference: Table 2 matches in {table_2} cells. Every verdict on this page
        rests on the table as printed and the method as described.
        """,
        pearson=evidence["Reconstructed"]["Quoted correlations matched, as Pearson's"],
        spearman=evidence["Reconstructed"]["Quoted correlations matched, as Spearman's"],
        classical=classified("Table 5", rebuilt, "unweighted").trace(),
        bayesian=by_equations.trace(),
        are="are exactly" if same_error else "are not",
        table_2=evidence["Reconstructed"]["Table 2 matched"],
    )

# %% [markdown] tags=["paper"]
# ## The paper's open choices

# %% tags=["paper", "remove-input"]
if run.paper:
    say(
        """
        The paper says that its final data are standardised and weighted, so our primary reading
        multiplies the range-scaled columns by the weights. Its test set is not in proportion to the
        classes, so our splits are not stratified. Here are the other readings.
        """
    )

# %% tags=["paper", "hide-input"]
if run.paper:
    readings = {
        f"{name.title()} table, {words}": held_out["Bayesian"]
        if (name, scale) == (reading, inputs)
        else rerun(version, Recipe(inputs=scale), splits)
        for name, version in versions.items()
        for scale, words in SCALES.items()
    }
    other_splits = holdouts(y, repeats, test_size, seed, stratify=not stratify)
    LIKELY = f"Reconstructed table, {SCALES['unweighted']}"
    readings |= {
        f"{LIKELY}, {'un' * stratify}stratified": rerun(
            rebuilt, Recipe(inputs="unweighted"), other_splits
        ),
        "VIF rule applied at once": rerun(study, Recipe("at_once"), splits),
        "VIF rule applied stepwise": rerun(study, Recipe("stepwise"), splits),
        "Weights from the training patients only": rerun(
            study, Recipe("paper", nested=True), splits
        ),
        "Unstratified splits" if stratify else "Stratified splits": rerun(
            study, BAYESIAN, other_splits
        ),
    }
    spreads = {name: scored(fits)["accuracy"] for name, fits in readings.items()}
    other_vote = next(rule for rule in Vote.__args__ if rule != vote)
    spreads[f"The {other_vote} vote"] = scored(held_out["Bayesian"], other_vote)["accuracy"]
    table = pd.DataFrame(
        {
            name: {
                "Mean accuracy": values.mean(),
                "2.5%": np.quantile(values, 0.025),
                "97.5%": np.quantile(values, 0.975),
                "Splits that reach the printed score": np.mean(values >= reported - 1e-9),
            }
            for name, values in spreads.items()
        }
    ).T
    caption = "The Bayesian model's test accuracy. Each of the last five rows changes one choice."
    run.table("Table D", table, caption, ".1%")
    say(
        "The printed accuracy would be within chance under these readings: {}.",
        "; ".join(
            f"“{name}”"
            for name in table.index[
                table["97.5%"] >= interval(claims["bayesian_accuracy"].printed, "%")[0]
            ]
        )
        or "none",
    )

    likely_folds = scored(rerun(rebuilt, Recipe(inputs="unweighted"), fold_splits))["accuracy"]
    likely_classical = scored(rerun(rebuilt, CLASSICAL._replace(inputs="unweighted"), splits))
    length = np.linalg.norm(claims.table("Bayesian equations"))
    lengths = {
        part: np.linalg.norm([fit[part] for fit in readings[LIKELY]], axis=1)
        for part in ("mean", "draw")
    }
    one_draw = np.quantile(lengths["draw"], [0.025, 0.975])
    say(
        """
        Take the reading that the evidence favours: the reconstruction, range-scaled only. It
        averages {mean:.1%}, and {reach:.1%} of its splits reach the printed score. Its lead over the
        classical model is {gap:+.1f} points. In cross-validation it averages {folds:.1%}, and its
        best round reaches {best:.1%}, against the printed {printed:.1%}.

        The printed Bayesian coefficients have a length (root sum of squares) of {length:.1f}. Under
        this reading, posterior means never exceed {longest:.1f}, and 95% of single draws lie
        between {low:.1f} and {high:.1f}. {so}
        """,
        mean=spreads[LIKELY].mean(),
        reach=table.loc[LIKELY].iloc[-1],
        gap=paired_difference(100 * spreads[LIKELY], 100 * likely_classical["accuracy"], test_size),
        folds=likely_folds.mean(),
        best=likely_folds.reshape(rounds, folds).mean(axis=1).max(),
        printed=claims.value("mean_accuracy"),
        length=length,
        longest=lengths["mean"].max(),
        low=one_draw[0],
        high=one_draw[1],
        so="So the equations are more like one draw from the posterior than like its mean."
        if max(lengths["mean"].max(), one_draw[0]) < length < one_draw[1]
        else "",
    )

# %% [markdown]
# ## A sound re-analysis
#
# Now every step is learnt from the training rows alone, starting from all the predictors and
# screening them stepwise. Each patient is predicted once, by a model that never saw them.
#
# Accuracy ignores how sure a model was, so we add the log loss, which punishes confident mistakes.
# Lower is better. Where the classes are ordered, an *ordinal* model joins in. It gives the odds of
# moving beyond each class, having reached it, with one set of slopes for all the steps.

# %%
everyone = np.arange(len(y))
once = [(np.delete(everyone, i), everyone[[i]]) for i in everyone] if TINY else fold_splits[:folds]
SOUND = Recipe("stepwise", "weighted", nested=True, sampled=SMALL)
recipes = {
    "Classical": SOUND._replace(prior_sd=None, sampled=False),
    "Bayesian, weighted": SOUND,
    "Bayesian, unweighted": SOUND._replace(inputs="unweighted"),
}
if ordered and K > 2:
    recipes["Ordinal, weighted"] = SOUND._replace(ordinal=True)
    recipes["Ordinal, unweighted"] = SOUND._replace(inputs="unweighted", ordinal=True)
sound = {"Commonest class": majority(once)}
sound |= {name: rerun(study, recipe, once) for name, recipe in recipes.items()}


# %% tags=["hide-input"]
def pooled(fits: list[dict]) -> tuple[estimates.Estimate, estimates.Estimate]:
    """Accuracy and log loss, from each row's one prediction."""
    order = np.argsort(np.concatenate([fit["split"][1] for fit in fits]))
    chances, votes = (
        np.concatenate([f[rule] for f in fits])[order] for rule in ("predictive", vote)
    )
    losses = -np.log(chances[everyone, y].clip(estimates.FLOOR))
    right = votes.argmax(axis=1) == y
    return estimates.mean(right[None], "share"), estimates.mean(losses[None], "positive")


def limits(estimate: estimates.Estimate) -> tuple[float, float, float]:
    return estimate.interval(1 if TINY else folds, study.folds)


results = {name: pooled(fits) for name, fits in sound.items()}
excess = {name: limits(results[name][1] - results["Commonest class"][1]) for name in recipes}
table = pd.DataFrame(
    {
        "Accuracy": {
            m: "{:.1%} ({:.1%} to {:.1%})".format(*limits(r[0])) for m, r in results.items()
        },
        "Log loss": {m: f"{r[1].value:.2f}" for m, r in results.items()},
        "Log loss less the baseline's": {
            m: "{:+.2f} ({:+.2f} to {:+.2f})".format(*gap) for m, gap in excess.items()
        },
    }
)
run.table(
    "Table E",
    table,
    (
        "Leaving out one patient at a time. The 95% intervals treat the predictions as independent, "
        "so they are, if anything, too narrow."
        if TINY
        else f"One round of {folds}-fold cross-validation, with 95% intervals."
    )
    + f" In the log loss, no probability counts as less than 1 in {1 / estimates.FLOOR:,.0f}."
    + " On a table this large, posterior modes stand in for the posteriors." * (not SMALL)
    + f" The order is {listing(study.classes, most=K)}." * (ordered and K > 2 and not run.paper),
)
say(
    "Detectably better than the baseline in log loss: {}. Detectably worse: {}.",
    "; ".join(name for name, gap in excess.items() if gap[2] < 0) or "none",
    "; ".join(name for name, gap in excess.items() if gap[1] > 0) or "none",
)
advice = ""
if limits(results["Bayesian, weighted"][1] - results["Bayesian, unweighted"][1])[1] > 0:
    advice = prose(
        " The entropy weights do harm here, because they tighten the prior on evenly spread "
        "predictors. Set `inputs` to `unweighted` to leave them out."
    )
    say(advice)

# %% [markdown]
# ### Is there any signal?
#
# Shuffle the classes, and whatever linked them to the predictors is gone. If the real classes are
# predicted no better than shuffled ones, the model has shown nothing. Posterior modes stand in for
# the posteriors here, for the real and the shuffled classes alike.


# %% tags=["hide-input"]
def shuffled_scores(recipe: Recipe, labelings: np.ndarray, split: Split) -> np.ndarray:
    """Right answers and summed log loss on the test rows, for each labelling."""
    (train, test), X = split, prepared(study, recipe, split[0]).to_numpy()
    chances = probabilities(modes(X[train], labelings[:, train], K, prior_sd), X[test])
    own = np.take_along_axis(chances, labelings[None, :, test], axis=0)[0].clip(estimates.FLOOR)
    return np.stack([chances.argmax(axis=0) == labelings[:, test], -np.log(own)]).sum(axis=2)


if study.folds is not None:
    say("Some rows belong together, so shuffling them one by one would be no fair test.")
elif not SMALL or len(TERMS) * (K - 1) > 100:
    say("This table is too large to refit hundreds of times. The intervals above answer instead.")
else:
    count = permutation_repeats or (999 if TINY else 199)
    shuffles = np.random.default_rng(seed).permuted(np.tile(y, (count, 1)), axis=1)
    # Folds stratified on the real classes would favour them over the shuffled ones.
    blind = once if TINY else repeated_folds(np.zeros(len(y)), 1, folds, seed)
    rows = {}
    for name in ("Bayesian, weighted", "Bayesian, unweighted"):
        task = partial(shuffled_scores, recipes[name], np.vstack([y, shuffles]))
        right, loss = np.sum(run.map(task, blind, "shuffles"), axis=0) / len(y)
        rows[name] = {
            "Accuracy": right[0],
            "Accuracy, shuffled": right[1:].mean(),
            "p for accuracy": np.mean(right >= right[0]),
            "Log loss": loss[0],
            "Log loss, shuffled": loss[1:].mean(),
            "p for log loss": np.mean(loss <= loss[0]),
        }
    table = pd.DataFrame(rows).T
    caption = f"The real classes against the mean of {count} shuffles."
    run.table("Table F", table, caption, {"Accuracy": ".1%", "Accuracy, shuffled": ".1%"})
    p_values = table.filter(like="p for").to_numpy()
    say(
        "The smallest of these {tests} p-values is {p:.3f}. Allowing for that many tests, this {is_} "
        "evidence at the 5% level that the predictors say something about the class.",
        tests=p_values.size,
        p=p_values.min(),
        is_="is" if p_values.min() * p_values.size < 0.05 else "is not",
    )

# %% [markdown]
# ### How much is the prior?
#
# If the data say little about a coefficient, its posterior is the prior handed back.

# %% tags=["hide-input"]
shown, across = [0, *(drawn + 1)], min(K - 1, 3)
figure, panels = plt.subplots(
    1, across, sharey=True, sharex=True, squeeze=False, figsize=(8, 1.6 + 0.22 * len(shown))
)
places, reach = np.arange(len(shown)), stats.norm.isf(0.025, scale=prior_sd)
for k, axes in enumerate(panels[0]):
    axes.axvspan(-reach, reach, color=GREY, alpha=0.15, lw=0, label="Prior, central 95%")
    axes.axvline(0, color=GREY, lw=0.8)
    axes.hlines(places, low[k, shown], high[k, shown], color=BLUE, label="Posterior, central 95%")
    axes.plot(beta.mean(axis=0)[k, shown], places, "o", color=BLUE, label="Posterior mean")
    if run.paper:
        equation = claims.table("Bayesian equations")[CONTRASTS[k]].reindex(TERMS).to_numpy()
        axes.plot(equation[shown], places, "D", color=RED, mec="white", label="Printed")
    axes.set(title=short(CONTRASTS)[k], xlabel="Coefficient")
axes.set_yticks(places, short(np.array(TERMS)[shown]))
axes.invert_yaxis()
shared_legend(figure)
run.figure(
    "Figure B",
    figure,
    "Each coefficient before and after seeing all the patients."
    + f" The first {across} equations are drawn." * (across < K - 1),
    "Posterior intervals for each coefficient, over a band that marks the prior.",
)
narrowing = beta.std(axis=0)[:, 1:] / prior_sd
say(
    """
    The typical slope keeps {typical:.0%} of its prior standard deviation. Of the {slopes} slopes,
    {clear} have a 95% interval that excludes zero. For this fit, the largest R-hat is {rhat:.3f}
    and the smallest effective sample size is {ess:,.0f}.
    """,
    typical=np.median(narrowing),
    slopes=narrowing.size,
    clear=((low > 0) | (high < 0))[:, 1:].sum(),
    rhat=bayesian.rhat_.max(),
    ess=bayesian.ess_.min(),
)

# %% [markdown]
# A prior that matters should be varied. We repeat the re-analysis with tighter and looser ones.
# Picking the best of them afterwards would flatter it.

# %% tags=["hide-input"]
prior_sds = prior_sd * np.array([0.1, 0.3, 1, 3, 10])
figure, panels = plt.subplots(1, 2, figsize=(8, 3.2))
losses = {}
for name in ("Bayesian, weighted", "Bayesian, unweighted"):
    varied = [recipes[name]._replace(prior_sd=sd, sampled=TINY) for sd in prior_sds]
    found = [pooled(sound[name] if r == recipes[name] else rerun(study, r, once)) for r in varied]
    losses |= {(name, sd): loss.value for sd, (_, loss) in zip(prior_sds, found, strict=True)}
    for axes, values in zip(panels, zip(*found, strict=True), strict=True):
        axes.plot(prior_sds, [value.value for value in values], "o-", label=name)
for axes, title, base in zip(
    panels, ["Accuracy", "Log loss"], results["Commonest class"], strict=True
):
    axes.axhline(base.value, color=GREY, ls="--", label="Commonest class")
    axes.set(title=title, xscale="log", xlabel="Prior standard deviation")
panels[0].set_ylim(0, 1.02)
panels[0].yaxis.set_major_formatter(PercentFormatter(1))
shared_legend(figure)
run.figure(
    "Figure C",
    figure,
    "Held-out scores under other priors" + ("." if TINY else ", from posterior modes."),
    "Accuracy and log loss against the prior's standard deviation, with and without weights.",
)
best = min(losses, key=losses.get)
say(
    "The lowest log loss is {:.2f} ({}, with a prior standard deviation of {:g}). The baseline's is "
    "{:.2f}.",
    losses[best],
    *best,
    results["Commonest class"][1].value,
)

# %% [markdown]
# ### What this many patients can show

# %% tags=["remove-input"]
if run.paper:
    right = int(printed_test.trace())
    exact = stats.binomtest(right, tested).proportion_ci()
    say(
        """
        Take the printed test result at face value: {right} of {tested} right. Its exact 95%
        interval runs from {low:.0%} to {high:.0%}, and naming the commonest class scores {base:.0%}
        on the whole table. To measure an accuracy near {reported:.0%} to within five points would
        take about {needed:.0f} test patients.

        So these {n} patients can show that maximum likelihood breaks down and that a prior repairs
        it. They can point to a strong association that deserves a larger study, such as that of
        {top}. They cannot measure a classifier well enough to choose between two, or to guide a
        patient's care.
        """,
        right=right,
        tested=tested,
        low=exact.low,
        high=exact.high,
        base=sizes.max() / len(y),
        reported=reported,
        needed=round(reported * (1 - reported) * (stats.norm.isf(0.025) / 0.05) ** 2, -1),
        n=len(y),
        top=strength.idxmax(),
    )
else:
    _, least, most = limits(results["Bayesian, weighted"][0])
    say(
        """
        The model has {terms} coefficients, and the smallest class has {rare:,} rows. The weighted
        Bayesian model's accuracy is known to about {half:.1f} points either way.
        """,
        terms=estimate.size,
        rare=sizes.min(),
        half=50 * (most - least),
    )

# %% tags=["remove-input"]
failed = sum(not fit["converged"] for fit in sampled)
say(
    """
    *Convergence.* Of the {count:,} posteriors sampled for splits on this page, {failed} failed
    their checks. The worst R-hat of any coefficient is {rhat:.4f}, and the smallest effective sample
    size is {ess:,.0f}.
    """,
    count=len(sampled),
    failed=failed or "none",
    rhat=max(fit["rhat"] for fit in sampled),
    ess=min(fit["ess"] for fit in sampled),
)
assert not (failed and run.paper and claims.judged), "No verdict may rest on unconverged draws."
if run.paper:
    run.results["headline"] = ["mean_accuracy", "bayesian_accuracy"]
    summary = prose(
        "The paper reports {printed:.0%} accuracy in grading heart failure, on {tested} test "
        "patients; over {repeats} random splits its Bayesian model averages {ours:.0%}, and "
        "{reach:.0%} of splits do as well as the paper's. "
        "{comparison} The authors seem to have analysed a table slightly unlike the one printed: "
        "on our reconstruction, without weights, the model averages {likely:.0%} and {also:.0%} "
        "of splits do as well.",
        printed=claims.value("bayesian_accuracy"),
        tested=tested,
        repeats=repeats,
        ours=accuracy.mean(),
        reach=np.mean(accuracy >= reported - 1e-9),
        comparison=comparison,
        likely=spreads[LIKELY].mean(),
        also=np.mean(spreads[LIKELY] >= reported - 1e-9),
    )
else:
    summary = prose(
        "The Bayesian model is right for {ours:.1%} of held-out rows, with an AUC of {auc:.2f}. "
        "{comparison} In one round of validation it scores {weighted:.1%} with the entropy weights "
        "and {unweighted:.1%} without them.{advice}",
        advice=advice,
        ours=run.metrics["Bayesian"]["accuracy"],
        auc=run.metrics["Bayesian"]["auc"],
        comparison=comparison,
        weighted=results["Bayesian, weighted"][0].value,
        unweighted=results["Bayesian, unweighted"][0].value,
    )
caution = prose(" **{} posteriors did not converge: raise `draws` and `tune`.**", failed)
run.finish("{summary}{caution}", summary=summary, caution=caution if failed else "")

# %% [markdown] tags=["paper"]
# ## Rerun it
#
# Every choice above is a parameter. This command runs the reading that the evidence favours:
#
# ```bash
# paperlib run huang2025_bayes_multinomial -p reading reconstructed -p inputs unweighted
# ```
#
# The method also runs on [your own table](../book/own-data.md), with two classes or more. To test
# another paper's scores as we tested Table 7, see
# [checking a paper's scores](../book/checking-scores.md).

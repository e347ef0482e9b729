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
# # Al Kusaem 2024: Metropolis-Hastings

# %% tags=["hide-input"]
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import stats
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_curve
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from paperlib import BayesianLogisticRegression, InputError, LogisticModel
from paperlib.claims.arithmetic import share
from paperlib.claims.verdicts import judge_chance
from paperlib.data.heart import label
from paperlib.data.study import Study
from paperlib.evaluation.metrics import auc, confusion, scores
from paperlib.evaluation.refitting import subsample
from paperlib.evaluation.resampling import affordable_repeats, holdouts, paired_difference
from paperlib.models.diagnostics import mcse_mean, rhat_and_ess
from paperlib.models.encoding import Encoder
from paperlib.models.newton import Problem
from paperlib.models.nuts import logistic_model
from paperlib.report import figures
from paperlib.report.figures import BLUE, ORANGE, RED, SKY, plot_reruns, shared_legend
from paperlib.report.opening import bundled_study, open_study
from paperlib.report.text import prose, say, show_source
from paperlib.running.notebook import start
from paperlib.running.parameters import (
    AS_INTEGER,
    Count,
    Draws,
    Jobs,
    Names,
    Positive,
    Seed,
    Several,
    Share,
    ShareOrZero,
    Text,
    Whole,
)
from paperlib.words import listing

Reading = Literal["logistic", "linear"]
Size = Annotated[Literal[100, 200, 400], AS_INTEGER]
Kernel = Literal["rbf", "linear"]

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
prior_sd: Positive = 10.0  # Standard deviation of the normal prior on every coefficient
draws: Draws = 10000  # Iterations of each Metropolis chain, burn-in included
burn_in: ShareOrZero = 0.2  # Share of each chain that is thrown away
step_scale: Positive = 2.38  # Length of a proposal, in posterior sds over the root of the dimension
test_size: Share = 0.3  # Share of the rows that each split holds out
kernel: Kernel = "rbf"  # The SVM's kernel: rbf or linear
hidden_units: Count = 5  # Size of the neural network's hidden layer
reading: Reading = "logistic"  # The simulation behind Table 1: logistic or linear
table_rows: Size = 400  # The simulated sample size behind Table 1: 100, 200 or 400
simulation_repeats: Several = 200  # Simulated samples of each size
repeats: Whole = 0  # Random splits; 0 means 200, or fewer on a large table
seed: Seed = 0  # Seed of every random choice
n_jobs: Jobs = -1  # Processes to use; -1 means one on each core
scheduler: Text = ""  # Address of a Dask scheduler, such as tcp://host:8786
output_dir: Text = ""  # Folder for results, tables and figures; empty means runs/NOTEBOOK

# %% tags=["remove-input"]
run = start("alkusaem2024_metropolis", globals())

# %% [markdown]
# ## The method
#
# The paper {cite:p}`alkusaem2024` fits logistic regression the Bayesian way. Each coefficient gets
# a normal prior, and the posterior is that prior times the likelihood:
#
# $$
# \log p(\beta \mid y) = -\sum_i \log\left(1 + e^{-s_i x_i^\top \beta}\right)
# - \sum_j \frac{\beta_j^2}{2\tau^2} + \text{constant},
# $$
#
# where $s_i$ is $+1$ for an event and $-1$ otherwise, and $\tau$ is `prior_sd`. Centring the prior on
# zero is our choice. We write it for many data sets at once, one to a row of `beta`, so that they
# share each step of the loop.


# %%
def log_prior(beta: np.ndarray) -> np.ndarray:
    return -0.5 * (beta**2).sum(-1) / prior_sd**2


def log_posterior(signed: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """`signed` holds s times x, as (data set, term, row)."""
    margin = (beta[:, None] @ signed)[:, 0]
    misfit = np.log1p(np.exp(-abs(margin))) - np.minimum(margin, 0)  # this form cannot overflow
    return log_prior(beta) - misfit.sum(-1)


# %% [markdown]
# Random-walk Metropolis-Hastings explores it. From where the chain stands, propose a random step.
# Take it if the posterior is higher there. If it is lower, take it with a probability equal to the
# ratio of the two. In the long run the chain visits each place in proportion to its probability.


# %%
def metropolis(density: Callable, centre: np.ndarray, shape: np.ndarray, key: list) -> np.ndarray:
    """One chain for each row of `centre`. The draws come back as (chain, draw, term)."""
    rng, root = np.random.default_rng([seed, *key]), np.linalg.cholesky(shape)

    def jump(length: float) -> np.ndarray:
        return length * (root @ rng.normal(size=(*centre.shape, 1)))[..., 0]

    here = centre + jump(2)  # scattered starts, so that R-hat has something to detect
    height, chain = density(here), np.empty((draws, *centre.shape))
    for step in range(draws):
        there = here + jump(step_scale / np.sqrt(centre.shape[1]))
        new_height = density(there)
        move = np.log(rng.random(len(here))) < new_height - height
        here, height = np.where(move[:, None], there, here), np.where(move, new_height, height)
        chain[step] = here
    return chain[min(int(burn_in * draws), draws - 10) :].swapaxes(0, 1)


# %% [markdown]
# The paper does not say how large the steps are. We use the usual rule: shape them like the
# posterior near its peak, and shorten them as the number of coefficients grows.


# %%
def sample_logistic(tables: list[tuple[np.ndarray, np.ndarray]], key: list) -> np.ndarray:
    """A chain for each (X, y), all of one shape. The intercept is term 0."""
    signed, centres, shapes = [], [], []
    for X, y in tables:
        problem = Problem(X, y, prior_sd**-2)
        peak = problem.solve().theta
        centres.append(problem.coefficients(peak)[0, 0])
        shapes.append(problem.unscale @ problem.covariance(peak)[0] @ problem.unscale.T)
        signed.append(np.insert(X, 0, 1, axis=1).T * (2 * y - 1))
    density = partial(log_posterior, np.array(signed))
    return metropolis(density, np.array(centres), np.array(shapes), key)


# %% tags=["hide-input"]
def histograms(chain: np.ndarray, names: list[str], truth: np.ndarray | None = None) -> Figure:
    """A posterior histogram for each column of `chain`, three to a row."""
    rows = -(-len(names) // 3)
    figure, panels = plt.subplots(rows, 3, figsize=(8, 0.4 + 1.5 * rows), squeeze=False)
    for term, (axes, name) in enumerate(zip(panels.flat, names, strict=False)):
        axes.hist(chain[:, term], 40, color=SKY, label="Posterior draws")
        axes.axvline(chain[:, term].mean(), color=BLUE, ls="--", label="Posterior mean")
        if truth is not None:
            axes.axvline(truth[term], color=RED, lw=2, label="True value")
        axes.set(title=name[:34], yticks=[])
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.spines["left"].set_visible(False)
    for axes in panels.flat[len(names) :]:
        axes.remove()
    shared_legend(figure)
    return figure


# %% [markdown] tags=["paper"]
# ## The simulation
#
# The paper first tries the sampler on simulated data, where the answer is known: uniform
# predictors, stated coefficients, and three sample sizes. The text describes a logistic model. But
# Table 1 also lists a variance $\sigma^2$, which only a linear model has. So we run both readings:
#
# $$
# \text{logistic: } y \sim \operatorname{Bernoulli}\left(\frac{1}{1 + e^{-x^\top\beta}}\right), \qquad
# \text{linear: } y \sim \mathcal{N}\left(x^\top\beta, \sigma^2\right).
# $$
#
# The logistic reading gives the verdicts, because it is the paper's subject. Table 1 does not say
# which size it shows, and by default we take the largest. The linear model has a normal prior on
# $\log\sigma^2$. Here and below, the paper's figures are redrawn from their captions and labels.


# %% tags=["paper", "hide-input"]
def log_linear(design: np.ndarray, y: np.ndarray, theta: np.ndarray) -> np.ndarray:
    squares = ((y - (design @ theta[:, :-1, None])[..., 0]) ** 2).sum(-1)
    return log_prior(theta) - 0.5 * (y.shape[1] * theta[:, -1] + squares * np.exp(-theta[:, -1]))


def sample_linear(design: np.ndarray, y: np.ndarray, key: list) -> tuple[np.ndarray, np.ndarray]:
    """Least squares, and a chain, for each data set. The last term is the variance."""
    count, rows, terms = design.shape
    inverse = np.linalg.inv(design.mT @ design)
    beta = inverse @ design.mT @ y[..., None]
    variance = ((y - (design @ beta)[..., 0]) ** 2).sum(-1) / (rows - terms)
    shape = np.zeros((count, terms + 1, terms + 1))
    shape[:, :-1, :-1], shape[:, -1, -1] = variance[:, None, None] * inverse, 2 / rows
    centre = np.column_stack([beta[..., 0], np.log(variance)])
    chains = metropolis(partial(log_linear, design, y), centre, shape, key)
    chains[..., -1] = np.exp(chains[..., -1])
    return np.column_stack([beta[..., 0], variance]), chains


def maximum_likelihood(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The estimate, or NaN where none exists: the sample has one class, or is separated."""
    if 0 < y.mean() < 1 and not (fit := LogisticModel().fit(X, y)).separated_:
        return np.append(fit.intercept_, fit.coef_)
    return np.full(X.shape[1] + 1, np.nan)


def simulate(truth: np.ndarray, task: tuple[str, int, int]) -> dict:
    kind, rows, first = task
    count, key = min(50, simulation_repeats - first), [kind == "linear", rows, first]
    rng = np.random.default_rng([seed, 1, *key])
    design = np.insert(rng.random((count, rows, len(truth) - 2)), 0, 1, axis=2)
    signal = design @ truth[:-1]
    if kind == "linear":
        y = rng.normal(signal, np.sqrt(truth[-1]))
        classical, chains = sample_linear(design, y, [2, *key])
    else:
        y = (rng.random(signal.shape) < expit(signal)).astype(int)
        tables = list(zip(design[..., 1:], y, strict=True))
        classical = np.array([maximum_likelihood(*table) for table in tables])
        chains = sample_logistic(tables, [2, *key])
    lower, upper = np.quantile(chains, [0.025, 0.975], axis=1)
    found = {
        "Classical": classical,
        "Posterior mean": chains.mean(1),
        "skew": stats.skew(chains, 1),
    }
    return found | {"Lower limit": lower, "Upper limit": upper, "y": y, "chain": chains[:1]}


# %% tags=["paper"]
if run.paper:
    table_1 = run.claims.table("Table 1")
    truth, terms = table_1["True value"].to_numpy(), list(table_1.index)
    settings = [(kind, rows) for kind in ("logistic", "linear") for rows in (100, 200, 400)]
    tasks = [(*one, first) for one in settings for first in range(0, simulation_repeats, 50)]
    batches = run.map(partial(simulate, truth), tasks, "simulations")

# %% tags=["paper", "hide-input"]
if run.paper:
    simulated = {}
    for setting in settings:
        own = [batch for task, batch in zip(tasks, batches, strict=True) if task[:2] == setting]
        simulated[setting] = {part: np.concatenate([b[part] for b in own]) for part in own[0]}
    primary = simulated[reading, table_rows]
    other_reading = "linear" if reading == "logistic" else "logistic"
    for name, kind in {"Figure 1": reading, "Figure A": other_reading}.items():
        chain = simulated[kind, table_rows]["chain"][0]
        run.figure(
            name,
            histograms(chain, terms[: chain.shape[1]], truth),
            f"Simulated data, {kind} reading: the posterior from the first sample of {table_rows}."
            + (" Redrawn from the paper's description." if name == "Figure 1" else ""),
            f"Posterior histograms of each parameter under the {kind} reading, with the true values.",
        )

# %% [markdown] tags=["paper"]
# One sample could be lucky, so each printed estimate is set against many.

# %% tags=["paper", "remove-input"]
if run.paper:
    estimates = [claim for claim in run.claims.of("Table 1") if claim.column != "True value"]

    def reruns_of(setting: tuple[str, int]) -> dict[str, np.ndarray]:
        found = simulated[setting]
        known = terms[: found["Classical"].shape[1]]
        return {c.id: found[c.column][:, terms.index(c.row)] for c in estimates if c.row in known}

    for claim_id, values in reruns_of((reading, table_rows)).items():
        run.claims.answer(claim_id, values)
    for claim in estimates:
        if claim.column == "Posterior mean":
            low, middle, high = table_1.loc[claim.row, ["Lower limit", claim.column, "Upper limit"]]
            run.claims.arithmetic(
                claim.id, low <= middle <= high, "a mean lies within its interval"
            )
    run.beside(
        "Table 1",
        f"Simulated data, {reading} reading: {simulation_repeats} samples of {table_rows}. The "
        "classical column uses the samples in which an estimate exists.",
    )

# %% [markdown] tags=["paper"]
# A wide range is easy to fall within, so the width of the intervals is the sharper test. We also
# count how often an interval holds the truth, and how many samples have nothing to fit. No sample
# is drawn again.

# %% tags=["paper", "hide-input"]
if run.paper:
    rows_of_table, covered = {}, {}
    for (kind, rows), found in simulated.items():
        low, high = found["Lower limit"], found["Upper limit"]
        covered[kind, rows] = (low <= truth[: low.shape[1]]) & (truth[: low.shape[1]] <= high)
        widths = np.median(high - low, axis=0)[: len(terms) - 1]
        verdicts = [
            judge_chance(run.claims[claim_id].printed, values).verdict
            for claim_id, values in reruns_of((kind, rows)).items()
        ]
        rows_of_table[f"{kind.title()}, {rows}"] = {
            "Samples of one class": int((np.ptp(found["y"], axis=1) == 0).sum()),
            "No classical estimate": int(np.isnan(found["Classical"][:, 0]).sum()),
            "Narrowest interval": widths.min(),
            "Widest interval": widths.max(),
            "Coverage": covered[kind, rows].mean(),
            "Printed values in range": f"{verdicts.count('within_chance')} of {len(verdicts)}",
        }
    overview = pd.DataFrame.from_dict(rows_of_table, orient="index")
    run.table(
        "Table A",
        overview,
        f"Simulated data: {simulation_repeats} samples for each reading and size. Widths are medians "
        "of the coefficients' 95% intervals, and coverage is the share that hold the true value.",
        {"Narrowest interval": ".2f", "Widest interval": ".2f", "Coverage": ".1%"},
    )

# %% tags=["paper", "remove-input"]
if run.paper:
    printed_widths = (table_1["Upper limit"] - table_1["Lower limit"]).iloc[:-1]
    no_intercept = np.random.default_rng(seed).random((100_000, len(terms) - 1)) @ truth[:-1]
    middle_width = overview[["Narrowest interval", "Widest interval"]].mean(axis=1)
    closest = np.log(middle_width / printed_widths.mean()).abs().idxmin()
    too_wide = middle_width["Logistic, 400"] / printed_widths.mean()
    say(
        """
        With the stated coefficients, {ones:.1%} of logistic outcomes are 1, so a sample holds few
        zeros to learn from, or none. The text also speaks of five uniform variables; with those and
        no intercept the share is {also:.1%}.

        The printed intervals are {least:.2f} to {most:.2f} wide. The logistic ones, even at the
        largest size, are about {times:.0f} times that. The nearest widths come from this reading and
        size: **{closest}**. There, {in_range} printed values lie within the range of reruns.
        """,
        ones=simulated["logistic", 400]["y"].mean(),
        also=expit(no_intercept).mean(),
        least=printed_widths.min(),
        most=printed_widths.max(),
        times=too_wide,
        closest=closest.lower(),
        in_range=overview["Printed values in range"][closest],
    )
    errors = primary["Posterior mean"] - truth[: primary["Posterior mean"].shape[1]]
    run.claims.answer("covers_truth", covered[reading, table_rows].all(1))
    run.claims.answer("near_normal", (abs(primary["skew"][:, :5]) < 0.5).all(1))
    run.claims.answer("near_truth", (abs(errors) < 1).all(1))
    inside = table_1["True value"].between(table_1["Lower limit"], table_1["Upper limit"])
    run.claims.arithmetic("covers_truth", inside.all(), "Table 1's own intervals")
    about = ["covers_truth", "near_normal", "near_truth", "prediction_histograms"]
    run.beside("Text", f"The claims about the simulation, under the {reading} reading.", about)

# %% [markdown] tags=["paper"]
# The paper also describes histograms of predicted responses. Here is what they look like at three
# inputs of our choosing.

# %% tags=["paper", "hide-input"]
if run.paper:
    levels = [0.1, 0.5, 0.9]
    points = np.insert(np.outer(levels, np.ones(len(terms) - 2)), 0, 1, axis=1).T
    predicted = [
        simulated[k, table_rows]["chain"][0][:, :5] @ points for k in ("logistic", "linear")
    ]
    titles = [f"{what}, every x at {x}" for what in ("Log-odds", "Linear mean") for x in levels]
    run.figure(
        "Figure B",
        histograms(np.hstack(predicted), titles, np.tile(truth[:-1] @ points, 2)),
        "Simulated data: predicted responses under the logistic reading (top) and the linear one.",
        "Histograms of the predicted response at three inputs, with the exact values marked.",
    )

# %% [markdown]
# ## The data

# %%
study = open_study(run, "kaggle_303", classes="two", drop=["oldpeak"])
coding = Encoder(scale="standard").fit(study.X)
X, y = coding.transform(study.X), study.y
repeats = repeats or affordable_repeats(200, X.size, usual_rows=8000)  # cost grows with the cells

# %% tags=["hide-input"]
named = label if run.paper else str
names = [named(name) for name in coding.get_feature_names_out()]


def values_of(column: pd.Series) -> str:
    if column.dtype == "category":
        return f"{column.nunique()} categories"
    if column.nunique() <= 5:
        return ", ".join(f"{value:g}" for value in sorted(column.dropna().unique()))
    return "median {:g}, quartiles {:g} and {:g}".format(*column.quantile([0.5, 0.25, 0.75]))


variables = pd.DataFrame({"In the file": {name: values_of(c) for name, c in study.X.items()}})
if run.paper:
    listed = {
        "sex": "0, 1",
        "cp": "1, 2, 3, 4",
        "fbs": "0, 1",
        "restecg": "0, 1, 3",
        "exang": "0, 1",
    }
    listed |= {"slope": "1, 2, 3", "ca": "0, 1, 2, 3", "thal": "3, 6, 7"}
    variables.insert(0, "Codes in the paper", pd.Series(listed))
    variables.insert(0, "Meaning", variables.index.map(label))
else:
    variables["Missing"] = study.X.isna().sum()
run.table("Table 2", variables, "The predictors.")

# %% tags=["paper", "remove-input"]
if run.paper:
    differing = [name for name, codes in listed.items() if variables["In the file"][name] != codes]
    run.claims.answer("codes", not differing)
    run.claims.answer("rows", len(y))
    run.claims.answer("predictors", study.X.shape[1])
    run.beside("Table 2", "The codes.")
    say(
        """
        The paper took its data from Kaggle, where the codes of {differing} differ from those that it
        lists. It leaves out ST depression, and so do we. In this file **1 means no disease**, which
        changes the signs of the coefficients but not accuracy or AUC. The chapter on
        [where the heart files come from](heart_data_lineage.ipynb) has the evidence.
        """,
        differing=listing(differing),
    )

# %% tags=["hide-input"]
few = min(len(names), 14)
short = [name[:30] for name in names[:few]]
correlations = pd.DataFrame(X[:, :few], columns=short).corr()
figure, axes = plt.subplots(figsize=(8, 6.4))
look = {"cmap": figures.DIVERGING, "vmin": -1, "vmax": 1, "fmt": "z.2f", "annot_kws": {"size": 8}}
sns.heatmap(correlations, annot=True, ax=axes, cbar_kws={"label": "Correlation"}, **look)
axes.set_xticklabels(axes.get_xticklabels(), rotation=40, ha="right")
run.figure(
    "Figure 2",
    figure,
    "Correlations between the predictors" + ("." if few == len(names) else f": the first {few}."),
    "A heat map of the correlation between each pair of predictors.",
)

# %% tags=["paper", "remove-input"]
if run.paper:
    pairs = [(a, b) for i, a in enumerate(study.X) for b in list(study.X)[:i]]
    tests = {pair: stats.pearsonr(study.X[pair[0]], study.X[pair[1]]) for pair in pairs}
    significant = sum(test.pvalue < 0.05 / len(pairs) for test in tests.values())
    strongest = max(abs(test.statistic) for test in tests.values())
    with_rate = study.X.corr()["thalach"]
    run.claims.answer("uncorrelated", significant == 0)
    run.claims.answer("slope_thalach", with_rate["slope"] > 0)
    run.claims.answer("age_thalach", with_rate["age"] < 0)
    run.claims.answer("exang_thalach", with_rate["exang"] < 0)
    run.beside(
        "Figure 2",
        f"What the paper reads from it. Of {len(pairs)} pairs, {significant} are significant, and the "
        f"strongest correlation is {strongest:.2f} in size.",
    )

# %% tags=["hide-input"]
if run.paper:
    figure, axes = plt.subplots(figsize=(8, 4))
    points = study.X.assign(Target=np.where(y, "1 (no disease)", "0 (disease)"))
    points["Chest pain code"] = points["cp"].astype(int).astype(str)
    marks = {"hue": "Target", "style": "Chest pain code", "style_order": list("0123")}
    sns.scatterplot(points, x="chol", y="trestbps", ax=axes, **marks)
    axes.set(xlabel=label("chol"), ylabel=label("trestbps"))
    caption = "Blood pressure against cholesterol."
else:
    raw = pd.DataFrame(Encoder().fit_transform(study.X), columns=names)
    finest = raw.nunique().sort_values(ascending=False, kind="stable").index
    across, up = finest[0], finest[min(1, len(finest) - 1)]
    figure, panels = plt.subplots(1, 2, figsize=(8, 3.6), sharex=True, sharey=True)
    edges = [np.histogram_bin_edges(raw[name], 12) for name in (across, up)]
    for k, axes in enumerate(panels):
        *_, mesh = axes.hist2d(raw[across][y == k], raw[up][y == k], edges, cmin=1, vmin=0)
        figure.colorbar(mesh, label="Rows")
        axes.set(title=f"{study.target}: {study.classes[k]}"[:45], xlabel=across[:45])
    panels[0].set_ylabel(up[:45])
    caption = "The two most finely measured predictors, in bins so that no single row is drawn."
run.figure("Figure 3", figure, caption, "Two predictors plotted against each other, by outcome.")

# %% [markdown]
# ## Does the sampler work?
#
# Before trusting a chain, run several from different starts. They should wander over the same
# ground, with an R-hat near 1. A random walk moves slowly, so its effective sample size is far below
# its length. The predictors are standardised.

# %%
chains = sample_logistic([(X, y)] * 4, key=[3])
rhat, ess = rhat_and_ess(chains)

# %% tags=["hide-input"]
coefficients = ["Intercept", *names]
slowest = np.argsort(ess, kind="stable")[:3]
figure, panels = plt.subplots(len(slowest), 1, figsize=(8, 4.2), sharex=True)
for axes, term in zip(panels, slowest, strict=True):
    axes.plot(chains[..., term].T, lw=0.5, alpha=0.8)
    axes.set_title(coefficients[term][:80], loc="left")
panels[-1].set_xlabel("Draw after burn-in")
figure.supylabel("Log-odds per standard deviation", size=10)
run.figure(
    "Figure C",
    figure,
    "Traces of four chains, for the coefficients that mix most slowly.",
    "Four overlaid Metropolis chains for each of the slowest coefficients.",
)

# %% [markdown]
# A second sampler should find the same posterior. On the paper's data we use PyMC's NUTS on the
# model below. On other data we use `BayesianLogisticRegression`, which is tested against it.

# %% tags=["remove-input"]
show_source(logistic_model)

# %%
if run.paper:
    import pymc as pm

    with logistic_model(np.insert(X, 0, 1, axis=1), y, prior_sd):
        trace = pm.sample(
            chains=4, nuts_sampler="nutpie", random_seed=seed, progressbar=False, quiet=True
        )
    reference = trace.posterior["beta"].to_numpy()
    assert rhat_and_ess(reference)[0].max() < 1.01
else:
    reference = BayesianLogisticRegression(prior_sd, seed).fit(X, y).draws_

error = np.hypot(mcse_mean(chains), mcse_mean(reference))
apart = (chains.mean((0, 1)) - reference.mean((0, 1))) / error
assert not (run.paper and run.claims.judged) or abs(apart).max() < 4.5

# %% tags=["hide-input"]
second = "PyMC" if run.paper else "Reference"
agreement = {
    "Metropolis mean": chains.mean((0, 1)),
    f"{second} mean": reference.mean((0, 1)),
    "Metropolis sd": chains.std((0, 1)),
    f"{second} sd": reference.std((0, 1)),
    "Gap in Monte Carlo errors": apart,
    "R-hat": rhat,
    "Effective draws": ess,
}
run.table(
    "Table B",
    pd.DataFrame(agreement, coefficients),
    "The two samplers on all the rows, in log-odds per standard deviation of each predictor.",
    {"Gap in Monte Carlo errors": "z.1f", "Effective draws": ",.0f"},
)
settled = rhat.max() < 1.05 and ess.min() > 100
say(
    "The chains accept {moved:.0%} of their proposals. R-hat is at most {rhat:.3f}, and the {kept:,} "
    "kept draws are worth at least {ess:,.0f} independent ones. The two samplers' means differ by at "
    "most {apart:.1f} Monte Carlo errors. {advice}",
    moved=np.diff(chains[..., 0]).astype(bool).mean(),
    rhat=rhat.max(),
    kept=chains[..., 0].size,
    ess=ess.min(),
    apart=abs(apart).max(),
    advice=prose("" if settled else "**The random walk has not converged: raise `draws`.**"),
)

# %% tags=["remove-input"]
if not run.paper:
    pooled = reference.reshape(-1, len(coefficients))
    classical = LogisticModel().fit(X, y)
    low, high = np.quantile(pooled, [0.025, 0.975], axis=0)
    exists = not (classical.separated_ or classical.collinear_)
    estimate = np.append(classical.intercept_, classical.coef_) if exists else np.nan
    found = {"Classical": estimate, "Posterior mean": pooled.mean(0), "Lower": low, "Upper": high}
    run.table(
        "Table 1",
        pd.DataFrame(found, coefficients),
        f"Log-odds of {study.classes[1]} per standard deviation, with 95% credible limits from the "
        "reference sampler." + ("" if exists else " No single maximum-likelihood estimate exists."),
    )
    caption = f"The posterior of the first {min(12, len(coefficients))} coefficients."
    run.figure("Figure 1", histograms(pooled, coefficients[:12]), caption, "Posterior histograms.")

# %% [markdown]
# ## Four classifiers
#
# The paper compares its model with a support vector machine (SVM), a neural network and classical
# logistic regression on one split. Which split is not stated, so we try many random ones. The SVM has
# the usual defaults, and the network one small hidden layer. Three variants ride along for later.


# %%
def rivals() -> dict:
    network = partial(MLPClassifier, activation="logistic", solver="lbfgs", max_iter=100)
    return {
        "SVM": SVC(kernel=kernel),
        "Neural network": network([hidden_units], random_state=seed),
        "Classical logistic": LogisticModel(),
        "SVM, other kernel": SVC(kernel="linear" if kernel == "rbf" else "rbf"),
        "Network, one hidden unit": network([1], random_state=seed),
        "Posterior mode, prior sd 1": LogisticModel(prior_sd=1),
    }


# %% tags=["hide-input"]
SVM_ROWS = 3000  # a kernel SVM's cost grows with the square of the rows
FALSE_RATES = np.linspace(0, 1, 101)


def measure(y: np.ndarray, score: np.ndarray, split: tuple, seconds: float) -> dict:
    """`score` covers every row, and is above 0 where the model predicts the event."""
    train, test = split
    both = np.ptp(y[test]) > 0
    curve = np.interp(FALSE_RATES, *roc_curve(y[test], score[test])[:2]) if both else np.nan
    return {
        "Training accuracy": np.mean((score[train] > 0) == y[train]),
        "Test accuracy": np.mean((score[test] > 0) == y[test]),
        "Balanced accuracy": scores(confusion(y[test], score[test] > 0))["recall_macro"],
        "AUC": auc(y[test], score[test]),
        "Seconds": seconds,
        "ROC": np.broadcast_to(curve, FALSE_RATES.shape),
    }


def contest(study: Study, task: tuple[int, list]) -> list[dict]:
    first, splits = task
    y, found = study.y, []
    tables = [Encoder("standard").fit(study.X.iloc[t]).transform(study.X) for t, _ in splits]
    began = time.process_time()
    chains = sample_logistic(
        [(X[t], y[t]) for X, (t, _) in zip(tables, splits, strict=True)], [4, first]
    )
    seconds = (time.process_time() - began) / len(splits)
    for number, (X, split, chain) in enumerate(zip(tables, splits, chains, strict=True), first):
        thinned = chain[:: len(chain) // 400 + 1]
        risk = expit(thinned[:, :1] + thinned[:, 1:] @ X.T).mean(0)
        results = {"Bayesian logistic": measure(y, risk - 0.5, split, seconds)}
        for name, model in rivals().items():
            rows = subsample(split[0], y, SVM_ROWS if "SVM" in name else len(y), seed)
            began = time.process_time()
            with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
                model.fit(X[rows], y[rows])  # the network stops after 100 steps by design
            spent = time.process_time() - began
            network = isinstance(model, MLPClassifier)
            score = model.predict_proba(X)[:, 1] - 0.5 if network else model.decision_function(X)
            results[name] = measure(y, score, split, spent)
        found += [{"split": number, "model": name} | row for name, row in results.items()]
    return found


def rerun(study: Study, repeats: int) -> pd.DataFrame:
    """Each model's measures on each split, as columns (measure, model)."""
    # The paper mentions no stratifying. On other data a rare class might miss a part.
    splits = holdouts(study.y, repeats, test_size, seed, study.folds, stratify=not run.paper)
    if any(np.ptp(study.y[train]) == 0 for train, _ in splits):
        raise InputError("A training part has only one class. Lower `test_size`.")
    # Chains run together only when every split gives a design of one shape.
    alike = study.folds is None and not any(study.X.dtypes == "category")
    size = max(1, min(25, 200_000 // study.X.size)) if alike else 1
    tasks = [(first, splits[first : first + size]) for first in range(0, repeats, size)]
    rows = [row for batch in run.map(partial(contest, study), tasks, "splits") for row in batch]
    return pd.DataFrame(rows).pivot(index="split", columns="model")


# %%
MODELS = ["SVM", "Neural network", "Classical logistic", "Bayesian logistic"]
results = rerun(study, repeats)

# %% tags=["hide-input"]
PARTS = ["Training accuracy", "Test accuracy"]
means = results.drop(columns="ROC", level=0).mean().unstack(0).rename_axis(None)
for model in MODELS:
    run.metrics[model] = {"accuracy": means["Test accuracy"][model], "auc": means["AUC"][model]}
run.timings["fit_seconds"] = means["Seconds"][MODELS]
if run.paper:
    train, test = holdouts(y, 1, test_size, seed)[0]
    run.claims.answer("training_rows", len(train))
    run.claims.answer("test_rows", len(test))
    sizes = dict(zip(PARTS, map(run.claims.value, ["training_rows", "test_rows"]), strict=True))
    whole = {}
    for claim in run.claims.of("Table 3"):
        if claim.column in PARTS:
            run.claims.answer(claim.id, results[claim.column, claim.row])
            whole[claim.id] = share(claim.printed, int(sizes[claim.column]), "%").possible
            assumption = "one split, with a whole number of its patients classified rightly"
            run.claims.arithmetic(claim.id, whole[claim.id], assumption)
    run.beside("Table 3", f"The four classifiers, beside {repeats} random splits.")
else:
    capped = (
        f" The SVM is fitted on {SVM_ROWS:,} rows." if len(y) * (1 - test_size) > SVM_ROWS else ""
    )
    caption = f"Means over {repeats} random splits.{capped}"
    run.table("Table 3", means.loc[MODELS, PARTS], caption, ".1%")

figure, panels = plt.subplots(1, 2, figsize=(8, 3.6), sharex=True, sharey=True)
for axes, part in zip(panels, PARTS, strict=True):
    plot_reruns(
        axes, results[part][MODELS], run.claims.table("Table 3")[part] if run.paper else None
    )
    axes.set_xlabel(part)
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
shared_legend(figure)
run.figure(
    "Figure D",
    figure,
    f"The accuracy of each classifier over {repeats} random splits.",
    "Histograms of training and test accuracy for the four classifiers.",
)

# %% tags=["paper", "remove-input"]
if run.paper:
    best = run.claims.table("Table 3").loc["Bayesian logistic"]
    reach = {part: (results[part, "Bayesian logistic"] >= best[part]).sum() for part in PARTS}
    say(
        """
        Of {repeats} splits, the Bayesian model reaches its printed test accuracy in {test} and its
        printed training accuracy in {train}. Of the {count} printed accuracies, {impossible} are not a
        whole number of patients out of the stated {sizes}. They could be averages over several
        splits, though the paper describes one; an average would vary less than our single splits do.

        The training accuracy of the SVM and the network hangs on settings that the paper does not
        give (see Table C), so those two verdicts say little about it.
        """,
        repeats=repeats,
        test=reach["Test accuracy"],
        train=reach["Training accuracy"],
        count=len(whole),
        impossible=sum(not possible for possible in whole.values()),
        sizes=listing(f"{size:.0f}" for size in sizes.values()),
    )

# %% tags=["hide-input"]
figure, axes = plt.subplots(figsize=(5.2, 4.2))
for model, colour, dashes in ("Classical logistic", BLUE, "-"), ("Bayesian logistic", ORANGE, "--"):
    curves = np.stack(results["ROC", model])
    name = f"{model} (AUC {means['AUC'][model]:.3f})"
    axes.plot(
        [0, *FALSE_RATES], [0, *np.nanmean(curves, 0)], dashes, color=colour, lw=2, label=name
    )
    band = np.nanquantile(curves, [0.025, 0.975], axis=0)
    axes.fill_between(FALSE_RATES, *band, color=colour, alpha=0.12, lw=0)
axes.plot([0, 1], [0, 1], ":", color="grey")
axes.set(xlabel="False positive rate", ylabel="True positive rate")
axes.legend(loc="lower right")
run.figure(
    "Figure 4",
    figure,
    f"ROC curves on the test part: the mean and central 95% of {repeats} splits.",
    "ROC curves of classical and Bayesian logistic regression.",
)

# %% tags=["paper", "remove-input"]
if run.paper:

    def leads(measure: str, others: list[str], sign: int = 1) -> pd.Series:
        ahead = sign * results[measure][others].rsub(results[measure, "Bayesian logistic"], axis=0)
        return (ahead > 1e-12).all(axis=1)

    run.claims.answer("best_train", leads("Training accuracy", MODELS[:3]))
    run.claims.answer("best_test", leads("Test accuracy", MODELS[:3]))
    run.claims.answer("higher_auc", leads("AUC", ["Classical logistic"]))
    run.claims.answer("higher_balanced", leads("Balanced accuracy", ["Classical logistic"]))
    # Times wobble from run to run, so we compare each model's median.
    run.claims.answer(
        "fastest", results["Seconds"][MODELS].median().idxmin() == "Bayesian logistic"
    )
    rest = [claim.id for claim in run.claims.of("Text") if claim.id not in about]
    run.beside("Text", "The claims about the heart data. A tie does not count as a win.", rest)

# %% [markdown]
# ## Choices left open
#
# The priors, the proposal, the burn-in, and the settings of the SVM and the network are ours, and
# each is a parameter. The proposal and burn-in only affect how well the chain converges, which we
# checked above. The next table tries the others on the same splits.

# %% tags=["hide-input"]
variants = means.loc[[*MODELS, *list(rivals())[3:]], [*PARTS, "AUC", "Seconds"]]
others = {"with ST depression": bundled_study("kaggle_303")} if run.paper else study.alternatives()
fewer = max(1, repeats // 4)
changed = {name: rerun(other, fewer) for name, other in others.items()}
for name, found in ({"as above": results[:fewer]} | changed if changed else {}).items():
    row = f"Bayesian, {name[0].lower()}{name[1:]} ({fewer} splits)"
    variants.loc[row] = found.drop(columns="ROC", level=0).mean().unstack(0).loc[MODELS[3]]
variants["Milliseconds to fit"] = 1000 * variants.pop("Seconds")
run.table(
    "Table C",
    variants,
    "Means over the splits. Time is processor time; chains that ran together share theirs.",
    dict.fromkeys(PARTS, ".1%") | {"Milliseconds to fit": ",.1f"},
)

# %% [markdown]
# ## A fair comparison
#
# With a wide prior and many rows, the posterior sits almost on the maximum-likelihood estimate, so
# theory expects the two logistic models to agree. We compare all the models split by split, with
# intervals that allow for the overlap between splits.

# %%
gaps = {
    measure: {
        rival: paired_difference(
            100 * results[measure, "Bayesian logistic"], 100 * results[measure, rival], test_size
        )
        for rival in MODELS[:3]
    }
    for measure in ("Test accuracy", "AUC")
}

# %% tags=["remove-input"]
table = pd.DataFrame({m: {rival: f"{gap:+z.1f}" for rival, gap in gaps[m].items()} for m in gaps})
run.table("Table D", table, "Bayesian logistic regression minus each rival, in points.")
gap = gaps["Test accuracy"]["Classical logistic"]
comparison = prose(
    "Against ordinary logistic regression it shows {outcome} in accuracy: {gap.mean:+z.1f} points "
    "(95% interval {gap.low:+z.1f} to {gap.high:+z.1f}).",
    outcome="no detectable difference"
    if not gap.detectable
    else "a gain"
    if gap.mean > 0
    else "a loss",
    gap=gap,
)
say(
    "{comparison} Always guessing the commoner class would be right for {guess:.1%} of the rows.",
    comparison=comparison,
    guess=np.bincount(y).max() / len(y),
)

# %% tags=["remove-input"]
summary = prose(
    "Over {repeats} random splits, Bayesian logistic regression is right for {ours:.1%} of test "
    "patients{printed}. {comparison}",
    repeats=repeats,
    ours=means["Test accuracy"]["Bayesian logistic"],
    printed=f", where the paper reports {best['Test accuracy']:.2%}" if run.paper else "",
    comparison=comparison,
)
if run.paper:
    summary = prose(
        "{} In the paper's simulation, a logistic model gives intervals about {:.0f} times as wide "
        "as the printed ones, which are nearest to those of a {} model.",
        summary,
        too_wide,
        closest.partition(",")[0].lower(),
    )
    run.results["headline"] = ["svm_test", "network_test", "classical_test", "bayesian_test"]
run.finish("{summary}", summary=summary)

# %% [markdown] tags=["paper"]
# ## Rerun it
#
# This command tries a tighter prior, and fills Table 1 from the linear reading:
#
# ```bash
# paperlib run alkusaem2024_metropolis -p prior_sd 1 -p reading linear
# ```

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
# # Martínez-Marquina 2024: monitoring with naive Bayes

# %% tags=["hide-input"]
import hashlib
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Literal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from paperlib.claims.arithmetic import interval, share
from paperlib.data import nhanes
from paperlib.data.cohort import Cohort
from paperlib.data.events import Layout, read_cohort
from paperlib.data.labels import find_label
from paperlib.data.simulation import Assumptions, simulate
from paperlib.errors import InputError
from paperlib.evaluation.calibration import calibration_curve
from paperlib.evaluation.partitions import (
    TEST,
    TRAIN,
    VALIDATION,
    Trial,
    designs,
    follow,
    monthly_table,
    partitions,
    splittable,
    try_design,
    vector_ids,
)
from paperlib.evaluation.resampling import Difference, affordable_repeats, paired_difference
from paperlib.models.monitoring import Memory
from paperlib.models.naive_bayes import AGE_EDGES, CodeNaiveBayes, parzen_bands
from paperlib.report.diagrams import diagram
from paperlib.report.figures import BLUE, GREEN, GREY, ORANGE, RED, SKY, shared_legend
from paperlib.report.text import prose, say, show_source
from paperlib.running.notebook import start
from paperlib.running.parameters import (
    Count,
    Jobs,
    NonNegative,
    Positives,
    Seed,
    Several,
    Share,
    Text,
    Whole,
)
from paperlib.words import listing

Priors = Literal["equal", "observed"]

# %% tags=["parameters", "hide-input"]
patients: Text = ""  # Your table of patients: id, age, sex, status; empty for the simulated cohort
events: Text = ""  # Your table of events: id, date, system, code
id_column: Text = "id"  # The patient's id, in both tables
age_column: Text = "age"  # Age in years; empty if you have none
sex_column: Text = "sex"  # Sex; empty if you have none
status_column: Text = "status"  # The health-status group to predict
date_column: Text = "date"  # The date of an event
system_column: Text = "system"  # Its coding system: ICD-9, ICD-10, ATC, NDC, diagnosis or drug
code_column: Text = "code"  # Its code
diagnosis_length: Count = 3  # Characters of a diagnosis code to use
drug_length: Whole = 0  # Characters of a drug code to use; 0 means five of ATC and nine of NDC
date_order: Text = ""  # dmy, mdy or ymd, for dates that do not show their order
women: Text = ""  # The value of sex that marks a woman, if it is not F, W, female or woman
year: Text = ""  # The year that status describes (2023), or its first month; empty means the latest
smallest_group: Several = 10  # Groups with fewer patients are not modelled; 7 is the least used
focus: Text = ""  # The group that Figures 5 and 6 follow; empty means the first
smoothing: Positives = [0.01, 0.05, 0.1, 0.5]  # Values of Laplace smoothing to choose among
priors: Priors = "equal"  # Prior probabilities of the groups: equal or observed
bandwidth: NonNegative = 0  # Parzen bandwidth in years; 0 means Silverman's rule
decay: NonNegative = 1  # Months over which a dispensation fades; 0 turns carry-over off
half_life: bool = False  # Whether decay is a half-life, and not a time constant
threshold: Share = 0.5  # A drug counts in a month while its weight is above this
window: Count = 3  # Months in a sliding window
test_size: Share = 0.3  # Share of patients in the test set
validation_size: Share = 0.2  # Share of the others in the validation set
signal: NonNegative = 0.5  # Simulation only: how strongly conditions shift the unpublished codes
dependence: NonNegative = 0  # Simulation only: how strongly a patient's codes come together
repeats: Whole = 0  # Partitions; 0 means ten, or fewer on a very large cohort
seed: Seed = 0  # Seed of every random choice
n_jobs: Jobs = -1  # Processes to use; -1 means one on each core
scheduler: Text = ""  # Address of a Dask scheduler, such as tcp://host:8786
output_dir: Text = ""  # Folder for results, tables and figures; empty means runs/NOTEBOOK

# %% tags=["remove-input"]
run = start("martinez2024_naive_bayes", globals())

# %% [markdown]
# ## The method
#
# A hospital already records every diagnosis and every drug that it dispenses. Can those codes say,
# month by month, which chronic conditions a patient has? The paper {cite:p}`martinez2024` answers with
# a model so simple that a clinician can see why it says what it does.
#
# A patient's year becomes a vector $x$, where $x_d = 1$ if code $d$ appears at least once. Naive
# Bayes treats the codes as independent within each health-status group $c$:
#
# $$
# P(c \mid x, \text{age}) \;\propto\; P(c) \; P(\text{age band} \mid c) \;
# \prod_d p_{dc}^{\,x_d} (1 - p_{dc})^{1 - x_d},
# \qquad p_{dc} = \frac{n_{dc} + \alpha}{n_c + 2\alpha}.
# $$
#
# Here $n_{dc}$ of the group's $n_c$ training patients have the code, and the smoothing $\alpha$
# keeps every rate above zero. Equal priors $P(c)$ stop a large group from swamping the small ones.
#
# Take logarithms, and each code that is present adds a fixed weight,
# $\log (p_{dc} / (1 - p_{dc}))$, to each group's score. That is why the model is easy to read. It is
# also why it is fast: a patient's few codes are all that we need to touch.

# %%
model = CodeNaiveBayes(smoothing, priors, bandwidth=bandwidth or None, ignore_unseen=not run.paper)
memory = Memory(decay, half_life, window, threshold)

# %% [markdown]
# ## The data

# %% tags=["paper", "hide-input"]
CONDITIONS = {
    "5179": "CHF",
    "5192": "HT",
    "5424": "DIA",
    "6190": "CHF+COPD",
    "6191": "CHF+DIA",
    "6313": "HT+DIA",
    "7060": "CHF+DIA+COPD",
    "7080": "CHF+DIA+other",
    "7081": "CHF+COPD+other",
    "7140": "HT+DIA+other",
}
if run.paper:
    printed = {number: run.claims.table(f"Table {number}") for number in range(1, 6)}
    stated = {
        id: int(run.claims.value(id))
        for id in ("diagnosis_codes", "drug_codes", "youngest", "oldest")
    }
    assumed = Assumptions(signal=signal, dependence=dependence)
    simulated = partial(
        simulate,
        diagnoses=printed[2],
        drugs=printed[3],
        sizes=(stated["diagnosis_codes"], stated["drug_codes"]),
        conditions=CONDITIONS,
        ages=(stated["youngest"], stated["oldest"]),
        acute=("N02BE",),
        seed=seed,
    )
    say(
        """
        The paper follows {count:,.0f} patients of a hospital near Madrid for a year. Each belongs
        to one Clinical Risk Group, built from heart failure (CHF), hypertension (HT), diabetes
        (DIA) and chronic obstructive pulmonary disease (COPD): {groups}. Software assigns
        these groups from the same year's codes, so the task is to recover its rules, not to diagnose.

        **Those records are private, so this chapter runs on a simulated cohort.** It can show how
        the method works, but it cannot confirm or refute a result. Two things can go further: the
        paper's tables can be checked against each other, and its conclusions can be tried on real
        people from a public survey. We do both. The figures are redrawn from the paper's captions
        and text.

        The simulation takes its group sizes, ages, sexes and twelve code rates from Tables 1 to 3.
        It never sees Tables 4 and 5. The rest is assumed:

        - The other {others:,} codes have made-up names and a long tail of rates. A patient expects
          about {a.diagnoses:g} of these diagnoses and {a.drugs:g} of these drugs.
        - Each condition multiplies each of those rates by a random factor, whose logarithm has a
          standard deviation of {a.signal:g}.
        - Paracetamol is dispensed once. The other listed drugs and {a.long_term:.0%} of the rest
          are long-term, and are collected in {a.refill:.0%} of months. Of these treatments
          {a.late_start:.0%} begin during the year.
        - {a.away:.0%} of patients are away for one to three months, and collect nothing.
        - {independence}
        """,
        count=run.claims.value("patients"),
        groups=listing(f"{group} ({has})" for group, has in CONDITIONS.items()),
        others=int(run.claims.value("all_codes"))
        - (printed[2].shape[1] + printed[3].shape[1]) // 2,
        a=assumed,
        independence="A patient's codes come in families that rise and fall together."
        if dependence
        else "Codes are independent within a group and sex. That is just what naive Bayes assumes, "
        "so it flatters the method.",
    )

# %%
if run.paper:
    everyone = simulated(printed[1], assumptions=assumed)
elif patients and events:
    layout = Layout(**{field.name: run.parameters[field.name] for field in fields(Layout)})
    everyone = read_cohort(patients, events, layout)
else:
    raise InputError("Give both `patients` and `events`: one table of people, one of their codes.")
cohort = splittable(everyone, max(smallest_group, 7))
repeats = repeats or affordable_repeats(10, len(cohort.y), usual_rows=100_000)

# %% tags=["remove-input"]
groups, people, X = cohort.groups, cohort.patients, cohort.matrix()
group_sizes = people["status"].value_counts(sort=False)
followed = find_label(focus, groups) if focus else groups[0]
if followed is None:
    raise InputError(f"`focus` must name one of the modelled groups: {listing(groups)}.")
SOURCE = "Simulated data. " if run.paper else ""
HERE = "In the simulation" if run.paper else "In your data"
too_small = [group for group in everyone.groups if group not in groups]
counts = cohort.counts | {
    "Groups too small to split": len(too_small),
    "Patients in those groups": int((everyone.y >= 0).sum() - (cohort.y >= 0).sum()),
}
fingerprint = hashlib.sha256(cohort.events.to_numpy().tobytes() if run.paper else b"")
for path in filter(None, (patients, events)):
    fingerprint.update(Path(path).expanduser().read_bytes())
run.describe(
    {
        "sha256": fingerprint.hexdigest(),
        "simulated": run.paper,
        "rows": len(people),
        "rows_used": group_sizes.sum(),
        "target": status_column,
        "classes": group_sizes,
        "predictors": list(cohort.codes["system"] + " " + cohort.codes["code"]),
        "events": len(cohort.events),
        "counts": counts,
    },
    [
        {
            "kind": "_".join(name.lower().replace(",", "").split()),
            "columns": [],
            "message": f"{name}: {count:,}.",
        }
        for name, count in counts.items()
        if count
    ],
)
if not run.paper:
    say(
        """
        The files {files} hold {count:,} patients and {events:,} usable events, from {first} to {last}.
        Once shortened, the codes number {kinds}. **The status is taken to describe {begins} to
        {ends}**, and the models learn from those months; `year` chooses others.

        {notes}
        """,
        files=listing(Path(path).name for path in (patients, events)),
        count=len(people),
        events=len(cohort.events),
        first=str(cohort.months[0]),
        last=str(cohort.months[-1]),
        kinds=listing(
            f"{n:,} ({name})" for name, n in cohort.codes["system"].value_counts().items()
        ),
        begins=str(cohort.months[cohort.year[0]]),
        ends=str(cohort.months[cohort.year[-1]]),
        notes=" ".join(cohort.notes),
    )
    run.table(
        "Data checks", pd.DataFrame({"Count": counts}), "What was set aside, and what is missing."
    )
    if too_small:
        say(
            "Too small to split, and so not modelled: {}. Their patients still get monthly "
            "probabilities, over the other groups.",
            listing(too_small),
        )

# %% [markdown]
# ### Groups and their commonest codes


# %% tags=["hide-input"]
def demographics(people: pd.DataFrame) -> pd.DataFrame:
    by_group = people.assign(woman=people["sex"].map({"women": 1.0, "men": 0.0})).groupby("status")
    ages = by_group["age"]
    columns = [by_group.size(), by_group["woman"].mean(), ages.mean(), ages.std()]
    return pd.concat(columns, axis=1, keys=["Patients", "Women", "Mean age", "Age sd"])


def code_rates(kind: str) -> pd.DataFrame:
    """The share of each group and sex with each of six codes: the paper's, or the commonest."""
    part = cohort.only(kind)
    present = part.matrix()
    chosen = np.arange(6) if run.paper else np.argsort(-present.sum(axis=0), kind="stable")[:6]
    has = pd.DataFrame(
        present[:, chosen].toarray(), columns=part.codes["code"][chosen], dtype=float
    )
    sex = people["sex"] if people["sex"].notna().any() else pd.Series("all", people.index)
    rates = has.groupby([people["status"], sex]).mean().unstack()
    return rates.set_axis([" ".join(column) for column in rates], axis=1)


def exhibit(name: str, table: pd.DataFrame, caption: str, formats: object = ".2f") -> None:
    """One of the paper's tables: beside the printed one, or alone on own data."""
    if not run.paper:
        return run.table(name, table.rename_axis("Group"), caption, formats)
    for claim in run.claims.of(name):
        note = f"{claim.note} Our value is simulated."
        digits = len(claim.printed.partition(".")[2]) + 2 * (claim.unit == "%")
        run.claims.answer(claim.id, round(table.loc[claim.row, claim.column], digits), note=note)
    run.beside(name, f"{caption} Printed, and simulated.", ours="simulated")
    run.save(f"tables/{name.lower().replace(' ', '-')}-simulated", table.rename_axis("Group"))


def picture(name: str, figure: Figure, caption: str, alt: str) -> None:
    """A figure of the cohort. Its file says that it is simulated, wherever the file goes."""
    if run.paper:
        figure.suptitle("Simulated data", x=0.99, ha="right", size=9, color=GREY)
    run.figure(name, figure, SOURCE + caption, alt)


profiles = {kind: code_rates(kind) for kind in sorted(set(cohort.codes["kind"]))}

# %% tags=["paper", "remove-input"]
if run.paper:
    sizes = printed[1]["Patients"].astype(int)
    by_sex = pd.DataFrame({"women": (sizes * printed[1]["Women"]).round().astype(int)})
    by_sex["men"] = sizes - by_sex["women"]
    whole, typical = {}, []
    for claim in run.claims.of("Table 1"):
        if claim.column == "Women":
            fits = share(claim.printed, int(sizes[claim.row]), "%").possible
            run.claims.arithmetic(claim.id, fits, "a whole number of women in the group")
    for number, kind in ((2, "diagnosis"), (3, "drug")):
        for claim in run.claims.of(f"Table {number}"):
            count = int(by_sex.loc[claim.row, claim.column.split()[1]])
            # Out of 100 patients or more, any two digits can arise, so there is nothing to check.
            if count < 100:
                whole[claim.id] = share(claim.printed, count).possible
                basis = (
                    "one count over all the group's men or women in Table 1, rounded or truncated"
                )
                run.claims.arithmetic(claim.id, whole[claim.id], basis)
            low, high = stats.binom.interval(0.95, count, run.claims.value(claim.id))
            typical.append(
                low <= round(count * profiles[kind].loc[claim.row, claim.column]) <= high
            )

# %% tags=["hide-input"]
formats = {"Women": ".1%", "Mean age": ".1f", "Age sd": ".1f"}
exhibit("Table 1", demographics(people), "The size, sex and age of each group.", formats)
for name, kind in {"Table 2": "diagnosis", "Table 3": "drug"}.items():
    if kind in profiles:
        exhibit(
            name, profiles[kind], f"The share of patients with each of six common {kind} codes."
        )

# %% tags=["paper", "remove-input"]
if run.paper:
    odd = [run.claims[id] for id, possible in whole.items() if not possible]
    say(
        """
        The diagnoses are diabetes (250), lipid disorders (272), hypertension (401), arrhythmia
        (427), heart failure (428) and joint disorders (719). The drugs are proton-pump inhibitors
        (A02BC), biguanides such as metformin (A10BA), vitamin K antagonists (B01AA), loop diuretics
        (C03CA), statins (C10AA) and paracetamol's class (N02BE). Of the {cells} simulated rates,
        {typical:.0%} fall in the 95% sampling range of the printed one.

        In a small group a rate must be a whole number of patients. Of the {checked} printed rates
        where that can be tested, {odd} are not: for example, no count out of {count} gives
        {example.printed} (group {example.row}, {example.column}). Rates averaged over the ten
        training sets could explain this, and no conclusion rests on it.
        """,
        cells=len(typical),
        typical=np.mean(typical),
        checked=len(whole),
        odd=len(odd),
        example=odd[0],
        count=by_sex.loc[odd[0].row, odd[0].column.split()[1]],
    )

# %% [markdown]
# ### Age
#
# Age enters as one of six bands: up to 29, 30–40, 41–49, 50–59, 60–74 and from 75. A small group
# may have nobody in a band, and counting would then rule that group out for every such patient.
# The paper instead puts a Gaussian bump on each training age, a Parzen window, and takes the area that
# falls in each band.

# %% tags=["remove-input"]
show_source(parzen_bands)

# %% tags=["hide-input"]
aged = people.dropna(subset="age").fillna({"sex": "all"} if people["sex"].isna().all() else {})
sexes = [sex for sex in ("men", "women", "all") if (aged["sex"] == sex).any()]
drawn = ["5179", "6190", "7060"] if run.paper else list(group_sizes.nlargest(3).index)
if sexes:
    figure, panels = plt.subplots(
        len(drawn), len(sexes), figsize=(8, 1.7 * len(drawn) + 0.5), sharex=True, squeeze=False
    )
    years = np.arange(aged["age"].min() - 5, aged["age"].max() + 6)
    for (row, column), axes in np.ndenumerate(panels):
        ages = aged["age"][(aged["status"] == drawn[row]) & (aged["sex"] == sexes[column])]
        axes.set_title(f"{drawn[row][:30]}, {sexes[column]} ({len(ages):,})")
        if len(ages) >= 5:
            colour = ORANGE if sexes[column] == "women" else SKY
            axes.hist(ages, np.arange(years[0], years[-1] + 5, 5), density=True, color=colour)
            density = parzen_bands(ages, years - 0.5, bandwidth or None)[1:-1]
            axes.plot(years[:-1], density, color="black", label="Parzen estimate")
        for edge in AGE_EDGES:
            axes.axvline(edge, color=GREY, lw=0.6, ls=":", label="Edge of an age band")
        axes.set(xlabel="Age" * (row == len(drawn) - 1), ylabel="Density" * (column == 0))
    shared_legend(figure)
    picture(
        "Figure 1",
        figure,
        "Ages in three groups, and their Parzen estimates.",
        "Histograms of age by group and sex, each under a smooth curve.",
    )
else:
    say("No ages were given, so the models use codes alone.")

# %% [markdown]
# ## Carrying a dispensation forward
#
# A patient who misses a refill has not stopped being ill. So each dispensation leaves a weight that
# fades, and the weights add up. For dispensations in months $s$, the drug counts in month $t$ if
#
# $$
# \sum_{s \le t} e^{-(t - s)/\tau} > 0.5 .
# $$
#
# The paper speaks of a decay of $\tau$ months without giving this formula. We read $\tau$ as a time
# constant, the usual way to write an exponential. It could also be a half-life, with 2 in place of
# $e$. The paper's window then joins three months: the month being scored and the two before it.

# %% tags=["remove-input"]
show_source(Memory.levels, Memory.carried, Memory.windows)

# %% [markdown]
# The paper's worked example needs no patient data, so we can rerun it under both readings.

# %%
MONTHS = np.array(
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
)
collected = np.isin(MONTHS, ["Feb", "Apr", "May", "Jul", "Oct", "Nov", "Dec"])
decays = {"Time constant": Memory(1), "Half-life": Memory(1, half_life=True)}

# %% tags=["hide-input"]
figure, panels = plt.subplots(3, 1, figsize=(8, 4.6), sharex=True, height_ratios=[1, 5, 2])
panels[0].plot(np.flatnonzero(collected), np.zeros(collected.sum()), "P", color=GREEN, ms=11)
panels[0].set_yticks([0], ["Collected"])
fine = np.zeros(12 * 50, bool)
fine[::50] = collected
for row, (reading, colour, dashes) in enumerate(
    zip(decays.values(), (BLUE, ORANGE), ("-", "--"), strict=True)
):
    curve = replace(reading, decay=50).levels(fine)
    panels[1].plot(np.arange(len(fine)) / 50, curve, dashes, color=colour, label=list(decays)[row])
    panels[1].plot(reading.levels(collected), "o", color=colour, ms=5)
    on = reading.carried(collected)
    panels[2].scatter(
        range(12), [row] * 12, 110, np.where(on, colour, "white"), marker="s", edgecolors=colour
    )
panels[1].axhline(0.5, color=RED, ls=":", label="Threshold")
panels[1].set_ylabel("Summed weight")
panels[2].set_yticks([0, 1], [f"Counted: {name.lower()}" for name in decays])
panels[2].set(ylim=(1.6, -0.6), xlim=(-0.4, 11.4), xticks=range(12), xticklabels=MONTHS)
shared_legend(figure)
run.figure(
    "Figure 2",
    figure,
    "The paper's worked example with a decay of one month, redrawn from its description.",
    "Seven dispensations in a year, their fading weights, and the months in which the drug counts.",
)
for name, reading in decays.items():
    levels, on = reading.levels(collected), reading.carried(collected)
    months = [f"{month} ({level:.2f})" for month, level in zip(MONTHS, levels, strict=True)]
    say(
        "**{name}:** carry-over fills {filled}, and leaves {empty} empty.",
        name=name,
        filled=listing(np.compress(on & ~collected, months)),
        empty=listing(np.compress(~on & (levels > 0), months)),
    )
say(
    "So a one-month decay bridges a gap only after two or more refills. A lone dispensation falls below "
    "the threshold within a month, or under a half-life lands exactly on it."
)

# %% [markdown]
# ## Partitions
#
# Each partition sets patients aside for testing, and divides the rest between training and
# validation. Different patients can have exactly the same codes, and the paper spreads each such
# set over the three parts in proportion. We also keep each group and sex in proportion, so that
# the men's, women's and combined models can be compared on the very same people.

# %%
split = partial(partitions, seed=seed, test_size=test_size, validation_size=validation_size)
parts = split(cohort, repeats)

# %% tags=["hide-input"]
vectors = pd.DataFrame({"group": cohort.y, "vector": vector_ids(X)})[cohort.y >= 0]
twins = vectors.duplicated(keep=False).sum()
tally = {role: (parts[0] == role).sum() for role in (TRAIN, VALIDATION, TEST)}
boxes = {
    "all": (
        4,
        0.4,
        f"{len(vectors):,}{' simulated' * run.paper} patients\nWith the same codes as another of their group: {twins:,}",
        GREY,
    ),
    "train": (1.3, 1.4, f"Training\n{tally[TRAIN]:,}", BLUE),
    "validation": (4, 1.4, f"Validation\n{tally[VALIDATION]:,}", BLUE),
    "test": (6.7, 1.4, f"Test\n{tally[TEST]:,}", ORANGE),
    "count": (1.3, 2.4, "Count codes and ages\nover the year", BLUE),
    "choose": (4, 2.4, "Choose the smoothing\nby macro AUC", BLUE),
    "score": (6.7, 2.4, "Score with the\nchosen model", ORANGE),
    "year": (4, 3.4, "The whole year\n(Table 4, Figure 4)", GREEN),
    "months": (6.7, 3.4, "Carry-over and windows\n(Table 5, Figures 5 and 6)", GREEN),
}
arrows = ["all train count choose score year", "all validation choose", "all test score months"]
figure = diagram(boxes, arrows, 3.8)
run.figure(
    "Figure 3",
    figure,
    f"{SOURCE}The design, which is repeated over {repeats} partitions.",
    "Flow chart from the cohort, through training, validation and test sets, to annual and monthly scores.",
)
unseen = [(X[part == TRAIN].sum(axis=0) == 0) & (X[part == TEST].sum(axis=0) > 0) for part in parts]
run.results["data"]["counts"]["Codes in a test set but not in its training set"] = np.mean(
    np.sum(unseen, axis=1)
)
say(
    "{here}, code vectors found in more than one group: {shared:,}. Codes that a test set holds and its "
    "training set does not: {unseen:,.0f} on average. {treatment}",
    here=HERE,
    shared=(vectors.groupby("vector")["group"].nunique() > 1).sum(),
    unseen=np.mean(np.sum(unseen, axis=1)),
    treatment="They are smoothed like any other code."
    if run.paper
    else "They get no weight, since smoothing would turn them into evidence for the smallest group.",
)

# %% [markdown]
# ## A year at a time
#
# There are five models. One uses diagnoses and one uses drugs. The combined model uses both, with
# age, and is fitted again for men alone and for women alone.


# %%
def annual(
    cohort: Cohort, parts: np.ndarray, model: CodeNaiveBayes, plans: dict | None = None
) -> dict[str, list[Trial]]:
    """Each model's trials, one for each partition."""
    plans = plans or designs(cohort)
    tasks = [(plan, cohort.y, part) for plan in plans.values() for part in parts]
    found = iter(run.map(lambda task: try_design(model, *task), tasks, "models"))
    return {name.capitalize(): [next(found) for _ in parts] for name in plans}


trials = annual(cohort, parts, model)

# %% [markdown]
# A group's {term}`AUC` sets its patients against all the others. "Macro" is the plain mean over groups.
# "Micro", as the paper defines it, weights each group by its patients. scikit-learn uses that word
# for one AUC over every pair of patient and group, which we call "pooled".
#
# An AUC can be computed from the probabilities, or from hard labels: 1 for the likeliest group and
# 0 for the rest. The paper does not say which. It speaks of ROC curves, so we take probabilities,
# and show hard labels beside them.

# %% tags=["hide-input"]
MACRO, MICRO = -3, -2


def aucs(found: list[Trial], hard: bool = False) -> np.ndarray:
    return np.array([trial.aucs(hard) for trial in found])


def auc_table(found: dict[str, list[Trial]], groups: list[str], hard: bool = False) -> pd.DataFrame:
    means = {name: aucs(each, hard).mean(axis=0) for name, each in found.items()}
    return pd.DataFrame(means, [*groups, "Macro", "Micro", "Pooled"])


def both_aucs(found: dict[str, list[Trial]], groups: list[str]) -> pd.DataFrame:
    kinds = {"From probabilities": False, "From hard labels": True}
    return pd.concat({kind: auc_table(found, groups, hard) for kind, hard in kinds.items()}, axis=1)


def accuracy(found: list[Trial]) -> float:
    return np.mean([np.mean(trial.probabilities.argmax(axis=1) == trial.y) for trial in found])


soft, hard = auc_table(trials, groups), auc_table(trials, groups, hard=True)
for name, found in trials.items():
    averages = dict(
        zip(("auc", "auc_weighted", "auc_pooled"), soft[name].iloc[MACRO:], strict=True)
    )
    run.metrics[name + " (simulated)" * run.paper] = averages | {
        "auc_hard": hard[name].iloc[MACRO],
        "accuracy": accuracy(found),
    }

# %% tags=["paper", "remove-input"]
if run.paper:
    t4, t5 = printed[4].loc[groups], printed[5]

    def limits(ids: list[str]) -> np.ndarray:
        """(low or high, claim): what each printed number may have been before it was cut short."""
        return np.array([interval(run.claims[id].printed, lenient=True) for id in ids]).T

    averaged = {}
    for column in t4:
        key = column.lower()
        cells = limits([f"t4_{group}_{key}" for group in groups])
        for row, weights in {"macro": None, "micro": by_sex.get(key, sizes)}.items():
            id = f"t4_{row}_{key}"
            (low, high), (least, most) = np.average(cells, 1, weights), limits([id]).ravel()
            averaged[id] = low <= most and least <= high
            basis = "the mean of the column, for Micro weighted by the patients of Table 1"
            run.claims.arithmetic(id, averaged[id], basis)

# %% tags=["hide-input"]
exhibit("Table 4", soft, f"Test AUC, as the mean of {repeats} partitions.", ".3f")
run.table("Table A", hard.rename_axis("Group"), f"{SOURCE}The same AUCs from hard labels.", ".3f")
picks = pd.Series([trial.model.smoothing_ for found in trials.values() for trial in found])
say(
    "{here}, the combined model has a macro AUC of {soft:.3f} from probabilities and {hard:.3f} "
    "from hard labels. Its pooled AUC from probabilities is {pooled:.3f}. Of {fits} fits, validation chose "
    "a smoothing of {picks}.",
    here=HERE,
    fits=len(picks),
    soft=soft["Combined"].iloc[MACRO],
    hard=hard["Combined"].iloc[MACRO],
    pooled=soft["Combined"].iloc[-1],
    picks=listing(f"{value:g} in {count}" for value, count in picks.value_counts().items()),
)

# %% [markdown] tags=["paper"]
# ### Which AUC did the paper use?
#
# Its own tables hold a clue. From hard labels, a group's AUC is (sensitivity + specificity) / 2.
# Table 5 prints the drug model's sensitivities, so Table 4 would imply its specificities. None may
# exceed 1. And since every patient missed by one group is wrongly given to another, the misses and
# the false alarms must add up to the same total.

# %% tags=["paper", "hide-input"]
if run.paper:

    def errors(auc: np.ndarray, sensitivity: np.ndarray, sizes: np.ndarray) -> tuple:
        """The specificities that hard labels imply, and false alarms over misses."""
        specificity = 2 * auc - sensitivity
        return specificity, (1 - specificity) @ (sum(sizes) - sizes) / ((1 - sensitivity) @ sizes)

    implied, balance = errors(t4["Drug"], t5["Annual"], sizes)
    auc_ends = [interval(run.claims[f"t4_{group}_drug"].printed) for group in groups]
    rate_ends = [interval(run.claims[f"t5_{group}_annual"].printed) for group in groups]
    ends = zip(np.transpose(auc_ends)[::-1], np.transpose(rate_ends), strict=True)
    least, most = (errors(*end, sizes)[1] for end in ends)
    looks_hard = implied.max() <= 1 and least <= 1 <= most
    matrix = sum(trial.confusion for trial in trials["Drug"])
    control = errors(soft["Drug"][groups], np.diag(matrix) / matrix.sum(axis=1), sizes)[0]
    say(
        """
        The implied specificities run from {implied[0]:.3f} to {implied[1]:.3f}. False alarms come
        to {balance:.2f} times the misses, or {least:.2f} to {most:.2f} allowing for rounding.
        **{conclusion}** As a control, the same sum on our simulated AUCs from probabilities gives
        an impossible specificity for {impossible} of {count} groups.

        This matters to a reader who compares papers: hard labels discard the ranking, and usually
        give the lower AUC. Table A is then the one to set beside the printed Table 4.
        """,
        implied=[implied.min(), implied.max()],
        balance=balance,
        least=least,
        most=most,
        conclusion="Both tests pass, so the printed AUCs look like AUCs from hard labels."
        if looks_hard
        else "So the printed AUCs do not look like AUCs from hard labels.",
        impossible=(control > 1).sum(),
        count=len(groups),
    )

# %% [markdown]
# ### Which groups are confused?

# %% tags=["hide-input"]
short = [group[:16] for group in groups]
shown = [name for name in ("Drug", "Combined") if name in trials]
figure, panels = plt.subplots(
    len(shown), figsize=(8, len(shown) * min(1.5 + 0.36 * len(groups), 8)), squeeze=False
)
for axes, name in zip(panels.flat, shown, strict=True):
    matrix = np.mean([trial.confusion for trial in trials[name]], axis=0)
    shares = matrix / matrix.sum(axis=1, keepdims=True)
    axes.imshow(shares, vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(shares if len(groups) <= 12 else np.zeros((0, 0))):
        text, colour = (
            f"{matrix[row, column]:,.1f}\n({value:.0%})",
            "white" if value > 0.6 else "black",
        )
        axes.text(
            column, row, text if value else "", ha="center", va="center", color=colour, size=8
        )
    axes.set_xticks(range(len(groups)), short, rotation=30, ha="right")
    axes.set_yticks(range(len(groups)), short)
    axes.set(title=f"{name} model", xlabel="Assigned group", ylabel="True group")
    run.save(f"tables/confusion-{name.lower()}", pd.DataFrame(matrix, groups, groups))
picture(
    "Figure 4",
    figure,
    "Mean counts of test patients, with their share of the true group.",
    f"Confusion matrices of the {listing(shown).lower()} models.",
)
row, column = np.unravel_index((shares - np.eye(len(groups))).argmax(), shares.shape)
say(
    "{}, the combined model's largest confusion is to give {:.0%} of group {} to group {}.",
    HERE,
    shares[row, column],
    groups[row],
    groups[column],
)

# %% [markdown]
# ## A month at a time
#
# The drug model has learnt from whole years. Now it scores each window of each test patient, with
# no refitting. A window never sees a later dispensation.

# %%
DECAYS = sorted({0, 1, 2, 3, decay})
drugs, number = cohort.only("drug"), groups.index(followed)
inside = slice(cohort.year.start, max(cohort.year.stop - window + 1, 0))
window_ends = cohort.months[window - 1 :][inside]
monitored = "Drug" in trials and len(window_ends) > 0


def watch(drugs: Cohort, memory: Memory, trial: Trial) -> pd.DataFrame:
    """Each test patient's likeliest group, and chance of the followed group, in each window."""
    found = follow(trial.model, drugs, trial.rows, memory)[:, inside]
    found = np.concatenate([trial.probabilities[:, None], found], axis=1)  # period 0 is the year
    patient, period = np.indices(found.shape[:2]).reshape(2, -1)
    called, chance = found.argmax(axis=2).ravel(), found[..., number].ravel()
    return pd.DataFrame(
        {"period": period, "group": trial.y[patient], "called": called, "chance": chance}
    )


def watch_all(drugs: Cohort, memory: Memory, found: list[Trial]) -> pd.DataFrame:
    return pd.concat(run.map(partial(watch, drugs, memory), found, "monitoring"), ignore_index=True)


def hit_rates(watched: pd.DataFrame) -> pd.DataFrame:
    """(group, period): the share of the group that is assigned to it."""
    right = watched["called"] == watched["group"]
    return right.groupby([watched["group"], watched["period"]]).mean().unstack().set_axis(groups)


# %% tags=["hide-input"]
if monitored:
    rates = {
        d: hit_rates(watch_all(drugs, replace(memory, decay=d), trials["Drug"])) for d in DECAYS
    }
    monthly = pd.DataFrame({"Annual": rates[0][0]})
    for d, found in rates.items():
        monthly[f"Decay {d:g}"] = found.drop(columns=0).mean(axis=1)
        monthly[f"Decay {d:g} sd"] = found.drop(columns=0).std(axis=1)
    caption = f"The share of each group assigned to it: from the year, and the mean and sd of {len(window_ends)} windows."
    exhibit("Table 5", monthly, caption)
    run.metrics["Monitoring" + " (simulated)" * run.paper] = {
        "balanced_accuracy": monthly[f"Decay {decay:g}"].mean()
    }
    say(
        """
        {here}, the year gives {annual:.0%} on average over the groups. Windows give {none:.0%} without
        carry-over and {slow:.0%} with a decay of three months.

        A window holds fewer codes than a year, and the model reads every absent code as evidence.
        That tends to favour the groups that take few drugs. Without carry-over, the change
        runs from {loss:+.0f} points for group {worst} to {gain:+.0f} for group {best}.
        """,
        here=HERE,
        annual=monthly["Annual"].mean(),
        none=monthly["Decay 0"].mean(),
        slow=monthly["Decay 3"].mean(),
        best=(change := monthly["Decay 0"] - monthly["Annual"]).idxmax(),
        gain=round(100 * change.max()),
        worst=change.idxmin(),
        loss=round(100 * change.min()),
    )
else:
    say("Monitoring needs drug codes over at least {} months, so it is left out.", window)

# %% [markdown]
# How sure is the model? The next two figures follow one group: first its own patients, and then
# the outsiders who are mistaken for them. Boxes hold the middle half of the probabilities from all
# partitions, and whiskers the middle 90%.


# %% tags=["hide-input"]
def box(axes: Axes, values: pd.Series, place: float, colour: str, **more: object) -> None:
    if len(values):
        look = {"patch_artist": True, "boxprops": {"fc": colour}, "medianprops": {"color": "black"}}
        axes.boxplot(values, positions=[place], whis=(5, 95), showfliers=False, **look, **more)


if monitored:
    watched = watch_all(drugs, memory, trials["Drug"])
    periods = ["Year", *window_ends.strftime("%b")]
    figure, axes = plt.subplots(figsize=(8, 3.8))
    tops = []
    for period, own in watched[watched["group"] == number].groupby("period"):
        right = own["called"] == number
        box(axes, own["chance"][right], period - 0.2, SKY, widths=0.33, label="Assigned correctly")
        box(axes, own["chance"][~right], period + 0.2, RED, widths=0.33, label="Assigned elsewhere")
        tops.append(
            f"{right.sum() / repeats:.0f} | {(~right).sum() / repeats:.0f}\n({right.mean():.0%})"
        )
    axes.axvline(0.5, color=GREY, ls=":")
    axes.set_xticks(range(len(periods)), periods)
    axes.secondary_xaxis("top").set_xticks(range(len(periods)), tops, size=8)
    axes.set(ylabel=f"Probability of {short[number]}", ylim=(-0.03, 1.03))
    shared_legend(figure)
    picture(
        "Figure 5",
        figure,
        f"Patients of group {followed}, with a decay of {decay:g}. Along the top: the mean "
        "counts right and wrong in a test set, and the share right.",
        "Box plots of the probability of the true group, for the year and for each window.",
    )

# %% tags=["hide-input"]
if monitored:
    outsiders = [k for k in range(len(groups)) if k != number]
    mistaken = watched[(watched["called"] == number) & (watched["group"] != number)]
    chosen = sorted({0, 1, (len(periods) - 1) // 2})
    figure, panels = plt.subplots(
        1, len(chosen), figsize=(8, 1.3 + 0.3 * len(outsiders)), sharey=True
    )
    for axes, period in zip(panels, chosen, strict=True):
        for place, k in enumerate(outsiders):
            chances = mistaken["chance"][(mistaken["period"] == period) & (mistaken["group"] == k)]
            box(
                axes,
                chances,
                place,
                ORANGE,
                widths=0.6,
                orientation="horizontal",
                manage_ticks=False,
            )
            axes.text(1.04, place, f"{len(chances) / repeats:.1f}", va="center", size=8)
        axes.set(
            title=periods[period],
            xlim=(0, 1.22),
            xticks=[0, 0.5, 1],
            ylim=(len(outsiders) - 0.4, -0.6),
        )
    panels[0].set_yticks(range(len(outsiders)), [short[k] for k in outsiders])
    panels[0].set_ylabel("True group")
    figure.supxlabel(f"Probability of {short[number]}", size=10)
    picture(
        "Figure 6",
        figure,
        f"Patients wrongly assigned to group {followed}, with their mean count in a test set.",
        "Box plots of the probability given to the wrong group, for the year and for sample windows.",
    )

# %% [markdown]
# Finally every patient gets a probability for every group in every month that ends a full window.
# These come from five-fold cross-fitting, so nobody is scored by a model that saw their own status.
# They go to a file and stay out of this report.

# %%
if monitored:
    usual = pd.Series([trial.model.smoothing_ for trial in trials["Drug"]]).mode()[0]
    table = monthly_table(clone(model).set_params(smoothing=usual), drugs, memory, seed)
    run.save("monthly_probabilities", table.round(6))
    say("`monthly_probabilities.csv`, in the run's folder, has {:,} rows.", len(table))

# %% [markdown]
# ## Reading the model
#
# A code's weight is the log odds that it adds to a group, against the average of the other groups.
# A weight of +2 multiplies the odds by about seven. We rank codes by weight times their rate in
# the group, so that a rare code cannot lead by accident.


# %% tags=["hide-input"]
def weightiest(cohort: Cohort, fitted: CodeNaiveBayes) -> pd.DataFrame:
    """Each group's leading codes, among those that at least five of its patients have."""
    weights, names = fitted.evidence(), cohort.codes["code"].to_numpy()
    pull = weights * fitted.rates_ * (fitted.code_count_ >= 5)
    leaders = [
        [
            f"{names[d]} ({weights[d, k]:+.1f})"
            for d in np.argsort(-pull[:, k])[:4]
            if pull[d, k] > 0
        ]
        for k in range(len(cohort.groups))
    ]
    return pd.DataFrame(
        {"Codes and weights": map(", ".join, leaders)}, pd.Index(cohort.groups, name="Group")
    )


caption = f"{SOURCE}The codes that weigh most in the first partition's combined model."
made_up = " Names made only of letters are the simulation's own." * run.paper
run.table("Table B", weightiest(cohort, trials["Combined"][0].model), caption + made_up)

# %% [markdown] tags=["paper"]
# The same weights explain any one patient. Here is the first simulated test patient of the followed
# group whose likeliest group changes during the year.

# %% tags=["paper", "hide-input"]
if run.paper and monitored:
    trial = trials["Drug"][0]
    members = trial.rows[trial.y == number]
    paths = follow(trial.model, drugs, members, memory)
    pick = (np.ptp(paths.argmax(axis=2), axis=1) > 0).argmax()
    path, history = paths[pick], drugs.events[drugs.events["patient"] == members[pick]]
    taken = pd.crosstab(history["month"], history["code"]).reindex(range(12), fill_value=0) > 0
    held, names = memory.windows(taken.to_numpy()), drugs.codes["code"][taken.columns].to_numpy()
    rival = (path.mean(axis=0) - (np.arange(len(groups)) == number)).argmax()
    pull = np.subtract(*trial.model.weights_[taken.columns][:, [number, rival]].T)
    order, ends = np.argsort(pull), np.arange(window - 1, 12)

    figure, (top, bottom) = plt.subplots(
        2, figsize=(8, 3.2 + 0.2 * len(names)), sharex=True, height_ratios=[0.2 * len(names), 2]
    )
    month, row = held[:, order].nonzero()
    top.barh(row, 1, 0.8, ends[month] - 0.5, color="#CFE6F5", label="In the window")
    top.plot(*taken.to_numpy()[:, order].nonzero(), "P", color=GREEN, label="Collected")
    top.set_yticks(range(len(names)), [f"{names[d]} ({pull[d]:+.1f})" for d in order], size=8)
    bottom.plot(ends, path[:, number], "o-", color=BLUE, label=f"{followed} (true)")
    bottom.plot(ends, path[:, rival], "s--", color=ORANGE, label=groups[rival])
    bottom.set(
        ylabel="Probability",
        ylim=(-0.05, 1.05),
        xlim=(-0.5, 11.5),
        xticks=range(12),
        xticklabels=MONTHS,
    )
    shared_legend(figure)
    picture(
        "Figure A",
        figure,
        f"One patient's year. Beside each drug: the log odds it adds to {followed} against {groups[rival]}.",
        "One simulated patient's dispensations by month, above the probabilities of two groups.",
    )
    moves = np.diff(held.astype(int), axis=0)
    for step in np.argsort(-np.abs(moves @ pull))[:1]:
        say(
            "The largest move comes in {month}, when {changes}. The log odds shift by {shift:+.1f}, "
            "and the probability of the true group goes from {before:.0%} to {after:.0%}.",
            month=MONTHS[ends[step + 1]],
            changes=listing(
                (
                    f"{names[d]} {'enters' if moves[step, d] > 0 else 'leaves'} the window"
                    for d in moves[step].nonzero()[0]
                ),
                "nothing changes",
            ),
            shift=moves[step] @ pull,
            before=path[step, number],
            after=path[step + 1, number],
        )

# %% [markdown] tags=["paper"]
# ## The paper against itself
#
# Most statements in the text describe the private cohort, and so cannot be rerun. But many are
# statements about the printed tables, and those we can test.

# %% tags=["paper", "hide-input"]
if run.paper:
    value, three = run.claims.value, ["Diagnosis", "Drug", "Combined"]
    means = printed[4].loc[["Macro", "Micro"], three]
    triples, large = [g for g in groups if g[0] == "7"], list(sizes.index[sizes > 1000])
    small = sizes.index.difference(large)
    gains = t4[["Men", "Women"]].rename(columns=str.lower).sub(t4["Combined"], axis=0)
    overall = (gains * by_sex).sum(axis=1) / sizes
    helped = [g for g in small if gains.loc[g, by_sex.loc[g].idxmax()] > 0]
    prevalence = printed[2].T.groupby(lambda column: column.split()[0])
    leads = prevalence.mean().idxmax() == "401"
    windows = t5[[f"Decay {d}" for d in range(4)]]
    slower = windows["Decay 3"] - windows["Decay 0"]
    has = pd.Series(CONDITIONS).str.get_dummies("+") > 0
    drug_letters = {column[0] for column in printed[3]}
    checks = {
        "patients": (sizes.sum() == value("patients"), "the sum of Table 1"),
        "groups": (len(sizes) == value("groups"), "the rows of Table 1"),
        "all_codes": (
            value("diagnosis_codes") + value("drug_codes") == value("all_codes"),
            "the sum of the two kinds",
        ),
        "diagnosis_codes": (
            value("diagnosis_codes") <= 12 * 10 * 10,
            "a digit, V or E and then two digits allow 1,200 codes; a fourth character for E codes, or procedure codes, would make room",
        ),
        "code_401_leads": (
            leads.drop("5424").mean() > 0.5,
            f"read row by row, 401 leads Table 2 only in {listing(leads.index[leads])}; its lowest rate outside 5424 is {prevalence.min().loc['401'].drop('5424').min():.2f}, so it is common in all the others",
        ),
        "codes_follow_conditions": (
            all(
                prevalence.min().loc[code][has[c]].min() > prevalence.max().loc[code][~has[c]].max()
                for code, c in {"428": "CHF", "250": "DIA"}.items()
            ),
            "in Table 2, every group with the condition has a higher rate than every group without",
        ),
        "drug_letters": (drug_letters == set("ABCN"), "the columns of Table 3"),
        "painkillers_differ": (
            (printed[3]["N02BE women"] > printed[3]["N02BE men"]).all(),
            "in Table 3 the women's rate is the higher in every group",
        ),
        "drugs_beat_diagnoses": ((means["Drug"] > means["Diagnosis"]).all(), "Table 4"),
        "drugs_win_most_groups": (
            set(t4.index[t4["Drug"] <= t4["Diagnosis"]]) <= set(triples),
            "Table 4",
        ),
        "combined_macro": (value("combined_macro") == means.loc["Macro", "Combined"], "Table 4"),
        "combined_micro": (value("combined_micro") == means.loc["Micro", "Combined"], "Table 4"),
        "combined_is_best": (means.idxmax(axis=1).eq("Combined").all(), "Table 4"),
        "combined_wins_most_groups": (
            t4[three].idxmax(axis=1).eq("Combined").mean() > 0.5,
            "Table 4",
        ),
        "combined_no_gain": ((t4["Combined"] <= t4["Drug"])[["6190", "6191"]].all(), "Table 4"),
        "large_groups": (large == ["5192", "5424", "6313"], "Table 1"),
        "sex_models_help_large": (
            (gains.loc[large] > 0).any(axis=1).all(),
            f"Table 4, read as a gain for at least one sex, since the paper's next sentence takes the sexes singly; weighting both by their patients, 5424 comes to {overall['5424']:+.3f}",
        ),
        "sex_models_over_1000": (
            ((gains > 0) | (by_sex <= 1000)).all(axis=None),
            f"counting the 1,000 patients within each sex; the {by_sex.loc['5424', 'women']} women of 5424 have a difference of {gains.loc['5424', 'women']:+.3f}",
        ),
        "sex_models_usually_help_small": (
            len(helped) > len(small) / 2,
            f"Table 4 has this in {len(helped)} of {len(small)} small groups; the women's model does beat the men's in {(t4['Women'] > t4['Men'])[small].sum()}",
        ),
        "women_model_examples": (
            ((gains["women"] > 0) & (by_sex.idxmax(axis=1) == "women"))[
                ["5179", "7060", "7140"]
            ].all(),
            "Tables 1 and 4",
        ),
        "slower_decay_helps": ((slower > 0).mean() > 0.5, "Table 5, from no decay to three months"),
        "only_5424_falls": (
            list(slower.index[slower < 0]) == ["5424"],
            f"Table 5, where an exception is a fall; {listing(slower.index[slower == 0])} does not move",
        ),
        "no_decay_best_5424": (
            windows.loc["5424"].idxmax() == "Decay 0",
            "Table 5, allowing a tie",
        ),
        "quarterly_beats_annual": (
            list(t5.index[t5["Decay 3"] > t5["Annual"]]) == ["5179", "5424", "6191"],
            "Table 5",
        ),
        "annual_best_for_triples": ((t5["Annual"] > windows.max(axis=1))[triples].all(), "Table 5"),
    }
    for id, (possible, basis) in checks.items():
        run.claims.arithmetic(id, possible, basis)
    run.claims.answer("windows", len(memory.windows(collected)))
    run.claims.answer("carry_over_fills_gaps", memory.carried(collected).sum() > collected.sum())
    prose_claims = [claim for claim in run.claims if not claim.column]
    tested = [claim.id for claim in prose_claims if claim.rule != "not_checkable"]
    run.beside("Text", "Results that need no patient data.", tested)
    run.beside("Text", "Statements that the paper's own numbers can test.", checks)
    run.beside(
        "Text",
        "Statements that only the private records could test.",
        [c.id for c in prose_claims if c.id not in {*tested, *checks}],
    )
    say(
        "Of these {count} statements, {passed} follow from the tables as we read them, and so do "
        "{averages} of the {all} averages in Table 4. The notes above give a kinder reading where there "
        "is one. Two small mismatches: group 7140 appears as 7040 in Tables 1 and 5, and the caption of "
        "Figure 6 centres the windows on their month, where the method ends them with it.",
        count=len(checks),
        passed=sum(bool(possible) for possible, _ in checks.values()),
        averages=sum(averaged.values()),
        all=len(averaged),
    )

# %% [markdown]
# ## Choices left open
#
# The paper gives no Parzen bandwidth. We use Silverman's rule, from the book that it cites for the
# method. It reports equal priors, after trying both kinds. Its smoothing also covers a code that no
# training patient has, which could instead be ignored. The next table changes one choice at a time.
#
# Smoothing matters more than it seems. It adds $\alpha$ to the count of every code, and there may be
# thousands. So a small group appears to have many codes that it never had, and loses by their absence.
# That can improve the ranking within each group while fewer patients are assigned to small ones.

# %% tags=["hide-input"]
other_priors = "observed" if priors == "equal" else "equal"
variants = {
    "As above": {},
    **({f"Bandwidth of {width} years": {"bandwidth": width} for width in (2, 10)} if sexes else {}),
    f"{other_priors.capitalize()} priors": {"priors": other_priors},
    "Smoothing fixed at 0.1": {"smoothing": 0.1},
    "Unseen codes " + ("ignored" if run.paper else "smoothed"): {"ignore_unseen": run.paper},
}


def readings(cohort: Cohort, parts: np.ndarray) -> pd.DataFrame:
    plan, rows = {"combined": designs(cohort)["combined"]}, {}
    for name, settings in variants.items():
        found = annual(cohort, parts, clone(model).set_params(**settings), plan)["Combined"]
        rows[name] = [
            aucs(found)[:, MACRO].mean(),
            aucs(found, True)[:, MACRO].mean(),
            accuracy(found),
        ]
    return pd.DataFrame(rows, ["Macro AUC", "From hard labels", "Accuracy"]).T


run.table(
    "Table C", readings(cohort, parts), f"{SOURCE}The combined model under other choices.", ".3f"
)
if monitored:
    other = replace(memory, half_life=not half_life)
    table = {
        f"Decay {d}": [
            monthly[f"Decay {d}"].mean(),
            hit_rates(watch_all(drugs, replace(other, decay=d), trials["Drug"]))
            .drop(columns=0)
            .mean(axis=None),
        ]
        for d in (1, 2, 3)
    }
    table = pd.DataFrame(table, list(decays)[:: -1 if half_life else 1])
    run.table(
        "Table D",
        table,
        f"{SOURCE}Monthly accuracy, averaged over the groups, under both readings of the decay.",
        ".3f",
    )

# %% [markdown]
# ## A yardstick
#
# Naive Bayes counts related codes as separate evidence: a diagnosis of diabetes and a drug for it
# each add their full weight. Multinomial logistic regression uses the same inputs and is as easy
# to read, but fits the weights together. We choose its penalty on the same validation set.


# %%
def logistic(cohort: Cohort, part: np.ndarray) -> Trial:
    age = cohort.patients["age"]
    X = sparse.hstack([cohort.matrix(), ((age - age.mean()) / 15).fillna(0).to_frame()], "csr")
    train, validation, test = (np.flatnonzero(part == role) for role in (TRAIN, VALIDATION, TEST))
    y = cohort.y
    # Lighter rows mean a stronger penalty, whose own parameter scikit-learn has renamed.
    weights = (np.full(len(train), weight) for weight in (0.1, 0.3, 1))
    fits = [LogisticRegression(max_iter=2000).fit(X[train], y[train], w) for w in weights]
    best = min(fits, key=lambda fit: log_loss(y[validation], fit.predict_proba(X[validation])))
    return Trial(None, test, y[test], best.predict_proba(X[test]))


# %% tags=["hide-input"]
def gap(a: np.ndarray, b: np.ndarray) -> Difference:
    return paired_difference(a, b, test_size)


def direction(difference: Difference) -> str:
    if np.isnan(difference.low):
        return "too few to tell"
    return (
        "no detectable difference"
        if not difference.detectable
        else "higher"
        if difference.mean > 0
        else "lower"
    )


def conclusions(found: dict[str, list[Trial]]) -> dict[str, Difference]:
    """Paired differences in macro AUC between the kinds of code."""
    macro = {name: aucs(each)[:, MACRO] for name, each in found.items()}
    pairs = [
        ("Drug", "Diagnosis"),
        ("Combined", "Diagnosis"),
        ("Combined", "Drug"),
        ("Combined", "Both, no age"),
    ]
    return {
        f"{a} minus {b.lower()}": gap(macro[a], macro[b])
        for a, b in pairs
        if a in macro and b in macro
    }


def sex_gains(cohort: Cohort, found: dict[str, list[Trial]]) -> dict[str, Difference]:
    """In the three largest groups: a sex's own model less the combined one, on the same people."""
    gains = {}
    for sex in (name for name in ("Men", "Women") if name in found):
        tested = [np.isin(np.arange(len(cohort.y)), trial.rows) for trial in found[sex]]
        own, shared = aucs(found[sex]), aucs(list(map(Trial.among, found["Combined"], tested)))
        for k in np.argsort(-np.bincount(cohort.y[cohort.y >= 0]), kind="stable")[:3]:
            gains[f"{sex}'s model minus combined, in {cohort.groups[k]}"] = gap(
                own[:, k], shared[:, k]
            )
    return gains


def differences(gaps: dict[str, Difference]) -> pd.DataFrame:
    rows = {name: [*each, direction(each)] for name, each in gaps.items()}
    return pd.DataFrame.from_dict(
        rows, "index", columns=["Difference", "95% from", "to", "Reading"]
    )


def calibrate(
    cohort: Cohort, parts: np.ndarray, source: str, names: tuple[str, str]
) -> pd.DataFrame:
    """Show naive Bayes under both priors beside logistic regression."""
    plan = {"combined": designs(cohort)["combined"]}
    found = {
        f"Naive Bayes, {kind} priors": annual(
            cohort, parts, clone(model).set_params(priors=kind), plan
        )["Combined"]
        for kind in Priors.__args__
    }
    found["Logistic regression"] = run.map(partial(logistic, cohort), parts, "logistic regression")
    figure, axes = plt.subplots(figsize=(8, 3.8))
    rows = {}
    for (name, each), marker in zip(found.items(), "os^", strict=True):
        y, chances = np.concatenate([t.y for t in each]), np.vstack([t.probabilities for t in each])
        right, sure = chances.argmax(axis=1) == y, chances.max(axis=1)
        rows[name] = {
            "Macro AUC": aucs(each)[:, MACRO].mean(),
            "Balanced accuracy": pd.Series(right).groupby(y).mean().mean(),
            "Accuracy": right.mean(),
            "Mean confidence": sure.mean(),
            "Log loss": log_loss(y, chances),
        }
        curve = calibration_curve(right, sure[None])
        axes.plot(curve["predicted"], curve["observed"], marker=marker, label=name)
    axes.plot([0, 1], [0, 1], ":", color=GREY, label="Perfect calibration")
    axes.set(
        xlabel="Probability given to the likeliest group", ylabel="Share of patients in that group"
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend()
    table = pd.DataFrame(rows).T
    run.table(
        names[0],
        table,
        f"{source}Naive Bayes and logistic regression on the combined inputs.",
        ".3f",
    )
    run.figure(
        names[1],
        figure,
        f"{source}Does a stated probability come true that often?",
        "Calibration curves of the three models against the diagonal.",
    )
    ours = table.loc[f"Naive Bayes, {priors} priors"]
    lead = gap(*(aucs(found[name])[:, MACRO] for name in ("Logistic regression", ours.name)))
    say(
        """
        Naive Bayes gives its likeliest group {ours[Mean confidence]:.0%} on average, and is right for
        {ours[Accuracy]:.0%} of patients. For logistic regression the figures are
        {peer[Mean confidence]:.0%} and {peer[Accuracy]:.0%}. In macro AUC, logistic regression minus
        naive Bayes is {lead:+.3f}. Logistic regression learns how common each group is, so compare
        its accuracies with those under observed priors.
        """,
        ours=ours,
        peer=table.loc["Logistic regression"],
        lead=lead,
    )
    return table


if not run.paper:
    LARGEST = 30_000  # patients for logistic regression, which costs far more than counting
    sample = splittable(
        cohort.among(np.random.default_rng(seed).permutation(len(people)) < LARGEST), 7
    )
    source = f"A random {LARGEST:,} patients. " if len(people) > LARGEST else ""
    calibrated = calibrate(sample, split(sample, repeats), source, ("Table E", "Figure A"))
    gaps = conclusions(trials) | sex_gains(cohort, trials)
    run.table(
        "Table F",
        differences(gaps),
        "The paper's conclusions on your data: paired differences in AUC.",
        "+.3f",
    )

# %% [markdown] tags=["paper"]
# ### How much do the simulation's assumptions matter?
#
# We simulate again with one assumption changed. Every one of these cohorts is drawn from the same
# Tables 1 to 3.

# %% tags=["paper", "hide-input"]
if run.paper:
    scenarios = {
        "As above": {},
        "Unlisted codes say nothing": {"signal": 0},
        "Unlisted codes say twice as much": {"signal": 2 * signal},
        "Twice as many unlisted codes": {
            "diagnoses": 2 * assumed.diagnoses,
            "drugs": 2 * assumed.drugs,
        },
        "Codes come together": {"dependence": dependence + 1},
        "Half of refills are missed": {"refill": 0.5},
    }

    def scenario(changes: dict) -> dict[str, float]:
        made = simulated(printed[1], assumptions=replace(assumed, **changes))
        part, plans = split(made, 1)[0], designs(made)
        found = {name: try_design(model, plans[name.lower()], made.y, part) for name in three}
        found["Logistic"] = logistic(made, part)
        row = {f"{name} AUC": trial.aucs()[MACRO] for name, trial in found.items()}
        for name in ("Combined", "Logistic"):
            row[f"{name} log loss"] = log_loss(found[name].y, found[name].probabilities)
        if monitored:
            seen = watch(made.only("drug"), memory, found["Drug"]).query("period > 0")
            row["Monthly accuracy"] = (
                (seen["called"] == seen["group"]).groupby(seen["group"]).mean().mean()
            )
        return row

    table = pd.DataFrame(run.map(scenario, scenarios.values(), "simulations"), list(scenarios))
    run.table(
        "Table E",
        table,
        f"{SOURCE}Macro AUC, log loss and monthly accuracy on one partition of each cohort.",
        ".3f",
    )
    say(
        """
        The combined model's macro AUC runs from {low:.3f} to {high:.3f}, on assumptions that the
        paper's tables cannot settle. That is why the simulation earns no verdict. Once codes come
        together, its log loss goes from {before[Combined log loss]:.2f} to
        {after[Combined log loss]:.2f}, and that of logistic regression from
        {before[Logistic log loss]:.2f} to {after[Logistic log loss]:.2f}.
        """,
        low=table["Combined AUC"].min(),
        high=table["Combined AUC"].max(),
        before=table.loc["As above"],
        after=table.loc["Codes come together"],
    )

# %% [markdown] tags=["paper"]
# ## Real people: NHANES
#
# The US National Health and Nutrition Examination Survey, published by the National Center for
# Health Statistics, asks about the same four conditions and lists each person's prescriptions. It
# differs from the hospital's records in ways that matter:
#
# - **A diagnosis code exists only as the reason for a drug.** Diagnoses and drugs are thus two
#   views of one list, and an untreated condition has no code. Reasons are recorded only from 2013.
# - Conditions are self-reported, while the paper's groups are computed from the codes themselves.
# - Drugs are those of the last 30 days, in Cerner Multum's classes. There are no dispensing dates,
#   so monitoring cannot be tested.
# - Ages stop at 80 or 85. We use no survey weights, so no figure here describes the US population.
#
# It can test whether the conclusions travel. It cannot check the paper's numbers.

# %% tags=["paper"]
surveyed = run.paper and not nhanes.absent()
if surveyed:
    adults = nhanes.load()
    survey = adults.with_groups(adults.groups[:10])  # the ten largest
    recent = survey.among(survey.patients["cycle"] >= nhanes.REASONS_FROM)
    recent_parts, survey_parts = split(recent, repeats), split(survey, repeats)
    plans = designs(recent) | {"both, no age": (recent.matrix(), False, recent.y >= 0)}
    real = annual(recent, recent_parts, model, plans)
    all_cycles = annual(survey.only("drug"), survey_parts, model)
elif run.paper:
    say(
        "**The NHANES files are absent: run `paperlib fetch nhanes`, or set `PAPERLIB_NHANES` to a folder that holds them.**"
    )

# %% tags=["paper", "hide-input"]
if surveyed:
    say(
        "From 2005 to 2018, {adults:,} adults report at least one of the conditions, and {used:,} are "
        "in the ten largest groups. Of these, {recent:,} come from the cycles that have both kinds of code.",
        adults=len(adults.y),
        used=(survey.y >= 0).sum(),
        recent=(recent.y >= 0).sum(),
    )
    table = demographics(survey.patients).assign(
        **{"From 2013": demographics(recent.patients)["Patients"]}
    )
    run.table("Table F", table.rename_axis("Group"), "NHANES 2005–2018: the ten groups.", formats)
    five = {name: found for name, found in real.items() if name != "Both, no age"}
    run.table(
        "Table G",
        both_aucs(five, survey.groups),
        "NHANES 2013–2018: test AUC of the five models.",
        ".3f",
    )
    all_cycles["Drug and age"] = all_cycles["Combined"]
    four = {name: all_cycles[name] for name in ("Drug", "Drug and age", "Men", "Women")}
    run.table(
        "Table H",
        both_aucs(four, survey.groups),
        "NHANES 2005–2018: test AUC without diagnoses.",
        ".3f",
    )
    for name, found in real.items():
        run.metrics[f"NHANES 2013-2018: {name}"] = {
            "auc": aucs(found)[:, MACRO].mean(),
            "accuracy": accuracy(found),
        }

    gaps, by_sexes = conclusions(real), sex_gains(recent, real)
    by_sexes |= {
        f"{name} (2005–2018, no diagnoses)": each
        for name, each in sex_gains(survey, all_cycles).items()
    }
    run.table(
        "Table I",
        differences(gaps | by_sexes),
        "NHANES: paired differences in AUC, with intervals that allow for overlapping partitions.",
        "+.3f",
    )
    pooled = annual(survey, survey_parts, model, {"diagnosis": designs(survey)["diagnosis"]})
    over = [gaps["Combined minus drug"], gaps["Combined minus diagnosis"]]
    answers = {
        "higher": "Yes",
        "lower": "No, the reverse",
        "no detectable difference": "Not detectably",
        "too few to tell": "One partition cannot say",
    }
    kinds_answer = answers[direction(gaps["Drug minus diagnosis"])]
    both_answer = answers[direction(min(over, key=lambda each: each.low))]
    sex_readings = [direction(each) for each in by_sexes.values()]
    say(
        """
        **Do drugs say more than diagnoses?** {kinds}: in macro AUC, drugs minus diagnoses is
        {gap:+.3f}. Pooling all the cycles would give {drug:.2f} for drugs and {diagnosis:.2f} for
        diagnoses, but only because most people were never asked for a reason.

        **Do both together say most?** {both}: the combined model differs from drugs by
        {over[0]:+.3f}, and from diagnoses by {over[1]:+.3f}.

        **Do separate models by sex help the large groups?** Of {count} comparisons on the same
        people, the sex's own model is detectably better in {better} and worse in {worse}, with no
        allowance for making so many. The mean difference is {mean:+.3f}. The paper compares across
        different test sets, where a sex that is simply easier to classify would look like a gain
        from modelling it apart.
        """,
        kinds=kinds_answer,
        gap=gaps["Drug minus diagnosis"],
        drug=aucs(all_cycles["Drug"])[:, MACRO].mean(),
        diagnosis=aucs(pooled["Diagnosis"])[:, MACRO].mean(),
        both=both_answer,
        over=over,
        count=len(sex_readings),
        mean=np.mean([each.mean for each in by_sexes.values()]),
        better=sex_readings.count("higher"),
        worse=sex_readings.count("lower"),
    )

# %% tags=["paper", "hide-input"]
if surveyed:
    calibrated = calibrate(recent, recent_parts, "NHANES 2013–2018. ", ("Table J", "Figure B"))
    run.table(
        "Table K",
        readings(recent, recent_parts),
        "NHANES 2013–2018: the combined model under other choices.",
        ".3f",
    )
    codes = recent.codes["code"].where(
        recent.codes["kind"] == "diagnosis", recent.codes["code"].str.lower()
    )
    named = replace(recent, codes=recent.codes.assign(code=codes))
    run.table(
        "Table L",
        weightiest(named, real["Combined"][0].model),
        "NHANES 2013–2018: the codes that weigh most. An ICD-10 code that ends in P marks prevention.",
    )

# %% tags=["remove-input"]
if run.paper:
    example = simulated(printed[1].assign(Patients=sizes.clip(upper=100)), assumptions=assumed)
    run.save("simulated_patients", example.patients)
    run.save("simulated_events", example.dated_events())
    run.results["headline"] = ["t4_macro_diagnosis", "t4_macro_drug", "t4_macro_combined"]
    summary = prose(
        "The hospital's records are private, so the paper's scores cannot be checked, and we show "
        "the method on simulated patients. Of {count} statements that its own numbers can test, "
        "{passed} hold. ",
        passed=sum(bool(possible) for possible, _ in checks.values()),
        count=len(checks),
    )
    ending = prose("The test on real people needs `paperlib fetch nhanes`.")
    if surveyed:
        ending = prose(
            "In a US health survey, where a diagnosis is recorded only as the reason for a drug, "
            "drugs say {kinds} diagnoses, and the model picks the right one of ten groups of "
            "conditions for {row[Accuracy]:.0%} of people while being {row[Mean confidence]:.0%} sure.",
            row=calibrated.loc[f"Naive Bayes, {priors} priors"],
            kinds={"higher": "more than", "lower": "less than"}.get(
                direction(gaps["Drug minus diagnosis"]), "about as much as"
            ),
        )
else:
    summary = prose(
        "For {count:,} patients in {groups} groups, the combined model has a macro AUC of {auc:.2f} "
        "on held-out patients. It gives its likeliest group {row[Mean confidence]:.0%} on average, "
        "and is right {row[Accuracy]:.0%} of the time. ",
        count=group_sizes.sum(),
        groups=len(groups),
        auc=soft["Combined"].iloc[MACRO],
        row=calibrated.loc[f"Naive Bayes, {priors} priors"],
    )
    ending = prose("There are too few drug records for monthly probabilities.")
    if monitored:
        ending = prose(
            "The monthly probabilities in `monthly_probabilities.csv` use drugs alone. Averaged over "
            "the groups, their likeliest group is right for {:.0%} of patients, and a guess for {:.0%}.",
            monthly[f"Decay {decay:g}"].mean(),
            1 / len(groups),
        )
run.finish("{summary}{ending}", summary=summary, ending=ending)

# %% [markdown] tags=["paper"]
# ## Rerun it
#
# Every choice above is a parameter. This command reads the decay as a half-life of two months, and
# simulates codes that come together:
#
# ```bash
# paperlib run martinez2024_naive_bayes -p decay 2 -p half_life true -p dependence 1
# ```
#
# To run the method on a hospital's export, see [Coded records](../book/coded-records.md).

"""The tables that describe a cohort: its gaps, baseline, subgroups and stays."""

from pulmora.reports.document import Table
from pulmora.reports.numbers import (
    HIDDEN,
    NONE,
    count,
    footnote,
    fraction,
    interval,
    number,
    p_value,
    percent,
    point,
)
from pulmora.studies.performance import Tree


def completeness(predictors: dict[str, Tree]) -> Table:
    header = ["", "Made to predict", "Not applicable", "An input missing", "Analysed"]
    rows = [
        [
            p["title"],
            p.get("predicts", NONE),
            *(count(p[key]) for key in ("not_applicable", "incomplete", "n")),
        ]
        for p in predictors.values()
    ]
    if all("imputed" in found for found in predictors.values()):
        header += ["Of whom imputed", "AUC in the complete cases"]
        for row, found in zip(rows, predictors.values(), strict=True):
            row += [count(found["imputed"]), interval(found["complete_cases"]["auc"])]
    return Table("The patients in each analysis.", header, rows)


def classifiable(predictors: dict[str, Tree]) -> Table:
    def lowest(found: Tree, key: str) -> str:
        row = found.get(key) if key else next(iter(found["bands"].values()), None)
        return percent(row["rate"]) if row else NONE

    rows = [
        [p["title"], fraction(c["events"], c["n"]), count(c["undetermined"]),
         *(lowest(c, key) for key in ("", "lowest_band_best", "lowest_band_worst")),
         " to ".join(point(c[key]) for key in ("auc_worst", "auc_best"))]
        for p in predictors.values()
        if (c := p.get("classifiable"))
    ]  # fmt: skip
    header = [
        "",
        "Events / classified",
        "Left open",
        "Event rate in the lowest band",
        "At best",
        "At worst",
        "AUC, worst to best",
    ]
    note = (
        "One bad sign can settle a high band, whereas a low band needs every input, so this group "
        "leans to high risk. Best and worst fill in the unknowns for and against the rule."
    )
    return Table("Everyone whom a rule can classify despite missing inputs.", header, rows, note)


def baseline(by: str, found: Tree) -> Table:
    def cell(summary: str, content: Tree) -> str:
        if content["n"] is None:
            return HIDDEN
        if summary == "count":
            return (
                f"{content['events']:,} ({number(100 * content['events'] / content['n'], 1)}%)"
                if content["n"]
                else NONE
            )
        if content["summary"] is None:
            return NONE
        size = abs(content["summary"][0])
        first, *rest = (number(x, (size < 200) + (size < 5)) for x in content["summary"])
        return f"{first} ± {rest[0]}" if len(rest) == 1 else f"{first} [{rest[0]}, {rest[1]}]"

    rows = [
        [
            label[:1].upper() + label[1:],
            *(cell(row["summary"], each) for each in row["cells"].values()),
            count(row["missing"]) if "missing" in row else "",
            p_value(row.get("test")),
        ]
        for label, row in found["rows"].items()
    ]
    header = [
        "",
        f"All (n = {count(found['n'])})",
        *(f"{name} (n = {count(g['n'])})" for name, g in found["groups"].items()),
        "Missing",
        "p",
    ]
    tests = sorted(
        {
            row["test"].method
            for row in found["rows"].values()
            if "test" in row and row["test"].p is not None
        }
    )
    note = (
        "Mean ± SD, median [quartiles] or count (share of those recorded), before any "
        f"imputation. Tests: {', '.join(tests) or 'none'}."
    )
    return Table(f"The patients, by {by}.", header, rows, note)


def subgroups(by: str, found: Tree, titles: dict[str, str]) -> Table:
    rows, notes = [], {}
    for name, each in found["predictors"].items():
        measures = [each.get(key) for key in ("auc", "observed_expected")]
        for group, row in each["groups"].items():
            cells = [
                interval(row[key]) if key in row else NONE for key in ("auc", "observed_expected")
            ]
            rows.append(
                [
                    titles[name] if group == next(iter(each["groups"])) else "",
                    group,
                    fraction(row["events"], row["n"]),
                    *cells,
                ]
            )
            notes[f"{titles[name]} in {group}"] = [row["auc"]]
        rows.append(["", "Pooled", "", *(interval(m["estimate"]) if m else NONE for m in measures)])
        notes[f"{titles[name]}, pooled"] = [m["estimate"] for m in measures if m]
        if any(m and m["new_site"] for m in measures):
            rows.append(
                [
                    "",
                    "In a new group",
                    "",
                    *(
                        " to ".join(map(number, m["new_site"])) if m and m["new_site"] else NONE
                        for m in measures
                    ),
                ]
            )
        rows.append(
            [
                "",
                "I² (p)",
                "",
                *(
                    f"{m['i_squared']:.0%} ({p_value(m['heterogeneity'])})"
                    if m and m["i_squared"] is not None
                    else NONE
                    for m in measures
                ),
            ]
        )
        if "auc_difference" in each:
            rows.append(
                [
                    "",
                    "Difference (p)",
                    "",
                    f"{interval(each['auc_difference'])} ({p_value(each['test'])})",
                    "",
                ]
            )
    note = f"{count(found['ungrouped'])} patients had no {by}. " * (
        found["ungrouped"] != 0
    ) + footnote(notes)
    return Table(
        f"Performance by {by}.",
        ["", by, "Events / patients", "AUC", "Observed / expected"],
        rows,
        note,
    )


def stay(found: Tree) -> Table:
    rows = [
        [
            f"{name.replace('_', '-')} (n = {count(group['n'])})" if day == 10 else "",
            str(day),
            *(percent(group[state][day]) for state in ("in_hospital", "discharged", "died")),
        ]
        for name, group in found["groups"].items()
        for day in (10, 20, 30)
    ]
    note = f"{count(found['without_dates'])} patients lacked usable dates. " * (
        found["without_dates"] != 0
    )
    note += "A death after discharge is not shown."
    return Table(
        "The stay in hospital, by risk group.",
        ["", "Day", "In hospital", "Discharged", "Died in hospital"],
        rows,
        note,
    )

"""Which topics of TRIPOD+AI a report covers, and which are left to its authors."""

from pulmora.reports.document import Table
from pulmora.studies.performance import Tree


def tripod(results: Tree, developed: bool = False) -> Table:
    here, yours = "Covered here", "For the authors"
    topics = [
        ("Title, abstract, background and objectives", "", "All"),
        ("Data source, setting, dates and eligibility", "Filters applied", "The rest"),
        (
            "Data preparation",
            "How columns were read; values that counted as missing",
            "Any cleaning before the export",
        ),
        ("Outcome", "Its column and frequency", "Its definition, horizon, and blinding"),
        (
            "Predictors",
            "Those chosen, and how" if developed else "Each rule's source",
            "When and how they were measured",
        ),
        ("Sample size", "Riley's criteria; the precision achieved", "How the size was arrived at"),
        ("Missing data", "Amounts and handling", "Why values were missing"),
        ("Analytical methods, and the model's output", "Methods", ""),
        (
            "Class imbalance",
            "No resampling was used to correct it",
            "Whether the cohort was sampled by outcome",
        ),
        (
            "Fairness and heterogeneity",
            f"Performance by {', '.join(results['subgroups'])}" if results["subgroups"] else "",
            "Which groups matter, and why"
            if results["subgroups"]
            else "All; --by and --site give the figures",
        ),
        ("Participants", "Flow and characteristics", "Comparison with the development data"),
        (
            "Model specification",
            "The model in full" if developed else "By reference to the source",
            "",
        ),
        ("Performance", "Discrimination, calibration and net benefit, with intervals", ""),
        ("Model updating", "Updating" if "updating" in results else "None was done", ""),
        ("Ethics, funding, conflicts, protocol and registration", "", "All"),
        ("Data and code sharing", "study.toml repeats the analysis", "Access to the data"),
        ("Patient and public involvement", "", "All"),
        ("Interpretation, limitations and use in care", "", "All"),
    ]
    rows = [[cell or "–" for cell in row] for row in topics]
    return Table(
        "TRIPOD+AI topics.",
        ["Topic", here, yours],
        rows,
        "A guide by topic; journals ask for the checklist itself.",
    )

"""The paper's Tables 3 and 4, recomputed from their counts and from METABRIC's patients."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import plotnine as p9
from scipy import stats

from oncobench.data import Source
from oncobench.data.metabric import RECEPTORS
from oncobench.papers.banupriya import receptors
from oncobench.paths import PARAMS
from oncobench.report import Ledger, Output, figures
from oncobench.report.claims import rounds_to
from oncobench.report.theme import PALETTE, create_plotnine_theme

PAPER_SOURCE = Source(cancer="BRCA", data="The paper's printed counts", substitute=False)
type ContingencyTables = dict[str, pd.DataFrame]
_STATISTIC_TITLES = {
    "fisher_left": "Fisher's left p-value",
    "fisher_right": "Fisher's right p-value",
    "fisher_two_sided": "Fisher's two-sided p-value",
    "r_squared": "R²",
    "adjusted_r_squared": "adjusted R²",
    "rmse": "root mean square error",
    "f_ratio": "F ratio",
}


def _format_statistic_name(name: str) -> str:
    return _STATISTIC_TITLES.get(name, name.replace("_", " "))


def read_reported_table(number: int) -> pd.DataFrame:
    """Read Table 3 or 4 as strings, which preserves the reported number of digits."""
    path = PARAMS / "claims" / f"banupriya_table{number}.csv"
    return pd.read_csv(path, dtype=str, index_col=[0, 1] if number == 3 else 0)


def _compare_with_reported(reported: pd.DataFrame, computed: pd.DataFrame) -> pd.DataFrame:
    comparison = reported.stack().to_frame("printed").assign(computed=computed.stack())
    return comparison.assign(
        agrees=list(map(rounds_to, comparison["computed"], comparison["printed"], strict=True))
    )


def _compute_statistics(counts: ContingencyTables) -> pd.DataFrame:
    columns = {
        title: receptors.compute_fisher_p_values(table) | receptors.compute_anova(table)
        for title, table in counts.items()
    }
    return pd.DataFrame(columns).rename_axis(index="statistic", columns="receptor")


@dataclass(frozen=True, eq=False)
class ReportedStatistics:
    """Each receptor's 2×2 contingency table, from the paper and from the patient data."""

    reported_counts: ContingencyTables
    patient_counts: ContingencyTables
    source: Source

    @cached_property
    def _frequencies(self) -> pd.DataFrame:
        counts = read_reported_table(3)["count"].astype(int).groupby("variable", sort=False)
        frequencies = {
            name: receptors.compute_frequencies(level_counts.droplevel("variable"))
            for name, level_counts in counts
        }
        return pd.concat(frequencies, names=["variable"])

    @cached_property
    def _table3_comparison(self) -> pd.DataFrame:
        reported = read_reported_table(3).drop(columns="count").rename_axis(columns="statistic")
        return _compare_with_reported(reported, self._frequencies)

    @cached_property
    def _table4_comparison(self) -> pd.DataFrame:
        return _compare_with_reported(
            read_reported_table(4).rename_axis(columns="receptor"),
            _compute_statistics(self.reported_counts),
        )

    def show_table3(self, out: Output) -> None:
        comparison = self._table3_comparison
        caption = "Table 3's counts, with Wilson's 95% intervals."
        out.table("fig3_frequencies", self._frequencies, caption, digits=4)
        out.table("table3_printed_against_computed", comparison, "Table 3 and Fig. 3.", digits=6)
        out.say(
            f"{comparison['agrees'].sum()} of these {len(comparison)} numbers follow from its "
            "counts."
        )

    def show_frequencies(self, out: Output) -> None:
        """Show Fig. 5, with Table 3's counts beside those of Table 4."""
        names = self._frequencies.index.unique("variable")
        by_source = {("Table 3 as printed", name): self._frequencies.loc[name] for name in names}
        outcome_totals = self.reported_counts["ER"].sum()
        by_source["Table 4, all patients", "Overall survival"] = receptors.compute_frequencies(
            outcome_totals
        )
        for title, counts in self.reported_counts.items():
            by_source["Table 4, the deceased", title] = receptors.compute_frequencies(
                counts["Deceased"]
            )
            by_source["Table 4, all patients", title] = receptors.compute_frequencies(
                counts.sum(axis=1)
            )
        table = pd.concat(by_source, names=["counts", "variable"]).reset_index()
        table = table.sort_values(["variable", "counts"], kind="stable")
        out.table("table3_intervals", table, "Shares by the source of their counts.", digits=4)
        table3_counts = self._frequencies["count"]
        pairs = (
            f"{table3_counts[title, 'Negative']} and {counts.iloc[0, 1]} for {title}"
            for title, counts in self.reported_counts.items()
        )
        out.say(f"Tables 3 and 4 count these receptor-negative deaths: {'; '.join(pairs)}.")
        dodge = p9.position_dodge(0.8, preserve="total")
        error_limits = {"ymin": "100 * share_low", "ymax": "100 * share_high"}
        bars = table.assign(variable=pd.Categorical(table["variable"], names))
        figure = (
            p9.ggplot(bars, p9.aes("level", "percent", fill="counts", **error_limits))
            + p9.geom_col(position=dodge, width=0.8)
            + p9.geom_errorbar(position=dodge, width=0.25)
            + p9.facet_wrap("variable", nrow=1, scales="free_x")
            + p9.scale_fill_manual(PALETTE)
            + p9.labs(x="", y="Patients (%)", fill="")
            + create_plotnine_theme(8, 3.2)
            + p9.theme(legend_position="top")
        )
        out.figure("fig5_distributions", figure, "Frequencies, with Wilson's intervals (Fig. 5).")

    def show_table4(self, out: Output) -> None:
        comparison = self._table4_comparison
        from_counts = _compute_statistics(self.reported_counts)
        caption = "All of Table 4."
        out.table(
            "table4_printed_against_computed", comparison, caption, digits=6, rows=len(comparison)
        )
        differing = comparison[~comparison["agrees"]].index.unique("statistic")
        differing_text = ", ".join(map(_format_statistic_name, differing))
        ratio = (comparison["printed"].astype(float) / comparison["computed"])["rmse"].mean()
        out.say(
            f"{comparison['agrees'].sum()} of the {len(comparison)} printed numbers agree. These "
            f"differ for at least one receptor: {differing_text}. The printed root mean square "
            f"error is {ratio:.4f} times the computed one. The computed R² is at most "
            f"{from_counts.loc['r_squared'].max():.4f}, and the smallest p-value of the F tests is "
            f"{from_counts.loc['f_p'].min():.4f}."
        )

    def show_both_sources(self, out: Output) -> None:
        sources = {
            "printed": read_reported_table(4),
            "from counts": _compute_statistics(self.reported_counts),
        }
        sources["from patients"] = _compute_statistics(self.patient_counts)
        combined = pd.concat(
            {name: statistics.stack() for name, statistics in sources.items()}, axis=1
        )
        combined = combined.rename_axis(["statistic", "receptor"])
        caption = "Table 4 as printed, from its counts and from the patients."
        out.table(
            "table4_both_sources",
            combined,
            caption,
            data=[PAPER_SOURCE, self.source],
            digits=4,
            rows=9,
        )
        for name in ("from counts", "from patients"):
            p_values = (
                f"{p_value:.4f} ({title})"
                for title, p_value in sources[name].loc["fisher_two_sided"].items()
            )
            out.say(f"Fisher's two-sided p-values {name}: {', '.join(p_values)}.")

    def show_means(self, out: Output) -> None:
        """Show Figs. 6 and 4."""
        means = pd.DataFrame(
            {"receptor": title, "status": status, "mean": column[f"{status.lower()}_mean"]}
            | {f"mean_{bound}": column[f"{status.lower()}_{bound}"] for bound in ("low", "high")}
            | {"all": self.reported_counts[str(title)]["Deceased"].sum() / column["observations"]}
            for title, column in _compute_statistics(self.reported_counts).items()
            for status in receptors.STATUSES
        )
        figure = figures.intervals(
            means,
            "mean",
            "status",
            panel="receptor",
            columns=1,
            chance="all",
            chance_label="all patients",
            xlabel="Share of patients deceased",
        )
        out.figure("fig6_oneway", figure, "Group means, with pooled 95% intervals (Fig. 6).")
        tests = {
            title: receptors.compute_t_tests(counts)
            for title, counts in self.reported_counts.items()
        }
        table = pd.concat(tests, names=["receptor"])
        label = "Share deceased, positive minus negative"
        out.table("fig4_t_tests", table, f"{label} (Fig. 4).", digits=4)
        figure = figures.intervals(
            table.reset_index(),
            "difference",
            "receptor",
            hue="test",
            chance=0,
            chance_label="no difference",
            xlabel=label,
        )
        out.figure("fig4_t_tests", figure, "Equal and unequal variances, 95% intervals (Fig. 4).")

    def decide(self, ledger: Ledger) -> None:
        """Record the verdicts on the statistics that Tables 3 and 4 report."""
        comparison = self._table4_comparison
        limits = self._table3_comparison.query("statistic != 'percent'")
        ledger.decide("wilson_intervals", limits["agrees"].sum(), rows=limits)
        derived = comparison.query("statistic.str.contains('std_error|low|high')")
        ledger.decide("group_intervals", derived["agrees"].sum(), rows=derived)
        from_counts = _compute_statistics(self.reported_counts)
        from_patients = _compute_statistics(self.patient_counts)
        for column, title in RECEPTORS.items():
            counts = self.reported_counts[title]
            deceased = counts.loc["Negative", "Deceased"]
            note = "Our number is the one that Table 4 implies."
            ledger.decide(f"negative_{column}", deceased, rows=counts, note=note)
            for statistic, value in from_counts[title].items():
                claim = f"{statistic}_{column}"
                if claim in ledger.claims:
                    note = ""
                    if not self.source.substitute:
                        note = (
                            f"METABRIC's patients give {from_patients.loc[statistic, title]:.4f}."
                        )
                    ledger.decide(claim, value, rows=counts, note=note)
        f_ratio = from_counts.loc["f_ratio", "ER"]
        critical_value = stats.f.ppf(0.95, 1, from_counts.loc["observations", "ER"] - 2)
        ledger.decide(
            "f_exceeds_critical",
            f_ratio - critical_value,
            rows=pd.DataFrame([{"f_ratio": f_ratio, "critical_value": critical_value}]),
            note=f"The critical value is {critical_value:.2f}.",
        )
        if len(self.patient_counts) == len(RECEPTORS):
            groups = read_reported_table(4).filter(regex="_(number|mean)$", axis="index")
            rows = _compare_with_reported(groups.rename_axis(columns="receptor"), from_patients)
            ledger.decide("patients", rows["agrees"].sum(), rows=rows, data=self.source)

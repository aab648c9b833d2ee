"""What ``compare --dry-run`` shows: how the files were read, before any fit."""

import textwrap

from oncobench.data.own_cohort import LoadedCohort
from oncobench.diagnostics import get_findings


class DryRun(LoadedCohort):
    """A cohort as ``compare`` would take it. Printing it gives its roles, groups and outcome."""

    def __repr__(self) -> str:
        cohort = self.cohort
        dropped = [f"Left out: {reason} ({count:,})." for reason, count in cohort.dropped.items()]
        counts = cohort.groups.groupby(cohort.strata.rename(self.target))
        warnings = [f"Warning: {finding.text}" for finding in get_findings(self.diagnostics)]
        paragraphs = [
            "\n".join([*self.notes, *dropped]),
            self._format_roles(),
            counts.agg(samples="size", groups="nunique").reset_index().to_string(index=False),
            *(textwrap.fill(warning, 100) for warning in warnings),
            f"{len(cohort.y):,} samples in {cohort.groups.nunique():,} groups, by "
            f"{cohort.X.shape[1]:,} features. Nothing was fitted or written.",
        ]
        return "\n\n".join(paragraphs)

    def _format_roles(self) -> str:
        """Return the roles as aligned text, with one row for all features of an assay."""
        roles = self.roles
        is_assay = roles["is_omics"] & (roles["role"] == "feature")
        assays = roles[is_assay].groupby(["table", "role", "reason"], as_index=False)["column"]
        summary = assays.agg(lambda names: f"{len(names):,}, such as {names.iloc[0]}")
        columns = ["table", "column", "role", "reason"]
        rows = [columns, *roles[~is_assay][columns].to_numpy(), *summary[columns].to_numpy()]
        widths = [min(max(map(len, cells)), 40) for cells in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
        return "\n".join(lines)

"""The ledger: a notebook gives the evidence for each claim, and the verdicts are computed."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from oncobench.data.cohort import Cohort, Source
from oncobench.errors import UserError
from oncobench.evaluation.results import LEAK_FREE
from oncobench.messages import make_unknown_name_error
from oncobench.paths import PARAMS
from oncobench.report.claims import NOT_TESTED, Claim, read_claims
from oncobench.report.evidence import (
    VERDICT_COLUMNS,
    Analysis,
    Evidence,
    combine_parts,
    normalize_evidence,
    summarize_analyses,
)
from oncobench.report.output import DataSources, Output, describe_data, list_sources
from oncobench.report.verdicts import render_claims_table
from oncobench.stats.comparisons import MIN_CANCERS
from oncobench.stats.estimates import Estimate

COLUMNS = [
    *("paper", "source", "claim", "published", "as_published", "leak_free", "low", "high"),
    *("data", "verdict_as_published", "verdict", "id", "notebook", "rule", "note", "figure"),
    *("unit", "margin", "finding", "part_of", "changed", "central", "robustness", "confirmatory"),
    *("includes_published", "reading", "robustness_note", "evidence"),
]


def read_ledger(paths: Iterable[Path]) -> pd.DataFrame:
    """Concatenate the ``claims.csv`` files at ``paths``, with every column as text."""
    tables = [pd.read_csv(path, dtype=str, keep_default_na=False) for path in paths]
    return pd.concat([pd.DataFrame(columns=COLUMNS), *tables], ignore_index=True).fillna("")


class Ledger:
    """A notebook's claims, with the evidence and the verdict for each.

    A claim that receives no evidence has the verdict ``not_tested``.

    Parameters
    ----------
    output : Output
        Where the tables are displayed and saved. Its data is the default data of each claim.
    claims : str or pathlib.Path, optional
        The claim file. By default it is ``params/claims/<notebook>.yaml``.
    reduced : bool, default=False
        Whether the models are smaller than the paper's, or use fewer features. Like substitute
        data, they test a claim's direction and cannot refute a printed number.
    parameters : mapping, optional
        The notebook's parameters. A claim is not tested if its ``requires`` gives another value.
    """

    def __init__(
        self,
        output: Output,
        claims: str | Path | None = None,
        *,
        reduced: bool = False,
        parameters: Mapping[str, Any] | None = None,
    ) -> None:
        self.output = output
        self.reduced = reduced
        self.parameters = parameters or {}
        self.claims = read_claims(Path(claims or PARAMS / "claims" / f"{output.notebook}.yaml"))
        self._decided_rows: dict[str, dict[str, Any]] = {}
        self._analyses: dict[str, list[Analysis]] = {}
        self._evidence_tables: dict[str, pd.DataFrame] = {}

    def decide(self, name: str, found: Evidence, **context: Any) -> None:
        """Record the evidence for a claim that has one reading.

        Parameters
        ----------
        name : str
            The claim's id in the claim file.
        found : Estimate, float or mapping
            Each protocol's result, under the keys ``"as published"`` and ``"leak-free"``; or one
            result for both, where nothing can leak. A float is exact, as a test statistic is.
        **context
            The keyword arguments of :meth:`decide_readings`.
        """
        self.decide_readings(name, {"": found}, **context)

    def decide_readings(
        self,
        name: str,
        readings: Mapping[str, Evidence],
        *,
        variants: Mapping[str, Evidence] | None = None,
        rows: pd.DataFrame | None = None,
        data: DataSources | None = None,
        note: str = "",
        other_analysis: bool = False,
        reconstructed: bool = False,
    ) -> None:
        """Record the evidence for a claim under each reading that the paper leaves open.

        Parameters
        ----------
        name : str
            The claim's id in the claim file.
        readings : mapping
            For each reading's label, its evidence as :meth:`decide` takes it. The claim's row
            shows the numbers of the first reading.
        variants : mapping, optional
            By label, the evidence of analyses that the paper did not run. They decide the
            ``robustness`` column, and never the verdict.
        rows : pandas.DataFrame, optional
            The rows from which the evidence was computed, such as one difference per cancer.
            They are saved as ``tables/claim_<name>.csv``.
        data : Cohort, Source or iterable of these, optional
            The data behind the evidence. By default it is that of ``output``. A verdict is
            confirmatory if these are cohorts that all match the claim's ``confirmatory_on``.
        note : str, default=""
            Text for the row's ``note`` column.
        other_analysis : bool, default=False
            Whether the leak-free result comes from an analysis that the paper did not run. It can
            then support the claim, but not reproduce it.
        reconstructed : bool, default=False
            Whether the paper's protocol had to be inferred. Both results can then support the
            claim, but not reproduce it.
        """
        if name not in self.claims:
            raise make_unknown_name_error("claim", name, self.claims)
        claim = self.claims[name]
        if claim.rule == "parts":
            raise UserError(f"The claim '{name}' follows from its parts. Decide those.")
        if data is None:
            data = self.output.data
        datasets = [data] if isinstance(data, Cohort | Source) else list(data)
        sources = list_sources(datasets)
        is_approximate = (
            reconstructed or self.reduced or any(source.substitute for source in sources)
        )
        analyses = []
        skip_reasons = []
        groups: dict[Literal["reading", "variant"], Mapping[str, Evidence]]
        groups = {"reading": readings, "variant": variants or {}}
        for kind, labelled_evidence in groups.items():
            for label, evidence in labelled_evidence.items():
                for protocol, estimate in normalize_evidence(evidence).items():
                    is_indirect = is_approximate or (other_analysis and protocol == LEAK_FREE)
                    reason = self._get_skip_reason(claim, sources, estimate)
                    verdict = NOT_TESTED if reason else claim.get_verdict(estimate, is_indirect)
                    analyses.append(Analysis(kind, label, protocol, estimate, verdict))
                    if kind == "reading":
                        skip_reasons.append(reason)
        if not skip_reasons:
            return
        row = summarize_analyses(claim, analyses)
        # With a changed parameter, `needs` would point to a profile that is not what is missing.
        requirement = "" if self._describe_changed_parameter(claim) else row["note"]
        notes = dict.fromkeys([note, *skip_reasons, requirement])
        self._analyses[name] = analyses
        self._decided_rows[name] = row | {
            "data": describe_data(sources),
            "note": " ".join(filter(None, notes)),
            "confirmatory": row["verdict"] != NOT_TESTED and _is_confirmatory(claim, datasets),
            "evidence": f"tables/claim_{name}.csv" if rows is not None else "",
        }
        if rows is not None:
            self._evidence_tables[name] = rows.assign(data=describe_data(sources))

    def _describe_changed_parameter(self, claim: Claim) -> str:
        """Describe the first parameter that differs from ``claim.requires``, if there is one."""
        for name, expected in claim.requires.items():
            if name not in self.parameters:
                raise UserError(f"A claim requires '{name}'. Give it in Ledger(parameters=...).")
            if (actual := self.parameters[name]) != expected:
                return f"The claim is about {name} = {expected!r}, and this run has {actual!r}."
        return ""

    def _get_skip_reason(self, claim: Claim, sources: list[Source], estimate: Estimate) -> str:
        """Return why ``estimate`` cannot test ``claim``, or an empty string if it can."""
        if reason := self._describe_changed_parameter(claim):
            return reason
        is_substitute = any(source.substitute for source in sources)
        if any(source.label_selected for source in sources):
            return "Features chosen with the labels decide no verdict."
        if is_substitute and claim.is_numeric:
            return "Substitute data cannot refute a printed number."
        if is_substitute and claim.own_data:
            return "It describes the paper's own data, of which a substitute says nothing."
        if self.reduced and (claim.full_size or claim.is_numeric):
            return "A feature filter or narrow networks cannot decide it."
        if claim.general and estimate.cancers < MIN_CANCERS:
            return f"It needs {MIN_CANCERS} cancers, and this profile has {estimate.cancers}."
        return ""

    def _get_result_row(self, name: str) -> dict[str, Any]:
        claim = self.claims[name]
        if claim.rule == "parts":
            parts = pd.DataFrame(
                {"claim": part.claim} | self._get_result_row(part_name)
                for part_name, part in self.claims.items()
                if part.part_of == name
            )
            return combine_parts(parts, claim.needs)
        if name in self._decided_rows:
            return self._decided_rows[name]
        if not claim.needs:
            raise ValueError(f"Claim '{name}' was not decided, and has no `needs` field.")
        return dict.fromkeys([*VERDICT_COLUMNS, "robustness"], NOT_TESTED) | {
            "data": "none",
            "note": self._describe_changed_parameter(claim) or claim.needs,
            "finding": "We have no result.",
            "confirmatory": False,
        }

    def build_table(self) -> pd.DataFrame:
        """Return one row per claim, with the columns ``COLUMNS``."""
        rows = [
            vars(claim)
            | {"robustness_note": "", "evidence": ""}
            | {"id": name, "notebook": self.output.notebook}
            | {"rule": _format_rule(claim), "margin": claim.tolerance}
            | self._get_result_row(name)
            for name, claim in self.claims.items()
        ]
        return pd.DataFrame(rows, columns=COLUMNS)

    def show(self) -> None:
        """Display the verdicts, and save them as ``tables/claims.csv``."""
        caption = "The paper's claims beside our results."
        table = self.build_table()
        html = render_claims_table(table)
        self.output.table("claims", table, caption, rows=len(table), html=html)
        for name, rows in self._evidence_tables.items():
            self.output.save_table(f"claim_{name}", rows)
        analyses = [
            {"id": name, "kind": item.kind, "reading": item.label, "protocol": item.protocol}
            | {"found": item.estimate, "verdict": item.verdict}
            for name, items in self._analyses.items()
            for item in items
        ]
        if analyses:
            self.output.save_table("readings", pd.DataFrame(analyses))


def _is_confirmatory(claim: Claim, datasets: list[Cohort | Source]) -> bool:
    """Return whether all ``datasets`` are cohorts that match ``claim.confirmatory_on``."""
    return bool(datasets) and all(
        isinstance(cohort, Cohort)
        and any(fnmatchcase(cohort.name, pattern) for pattern in claim.confirmatory_on)
        for cohort in datasets
    )


def _format_rule(claim: Claim) -> str:
    if claim.rule in ("matches", "within", "parts"):
        return claim.rule
    if claim.rule == "near":
        return f"near 0 ±{claim.threshold:g}"
    if claim.rule == "noninferior":
        return f"noninferior {claim.threshold - claim.margin:g}"
    return f"{claim.rule} {claim.threshold:g}"

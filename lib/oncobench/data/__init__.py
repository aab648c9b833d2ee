"""Cohorts, the catalogue of public data sets, and the readers of users' files."""

from oncobench.data.catalogue import source
from oncobench.data.catalogue.conversion import prepare
from oncobench.data.catalogue.loading import Cohorts, load_cohort, load_cohorts, load_table
from oncobench.data.cohort import Cohort, Source
from oncobench.data.multiomics import join

__all__ = [
    "Cohort",
    "Cohorts",
    "Source",
    "join",
    "load_cohort",
    "load_cohorts",
    "load_table",
    "prepare",
    "source",
]

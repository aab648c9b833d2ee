"""Write the conclusions, findings and tally of ``outputs/open`` between the README's markers."""

import sys

from oncobench.paths import PROJECT
from oncobench.site.pages import Site

RESULTS = "outputs/open"
START_MARKER = "<!-- findings: start (written by scripts/update_readme.py) -->"
END_MARKER = "<!-- findings: end -->"


def replace_findings(readme: str, findings: str) -> str:
    """Return ``readme`` with ``findings`` in place of the text between the two markers."""
    before, _, rest = readme.partition(START_MARKER)
    _, end_marker, after = rest.partition(END_MARKER)
    if not end_marker:
        sys.exit(f"README.md needs the line {START_MARKER}, and after it {END_MARKER}.")
    return f"{before}{START_MARKER}\n\n{findings}\n\n{END_MARKER}{after}"


def render_readme() -> str:
    """Return the README with the findings of ``RESULTS``."""
    findings = Site.read(PROJECT / RESULTS).format_readme_findings(RESULTS)
    return replace_findings((PROJECT / "README.md").read_text(encoding="utf-8"), findings)


if __name__ == "__main__":
    (PROJECT / "README.md").write_text(render_readme(), encoding="utf-8")

from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from oncobench.report.pages import write_page


def test_page_lists_its_sections_after_the_summary(tmp_path):
    outputs = [
        new_output("display_data", {"text/html": "<h2>As a test for &lt;b&gt;</h2>"}),
        new_output("stream", name="stdout", text="<h2>printed</h2>"),
        new_output("stream", name="stderr", text="/private/path"),
    ]
    cells = [
        new_markdown_cell("# Title\n\nThe answer."),
        new_markdown_cell("## Parameters", metadata={"tags": ["notebook-only"]}),
        new_markdown_cell("## Limits"),
        new_code_cell("source_code", outputs=outputs),
        new_markdown_cell("## Limits"),
    ]
    write_page(new_notebook(cells=cells), tmp_path / "report.html")
    page = BeautifulSoup((tmp_path / "report.html").read_bytes(), "html.parser")
    links = page.select("nav a")
    assert [link.text for link in links] == ["Limits", "As a test for <b>", "Limits"]
    assert [link["href"] for link in links] == [f"#{tag['id']}" for tag in page.select("h2")]
    assert len({link["href"] for link in links}) == 3
    assert page.nav.find_previous_sibling().text == "The answer."
    assert page.pre.text == "<h2>printed</h2>"
    assert not any(text in page.text for text in ("private", "source_code", "Parameters"))

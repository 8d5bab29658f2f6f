"""Writing measured tables into the manual, between markers."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def table(header, rows) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def fill(page: Path, name: str, text: str) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- /name -->`."""
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(opening)
    _, found, after = rest.partition(closing)
    if not found:
        raise SystemExit(f"{page} needs the markers {opening} and {closing}.")
    # Without the blank lines, Markdown would read a table as part of the comment.
    filled = f"{before}{opening}\n\n{text.strip()}\n\n{closing}{after}"
    page.write_text(filled, encoding="utf-8", newline="\n")

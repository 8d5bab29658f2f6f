"""HTML to PDF. The engine and its font come in one wheel, and it opens no connection."""

from collections.abc import Callable

import fullbleed
import fullbleed_assets

from foreshock.errors import InputError

NO_GLYPH = "\N{WHITE SQUARE}"
BOTTOM_MARGINS_MM = (15, 17, 20)


def to_pdf(html: Callable[[str], str], style: str, title: str) -> bytes:
    """`html` gives the page, when told the mark that stands for missing glyphs, if any does."""
    font = str(fullbleed_assets.asset_path("fonts/Inter-Variable.ttf"))
    engine = fullbleed.PdfEngine(font_files=[font], document_title=title, document_lang="en-GB")
    render = engine.render_pdf_with_glyph_report_and_render_time_reading_order_trace
    page = html("")
    # When a long table ends within its own margin of a page's foot, the engine sets all that
    # follows below the paper's edge, verdicts included. Another page height avoids that.
    for margin in BOTTOM_MARGINS_MM:
        sheet = f"@page {{ margin: 13mm 15mm {margin}mm; }} {style}"
        content, lacking, trace = render(page, sheet)
        if lacking:
            # The engine would leave these characters out without a sign.
            page = html(NO_GLYPH).translate({each["codepoint"]: NO_GLYPH for each in lacking})
            content, _, trace = render(page, sheet)
        if all(text["y"] < leaf["height"] for leaf in trace["pages"] for text in leaf["blocks"]):
            return bytes(content)
    raise InputError(
        f"Part of the brief “{title}” would fall off the PDF's page. Look in its template for an "
        "element that is taller than a page and cannot be split."
    )

"""A file that a student handed in, as far as it is safe to put on a page."""

from pathlib import PurePosixPath

from markupsafe import Markup

from autograder.judge.notebook.reading import UnreadableNotebook, read_cells
from autograder.pages import markup
from autograder.pages.markup import MAX_TEXT, PICTURES, Sanitiser, data_address
from autograder.pages.notebook import Shown, show


def shown_file(path: str, content: bytes) -> list[Shown]:
    """Return nothing for a file that only another program can show, such as a PDF."""
    safe, suffix = Sanitiser(), PurePosixPath(path).suffix.lower()
    if suffix in PICTURES:
        address = safe.picture(data_address(PICTURES[suffix], content))
        return [Shown("markdown", Markup('<img alt="The picture" src="{}">').format(address))]
    if content.startswith(b"%PDF") or b"\0" in content[:MAX_TEXT]:
        return []
    try:
        written = read_cells(content)
    except UnreadableNotebook:
        text = content[: 8 * MAX_TEXT].decode(errors="replace")
        return [Shown("raw", markup.code(text) if suffix == ".py" else markup.plain(text))]
    cells = [
        {
            "cell_type": it.cell_type,
            "source": it.text,
            "attachments": it.attachments,
            "outputs": [{"output_type": "stream", "text": it.saved}],
        }
        for it in written
    ]
    return show(cells, None, safe)

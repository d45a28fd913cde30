"""A Sphinx extension that gives each picture its alt text, and keeps its labels legible.

A picture shrinks with the page until its smallest label reaches a limit, and then it scrolls.
`scratchqa.plots.picture.Picture` puts the text and the size of that label in its output's metadata.
"""

import io
import math
from base64 import b64decode

from docutils import nodes
from myst_nb.core.render import MimeData, NbElementRenderer
from PIL import Image
from sphinx.application import Sphinx

LEGIBLE = 9  # pixels

_render_image = NbElementRenderer.render_image


def setup(app: Sphinx) -> dict[str, bool]:
    NbElementRenderer.render_image = render_image  # another renderer would need an entry point
    app.connect("doctree-read", frame)
    return {"parallel_read_safe": True}


def render_image(renderer: NbElementRenderer, data: MimeData) -> list[nodes.Element]:
    (image,) = _render_image(renderer, data)
    match data.output_metadata.get(data.mime_type):
        case {"alt": alt, "smallest_font": font}:
            width = Image.open(io.BytesIO(b64decode(data.content))).width
            image["alt"] = alt
            image["limits"] = (
                f' style="--least-width: {math.ceil(width * LEGIBLE / font)}px"'
                f' data-smallest-font="{font}"'
            )
    return [image]


def frame(app: Sphinx, doctree: nodes.document) -> None:
    """A picture whose labels' size is not known does not shrink at all."""
    for image in list(doctree.findall(nodes.image)):
        tags = f'<span class="picture"{image.get("limits", "")}>', "</span>"
        before, after = (nodes.raw("", tag, format="html") for tag in tags)
        place = image.parent.index(image)
        image.parent[place : place + 1] = [before, image, after]

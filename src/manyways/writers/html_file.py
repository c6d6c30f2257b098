"""One web page that holds all that it needs, and so works offline."""

from typing import BinaryIO

from bokeh.embed import file_html
from bokeh.resources import Resources

from manyways.plots.web.page import page_of

_TEMPLATE = """
{% block preamble %}
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
{% endblock %}
"""


def write(result: object, target: BinaryIO) -> None:
    page = file_html(page_of(result), Resources("inline", log_level="warn"), "manyways", template=_TEMPLATE)
    target.write(page.encode())

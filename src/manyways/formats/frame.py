"""A result as a pandas DataFrame."""

from typing import Any

from manyways.extras import needing_extras
from manyways.formats.layer import layer_of


def to_frame(result: object) -> Any:
    """The rows that a Parquet file would hold, without their geometry."""
    with needing_extras("to_frame"):
        import pandas as pd
    layer = layer_of(result)
    return pd.DataFrame(
        layer.columns | {name: pd.Series(lists, dtype=object) for name, lists in layer.courses().items()}
    )

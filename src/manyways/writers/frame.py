"""A result as a pandas DataFrame."""

from typing import Any

import numpy as np

from manyways.core.errors import needing_extras
from manyways.writers.layer import layer_of


def to_frame(result: object) -> Any:
    """The rows that a Parquet file would hold, without their geometry."""
    with needing_extras("to_frame"):
        import pandas as pd
    layer = layer_of(result)
    parts = [
        block.columns | {name: np.fromiter(lists.parted(), object) for name, lists in layer.lists(block).items()}
        for block in layer.blocks()
    ]
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})

"""Small teaching tables, by name. The last column of each is the class."""

from pathlib import Path

TABLES = {path.stem: path for path in sorted(Path(__file__).with_name("tables").glob("*.csv"))}

WEIGHTS = {"employees": "count"}
"""The tables in which a column says how many rows each row stands for."""

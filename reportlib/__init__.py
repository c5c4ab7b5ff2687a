"""Model validation reports from parameterized notebooks, and the metrics behind them."""

__version__ = "0.1.0"

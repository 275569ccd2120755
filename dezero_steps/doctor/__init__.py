"""`dezero-steps doctor`: the checks that it makes, and the trials behind them."""

"""Generates the Fortran interfaces, and the procedures behind them for each ABI."""

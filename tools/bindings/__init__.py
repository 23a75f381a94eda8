"""Generates the bindings of MPI from the table in schemas/api."""

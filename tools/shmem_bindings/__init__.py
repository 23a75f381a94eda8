"""Generates the headers and the exported functions of OpenSHMEM from schemas/shmem/calls.table."""

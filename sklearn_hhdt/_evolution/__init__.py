"""Genomes, operators, rankings and the one generation loop.

Nothing here knows of trees. Objectives are a matrix with a row for each individual, all to be
minimised; a row that starts with NaN has failed.
"""

"""The generic route: a test for any map that gives only g, under any null that can be sampled.

Composing g with a finite partition of X leaves a known map, so a sample is its cell counts. The
null's cell probabilities are found by simulation, in the region of parameters that fits the data.
"""

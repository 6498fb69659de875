"""Outlines, shape spaces and priors. Points are (x, y), with pixel centres at integers."""

"""Keypoints, their classifier and the Delaunay MRF."""

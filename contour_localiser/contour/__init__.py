"""The contour discriminant, and the search for outlines that it ranks."""

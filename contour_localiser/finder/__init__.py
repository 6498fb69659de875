"""Models and a frame in; ranked detections, particles and masks out."""

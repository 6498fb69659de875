# For nav2_docking.launch.py. In the docking server's own parameters, give the dock's plugin:
#   use_external_detection_pose: true
#   external_detection_translation_x: -0.20  # Minus the metres from the outline to the docked base.
# Its default rotations fit, because a target's z points at the camera.
/**:
  ros__parameters:
    # A dock stands on the floor, which leaves only its heading to measure.
    constraint_frame: base_link
    upright: [0.0, 0.0, 1.0]
    angle_tolerance: 1.0        # Degrees: allow for the floor and the camera's mount.
    # The server blends every pose that it gets, with no check for outliers.
    min_probability: 0.9
    publish_tf: false

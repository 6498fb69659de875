# For table_picking.launch.py. The frame `table` has its origin on the table's top, and z up.
/**:
  ros__parameters:
    mode: on_demand             # A call is answered from a later frame, so call once the arm is still.
    output_frame: base_link
    constraint_frame: table
    # The normal, then a point of the plane. The last number is the part's thickness in metres.
    on_plane: [0.0, 0.0, 1.0, 0.0, 0.0, 0.005]
    angle_tolerance: 0.5        # Degrees and metres: allow for the hand-eye calibration.
    offset_tolerance: 0.003
    min_probability: 0.9
    publish_tf: false           # MoveIt would keep a picked part's frame in its scene.

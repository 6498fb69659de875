# The localiser's and the tracker's parameters, at their defaults. Copy this file and give it as config:=FILE.
# All but autostart can also be changed while the node runs: ros2 param set /localiser NAME VALUE
# The key /** applies them whatever the node's name and namespace.
/**:
  ros__parameters:
    # What to look for. ROS cannot read an empty list, so the lists here are commented out.
    # models: [/path/to/bowl.npz, /path/to/mug.npz]
    target: ""                  # The model whose best detection is selected. Empty means any.
    min_probability: 0.5        # Lower finds more, with more false alarms.
    max_detections: 100
    # region: [0.0, 0.0, 640.0, 480.0]  # Search only here: x, y, width, height in pixels.

    # When to look.
    autostart: true             # false waits for a lifecycle manager.
    mode: continuous            # on_demand searches only after ~/request or ~/locate.
    lazy: false                 # true skips frames while no output has a subscriber.
    locate_timeout: 5.0         # Seconds that ~/locate waits for a result.

    # The camera.
    image_transport: auto       # raw, compressed, or auto: raw if anything publishes it.
    image_timeout: 3.0          # Seconds without an image before a warning.
    rectified: auto             # true, false, or auto: true on a topic named like image_rect.

    # Metric poses, for models that were taught with a size.
    output_frame: ""            # The TF frame that poses are given in. Empty means the camera's.
    constraint_frame: ""        # The TF frame of the next two. Empty means the camera's.
    # on_plane: [0.0, 0.0, 1.0, 0.0, 0.0, 0.75]  # A normal, then a point of the plane in metres.
    # upright: [0.0, 0.0, 1.0]  # The direction of the targets' y axis.
    angle_tolerance: 0.3        # Degrees: the standard deviation of those directions.
    offset_tolerance: 0.003     # Metres: that of a target's height over the plane.
    tf_timeout: 0.1             # Seconds that a pose waits for TF to reach its image's stamp.
    publish_tf: true            # false keeps the targets' frames out of TF, as MoveIt prefers.
    tf_frame: ""                # The selected detection's frame. Empty means NODE/selected.
    tf_prefix: ""               # Of each detection's frame. Empty means NODE/.

    # The outputs.
    particles: 500              # In a frame, shared among its detections.
    publish_empty_masks: true   # false suits a consumer that starts from the first mask it gets.
    overlay_keypoints: false    # true draws a keypoint detector's triangulation on ~/overlay.

    # The cost.
    effort: 1.0                 # 4 finds more partly hidden targets, in twice the time.
    budget: 0.0                 # Milliseconds that a search may take. 0 means no limit.
    threads: 1                  # More shorten a frame's latency.

    # The tracker's own.
    track_particles: 24         # Of each track. More follow rougher motion.
    search_interval: 20         # Frames between searches while every track is locked.
    cpu_share: 1.0              # Of one core, for tracking and searching. 1 sets no cap.

    # Teaching on ~/teach/polygon and ~/teach/mask.
    teach_name: target
    teach_width: 0.0            # Metres. 0 means unknown.
    teach_directory: ""         # Empty means ~/.ros/contour_localiser.

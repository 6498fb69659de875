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

    # The outputs.
    particles: 500              # In a frame, shared among its detections.
    publish_empty_masks: true   # false suits a consumer that starts from the first mask it gets.
    overlay_keypoints: false    # true draws a keypoint detector's triangulation on ~/overlay.

    # The cost.
    threads: 1                  # More shorten a frame's latency.

    # The tracker's own.
    track_particles: 24         # Of each track. More follow rougher motion.
    search_interval: 20         # Frames between searches while every track is locked.
    cpu_share: 1.0              # Of one core, for tracking and searching. 1 sets no cap.

    # Teaching on ~/teach/polygon and ~/teach/mask.
    teach_name: target
    teach_width: 0.0            # Metres. 0 means unknown.
    teach_directory: ""         # Empty means ~/.ros/contour_localiser.

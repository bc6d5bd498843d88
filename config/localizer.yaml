# The localizer's parameters at their defaults. Copy the file, change it, and pass it as params_file:=FILE.
# docs/parameters.md has the full list. A parameter file written for AMCL works too.
/**:
  ros__parameters:
    # Frames. With odom_frame_id empty, the node broadcasts map to base instead of map to odom.
    global_frame_id: map
    odom_frame_id: odom
    base_frame_id: base_link
    # Turn this off where another node, such as slam_toolbox, broadcasts map to odom.
    tf_broadcast: true
    # Seconds by which the transform is dated ahead of its scan.
    transform_tolerance: 1.0

    # Inputs. An empty name turns one off. Odometry is taken from tf where tf has it.
    scan_topic: scan
    points_topic: points
    imu_topic: imu
    odom_topic: odom
    # More LiDARs, each with its own frame on tf:
    # extra_scan_topics: [rear/scan]

    # A map_server YAML, a PCD, PLY, LAS or LAZ file, or a folder of tiles. If empty, the map comes on map_topic.
    map_file: ''
    map_topic: map
    first_map_only: false

    # No initial pose is needed. One is followed unless another place fits far better.
    set_initial_pose: false
    initial_pose: { x: 0.0, y: 0.0, z: 0.0, roll: 0.0, pitch: 0.0, yaw: 0.0 }

    # Returns outside this range, in metres, are ignored. Raise the minimum if the LiDAR sees the robot itself.
    # -1 takes the built-in limit.
    laser_min_range: -1.0
    laser_max_range: -1.0

    # These are estimated as the robot moves. The log gives the values, which hold from the start if set here.
    sweep_order: auto
    time_offset: auto

    # Set this to false when a lifecycle manager starts the node.
    autostart: true
    use_sim_time: false

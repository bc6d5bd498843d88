# slam_toolbox for slam.launch.py. What is not here keeps slam_toolbox's default.
slam_toolbox:
  ros__parameters:
    mode: mapping
    map_frame: map
    odom_frame: odom
    base_frame: base_link
    scan_topic: /scan

    # Metres a cell, and seconds between the maps that it sends.
    resolution: 0.05
    map_update_interval: 3.0
    # No more than the LiDAR's own range.
    max_laser_range: 12.0

    # A scan joins the map after this much motion: metres, radians and seconds.
    minimum_travel_distance: 0.5
    minimum_travel_heading: 0.5
    minimum_time_interval: 0.5

# The simulator's parameters at their defaults. Copy the file, change it, and pass it as simulator_params_file:=FILE.
# docs/parameters.md has the full list.
/**:
  ros__parameters:
    # An SDF world, a mesh or an occupancy map. If empty, the bundled warehouse.
    world: ''
    # A preset such as vlp16 or os1-64, a YAML or SDF file, or a sensor in the world.
    lidar: ''
    # auto, gl or raycast.
    backend: auto
    # The LiDAR on the base: x, y, z, roll, pitch, yaw.
    # mount: [0.0, 0.0, 0.3, 0.0, 0.0, 0.0]

    # The robot's URDF or xacro file, which gives its frames, its shape and its sensors.
    urdf: ''
    # auto, differential, holonomic or ackermann.
    base: auto
    # footprint: '[[0.3, 0.2], [0.3, -0.2], [-0.3, -0.2], [-0.3, 0.2]]'

    # Several robots, each in its own namespace, and what differs between them.
    # robots: [one, two]
    # two:
    #   start: [2.0, 0.0, 3.14]

    # tour drives about until a cmd_vel arrives, none waits for one, and anything else is a TUM file.
    route: tour
    # Metres a second.
    speed: 1.0
    # The base in the world: x, y, yaw.
    # start: [0.0, 0.0, 0.0]

    # Errors of the LiDAR, the IMU and the wheels.
    noise: true
    seed: 1

    # With this on, give every other node use_sim_time. Only one simulator may publish the clock.
    publish_clock: true
    # 0 is as fast as the machine allows.
    real_time_factor: 1.0
    paused: false

    odom_frame_id: odom
    base_frame_id: base_link
    lidar_frame_id: lidar
    imu_frame_id: imu

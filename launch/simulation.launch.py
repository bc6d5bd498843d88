"""A simulated robot with a LiDAR, an IMU and odometry: ros2 launch scanlock simulation.launch.py lidar:=vlp16"""

import os

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

CONFIG = os.path.join(get_package_share_directory('scanlock'), 'config')

# Each sets the parameter of its name, unless it is empty.
OVERRIDES = [
    ('world', '', 'An SDF world, a mesh or an occupancy map, instead of the bundled warehouse.'),
    ('urdf', '', "The robot's URDF or xacro file."),
    ('base', '', 'differential, holonomic or ackermann.'),
    ('base_frame_id', '', "base_footprint gives the two frames that Nav2's stock parameters name."),
    ('lidar', '', 'A preset such as vlp16, a YAML or SDF file, or a sensor in the world.'),
    ('backend', '', 'auto, gl or raycast.'),
    ('route', '', 'tour, none (wait for cmd_vel) or a TUM file.'),
    ('real_time_factor', '', 'Simulated seconds to a real one; 0 is as fast as the machine allows.'),
    ('paused', '', 'true starts paused.'),
    ('publish_clock', '', 'false stamps with wall time and publishes no /clock.'),
]


def simulator(context):
    argument = context.launch_configurations
    params_file = argument['simulator_params_file']
    if not os.path.isfile(params_file):
        raise FileNotFoundError(f'simulator_params_file {params_file} does not exist')
    given = {name: os.path.expanduser(argument[name]) for name, _, _ in OVERRIDES if argument[name]}
    return [
        Node(
            package='scanlock',
            executable='simulator',
            name='simulator',
            namespace=argument['namespace'],
            parameters=[params_file, given],
            output='screen',
        ),
    ]


def generate_launch_description():
    arguments = [
        *OVERRIDES,
        ('simulator_params_file', os.path.join(CONFIG, 'simulator.yaml'), "The simulator's parameters."),
        ('namespace', '', 'The namespace of every topic, tf included.'),
    ]
    return LaunchDescription([
        *(DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments),
        OpaqueFunction(function=simulator),
    ])

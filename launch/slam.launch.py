"""slam_toolbox maps the simulated world: ros2 launch scanlock slam.launch.py

It also takes the arguments of simulation.launch.py.
"""

import os

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.substitutions import FindPackageShare

SHARE = get_package_share_directory('scanlock')


def generate_launch_description():
    return LaunchDescription([
        IncludeLaunchDescription(
            os.path.join(SHARE, 'launch', 'require.launch.py'),
            launch_arguments=[('required_packages', 'slam_toolbox')]),
        DeclareLaunchArgument(
            'slam_params_file',
            default_value=os.path.join(SHARE, 'config', 'slam_toolbox.yaml'),
            description="slam_toolbox's parameters."),
        DeclareLaunchArgument(
            'localizer', default_value='true', description='Whether the localizer, and RViz if asked, follow the map.'),
        IncludeLaunchDescription(os.path.join(SHARE, 'launch', 'simulation.launch.py')),
        # Its own launch file knows whether this distribution's node has a lifecycle.
        IncludeLaunchDescription(
            PathJoinSubstitution([FindPackageShare('slam_toolbox'), 'launch', 'online_async_launch.py']),
            launch_arguments=[('use_sim_time', 'true')]),
        # slam_toolbox broadcasts map to odom, and only one node may.
        IncludeLaunchDescription(
            os.path.join(SHARE, 'launch', 'localization.launch.py'),
            launch_arguments=[('use_sim_time', 'true'), ('tf_broadcast', 'false')],
            condition=IfCondition(LaunchConfiguration('localizer'))),
    ])

"""The localizer finds and follows a simulated robot: ros2 launch scanlock demo.launch.py

It also takes the arguments of simulation.launch.py and localization.launch.py.
"""

import atexit
import os
import shutil
import subprocess
import tempfile

from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, RegisterEventHandler
from launch.actions import SetLaunchConfiguration, Shutdown
from launch.event_handlers import OnProcessExit

SHARE = get_package_share_directory('scanlock')


def map_of(world, in_3d):
    if not world and not in_3d:
        return os.path.join(SHARE, 'maps', 'warehouse.yaml')
    folder = tempfile.mkdtemp(prefix='scanlock-demo-')
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = os.path.join(folder, 'map.pcd' if in_3d else 'map.yaml')
    scanlock = os.path.join(get_package_prefix('scanlock'), 'bin', 'scanlock')
    world = os.path.expanduser(world) or os.path.join(SHARE, 'maps', 'warehouse.sdf')
    subprocess.run([scanlock, 'map', '--world', world, '--out', path], check=True)
    return path


def choose_map_and_lidar(context):
    argument = context.launch_configurations
    in_3d = argument['dimensions'] == '3'
    return [
        SetLaunchConfiguration('map', argument.get('map') or map_of(argument.get('world', ''), in_3d)),
        SetLaunchConfiguration('lidar', argument.get('lidar') or ('vlp16' if in_3d else '')),
    ]


def generate_launch_description():
    return LaunchDescription([
        DeclareLaunchArgument('rviz', default_value='true', description='Whether to open RViz.'),
        DeclareLaunchArgument(
            'dimensions', default_value='2', choices=['2', '3'], description='3 puts a vlp16 in a point map.'),
        RegisterEventHandler(OnProcessExit(on_exit=lambda _, context: None if context.is_shutdown else Shutdown())),
        OpaqueFunction(function=choose_map_and_lidar),
        IncludeLaunchDescription(os.path.join(SHARE, 'launch', 'localization.launch.py')),
        # Wall time lets other tools look on as they are, and several demos run side by side.
        IncludeLaunchDescription(
            os.path.join(SHARE, 'launch', 'simulation.launch.py'), launch_arguments=[('publish_clock', 'false')]),
    ])

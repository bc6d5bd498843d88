"""The localizer on a playing bag: ros2 launch scanlock replay.launch.py bag:=my_bag map:=my_map.yaml

It also takes the arguments of localization.launch.py.
"""

import os

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, OpaqueFunction
from launch.actions import RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit


def player(context):
    argument = context.launch_configurations
    command = ['ros2', 'bag', 'play', os.path.expanduser(argument['bag']), '--clock', '--disable-keyboard-controls']
    command += ['--rate', argument['rate'], '--delay', argument['delay']]
    if argument['loop'].lower() == 'true':
        command.append('--loop')
    play = ExecuteProcess(cmd=command, output='screen')

    def end_with_first_exit(event, context):
        window_stays = argument['rviz'].lower() == 'true' and event.action is play and event.returncode == 0
        return None if window_stays or context.is_shutdown else Shutdown()

    return [RegisterEventHandler(OnProcessExit(on_exit=end_with_first_exit)), play]


def generate_launch_description():
    return LaunchDescription([
        DeclareLaunchArgument('bag', description='A rosbag2 folder or file.'),
        DeclareLaunchArgument('rate', default_value='1.0', description='Times real time.'),
        DeclareLaunchArgument('delay', default_value='3.0', description='Seconds in which the localizer can start.'),
        DeclareLaunchArgument('loop', default_value='false', description='Whether to play the bag again and again.'),
        IncludeLaunchDescription(
            os.path.join(get_package_share_directory('scanlock'), 'launch', 'localization.launch.py'),
            launch_arguments=[('use_sim_time', 'true')]),
        OpaqueFunction(function=player),
    ])

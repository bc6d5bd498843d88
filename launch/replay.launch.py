"""The localizer on a playing bag: ros2 launch scanlock replay.launch.py bag:=my_bag map:=my_map.yaml

It also takes the arguments of localization.launch.py.
"""

import os
import re

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, OpaqueFunction
from launch.actions import RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit
from launch_ros.actions import Node

SHARE = get_package_share_directory('scanlock')


def map_frame(params_file):
    with open(params_file, encoding='utf-8-sig') as file:
        found = re.search(r'''^\s*global_frame_id:\s*["']?([\w/]+)''', file.read(), re.MULTILINE)
    return found[1] if found else 'map'


def player(context):
    argument = context.launch_configurations
    command = ['ros2', 'bag', 'play', os.path.expanduser(argument['bag']), '--clock', '--disable-keyboard-controls']
    command += ['--rate', argument['rate'], '--delay', argument['delay']]
    if argument['loop'].lower() == 'true':
        command.append('--loop')
    command += ['--qos-profile-overrides-path', os.path.join(SHARE, 'config', 'replay_qos.yaml')]
    # What another localizer said when the bag was recorded must not mix with what this one says.
    command += ['--remap', '/amcl_pose:=/recorded/amcl_pose']
    relays = []
    if argument['tf_broadcast'].lower() not in ('false', '0'):
        tf = '/'.join(['', *filter(None, argument['namespace'].split('/')), 'tf'])
        command.append(f'{tf}:={tf[:-2]}recorded/tf')
        relays.append(Node(
            package='scanlock', executable='tf_filter', name='tf_filter', namespace=argument['namespace'],
            parameters=[{'global_frame_id': map_frame(argument['params_file'])}], output='screen'))
    play = ExecuteProcess(cmd=command, output='screen')

    def end_with_first_exit(event, context):
        window_stays = argument['rviz'].lower() == 'true' and event.action is play and event.returncode == 0
        return None if window_stays or context.is_shutdown else Shutdown()

    return [RegisterEventHandler(OnProcessExit(on_exit=end_with_first_exit)), *relays, play]


def generate_launch_description():
    return LaunchDescription([
        IncludeLaunchDescription(
            os.path.join(SHARE, 'launch', 'require.launch.py'), launch_arguments=[('required_packages', 'ros2bag')]),
        DeclareLaunchArgument('bag', description='A rosbag2 folder or file.'),
        DeclareLaunchArgument('rate', default_value='1.0', description='Times real time.'),
        DeclareLaunchArgument('delay', default_value='3.0', description='Seconds in which the localizer can start.'),
        DeclareLaunchArgument('loop', default_value='false', description='Whether to play the bag again and again.'),
        IncludeLaunchDescription(
            os.path.join(SHARE, 'launch', 'localization.launch.py'), launch_arguments=[('use_sim_time', 'true')]),
        OpaqueFunction(function=player),
    ])

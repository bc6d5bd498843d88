"""The localizer on a robot: ros2 launch scanlock localization.launch.py map:=my_map.yaml"""

import os

from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

CONFIG = os.path.join(get_package_share_directory('scanlock'), 'config')


def localizer(context):
    argument = context.launch_configurations
    if not os.path.isfile(argument['params_file']):
        raise FileNotFoundError(f"params_file {argument['params_file']} does not exist")
    given = {
        'map_file': os.path.expanduser(argument['map']),
        'use_sim_time': argument['use_sim_time'],
        'tf_broadcast': argument['tf_broadcast'],
    }
    return [
        Node(
            package='scanlock',
            executable='localizer',
            name='localizer',
            namespace=argument['namespace'],
            parameters=[argument['params_file'], {name: value for name, value in given.items() if value}],
            output='screen',
        ),
    ]


def rviz(context):
    # Launch would fail on a missing package, and leave the nodes that it has started running.
    if 'rviz2' not in get_packages_with_prefixes():
        return [LogInfo(msg='rviz2 is not installed, so there is no window.')]
    argument = context.launch_configurations
    return [
        Node(
            package='rviz2',
            executable='rviz2',
            namespace=argument['namespace'],
            arguments=['-d', os.path.join(CONFIG, 'scanlock.rviz')],
            parameters=[{'use_sim_time': argument['use_sim_time'].lower() == 'true'}],
            remappings=[('/tf', 'tf'), ('/tf_static', 'tf_static')],
        ),
    ]


def generate_launch_description():
    arguments = [
        ('map', '', 'A map_server YAML, a PCD, PLY, LAS or LAZ file, or a folder of tiles. If empty, the map topic is used.'),
        ('params_file', os.path.join(CONFIG, 'localizer.yaml'), "The localizer's parameters."),
        ('namespace', '', 'The namespace of every topic, tf included.'),
        ('use_sim_time', '', 'true takes the time from /clock. If empty, the parameter file decides.'),
        ('tf_broadcast', '', 'false leaves map to odom to another node. If empty, the parameter file decides.'),
        ('rviz', 'false', 'Whether to open RViz.'),
    ]
    return LaunchDescription([
        *(DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments),
        OpaqueFunction(function=localizer),
        OpaqueFunction(function=rviz, condition=IfCondition(LaunchConfiguration('rviz'))),
    ])

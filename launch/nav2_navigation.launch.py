"""Stands in for nav2_bringup's navigation_launch.py, with the same arguments. All commands pass the guard."""

import os
import re

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch_ros.actions import Node, PushRosNamespace, SetRemap

LAUNCH = os.path.dirname(__file__)
DISTRO = os.environ.get('ROS_DISTRO', '')


def outputs(params_file):
    """The base's topic, and Nav2's outputs that reach it. Distributions are named in alphabetical order."""
    if DISTRO < 'jazzy':
        return 'cmd_vel', ['velocity_smoother:cmd_vel_smoothed', 'behavior_server:cmd_vel']
    topic = 'cmd_vel'
    if params_file:
        with open(params_file, encoding='utf-8') as file:
            named = re.search(r'''^[^#\n]*\bcmd_vel_out_topic["']?\s*:\s*["']?([\w/]+)''', file.read(), re.MULTILINE)
        if named and named[1].split('/')[-1] != 'cmd_vel_in':
            topic = named[1]
    return topic, [f'collision_monitor:{topic}', 'docking_server:cmd_vel', 'following_server:cmd_vel']


def nodes(context):
    argument = context.launch_configurations
    # A remapping can't name a node inside a container, so each is a process.
    nav2 = IncludeLaunchDescription(
        os.path.join(get_package_share_directory('nav2_bringup'), 'launch', 'navigation_launch.py'),
        launch_arguments=[('use_composition', 'False')])
    if argument['guard'].lower() in ('false', '0'):
        return [nav2]
    settings = {
        'state_topic': argument['state_topic'],
        'degraded_speed_share': argument['degraded_speed_share'],
        'use_sim_time': argument['use_sim_time'].lower() in ('true', '1'),
    }
    base_topic, guarded = outputs(argument.get('params_file'))
    pushes = argument['namespace'] and DISTRO > 'jazzy'
    return [
        GroupAction([*(SetRemap(src=output, dst='cmd_vel_in') for output in guarded), nav2]),
        GroupAction([
            *([PushRosNamespace(argument['namespace'])] if pushes else []),
            Node(
                package='scanlock', executable='guard', name='guard', parameters=[settings], respawn=True,
                remappings=[('cmd_vel', base_topic)], output='screen'),
        ]),
    ]


def generate_launch_description():
    arguments = [
        ('guard', 'true', 'false sends commands straight to the base, even while the robot is lost.'),
        ('state_topic', 'amcl/state', "The localizer's state."),
        ('degraded_speed_share', '0.5', 'The share of the commanded speed while the pose is degraded.'),
        ('namespace', '', "As in Nav2's file."),
        ('use_sim_time', 'false', 'Whether to take the time from /clock.'),
    ]
    return LaunchDescription([
        IncludeLaunchDescription(
            os.path.join(LAUNCH, 'require.launch.py'), launch_arguments=[('required_packages', 'nav2_bringup')]),
        *(DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments),
        OpaqueFunction(function=nodes),
    ])

"""Stands in for nav2_bringup's navigation_launch.py, with the same arguments. All commands pass the guard."""

import os

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch_ros.actions import Node, PushRosNamespace, SetRemap

LAUNCH = os.path.dirname(__file__)
DISTRO = os.environ.get('ROS_DISTRO', '')
# The outputs that reach the base. Distributions are named in alphabetical order.
OUTPUTS = (
    ['velocity_smoother:cmd_vel_smoothed', 'behavior_server:cmd_vel'] if DISTRO < 'jazzy'
    else ['collision_monitor:cmd_vel', 'docking_server:cmd_vel'])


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
    pushes = argument['namespace'] and DISTRO > 'jazzy'
    return [
        GroupAction([*(SetRemap(src=output, dst='cmd_vel_in') for output in OUTPUTS), nav2]),
        GroupAction([
            *([PushRosNamespace(argument['namespace'])] if pushes else []),
            Node(
                package='scanlock', executable='guard', name='guard', parameters=[settings], respawn=True,
                output='screen'),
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

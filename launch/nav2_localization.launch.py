"""Stands in for nav2_bringup's localization_launch.py, with the same arguments and the same parameter file.

The node is named amcl, as Nav2's parameters, lifecycle manager and Python commander expect.
"""

import os

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, OpaqueFunction
from launch.substitutions import PathJoinSubstitution
from launch_ros.actions import Node, PushRosNamespace
from launch_ros.descriptions import ParameterFile
from launch_ros.substitutions import FindPackageShare

LAUNCH = os.path.dirname(__file__)
PACKAGES = 'nav2_common nav2_lifecycle_manager nav2_map_server'


def nodes(context):
    from nav2_common.launch import RewrittenYaml

    argument = context.launch_configurations

    def is_true(name):
        return argument[name].lower() in ('true', '1')

    clock = {'use_sim_time': is_true('use_sim_time')}
    map_file = {'yaml_filename': os.path.expanduser(argument['map'])} if argument['map'] else {}
    # On Humble a file's value can beat a later override in Nav2's nodes, so the file is rewritten too.
    rewrites = {name: str(value) for name, value in {**clock, **map_file}.items()}
    params_file = ParameterFile(
        RewrittenYaml(
            source_file=argument['params_file'],
            root_key=argument['namespace'],
            param_rewrites=rewrites,
            convert_types=True),
        allow_substs=True)

    def node(package, executable, name, parameters, **options):
        return Node(
            package=package, executable=executable, name=name, parameters=[*parameters, clock], output='screen',
            ros_arguments=['--log-level', argument['log_level']], **options)

    respawn = {'respawn': is_true('use_respawn'), 'respawn_delay': 2.0}
    managed = {'autostart': is_true('autostart'), 'node_names': ['map_server', 'amcl']}
    # Up to Jazzy, Nav2 leaves the namespace to the including file. Distributions are named in alphabetical order.
    pushes = argument['namespace'] and os.environ.get('ROS_DISTRO', '') > 'jazzy'
    return [
        GroupAction([
            *([PushRosNamespace(argument['namespace'])] if pushes else []),
            node('nav2_map_server', 'map_server', 'map_server', [params_file, map_file], **respawn),
            node('scanlock', 'localizer', 'amcl', [params_file, {'autostart': False}], **respawn),
            node('nav2_lifecycle_manager', 'lifecycle_manager', 'lifecycle_manager_localization', [managed]),
        ]),
    ]


def generate_launch_description():
    stock_parameters = PathJoinSubstitution([FindPackageShare('nav2_bringup'), 'params', 'nav2_params.yaml'])
    arguments = [
        ('map', '', "The map server's YAML file. If empty, the parameter file names it."),
        ('params_file', stock_parameters, "Nav2's parameter file."),
        ('namespace', '', "As in Nav2's file: pushed by the including file up to Jazzy, and by this one after it."),
        ('use_sim_time', 'false', 'Whether to take the time from /clock.'),
        ('autostart', 'true', 'Whether the lifecycle manager starts the nodes at once.'),
        ('use_respawn', 'False', 'Whether to restart a node that dies.'),
        ('log_level', 'info', 'The log level of all three nodes.'),
        ('use_composition', 'False', 'Has no effect: each node is a process.'),
        ('container_name', 'nav2_container', 'Has no effect.'),
    ]
    return LaunchDescription([
        IncludeLaunchDescription(
            os.path.join(LAUNCH, 'require.launch.py'), launch_arguments=[('required_packages', PACKAGES)]),
        *(DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments),
        OpaqueFunction(function=nodes),
    ])

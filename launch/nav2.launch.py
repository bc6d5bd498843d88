"""All of Nav2 on scanlock, with the guard, ready for a goal: ros2 launch scanlock nav2.launch.py

On a robot: ros2 launch scanlock nav2.launch.py simulator:=false map:=my_map.yaml params_file:=nav2_params.yaml
It also takes the arguments of simulation.launch.py, nav2_localization.launch.py and nav2_navigation.launch.py.
"""

import os

from ament_index_python.packages import get_package_share_directory, get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, LogInfo, OpaqueFunction
from launch_ros.actions import Node, SetParameter

LAUNCH = os.path.dirname(__file__)
PACKAGES = 'nav2_bringup nav2_common nav2_lifecycle_manager nav2_map_server'


def include(name, **arguments):
    return GroupAction([IncludeLaunchDescription(os.path.join(LAUNCH, name), launch_arguments=arguments.items())])


def stack(context):
    argument = context.launch_configurations
    simulated = argument['simulator'].lower() in ('true', '1')
    if argument.get('use_namespace', '').lower() in ('true', '1') or argument.get('slam', '').lower() in ('true', '1'):
        raise RuntimeError('use_namespace and slam are not offered: push the namespace in a file that includes this one')
    if argument.get('world') and simulated and not argument['map']:
        raise RuntimeError('Give the map of that world too: scanlock map --world WORLD --out map.yaml')
    warehouse = os.path.join(get_package_share_directory('scanlock'), 'maps', 'warehouse.yaml')
    clock = argument['use_sim_time'] or str(simulated).lower()
    actions = [
        include('nav2_localization.launch.py', map=argument['map'] or (warehouse if simulated else ''), use_sim_time=clock),
        include('nav2_navigation.launch.py', use_sim_time=clock),
    ]
    if simulated:
        # Nav2's stock parameters name both base_footprint and base_link.
        base = argument.get('base_frame_id') or ('' if argument.get('urdf') else 'base_footprint')
        actions.append(include('simulation.launch.py', route=argument.get('route') or 'none', base_frame_id=base))
    if argument['rviz'].lower() not in ('true', '1'):
        return actions
    if 'rviz2' not in get_packages_with_prefixes():
        return [*actions, LogInfo(msg='rviz2 is not installed, so there is no window.')]
    view = os.path.join(get_package_share_directory('nav2_bringup'), 'rviz', 'nav2_default_view.rviz')
    window = Node(package='rviz2', executable='rviz2', arguments=['-d', view])
    return [*actions, GroupAction([SetParameter('use_sim_time', clock.lower() in ('true', '1')), window])]


def generate_launch_description():
    arguments = [
        ('simulator', 'true', 'false leaves the sensors and the base to a real robot.'),
        ('map', '', "The map server's YAML file. If empty, the simulator's warehouse, or the parameter file's map."),
        ('use_sim_time', '', 'Whether to take the time from /clock. If empty, true with the simulator.'),
        ('rviz', 'true', "Whether to open RViz with Nav2's view."),
    ]
    return LaunchDescription([
        IncludeLaunchDescription(
            os.path.join(LAUNCH, 'require.launch.py'), launch_arguments=[('required_packages', PACKAGES)]),
        *(DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments),
        OpaqueFunction(function=stack),
    ])

"""Included by the other launch files, so that they end before anything starts if a package is missing."""

from ament_index_python.packages import get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import OpaqueFunction


def check(context):
    installed = get_packages_with_prefixes()
    missing = [name for name in context.launch_configurations['required_packages'].split() if name not in installed]
    if missing:
        debs = ' '.join(f"ros-$ROS_DISTRO-{name.replace('_', '-')}" for name in missing)
        raise RuntimeError(f"This launch file needs {', '.join(missing)}: sudo apt install {debs}")


def generate_launch_description():
    return LaunchDescription([OpaqueFunction(function=check)])

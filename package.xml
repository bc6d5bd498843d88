<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>scanlock</name>
  <version>0.1.0</version>
  <description>LiDAR localization that needs no starting pose and says how far to trust it, with a LiDAR simulator</description>
  <maintainer email="scanlock@example.invalid">The scanlock project</maintainer>
  <license>Apache-2.0</license>

  <!-- Node.js 20.19 or later is needed too. It is not listed, because rosdep would install an older one. -->
  <buildtool_depend>ament_cmake</buildtool_depend>

  <!-- rclnodejs finds ROS through the ros2 command, links to these and generates code for the messages. -->
  <build_depend>ros2cli</build_depend>
  <depend>rcl</depend>
  <depend>rcl_action</depend>
  <depend>rcl_lifecycle</depend>
  <depend>bond</depend>
  <depend>diagnostic_msgs</depend>
  <depend>geometry_msgs</depend>
  <depend>lifecycle_msgs</depend>
  <depend>nav2_msgs</depend>
  <depend>nav_msgs</depend>
  <depend>rcl_interfaces</depend>
  <depend>rosgraph_msgs</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>
  <depend>std_srvs</depend>
  <depend>tf2_msgs</depend>
  <depend>visualization_msgs</depend>

  <!-- Nav2, RViz, slam_toolbox and ros2bag serve single launch files, each of which names what it lacks. -->
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>ros2launch</exec_depend>

  <test_depend>nav2_bringup</test_depend>
  <test_depend>nav2_simple_commander</test_depend>
  <test_depend>rclpy</test_depend>
  <test_depend>rosbag2_storage_mcap</test_depend>
  <test_depend>rosidl_runtime_py</test_depend>
  <test_depend>tf2_ros</test_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>

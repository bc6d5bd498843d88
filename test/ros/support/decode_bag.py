"""Prints, as JSON, the last message of each topic of a bag as ROS decodes it, and how many there were."""

import json
import sys

from rclpy.serialization import deserialize_message
import rosbag2_py
from rosidl_runtime_py import message_to_ordereddict
from rosidl_runtime_py.utilities import get_message

reader = rosbag2_py.SequentialReader()
reader.open(rosbag2_py.StorageOptions(uri=sys.argv[1], storage_id='mcap'), rosbag2_py.ConverterOptions('', ''))
types = {topic.name: get_message(topic.type) for topic in reader.get_all_topics_and_types()}
counts, last = {}, {}
while reader.has_next():
    topic, cdr, _ = reader.read_next()
    counts[topic] = counts.get(topic, 0) + 1
    last[topic] = deserialize_message(cdr, types[topic])

with open(sys.argv[2], 'w') as out:
    found = {topic: {'count': counts[topic], 'last': message_to_ordereddict(last[topic])} for topic in last}
    out.write(json.dumps(found).replace('Infinity', '1e999').replace('NaN', 'null'))

"""An rclpy node steered by JSON lines, through which the tests see topics as any ROS user's code would."""

import json
import queue
import sys
import threading

import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosidl_runtime_py import message_to_ordereddict, set_message_fields
from rosidl_runtime_py.utilities import get_message

rclpy.init()
node = rclpy.create_node('probe')
subscriptions = []
publishers = {}
relays = {}
orders = queue.Queue()


def qos_of(order):
    return QoSProfile(
        depth=1000,
        reliability=ReliabilityPolicy.BEST_EFFORT if order.get('bestEffort') else ReliabilityPolicy.RELIABLE,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if order.get('latched') else DurabilityPolicy.VOLATILE)


def obey(order):
    action, topic = order['action'], order['topic']
    if action == 'listen':
        subscription = node.create_subscription(get_message(order['type']), topic, lambda _: None, qos_of(order))
        subscriptions.append((subscription, order))
    elif action == 'advertise':
        publishers[topic] = node.create_publisher(get_message(order['type']), topic, qos_of(order))
    elif action == 'publish':
        message = publishers[topic].msg_type()
        set_message_fields(message, order['fields'])
        publishers[topic].publish(message)
    elif action == 'relay':
        relays[topic] = order


def report(order, message, info):
    relay = relays.get(order['topic'], {})
    if relay.get('to'):
        set_message_fields(message, relay.get('fields', {}))
        publishers[relay['to']].publish(message)
    fields = message_to_ordereddict(message, truncate_length=order.get('truncate', 64))
    line = json.dumps({'topic': order['topic'], 'sent': info['source_timestamp'] / 1e9, **fields})
    print(line.replace('Infinity', '1e999').replace('NaN', 'null'))


threading.Thread(target=lambda: [orders.put(json.loads(line)) for line in sys.stdin], daemon=True).start()
print('probe is ready', file=sys.stderr)
while True:
    try:
        obey(orders.get(timeout=0.02))
    except queue.Empty:
        pass
    # Unlike a callback, taking by hand tells when a message was sent.
    for subscription, order in subscriptions:
        while taken := subscription.handle.take_message(subscription.msg_type, False):
            report(order, *taken)

"""Inverse kinematics of a jointed arm, with a penalty on poses that are nearly singular."""

import numpy as np

LENGTHS = np.array([1.0, 0.8, 0.5])
TARGET = [1.2, 0.4, 0.7]
start = np.array([0.3, -0.5, 0.9])


def rotation(axis, angle):
    x, y, z = np.asarray(axis) / np.linalg.norm(axis)
    K = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.identity(3) + np.sin(angle) * K + (1 - np.cos(angle)) * K.dot(K)


def loss(angles):
    pose, joints, axes = np.eye(4), [], []
    for angle, length, axis in zip(angles, LENGTHS, ([0, 0, 1], [0, 1, 0], [1, 1, angles[0]]), strict=True):
        link = np.eye(4)
        link[:3, :3] = rotation(axis, angle)
        link[:3, 3] = link[:3, :3] @ [length, 0, 0]
        joints.append(pose[:3, 3].copy())
        axes.append(pose[:3, :3] @ axis)
        pose = pose @ link
    tip = (pose @ np.append(np.zeros(3), 1))[:-1]
    jacobian = np.column_stack([np.cross(axis, tip - joint) for axis, joint in zip(axes, joints, strict=True)])
    block = np.block([[jacobian, np.zeros((3, 1))], [np.zeros(3), angles[0]]])
    return np.linalg.norm(tip - TARGET) ** 2 + 0.01 * np.log(np.linalg.cond(block)) + np.hypot(*tip[:2])

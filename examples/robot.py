"""A robot learns to steer from five distance sensors, by watching a driver who sees better than it does.

    python robot.py

Everything is simulated: the room, the sensors, the driver and the Uno. With a real robot, log the
sensors while you drive it by remote control, and give that table to `treegen run`.
"""

import csv
import sys

import numpy as np

import treegen

SENSORS = {"left": 70, "front_left": 35, "front": 0, "front_right": -35, "right": -70}  # degrees
MOVES = {"forward": (5, 0), "left": (0, 12), "right": (0, -12)}  # centimetres and degrees in one step
ROOM = np.array([500.0, 400.0])  # centimetres
PILLARS, PILLAR_RADIUS = np.array([[150.0, 140.0], [340.0, 270.0], [380.0, 90.0]]), 35
ROBOT_RADIUS, SENSOR_RANGE = 8, 250


def distances(place, heading):
    """How far each sensor's beam goes before it meets a wall or a pillar."""
    angles = np.radians(heading + np.array(list(SENSORS.values())))
    beams = np.c_[np.cos(angles), np.sin(angles)]
    to_walls = np.where(beams > 0, ROOM - place, place) / np.maximum(np.abs(beams), 1e-9)
    along = beams @ (PILLARS - place).T
    depth = PILLAR_RADIUS**2 - (((PILLARS - place) ** 2).sum(axis=1) - along**2)
    to_pillars = np.where((depth > 0) & (along > 0), along - np.sqrt(np.abs(depth)), np.inf)
    return np.c_[to_walls, to_pillars].min(axis=1).clip(0, SENSOR_RANGE)


def clearance(place):
    return min(*place, *(ROOM - place), *(np.hypot(*(PILLARS - place).T) - PILLAR_RADIUS)) - ROBOT_RADIUS


def driver(true, readings):
    """Knows the true distances: goes on while the way is clear, else turns to the side with more room."""
    left, front_left, front, front_right, right = true
    if front > 45 and min(front_left, front_right) > 30 and min(left, right) > 18:
        return "forward"
    return "left" if left + front_left > right + front_right else "right"


def drive(steer, trips, steps, seed):
    """Trips from random places. Returns what was sensed and done at each step, and how many trips crashed."""
    random, log, crashes = np.random.default_rng(seed), [], 0
    for _ in range(trips):
        while clearance(place := random.uniform(0, ROOM)) < 15:
            pass
        heading = random.uniform(0, 360)
        for _ in range(steps):
            true = distances(place, heading)
            readings = np.rint(true * random.normal(1, 0.04, len(true))).clip(0, SENSOR_RANGE).astype(int)
            move = steer(true, readings)
            log.append([*readings.tolist(), move])
            ahead, turn = MOVES[move]
            heading += turn + random.normal(0, 1)
            place = place + ahead * np.array([np.cos(np.radians(heading)), np.sin(np.radians(heading))])
            if clearance(place) < 0:
                crashes += 1
                break
    return log, crashes


# 1. Watch the driver.
log, _ = drive(driver, trips=100, steps=50, seed=1)
with open("robot.csv", "w", newline="") as file:
    csv.writer(file).writerows([[*SENSORS, "steer"], *log])

# 2. Learn in 1 KB of flash. Neighbouring steps are alike, so whole trips are left out, not random rows.
table = treegen.read_table("robot.csv")
model = treegen.train(
    table, "tree", name="robot", flash="1k", input_type="uint8", min_leaf=20, leave_out=1000
)
print(model)

# 3. Let the model drive.
log, crashes = drive(lambda true, readings: model.predict([readings])[0], trips=20, steps=100, seed=2)
metres = sum(MOVES[row[-1]][0] for row in log) / 100
print(f"The model drove {metres:.0f} m in 20 trips, with {crashes} crashes.")

# 4. Write the sketch, and check it on a simulated Uno.
project = treegen.write_project(model, "robot_project")
validation = treegen.validate(project.folder)
print(f"It steers as the driver did in {validation.accuracy:.0%} of the steps left out.")
verdict = "agrees" if validation.passed else "DISAGREES"
print(f"On {validation.device}, {project.header} {verdict} with the model.")
sys.exit(0 if validation.passed else 1)

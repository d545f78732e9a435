"""Should we play tennis? From fourteen days of weather to a checked Arduino sketch.

python play_tennis.py           checks the sketch on a simulated Uno
python play_tennis.py auto      flashes the attached board, and checks it there
"""

import sys

import treegen

# One number a day. Each is a position in the matching list of labels below.
outlook = [0, 0, 1, 2, 2, 2, 1, 0, 0, 2, 0, 1, 1, 2]
temperature = [0, 0, 0, 1, 2, 2, 2, 1, 2, 1, 1, 1, 0, 1]
humidity = [0, 0, 0, 0, 1, 1, 1, 0, 1, 1, 1, 0, 1, 0]
wind = [0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1]
play = [0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0]

tree = treegen.DecisionTree(
    name="play_tennis",
    outputs=play,
    output_labels=["no", "yes"],
    attributes=[outlook, temperature, humidity, wind],
    attribute_labels=["outlook", "temperature", "humidity", "wind"],
    attribute_level_labels=[
        ["sunny", "overcast", "rain"],
        ["hot", "mild", "cool"],
        ["high", "normal"],
        ["weak", "strong"],
    ],
    leave_out=2,  # the tree does not see the last two days, so they can test it
)

print(tree)
print(f"Right on {tree.accuracy:.0%} of the days left out.")
print("Sunny, cool, high humidity, strong wind:", tree.predict([[0, 2, 0, 1]])[0])

folder = tree.generate()
tree.plot(folder / "play_tennis.png")
print(f"The sketch and a picture are in {folder}.")

port = sys.argv[1] if len(sys.argv) > 1 else None
if port:
    port = tree.flash(port)
validation = tree.validate(port)
print(f"On {validation.device}, the sketch {'agrees' if validation.passed else 'DISAGREES'} with the tree.")
sys.exit(0 if validation.passed else 1)

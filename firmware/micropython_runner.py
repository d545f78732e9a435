# Runs under MicroPython, in a folder that `treegen validate` has filled. It prints a literal a line.
import gc
import struct
import sys

gc.collect()
before = gc.mem_alloc()
import model_under_test as model  # noqa: E402

gc.collect()
print(gc.mem_alloc() - before)
print(repr(".".join(map(str, sys.implementation.version[:3]))))
print(repr(getattr(model, "LABELS", None) or model.SCALE))


def records(name, layout):
    size = struct.calcsize(layout)
    with open(name, "rb") as file:
        while record := file.read(size):
            yield struct.unpack(layout, record)


if hasattr(model, "total"):  # a regressor is compared by its exact totals, from `push` as well
    model.SCALE = 1
# A job is a function and the layout of its rows. One for `push` or `smooth` is one stream, from a reset.
with open("jobs") as jobs:
    for number, job in enumerate(jobs):
        name, layout = job.split()
        if name in ("push", "smooth"):
            model.reset()
        function = getattr(model, name)
        rows = records(str(number), layout)
        print([function(row[0] if name in ("smooth", "relearn") else row) for row in rows])

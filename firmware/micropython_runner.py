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


answer = getattr(model, "total", model.predict)
for row in records("rows", sys.argv[1]):
    print(answer(row))

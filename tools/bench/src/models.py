"""Times a model in ONNX Runtime, and prints what driver.c of the harness does, with 0 for the digest.

The arguments are the model's text, a JSON file of its arguments, the number of threads, and seconds.
"""

import json
import resource
import sys
import time
from pathlib import Path

import numpy
import onnx
import onnx.parser
import onnxruntime  # type: ignore[import-untyped]


def draw(seed: int, shape: list[int], ends: list[float], is_index: bool) -> numpy.ndarray:
    factor = numpy.uint32(2654435761)
    mixed = (numpy.arange(numpy.prod(shape), dtype=numpy.uint32) + numpy.uint32(seed * 7919)) * factor
    least, most = numpy.array(ends, numpy.float32)
    values = least + (most - least) * ((mixed ^ mixed >> 15) * factor >> 16).astype(numpy.float32) / 65536
    return numpy.array(values, numpy.int64 if is_index else numpy.float32).reshape(shape)


def main(text: str, arguments: str, threads: str, seconds: str) -> None:
    model = onnx.parser.parse_model(Path(text).read_text())
    data, *weights = [draw(seed, *it) for seed, it in enumerate(json.loads(Path(arguments).read_text()))]
    # The runtime packs and folds only the weights that are part of the model.
    for given, values in zip(model.graph.input[1:], weights):
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, given.name))
    del model.graph.input[1:]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    times: list[float] = []
    while not times or sum(times) < float(seconds):
        start = time.perf_counter()
        [result] = session.run(None, {"a0": data})
        times.append(time.perf_counter() - start)
    magnitude = numpy.abs(result).sum(dtype=numpy.float64)
    print(0, magnitude, min(times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


main(*sys.argv[1:])

"""sentence-transformers as its documentation uses it, on one thread, for model_speed.py to time.

It runs in a back end's own environment, so it imports nothing of the kit.
Arguments: MODEL BACKEND PRECISION LABEL. For each line of input, a JSON list of pairs, it writes
a line with the CPU seconds and the scores.
"""

import json
import sys
import time
from contextlib import redirect_stdout

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer


def backend_options(backend, precision):
    """Export from the weights that the kit reads. OpenVINO would choose its own precision."""
    if backend == "onnx":
        from onnxruntime import SessionOptions

        session = SessionOptions()
        session.intra_op_num_threads = 1
        return {"export": True, "provider": "CPUExecutionProvider", "session_options": session}
    if backend == "openvino":
        config = {"INFERENCE_NUM_THREADS": "1", "INFERENCE_PRECISION_HINT": "f32"}
        return {"export": True, "ov_config": config}
    return {"dtype": precision}


def score(loaded, pairs, label):
    if isinstance(loaded, SentenceTransformer):
        first, second = (loaded.encode(list(side)) for side in zip(*pairs, strict=True))
        return loaded.similarity_pairwise(first, second)
    if label:
        return loaded.predict(pairs, apply_softmax=True)[:, loaded.config.label2id[label]]
    return loaded.predict(pairs, activation_fn=torch.nn.Sigmoid())


if __name__ == "__main__":
    model, backend, precision, label = sys.argv[1:]
    kind, name = model.split(":")
    torch.set_num_threads(1)
    loader = CrossEncoder if kind == "classifier" else SentenceTransformer
    with redirect_stdout(sys.stderr):
        options = backend_options(backend, precision)
        loaded = loader(name, device="cpu", backend=backend, model_kwargs=options)
    for line in sys.stdin:
        start = time.process_time()
        scores = score(loaded, json.loads(line), label)
        print(json.dumps([time.process_time() - start, scores.tolist()]), flush=True)

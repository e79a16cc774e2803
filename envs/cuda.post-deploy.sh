#!/usr/bin/env bash
# faster-whisper brings the CPU build of ONNX Runtime, whose files overwrite those of the GPU build.
set -euo pipefail
pip install --force-reinstall --no-deps "$(pip freeze | grep ^onnxruntime-gpu==)"

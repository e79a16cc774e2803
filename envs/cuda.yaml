# For the rules that ask for a GPU. It is cpu.yaml with the GPU builds of ONNX Runtime and of
# PyTorch, which brings the CUDA libraries for both, and with the cuBLAS that Whisper needs.
channels: [conda-forge]
variables:
  CORPUSMILL_CONDA: cuda  # Tells a job to use this environment's Python.
dependencies:
  - python=3.11
  - pip
  - pip:
      - anyascii==0.3.3
      - av==18.1.1
      - babel==2.19.0
      - conllu==6.1.1
      - ctranslate2==4.9.5
      - defusedxml==0.7.1
      - faster-whisper==1.2.1
      - filelock==4.7.0
      - ftfy==6.3.1
      - h5py==3.16.0
      - Jinja2==3.1.6
      - kaldi_native_io==1.23.0
      - kaldiio==2.18.1
      - lhotse==1.33.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.4.6
      - nvidia-cublas-cu12==12.9.3.13
      - onnxruntime-gpu==1.32.0
      - platformdirs==4.16.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - PyYAML==6.0.5
      - RapidFuzz==4.0.1
      - regex==2026.12.23
      - safetensors==0.8.0
      - scipy==1.17.1
      - sentencepiece==0.2.3
      - soundfile==0.14.0
      - soxr==1.2.0
      - torch==2.13.0
      - tokenizers==0.23.3
      - transformers==5.27.1
      - unicode-rbnf==2.4.1

import os

# As in every job, and before NumPy loads: the last bit of a sum depends on the number of threads.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

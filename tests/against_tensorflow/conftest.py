import os

# On some processors TensorFlow swaps in oneDNN's kernels, which round differently and take fewer dtypes. The tests
# compare with the kernels that every machine has. TensorFlow reads this when it is imported.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
# With several threads, the order of TensorFlow's sums and of its seeded draws depends on the number of cores.
os.environ["TF_NUM_INTRAOP_THREADS"] = "1"

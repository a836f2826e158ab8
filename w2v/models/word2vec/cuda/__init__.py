"""word2vec on an NVIDIA GPU. Up to 16 warps in each multiprocessor train at once, without locks.

engine.py, batch.py     Two batches of chunks take turns: one trains while the next is read, sent and subsampled.
model.py                The model and its tables in the GPU's memory.
program.py, device.py   The source with its options, and every call of CuPy.
contention.py           How many warps run, and why the busiest rows take only some of their changes.
train.cu                The two kernels. A warp takes 128 tokens at a time.
examples.cuh            Subsampling, windows and negatives.
inputs.cuh, step.cuh    The window's vectors in shared memory, with subwords, and the gradient step.
rows.cuh, warp.cuh      A vector in a warp's registers, which atomic additions change, and shuffles.
"""

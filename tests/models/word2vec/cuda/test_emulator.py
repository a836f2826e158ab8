import numpy as np
import pytest

SOURCE = """
void train(int first, int second, char) {
    if (threadIdx.x >= first) __syncwarp();
    else if (threadIdx.x >= second) __syncwarp();
}
"""


@pytest.mark.parametrize(
    ("lanes", "failure"),
    [(np.int32([16, 0]), "diverged"), (np.int32([16, 16]), "diverged"), (np.int64([0, 0]), "other sizes")],
    ids=["elsewhere", "finished", "arguments"],
)
def test_what_would_go_wrong_on_a_gpu_is_caught(emulate, lanes, failure):
    cupy = emulate()
    kernel = cupy.RawModule(code=SOURCE, options=("--std=c++17",)).get_function("train")
    stream = cupy.cuda.Stream(non_blocking=True)
    with stream:
        kernel((2,), (32,), (np.int32(0), np.int32(0), np.int8(0)))
        stream.synchronize()
        kernel((2,), (32,), (*lanes, np.int8(0)))
    with pytest.raises(AssertionError, match=failure):
        stream.synchronize()

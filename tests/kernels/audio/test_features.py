import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

WAV = np.asarray(ops.encode_wav(np.zeros((4, 1), np.float32), 8000), object).item()


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "cut short"),
        (WAV[:-3], "promises 4 samples"),
        (b"OggS" + WAV[4:], "RIFF"),
        (WAV[:34] + b"\x08" + WAV[35:], "16 bits"),
    ],
)
def test_a_bad_wav_file_is_refused_with_the_cause(contents, cause):
    with pytest.raises(ow.OpError, match=cause):
        ops.decode_wav(contents)

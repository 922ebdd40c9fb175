"""Random calls of the array ops. Most are valid; the rest are just past the edge of what is."""

import math

import numpy as np

ALIGNMENTS = ["LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT"]


def int32(value):
    return np.array(value, np.int32)


class Calls:
    """Each method whose name starts with a capital draws the keywords of that op."""

    def __init__(self, seed, dtype="float64"):
        self.rng, self.dtype = np.random.default_rng(seed), dtype

    def int(self, low, high):
        return int(self.rng.integers(low, max(low, high) + 1))

    def rarely(self):
        return self.rng.random() < 0.06

    def pick(self, *options):
        return options[self.int(0, len(options) - 1)]

    def shape(self, least=0, most=3):
        return [0 if self.rarely() else self.int(1, 4) for _ in range(self.int(least, most))]

    def array(self, shape, distinct=True):
        numbers = self.rng.normal(size=shape) * 5 if distinct else self.rng.integers(-1, 2, shape)
        if self.dtype == "string":
            return np.array([b"%d" % n for n in np.ravel(numbers)], object).reshape(shape)
        if self.dtype == "bool":
            return np.asarray(numbers > 0)
        values = np.array(numbers * (1 + 2j) if "complex" in self.dtype else numbers).astype(self.dtype)
        if values.ndim and self.pick(True, False):
            values = values[::-1].copy("F")[::-1]
        values.flags.writeable = False
        return values

    def nearly(self, shape):
        return [*shape[:-1], shape[-1] + 1] if shape and self.rarely() else list(shape)

    def axis(self, rank):
        return self.pick(rank, -rank - 1) if self.rarely() else self.int(-rank, rank - 1)

    def indices(self, shape, limit):
        strays = self.rarely()
        return int32(self.rng.integers(-strays, max(limit, 1) + strays, shape))

    def widths(self, count):
        return self.indices((count, 2), 3)

    def Reshape(self):
        shape = self.shape()
        wanted = self.nearly([int(n) for n in self.rng.permutation([*shape, 1])])
        wanted[0] = self.pick(wanted[0], -1)
        return {"tensor": self.array(shape), "shape": int32(wanted)}

    def ExpandDims(self):
        shape = self.shape()
        return {"input": self.array(shape), "axis": int32(self.axis(len(shape) + 1))}

    def Squeeze(self):
        shape = [self.pick(1, 1, n) for n in self.shape()]
        return {"input": self.array(shape), "axis": [self.axis(len(shape)) for _ in self.shape(0, 2)]}

    def Transpose(self):
        shape = self.shape()
        return {"x": self.array(shape), "perm": int32(self.nearly(self.rng.permutation(len(shape)).tolist()))}

    ConjugateTranspose = Transpose

    def BroadcastTo(self):
        shape = self.shape()
        return {"input": self.array([self.pick(1, n) for n in shape]), "shape": int32(self.shape(0, 1) + shape)}

    def Tile(self):
        shape = self.shape()
        return {"input": self.array(shape), "multiples": self.indices(len(shape), 4)}

    def Fill(self):
        return {"dims": int32(self.shape()), "value": self.array([1] * self.rarely())}

    def OneHot(self):
        shape = self.shape(0, 2)
        values = {"on_value": self.array([]), "off_value": self.array([]), "axis": self.int(-1, len(shape))}
        return {"indices": self.indices(shape, 5), "depth": int32(self.pick(0, 3, 4, 4, 700)), **values}

    def Pack(self):
        shape = self.shape()
        values = [self.array(self.nearly(shape)) for _ in self.shape(1)]
        return {"values": values, "axis": self.axis(len(shape) + 1)}

    def Unpack(self):
        shape = self.shape(1)
        axis = self.axis(len(shape))
        return {"value": self.array(shape), "num": shape[axis % len(shape)] or 1, "axis": axis}

    def ConcatV2(self):
        shape = self.shape(1)
        axis = self.axis(len(shape))
        at = axis % len(shape)
        values = [self.array(self.nearly([*shape[:at], n, *shape[at + 1 :]])) for n in self.shape(2)]
        return {"values": values, "axis": int32(axis)}

    def Split(self):
        shape = self.shape(1)
        return {"axis": int32(self.axis(len(shape))), "value": self.array(shape), "num_split": self.int(1, 2)}

    def SplitV(self):
        sizes, rest = self.shape(1), self.shape(0, 1)
        value = self.array([*rest, sum(sizes)])
        sizes[0] = self.pick(sizes[0], -1)
        return {"value": value, "size_splits": int32(self.nearly(sizes)), "axis": int32(-1), "num_split": len(sizes)}

    def Slice(self):
        shape = self.shape()
        begin = [self.int(-self.rarely(), n) for n in shape]
        size = [self.int(-1, n - start + self.rarely()) for n, start in zip(shape, begin, strict=True)]
        return {"input": self.array(shape), "begin": int32(begin), "size": int32(size)}

    def _strided(self):
        count = self.int(0, 3)
        masks = {f"{name}_mask": self.int(0, 15) for name in ("begin", "end")}
        masks |= {f"{name}_mask": self.int(0, 15) & self.int(0, 15) for name in ("new_axis", "shrink_axis")}
        masks["ellipsis_mask"] = self.pick(0, 0, 1, 2, 4) & (2**count - 1)
        begin, end = (int32([self.int(-3, 3) for _ in range(count)]) for _ in range(2))
        strides = int32([0 if self.rarely() else self.pick(1, 1, 1, 2, -1, -2) for _ in range(count)])
        return {"begin": begin, "end": end, "strides": strides, **masks}

    def StridedSlice(self):
        return {"input": self.array(self.shape(0, 4)), **self._strided()}

    def TensorStridedSliceUpdate(self):
        return {**self.StridedSlice(), "value": self.array(self.pick([], [], [1], [2]))}

    def Pad(self):
        shape = self.shape()
        return {"input": self.array(shape), "paddings": self.widths(len(shape))}

    def PadV2(self):
        return {**self.Pad(), "constant_values": self.array([])}

    def MirrorPad(self):
        return {**self.Pad(), "mode": self.pick("REFLECT", "SYMMETRIC")}

    def MirrorPadGrad(self):
        call = self.MirrorPad()
        return {**call, "input": self.array(call["input"].shape + abs(call["paddings"]).sum(1))}

    def Gather(self):
        shape = self.shape(1)
        return {"params": self.array(shape), "indices": self.indices(self.shape(0, 2), shape[0])}

    def GatherV2(self):
        shape = self.shape(1, 4)
        axis = self.int(0, len(shape) - 1)
        batch = self.int(0, axis)
        indices = self.indices(self.nearly(shape[:batch]) + self.shape(0, 2), shape[axis])
        axis, batch = self.pick(axis, axis - len(shape)), self.pick(batch, batch - indices.ndim or batch)
        return {"params": self.array(shape), "indices": indices, "axis": int32(axis), "batch_dims": batch}

    def _coordinates(self, shape):
        depth = self.int(1 - self.rarely(), len(shape))
        indices = self.indices([*self.shape(1, 2), depth], min(shape[:depth], default=1))
        return {"indices": indices, "bad_indices_policy": self.pick("", "", "IGNORE")}

    def GatherNd(self):
        shape = self.shape(1)
        return {"params": self.array(shape), **self._coordinates(shape)}

    def TensorScatterAdd(self):
        shape = self.shape(1)
        call = self._coordinates(shape)
        *counts, depth = call["indices"].shape
        return {"tensor": self.array(shape), "updates": self.array(self.nearly(counts + shape[depth:])), **call}

    TensorScatterSub = TensorScatterMax = TensorScatterMin = TensorScatterUpdate = TensorScatterAdd

    def ScatterNd(self):
        call = self.TensorScatterAdd()
        return {"shape": int32(call.pop("tensor").shape), **call}

    def Where(self):
        return {"condition": self.array(self.shape(), distinct=False)}

    def ReverseV2(self):
        shape = self.shape(1)
        return {"tensor": self.array(shape), "axis": int32([self.axis(len(shape)) for _ in self.shape(0, 2)])}

    def Reverse(self):
        shape = self.shape()
        return {"tensor": self.array(shape), "dims": self.rng.random(len(shape)) < 0.5}

    def ReverseSequence(self):
        shape = self.shape(2)
        steps, batch = self.rng.permutation(len(shape))[:2].tolist()
        lengths = self.indices(shape[batch], shape[steps] + 1)
        return {"input": self.array(shape), "seq_lengths": lengths, "seq_dim": steps, "batch_dim": batch}

    def Roll(self):
        shape, count = self.shape(1), self.int(1, 3)
        shifts, axes = [self.int(-9, 9) for _ in range(count)], [self.axis(len(shape)) for _ in range(count)]
        return {"input": self.array(shape), "shift": int32(shifts), "axis": int32(axes)}

    def MatrixBandPart(self):
        counts = {"num_lower": int32(self.int(-2, 2)), "num_upper": int32(self.int(-2, 2))}
        return {"input": self.array(self.shape(2)), **counts}

    def _band(self):
        low = self.int(-2, 1)
        return {"k": int32(self.pick(low, [low], [low, low + self.int(0, 3)])), "align": self.pick(*ALIGNMENTS)}

    def MatrixDiagV3(self):
        band = self._band()
        count = np.ptp(band["k"]) + 1
        shape = [*self.shape(0, 1), *[count] * int(count > 1), self.int(1, 3)]
        sizes = {name: int32(self.pick(-1, -1, self.int(1, 5))) for name in ("num_rows", "num_cols")}
        return {"diagonal": self.array(shape), "padding_value": self.array([]), **sizes, **band}

    def MatrixDiagPartV3(self):
        return {"input": self.array(self.shape(2)), "padding_value": self.array([]), **self._band()}

    def MatrixSetDiagV3(self):
        band, (*batch, rows, columns) = self._band(), self.shape(2)
        low, high = int(band["k"].min()), int(band["k"].max())
        shape = [*batch, *[high - low + 1] * (high > low), max(0, min(rows + min(high, 0), columns - max(low, 0)))]
        return {"input": self.array([*batch, rows, columns]), "diagonal": self.array(self.nearly(shape)), **band}

    def MatrixDiag(self):
        return {"diagonal": self.array(self.shape(1))}

    Diag = MatrixDiag

    def MatrixDiagPart(self):
        return {"input": self.array(self.shape(2))}

    def DiagPart(self):
        return {"input": self.array(self.nearly(self.shape(1, 2) * 2))}

    def SpaceToDepth(self):
        n, h, w, c = self.shape(4, 4)
        return {"input": self.array([n, *self.nearly([2 * h, 2 * w]), c]), "block_size": 2}

    def DepthToSpace(self):
        *rest, c = self.shape(4, 4)
        return {"input": self.array(self.nearly([*rest, 4 * c])), "block_size": 2}

    def SpaceToBatchND(self):
        blocks = self.shape(1, 2)
        paddings = self.widths(len(blocks))
        sizes = [(-pair.sum()) % (block or 1) + block for block, pair in zip(blocks, paddings, strict=True)]
        shape = self.shape(1, 1) + self.nearly(sizes) + self.shape(0, 1)
        return {"input": self.array(shape), "block_shape": int32(blocks), "paddings": paddings}

    def BatchToSpaceND(self):
        blocks = self.shape(1, 2)
        shape = self.nearly([math.prod(blocks) * self.int(1, 2)]) + self.shape(len(blocks), 3)
        return {"input": self.array(shape), "block_shape": int32(blocks), "crops": self.widths(len(blocks))}

    def DynamicPartition(self):
        shape, count = self.shape(), self.int(1, 7)
        partitions = self.indices(shape[: self.int(0, len(shape))], count)
        return {"data": self.array(shape), "partitions": partitions, "num_partitions": count}

    def DynamicStitch(self):
        each, indices = self.shape(0, 1), [self.indices(self.shape(0, 2), 5) for _ in self.shape(1)]
        indices.append(int32(range(self.pick(0, 5, 5))))
        indices.reverse()
        return {"indices": indices, "data": [self.array(self.nearly([*item.shape, *each])) for item in indices]}

    def UniqueWithCounts(self):
        return {"x": self.array([self.pick(0, 1, 6, 200)], self.pick(True, False))}

    def UniqueWithCountsV2(self):
        shape = [self.pick(3, 70), *self.shape(0, 2)]
        return {"x": self.array(shape, distinct=False), "axis": int32([self.axis(len(shape))])}

    def ListDiff(self):
        return {"x": self.array([self.pick(0, 6, 200)], False), "y": self.array(self.shape(1, 1), False)}

    def LowerBound(self):
        rows = self.pick(1, 3, 20)
        values = self.array([rows, *self.shape(1, 1)], False)
        return {"sorted_inputs": np.sort(self.array([rows, self.int(0, 9)], False)), "values": values}

    UpperBound = LowerBound

    def UnravelIndex(self):
        dims = self.shape(1)
        return {"indices": abs(self.indices(self.shape(0, 1), math.prod(dims))), "dims": int32(dims)}


OPS = [name for name in vars(Calls) if name[0].isupper()]

"""Writes spec/fixtures/exchange, or the folder that is given, with NumPy and safetensors."""
import os
import sys

import numpy as np
import safetensors.torch
import torch

os.chdir(sys.argv[1] if sys.argv[1:] else "spec/fixtures/exchange")
counted = np.arange(24).reshape(2, 3, 4)

arrays = {"bool": np.array([True, False]), "scalar": np.float32(2.5), "hollow": np.zeros((2, 0, 3), "u2")}
for code in "u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8".split():
    arrays["little_" + code] = counted.astype("<" + code)
    arrays["big_fortran_" + code] = np.asfortranarray(counted.astype(">" + code))
arrays["top_u2"], arrays["top_u4"] = np.array([2**16 - 1], "u2"), np.array([2**32 - 1], "u4")
arrays["top_u8"] = np.array([2**63 - 1], "u8")
np.savez_compressed("every_type.npz", **arrays)
np.savez("stored.npz", counted.astype("f4"), **{"héllo wörld": np.ones(2)})
for version in (1, 2, 3):
    with open(f"version{version}.npy", "wb") as file:
        np.lib.format.write_array(file, counted.astype("f4"), (version, 0))
np.save("fortran.npy", np.asfortranarray(counted.astype("f8")))
np.save("too_large.npy", np.array([2**63], "u8"))
np.save("complex.npy", np.ones(2, "c8"))
np.save("objects.npy", np.array([{}, 1], object))
np.save("records.npy", np.zeros(2, [("a", "f4")]))

names = "uint8 int8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64".split()
tensors = {name: torch.from_numpy(counted).to(getattr(torch, name), copy=True) for name in names}
tensors.update(bool=torch.tensor([True, False]), scalar=torch.tensor(2.5), hollow=torch.zeros(2, 0))
safetensors.torch.save_file(tensors, "every_type.safetensors", {"by": 'é "quoted"\n'})

np.savez("mixed.npz", x=np.ones(2), names=np.array(["cat", "é"]), raw=np.array([b"a", b""]), title="t", waves=np.ones(2, "c8"), ids=np.array([2**63], "u8"))
codes = torch.arange(256).to(torch.uint8)
tensors = {name: codes.clone().view(getattr(torch, "float8_" + name)) for name in ("e4m3fn", "e5m2")}
tensors.update({name + " widened": x.float() for name, x in tensors.items()}, waves=torch.ones(2, dtype=torch.complex64))
safetensors.torch.save_file(tensors, "mixed.safetensors")
